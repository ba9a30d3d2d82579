// Small pieces that several views use. Mithril puts every string in as text, never as markup.

import {addressWith, openStacks, query, remember} from './place.js';
import {frameText, subjectOf} from './words.js';

export const routeKey = (one) => JSON.stringify([one.service, one.route, one.pool, one.client, one.pid]);
export const notice = (tone, ...children) => m('.notice', {class: tone}, children);
export const runbookLink = (anchor, text) => m('a', {href: `runbook#${anchor}`}, text);

// Gives each item's element a key, so that it stays the same element, with its focus and scroll, at each refresh.
export function keyed(items, keyOf, view) {
  const seen = new Map();
  return items.map((item) => {
    const key = keyOf(item);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return Object.assign(view(item, key), {key: `${key}#${seen.get(key)}`});
  });
}

export function badge(tone, anchor, text) {
  return m('a.badge', {class: tone, href: `runbook#${anchor}`, title: 'What this means'}, text);
}

export const healthBadge = (route) => badge(route.tone, `health-${route.health}`, route.health);

export function routeLink(route, text = subjectOf(route)) {
  const href = addressWith({service: route.service, route: route.route, incident: query.get('incident')}, '');
  return m('a.name', {href, title: subjectOf(route)}, text);
}

// The first of a long list, and a link to the rest.
export function firstOf(items, most, list) {
  if (items.length <= most || query.get('all') === list) return [items, null];
  return [
    items.slice(0, most), m('p', m('a.more', {href: addressWith({all: list})}, `Show ${items.length - most} more`))
  ];
}

// Lets a long frame wrap between its parts.
export const breakable = (text) => text.split(/(?=[.(])/).map((part, index) => index ? [m('wbr'), part] : part);

// The agent puts commands and code between backticks.
export const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => index % 2 ? m('code.quoted', part) : part);

// A line that opens to its whole stack.
export function stackView(key, label, stack, heading) {
  if (!stack.length) return m('.place', label);
  const ontoggle = ({target}) => {
    if (target.open === openStacks.has(key)) return;
    openStacks[target.open ? 'add' : 'delete'](key);
    remember();
  };
  const lines = [heading, ...stack.map(frameText)].filter(Boolean);
  return m(
      'details.place', {open: openStacks.has(key), ontoggle}, m('summary', label),
      m('.stack', lines.map((line) => m('div', breakable(line)))));
}

export function table(className, headings, ...bodies) {
  const head = m('thead', m('tr', headings.map((heading) => m('th', heading))));
  return m('.scroll', m('table', {class: className}, head, bodies));
}
