// Renders the agent's report. All of a service's text enters the page as text nodes, never as markup.

const REFRESH_MS = 2000;
const MOST_CARDS = 30;
const MOST_ROWS = 200;
const SEVERE = new Set([
  'leaked', 'nested_lease', 'pool_shut_down', 'lost_by_library', 'connect_stall', 'slow_upstream', 'long_holders',
  'pool_too_small'
]);
const STATUS_TONES = {
  starved: 'bad',
  saturated: 'warning',
  ok: 'good',
  closed: 'quiet'
};

const wanted = new URLSearchParams(location.search);
const narrowed = ['service', 'route', 'pool'].filter((name) => wanted.has(name));
const openStacks = new Set();
let paused = false;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const counted = (count, noun, plural = `${noun}s`) => `${count} ${count === 1 ? noun : plural}`;
const ofLimit = (count, limit) => limit === null ? `${count}` : `${count} of ${limit}`;
const tally = (counts) => Object.entries(counts).filter(([, n]) => n).map(([name, n]) => `${n} ${name}`).join(', ');
const routeKey = (one) => JSON.stringify([one.pid, one.pool, one.client, one.route]);
const isWanted = (one) => narrowed.every((name) => one[name] === wanted.get(name));

function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 120e3) return `${+ (ms / 1000).toFixed(ms < 10e3 ? 1 : 0)} s`;
  return ms < 7200e3 ? `${Math.round(ms / 60e3)} min` : `${Math.round(ms / 3600e3)} h`;
}

function frameText({function: name, file, line}) {
  return file ? `${name}(${file}${line ? `:${line}` : ''})` : name;
}

function routeLink(route) {
  const query = new URLSearchParams({service: route.service, route: route.route});
  if (wanted.has('incident')) query.set('incident', wanted.get('incident'));
  return html('a', {href: `?${query}`}, `${route.service} → ${route.route}`);
}

// A site that opens to its whole stack, and stays open across refreshes.
function stackView(key, label, stack, note) {
  if (!stack.length) return html('span', {class: 'faint'}, label);
  const frames = html('pre', {}, [note, ...stack.map(frameText)].filter(Boolean).join('\n'));
  const view = html('details', {}, html('summary', {}, html('code', {}, label)), frames);
  view.open = openStacks.has(key + label);
  view.ontoggle = () => openStacks[view.open ? 'add' : 'delete'](key + label);
  return view;
}

function toneOf(finding) {
  if (!finding.active || finding.kind === 'risky_config') return 'quiet';
  return SEVERE.has(finding.kind) ? 'bad' : 'warning';
}

function findingView(finding) {
  const key = routeKey(finding) + finding.kind;
  const advice =
      finding.advice.split('\n').map((line) => html('p', line.startsWith('Fix:') ? {class: 'fix'} : {}, line));
  const title = html(
      'div', {class: 'title'},
      html('a', {class: 'badge', href: `runbook#${finding.kind}`, title: 'What this means'}, finding.kind),
      html('b', {}, finding.headline),
      html('span', {class: 'faint'}, finding.active ? finding.certainty.replace('observed', '') : 'ended'));
  if (finding.kind === 'risky_config') {
    return html('div', {class: 'finding quiet'}, title, html('p', {class: 'faint'}, finding.advice));
  }
  return html(
      'div', {class: `finding ${toneOf(finding)}`}, title,
      finding.site && stackView(key, frameText(finding.site), finding.stack), html('p', {}, finding.summary),
      finding.waiter_stack.length > 0 && stackView(key, 'the inner call', finding.waiter_stack), advice);
}

function timelineView(route) {
  const [width, top, floor, left, step] = [450, 8, 108, 30, 7];
  const limit = route.limit ?? route.pool_limit;
  const highest = Math.max(1, limit ?? 0, ...route.timeline.map((point) => point.leased + point.waiting));
  const y = (count) => floor - count / highest * (floor - top);
  const bars = route.timeline.map((point) => {
    const x = left + (59 - point.seconds_ago) * step;
    const bar = (kind, from, to) => svg('rect', {class: kind, x, y: y(to), width: step - 1, height: y(from) - y(to)});
    return svg(
        'g', {},
        svg('title', {},
            `${point.seconds_ago} s earlier: ${point.leased} leased, ${point.waiting} waiting, ${
                point.timeouts} timed out`),
        bar('leased', 0, point.leased), bar('waiting', point.leased, point.leased + point.waiting),
        point.timeouts > 0 && svg('rect', {class: 'timeouts', x, y: floor + 2, width: step - 1, height: 4}));
  });
  const label = (x, at, text, anchor = 'start') => svg('text', {x, y: at, 'text-anchor': anchor}, text);
  const legend = [['leased', 'leased'], ['waiting', 'waiting'], ['timeouts', 'timed out']].map(
      ([kind, text], index) =>
          [svg('rect', {class: kind, x: 140 + index * 72, y: 119, width: 8, height: 8}),
           label(152 + index * 72, 127, text)]);
  return svg(
      'svg', {viewBox: `0 0 ${width} 132`, role: 'img', 'aria-label': 'Leased and waiting over the last minute'}, bars,
      svg('line', {class: 'axis', x1: left, x2: width, y1: floor, y2: floor}),
      limit !== null &&
          [
            svg('line', {class: 'limit', x1: left, x2: width, y1: y(limit), y2: y(limit)}),
            label(left - 4, y(limit) + 4, `${limit}`, 'end'),
            label(left + 2, y(limit) + (y(limit) < 20 ? 13 : -4), 'limit')
          ],
      y(limit ?? 0) - top > 12 && label(left - 4, top + 4, `${highest}`, 'end'), label(left, 127, '60 s earlier'),
      legend, label(width, 127, 'now', 'end'));
}

