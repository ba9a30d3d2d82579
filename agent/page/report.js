// Lays out a report. Every verdict in it is the agent's: nothing here decides what is wrong, or how badly.

import {findingsView} from './finding.js';
import {routesView, section, unpooledView} from './lists.js';
import {badge, firstOf, keyed, notice, prose, routeKey, runbookLink} from './parts.js';
import {isWanted, narrowed, query} from './place.js';
import {stepKey, storyView} from './route.js';
import {byName, spaced} from './words.js';

const MOST_CARDS = 30;
const MOST_NOTICES = 10;
const LOUDEST_FIRST = ['bad', 'warning', 'quiet', 'good'];
const storyKey = (story) => stepKey(story.steps[0]);

function storiesOf(report, routes) {
  const lookUp = (step) =>
      ({route: report.routes[step.route], findings: step.findings.map((at) => report.findings[at])});
  const hasWanted = ({route, findings}) => (route && isWanted(route)) || findings.some((finding) => isWanted(finding));
  const stories = report.verdict.stories.map((story) => ({...story, steps: story.steps.map(lookUp)}))
                      .filter((story) => story.steps.some(hasWanted));
  // The page of a route, or of a service, has a card even for what is healthy.
  const told = new Set(stories.flatMap((story) => story.steps.map((step) => step.route)));
  for (const route of narrowed.length ? routes : []) {
    if (!told.has(route)) stories.push({tone: route.tone, steps: [{route, findings: []}]});
  }
  // By name among equals, since the agent's order follows counts that change at every refresh.
  const loudness = (story) => LOUDEST_FIRST.indexOf(story.tone);
  return stories.sort((a, b) => loudness(a) - loudness(b) || byName(storyKey(a), storyKey(b)));
}

function howToStart(shimPath) {
  return notice(
      'quiet',
      m('p', 'To watch a service, start it with ', m('code', `LD_PRELOAD=${shimPath || '/path/to/libleasewatch.so'}`),
        '.'),
      m('p', 'For a JVM that is already running, use ', m('code', 'leasewatch attach PID'), '.'),
      m('p', 'If a service is still missing, ', m('code', 'leasewatch doctor PID'), ' says why.'));
}

function blindSpotsView({verdict, kernel, kernel_reason: reason}) {
  const [shown, more] = firstOf(verdict.blind_spots, MOST_NOTICES, 'unseen');
  const spotView = ({kind, hides_leases: grave, text, remedy}) => {
    const tone = grave ? 'warning' : 'quiet';
    return notice(
        tone, badge(tone, 'unseen', spaced(kind)), prose(` ${text} ${remedy} `), runbookLink('unseen', 'What to do'));
  };
  return m(
      '#blind-spots', shown.map(spotView), more,
      kernel === 'none' && notice('quiet', `Kernel evidence is off: ${reason}.`));
}

// What no story tells: risky settings.
function settingsView(report) {
  const told = new Set(report.verdict.stories.flatMap((story) => story.steps.flatMap((step) => step.findings)));
  const rest = report.findings.filter((finding, at) => !told.has(at) && isWanted(finding));
  const [shown, more] = firstOf(rest.sort((a, b) => byName(routeKey(a), routeKey(b))), MOST_NOTICES, 'settings');
  return rest.length > 0 && section('settings', 'Risky settings', findingsView(shown, report, true), more);
}

export function reportView(report, shimPath) {
  const routes = report.routes.filter((route) => isWanted(route));
  const [stories, more] = firstOf(storiesOf(report, routes), MOST_CARDS, 'cards');
  const {trouble, tone, summary} = report.verdict;
  const filtered = narrowed.length > 0 || query.has('q');
  return [
    !trouble && notice(tone, summary),
    trouble && filtered && stories.every((story) => story.tone === 'good') && notice(tone, `Elsewhere: ${summary}`),
    report.processes === 0 && !query.has('incident') && howToStart(shimPath),
    filtered && !routes.length && !stories.length &&
        notice('warning', 'No route matches. ', m('a', {href: './'}, 'Show every route')),
    m('#cards', keyed(stories, storyKey, (story) => storyView(story, report)), more),
    blindSpotsView(report),
    routesView(routes),
    unpooledView(report.unpooled),
    settingsView(report),
  ];
}
