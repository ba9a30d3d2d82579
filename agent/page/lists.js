// The tables below the cards. Their order never depends on a count, so a row stays where it is.

import {firstOf, healthBadge, keyed, notice, routeKey, routeLink, table} from './parts.js';
import {addressWith, isWanted, narrowed, query} from './place.js';
import {byName, ofLimit, tally} from './words.js';

const MOST_ROWS = 200;
const row = (...cells) => m('tr', cells.map((cell) => m('td', cell)));
export const section = (id, title, ...children) => m('section', {id}, m('h3', title), m('.card.quiet', children));

export function routesView(routes) {
  if (!routes.length) return null;
  const [shown, more] = firstOf([...routes].sort((a, b) => byName(routeKey(a), routeKey(b))), MOST_ROWS, 'routes');
  const headings = ['Health', 'Route', 'Pool', 'Leased', 'Idle', 'Waiting', 'Leases', 'Timed out'];
  const routeRow = (route) =>
      row(healthBadge(route), routeLink(route, route.route),
          m('span.name', `${route.pool} · ${route.labels.pod ?? `pid ${route.pid}`}`),
          ofLimit(route.leased, route.limit), route.idle, route.waiting, route.leases, route.wait_timeouts);
  const serviceRows = (service) =>
      m('tbody', m('tr', m('th.service', {colspan: headings.length}, routeLink({service}))),
        keyed(shown.filter((route) => route.service === service), routeKey, routeRow));
  const services = [...new Set(shown.map((route) => route.service))];
  return section('routes', 'Routes, by service', table('routes', headings, keyed(services, String, serviceRows)), more);
}

export function unpooledView(processes) {
  const peers =
      processes.flatMap(({peers, ...process}) => peers.map((peer) => ({...process, ...peer, route: peer.peer})));
  const wanted = peers.filter((peer) => isWanted(peer)).sort((a, b) => byName(routeKey(a), routeKey(b)));
  if (!wanted.length) return null;
  const [shown, more] = firstOf(wanted, MOST_ROWS, 'sockets');
  const peerRow = (peer) =>
      row(m('span.name', `${peer.service} · pid ${peer.pid}`), peer.peer, tally(peer.sockets) || 'none', peer.stalled,
          peer.unread_bytes);
  const headings = ['Service', 'Peer', 'Open sockets', 'Stalled', 'Unread bytes'];
  return section(
      'unpooled', 'Sockets that no known pool owns',
      table('peers', headings, m('tbody', keyed(shown, routeKey, peerRow))), more);
}

// On a route's page, an incident goes by what happened on that route.
export function incidentsView(incidents = [], problem = '') {
  if (problem) return notice('warning', `Saved incidents cannot be listed. ${problem}`);
  const titled = incidents.flatMap((incident) => {
    if (!narrowed.length && !query.has('q')) return incident;
    const cause = incident.saved_for.find((news) => isWanted(news, news.text));
    return cause ? {...incident, title: cause.text} : [];
  });
  if (!titled.length) return null;
  const incidentRow = ({name, time, title}) =>
      row(m('a', {href: addressWith({incident: name, all: ''})}, time || name), m('span.name', title));
  const rows = keyed(titled, ({name}) => name, incidentRow);
  return section('incidents', 'Saved incidents', table('incidents', ['Time', 'What'], m('tbody', rows)));
}