function table(className, headings, rows) {
  return html(
      'div', {class: 'scroll'},
      html(
          'table', {class: className}, html('tr', {}, headings.map((heading) => html('th', {}, heading))),
          rows.map((cells) => html('tr', {}, cells.map((cell) => html('td', {}, cell))))));
}

function whyNoSite(group) {
  if (group.before_attach) return 'from before the attach';
  return group.oldest_ms < 250 ? 'just arrived' : 'site unknown';
}

function groupsView(route, role, groups) {
  if (!groups.length) return null;
  const rows = groups.map((group) => {
    const site = group.site ? frameText(group.site) : whyNoSite(group);
    const ownTimeouts = Object.entries(group.timeouts).filter(([name, value]) => route.timeouts[name] !== value);
    const notes = [
      tally(group.sockets), group.unread_bytes && `${counted(group.unread_bytes, 'byte')} unread`,
      group.past_deadline && `${group.past_deadline} past the deadline`, group.estimated && 'estimated',
      ...ownTimeouts.map(([name, value]) => `${name} timeout ${value}`)
    ];
    const threads = group.threads.length ? `on ${group.threads.join(', ')}` : '';
    return [
      group.count, stackView(routeKey(route) + role + group.phase + group.status, site, group.stack, threads),
      group.phase + (group.status ? `, status ${group.status}` : ''),
      (group.before_attach ? 'over ' : '') + duration(group.oldest_ms), notes.filter(Boolean).join(', ')
    ];
  });
  return table('leases', [role, 'Site', 'Phase', 'Oldest', ''], rows);
}

const timedOutLately = (route) => route.timeline.some((point) => point.timeouts > 0);

function withoutCause(route) {
  if (route.status === 'starved') return 'Callers are starving, and no cause is certain yet.';
  if (timedOutLately(route)) return 'Callers have timed out waiting for a slot, and no cause is certain.';
  return 'No leak, and no cause of starvation.';
}

function routeCard(route, findings) {
  const number = (value, label) => html('div', {}, html('b', {}, value), html('span', {}, label));
  const timeouts = ['lease', 'connect', 'read'].filter((name) => route.timeouts[name]);
  const causes = findings.filter((finding) => finding.kind !== 'risky_config');
  const where = [route.client, `pool ${route.pool}`, route.labels.pod, `pid ${route.pid}`, route.exited && 'exited'];
  return html(
      'article', {class: `card ${causes.length ? toneOf(causes[0]) : STATUS_TONES[route.status]}`},
      html(
          'div', {class: 'title'}, html('h2', {}, routeLink(route)),
          html('span', {class: `badge ${STATUS_TONES[route.status]}`}, route.status),
          html('span', {class: 'faint'}, where.filter(Boolean).join(' · '))),
      html(
          'div', {class: 'columns'},
          html('div', {}, !causes.length && html('p', {}, withoutCause(route)), findings.map(findingView)),
          html(
              'div', {},
              html(
                  'div', {class: 'numbers'}, number(ofLimit(route.leased, route.limit), 'leased'),
                  number(ofLimit(route.pool_leased, route.pool_limit), 'in the pool'), number(route.idle, 'idle'),
                  number(route.waiting, 'waiting'), number(route.wait_timeouts, 'timed out'),
                  route.retries > 0 && number(route.retries, 'retried')),
              timelineView(route),
              timeouts.length > 0 &&
                  html(
                      'p', {class: 'faint'},
                      `Timeouts: ${timeouts.map((name) => `${name} ${route.timeouts[name]}`).join(', ')}`))),
      groupsView(route, 'Holders', route.holders), groupsView(route, 'Waiters', route.waiters));
}

