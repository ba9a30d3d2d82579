// Where the reader is. The address has what is shown, and the history entry has the scroll and the open stacks.

export const query = new URLSearchParams(location.search);
export const openStacks = new Set(history.state?.open);
export const narrowed = ['service', 'route', 'pool'].filter((name) => query.get(name));

let scrollToRestore = history.state?.scroll;
history.scrollRestoration = 'manual';

export function remember() {
  history.replaceState({open: [...openStacks], scroll: scrollToRestore ?? scrollY}, '', addressWith({}));
}
for (const event of ['click', 'scrollend', 'pagehide']) addEventListener(event, remember, true);

// The browser would do it before the report is there.
export function restoreScroll() {
  if (scrollToRestore !== undefined) scrollTo(0, scrollToRestore);
  scrollToRestore = undefined;
}

// An empty value takes a parameter away.
export function addressWith(changes, start = query) {
  const changed = new URLSearchParams(start);
  for (const [name, value] of Object.entries(changes)) {
    if (value) {
      changed.set(name, value);
    } else {
      changed.delete(name);
    }
  }
  return changed.size ? `?${changed}` : './';
}

export function change(name, value) {
  if (value) {
    query.set(name, value);
  } else {
    query.delete(name);
  }
  remember();
}

// What is about a whole pool has no route, and belongs on the page of each.
export function isWanted(one, ...more) {
  if (!narrowed.every((name) => one[name] === query.get(name) || (name === 'route' && one.route === ''))) return false;
  const text = [one.service, one.route, one.pool, one.client, one.health, one.kind, one.labels?.pod, ...more].join(' ');
  return (query.get('q') ?? '').toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
}
