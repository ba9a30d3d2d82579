import {breakable, keyed} from './parts.js';
import {duration, frameText, spaced} from './words.js';

const MOST_SITES = 5;
const swatch = (kind, text) => m('span', m('i', {class: kind}), text);

export function timelineView(route) {
  const [width, top, floor, left, step] = [484, 8, 92, 64, 7];
  const limit = route.limit ?? route.pool_limit;
  const highest = Math.max(1, limit ?? 0, ...route.timeline.map((point) => point.leased + point.waiting));
  const y = (count) => floor - count / highest * (floor - top);
  const column = ({seconds_ago: ago, leased, waiting, timeouts}) => {
    const x = left + (59 - ago) * step;
    const bar = (kind, from, to) => m('rect', {class: kind, x, y: y(to), width: step - 1, height: y(from) - y(to)});
    return m(
        'g', m('title', `${ago} s earlier: ${leased} leased, ${waiting} waiting, ${timeouts} timed out`),
        bar('leased', 0, leased), bar('waiting', leased, leased + waiting),
        timeouts > 0 && m('rect.timeouts', {x, y: floor + 2, width: step - 1, height: 4}));
  };
  // Beside the plot, where no bar can hide it.
  const mark = (count, text) => m('text', {x: left - 5, y: y(count) + 4, 'text-anchor': 'end'}, text);
  const line = (kind, count) => m('line', {class: kind, x1: left, x2: width, y1: y(count), y2: y(count)});
  return m(
      'figure',
      m('svg', {viewBox: `0 0 ${width} 100`, role: 'img', 'aria-label': 'Leased and waiting over the last minute'},
        route.timeline.map(column), line('axis', 0),
        limit !== null && [line('limit', limit), mark(limit, `limit ${limit}`)],
        y(limit ?? 0) - top > 12 && mark(highest, `${highest}`)),
      m('figcaption', m('span', 'The last minute:'), swatch('leased', 'leased'), swatch('waiting', 'waiting'),
        swatch('timeouts', 'timed out')));
}

// Each part is a class and a share of the whole width.
function barView(parts) {
  return m('.bar', parts.map(([kind, share]) => m('i', {class: kind, style: {width: `${share * 100}%`}})));
}

function siteView({site, looks}) {
  const all = Object.values(looks).reduce((sum, count) => sum + count, 0);
  const parts = Object.entries(looks).filter(([, count]) => count > 0).map(([doing, count]) => [doing, count / all]);
  parts.sort((a, b) => b[1] - a[1]);
  return m(
      'figure.site', m('code', site ? breakable(frameText(site)) : 'site unknown'), barView(parts),
      m('figcaption', parts.map(([doing, share]) => swatch(doing, `${spaced(doing)} ${Math.round(share * 100)}%`))));
}

export function holdTimeView(route) {
  const spans = route.hold_ms === null ?
      [] :
      [['lately', route.hold_ms], ['usually', route.hold_norm_ms]].filter(([, ms]) => ms !== null);
  if (spans.length < 2 && !route.hold_times.length) return null;
  const longest = Math.max(1, route.hold_ms, route.hold_norm_ms);
  const row =
      ([label, ms]) => [m('span.faint', `held ${label}`), barView([[label, ms / longest]]), m('b', duration(ms))];
  const siteKey = ({site}) => site ? frameText(site) : '';
  return m(
      '.hold-time', m('h3', 'Where the hold time goes'), m('.spans', spans.map(row)),
      keyed(route.hold_times.slice(0, MOST_SITES), siteKey, siteView));
}