function otherRoutes(routes, findingsOf) {
  if (!routes.length) return null;
  const rows =
      routes.slice(0, MOST_ROWS)
          .map(
              (route) =>
                  [html('span', {class: `badge ${STATUS_TONES[route.status]}`}, route.status), routeLink(route),
                   route.pool, ofLimit(route.leased, route.limit), route.idle, route.waiting, route.leases,
                   route.wait_timeouts,
                   html('span', {class: 'faint'}, findingsOf(route).map((finding) => finding.headline).join('; '))]);
  const headings = ['Status', 'Route', 'Pool', 'Leased', 'Idle', 'Waiting', 'Leases', 'Timed out', ''];
  return [
    html('h3', {}, 'Other routes'),
    html(
        'div', {class: 'card quiet'}, table('routes', headings, rows),
        routes.length > MOST_ROWS && html('p', {class: 'faint'}, `and ${routes.length - MOST_ROWS} more`))
  ];
}

const notice = (tone, ...children) => html('div', {class: `notice ${tone}`}, children);

function blindSpots(report) {
  const dropped = tally({...report.dropped, stacks_over_budget: 0});
  return [
    report.unseen.map(
        (one) => notice(
            'warning', html('span', {class: 'badge'}, 'unseen'),
            ` ${one.client} in ${one.service} (pid ${one.pid}): ${one.reason}.`)),
    dropped && notice('warning', `Not recorded: ${dropped}.`),
    report.kernel === 'none' && notice('quiet', `Kernel evidence is off: ${report.kernel_reason}.`)
  ];
}

function noLeakAsFarAsSeen({dropped, unseen}) {
  if (dropped.leases || dropped.pools || dropped.hook_faults) return 'No leak among the leases that were recorded.';
  return unseen.length ? 'No leak in the pools that leasewatch can see.' : 'No leak, and no cause of starvation.';
}

function reportView(report) {
  // The findings come worst first, and a route is as bad as its worst.
  const byRoute = new Map();
  const ranks = new Map();
  for (const finding of report.findings) {
    const key = routeKey(finding);
    byRoute.set(key, [...byRoute.get(key) ?? [], finding]);
    if (finding.kind !== 'risky_config' && !ranks.has(key)) ranks.set(key, ranks.size + (finding.active ? 0 : 2e6));
  }
  const findingsOf = (route) => byRoute.get(routeKey(route)) ?? [];
  const rank = (route) =>
      Math.min(ranks.get(routeKey(route)) ?? 3e6, route.status === 'starved' || timedOutLately(route) ? 1e6 : 3e6);
  const routes = report.routes.filter(isWanted).sort((a, b) => rank(a) - rank(b));
  const troubled = routes.filter((route) => rank(route) < 3e6).length;
  const cards = Math.min(narrowed.length ? routes.length : troubled, MOST_CARDS);

  let verdict = null;
  if (!routes.length) {
    verdict = notice(
        'warning',
        narrowed.length ? 'No such route here now. A saved incident below may have it.' :
                          'No lease seen yet. Start a service with LD_PRELOAD=libleasewatch.so.');
  } else if (!cards) {
    verdict = notice('good', noLeakAsFarAsSeen(report));
  }
  return [
    verdict, routes.slice(0, cards).map((route) => routeCard(route, findingsOf(route))), blindSpots(report),
    otherRoutes(routes.slice(cards), findingsOf)
  ];
}

function show(id, ...children) {
  document.getElementById(id).replaceChildren(...html('div', {}, children.flat(3)).childNodes);
}

async function load(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function refresh() {
  const incident = wanted.get('incident');
  try {
    const report = await load(incident ? `incidents/${encodeURIComponent(incident)}.json` : 'report.json');
    const starved = report.routes.filter((route) => route.status === 'starved').length;
    show('overview', [
      counted(report.processes, 'process', 'processes'), counted(report.routes.length, 'route'), `${starved} starved`,
      report.time
    ].join(' · '));
    document.title = starved ? `(${starved} starved) leasewatch` : 'leasewatch';
    show(
        'notices',
        incident &&
            notice(
                'warning', `A saved incident, as it was at ${report.time}. `,
                html('a', {href: './'}, 'Back to the present')));
    show('report', reportView(report));
    const rows =
        (await load('incidents.json'))
            .map(
                (one) =>
                    [html('a', {href: `?incident=${encodeURIComponent(one.name)}`}, one.time || one.name), one.title]);
    show('incidents', rows.length > 0 && [
      html('h3', {}, 'Saved incidents'), html('div', {class: 'card quiet'}, table('incidents', ['Time', 'What'], rows))
    ]);
  } catch (error) {
    show('notices', notice('bad', `Not up to date: ${error.message}`));
  }
}

const pause = document.getElementById('pause');
pause.hidden = wanted.has('incident');
pause.onclick = () => {
  paused = !paused;
  pause.textContent = paused ? 'Resume' : 'Pause';
};

await refresh();
while (!wanted.has('incident')) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  // A redraw would drop the text that someone is copying.
  if (!paused && !document.hidden && getSelection().isCollapsed) await refresh();
}
