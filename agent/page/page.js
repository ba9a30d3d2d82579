// Keeps the page up to date, and says so plainly when it is not.

import {Feed} from './feed.js';
import {incidentsView} from './lists.js';
import {notice} from './parts.js';
import {addressWith, change, query, restoreScroll} from './place.js';
import {reportView} from './report.js';
import {clock, counted, duration} from './words.js';

const TICK_MS = 1000;
const REFRESH_MS = 2000;
const HIDDEN_REFRESH_MS = 15_000;
const GRACE_MS = 5000;

const incident = query.get('incident');
const report = new Feed(incident ? `incidents/${encodeURIComponent(incident)}.json` : 'report.json');
const incidents = new Feed('incidents.json');
const shimPath = new Feed('shim-path', 'text');
let paused = false;

const period = () => document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS;
const age = () => duration(Math.max(1, Math.round((Date.now() - report.freshAt) / 1000)) * 1000);

// Empty while the data is current.
function whyOld() {
  if (incident || !report.value) return '';
  if (paused) return 'Updates are paused.';
  if (report.problem) return report.problem;
  return Date.now() - report.freshAt > period() + GRACE_MS ? 'The agent has not answered since.' : '';
}

function title() {
  if (incident) return 'Saved incident';
  if (!report.value) return 'No data';
  if (whyOld()) return `OLD (${age()})`;
  const {all_clear: clear, trouble, stories} = report.value.verdict;
  const loud = stories.filter((story) => story.tone !== 'quiet').length;
  const state = trouble ? counted(loud, 'problem') : clear ? 'All clear' : 'No all-clear';
  // A browser runs a hidden tab seldom, or not at all.
  return document.hidden ? `${state} at ${clock(report.freshAt)}` : state;
}

function overview({processes, routes, time}) {
  const starved = routes.filter((route) => route.health === 'starved').length;
  return `${counted(processes, 'process', 'processes')} · ${counted(routes.length, 'route')} · ${starved} starved · ${
      time}`;
}

function headerView(old) {
  const oninput = ({target}) => {
    change('q', target.value);
    draw();
  };
  const onclick = () => {
    paused = !paused;
    tick();
  };
  const back = m('a', {href: addressWith({incident: ''})}, 'Back to the present');
  return m(
      'header',
      m('.controls', m('a.brand', {href: './'}, 'leasewatch'),
        m('span#overview', report.value ? overview(report.value) : ''), m('input#filter', {
          type: 'search',
          placeholder: 'Filter',
          'aria-label': 'Filter by service, route, pool or health',
          value: query.get('q') ?? '',
          oninput
        }),
        m('button#pause', {type: 'button', hidden: Boolean(incident), onclick}, paused ? 'Resume' : 'Pause')),
      m('#state', {role: 'status'}, old && m('.banner.old', `Not up to date: this is ${age()} old. ${old}`),
        incident &&
            m('.banner.saved', report.value ? `A saved incident, as it was at ${report.value.time}. ` : '', back)));
}

function absenceView() {
  if (!report.problem) return notice('quiet', 'Waiting for the agent.');
  return notice('bad', incident ? 'This incident cannot be opened. ' : 'There is no report. ', report.problem);
}

function draw() {
  const old = whyOld();
  document.title = `${title()} · leasewatch`;
  m.render(document.getElementById('page'), [
    headerView(old),
    m('main', {class: old ? 'stale' : ''},
      m('div', report.value ? reportView(report.value, shimPath.value) : absenceView()),
      incidentsView(incidents.value, report.problem ? '' : incidents.problem)),
  ]);
}

async function refresh() {
  await Promise.all([report.refresh(), incidents.busy || incidents.refresh()]);
  if (report.value?.processes === 0 && shimPath.value === undefined) await shimPath.refresh();
  draw();
  restoreScroll();
}

// The age goes on counting while a request hangs.
function tick() {
  const settled = incident && report.value;
  if (!paused && !settled && !report.busy && Date.now() - report.triedAt > period() - TICK_MS / 2) refresh();
  draw();
}

for (const event of ['visibilitychange', 'redraw']) document.addEventListener(event, tick);
setInterval(tick, TICK_MS);
tick();
