// The cards: a story, and each route in it.

import {holdTimeView, timelineView} from './charts.js';
import {findingsView} from './finding.js';
import {breakable, healthBadge, keyed, routeKey, routeLink, runbookLink, stackView} from './parts.js';
import {counted, duration, frameText, ofLimit, spaced, subjectOf, tally} from './words.js';

const siteOf = (group) => group.site ? frameText(group.site) : group.why_no_site;

function factsOf(group, route) {
  const ownTimeouts = Object.entries(group.timeouts).filter(([name, value]) => route.timeouts[name] !== value);
  return [
    group.phase, group.status && `status ${group.status}`,
    `${
        group.before_attach ? 'at least' :
            group.count > 1 ? 'up to' :
                              'for'} ${duration(group.oldest_ms)}`,
    tally(group.sockets), group.unread_bytes && `${counted(group.unread_bytes, 'byte')} unread`,
    group.past_deadline && `${group.past_deadline} past the deadline`, group.estimated && 'estimated',
    ...ownTimeouts.map(([name, value]) => `${name} timeout ${value}`)
  ].filter(Boolean)
      .join(', ');
}

function groupsView(route, role, groups) {
  const groupView = (group, key) => {
    const threads = group.threads.length > 0 && `on ${group.threads.join(', ')}`;
    const now = [
      group.busy_at ? ['now at ', m('code', breakable(frameText(group.busy_at)))] : 'now',
      group.doing && `: ${spaced(group.doing)}`
    ];
    return m(
        '.group', m('b', group.count),
        m('div', stackView(key, m('code', breakable(siteOf(group))), group.stack, threads),
          (group.busy_at || group.doing) && stackView(`${key} now`, now, group.busy_stack)),
        m('span.faint', factsOf(group, route)));
  };
  const keyOf = (group) => routeKey(route) + role + siteOf(group) + group.phase + group.status;
  return m('.groups', {hidden: !groups.length}, m('h3', role), keyed(groups, keyOf, groupView));
}

function numbersView(route) {
  const number = (value, label) => m('div', m('b', value), m('span', label));
  const differs = route.pool_limit !== route.limit || route.pool_leased !== route.leased;
  return m(
      '.numbers', number(ofLimit(route.leased, route.limit), 'leased'),
      differs && number(ofLimit(route.pool_leased, route.pool_limit), 'in the pool'), number(route.idle, 'idle'),
      number(route.waiting, 'waiting'), number(route.wait_timeouts, 'timed out'),
      route.retries > 0 && number(route.retries, 'retried'),
      route.reclaimed > 0 && number(route.reclaimed, 'reclaimed'));
}

function stepView({route, findings}, report) {
  if (!route) return m('.step', m('h2.name', subjectOf(findings[0])), findingsView(findings, report));
  const where = [route.client, `pool ${route.pool}`, route.labels.pod, `pid ${route.pid}`, route.exited && 'exited'];
  const timeouts = Object.entries(route.timeouts).map(([name, value]) => `${name} ${value}`).join(', ');
  return m(
      '.step',
      m('.title', m('h2', routeLink(route)), healthBadge(route), m('span.faint', where.filter(Boolean).join(' · '))),
      m('.columns',
        m('div',
          route.note &&
              m('p.note', route.note, ' ',
                route.tone !== 'good' && runbookLink(`health-${route.health}`, 'What to do')),
          findingsView(findings, report)),
        m('div', numbersView(route), timelineView(route), holdTimeView(route),
          timeouts && m('p.faint', `Timeouts: ${timeouts}`))),
      groupsView(route, 'Holders', route.holders), groupsView(route, 'Waiters', route.waiters));
}

export const stepKey = ({route, findings}) => routeKey(route ?? findings[0]);

// Its steps have their route and findings in place of their numbers.
export function storyView({tone, chain, steps}, report) {
  return m(
      'article.card', {class: tone}, chain && m('p.chain', chain),
      keyed(steps, stepKey, (step) => stepView(step, report)));
}
