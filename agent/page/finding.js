import {badge, breakable, keyed, prose, routeKey, runbookLink, stackView} from './parts.js';
import {clock, duration, frameText, subjectOf} from './words.js';

const COPIED_FOR_MS = 2000;
let copied = {};

function stateOf(finding, report) {
  if (finding.active)
    return [finding.known && 'known', finding.certainty !== 'observed' && finding.certainty].filter(Boolean).join(', ');
  const ended = Date.parse(report.time) - finding.ended_ago_ms;
  if (finding.ended_ago_ms === null || !(ended > 0)) return 'ended';
  return `ended ${duration(finding.ended_ago_ms)} earlier, at ${clock(ended)}`;
}

const headlineOf = (finding) => (finding.active ? '' : 'At the time: ') + finding.headline;

// Where its leases were taken, and where their holders are.
function placesOf(finding) {
  const now = finding.active ? 'now' : 'then';
  const looked = finding.busy_at || finding.busy_note || finding.site_note;
  const place = (lead, frame, note, stack) => ({lead, line: frameText(frame), note: note && `, ${note}`, stack});
  return [
    finding.site && place(looked ? 'taken at ' : 'at ', finding.site, finding.site_note, finding.stack),
    finding.busy_at && place(`${now} at `, finding.busy_at, finding.busy_note, finding.busy_stack),
    !finding.busy_at && finding.busy_note &&
        {lead: `${now} `, line: '', note: finding.busy_note, stack: finding.busy_stack},
    finding.waiter_stack.length && {lead: 'the inner call', line: '', note: '', stack: finding.waiter_stack},
  ].filter(Boolean);
}

function ticketText(finding, report) {
  const state = stateOf(finding, report);
  const places = placesOf(finding);
  const where = [finding.client, finding.pool && `pool ${finding.pool}`, finding.labels.pod, `pid ${finding.pid}`];
  const stackOf =
      ({lead, line, stack}) => [`\nStack, ${lead}${line}:`, ...stack.map((frame) => `  ${frameText(frame)}`)];
  return [
    `${finding.kind.toUpperCase()}${state && ` (${state})`}  ${subjectOf(finding)}    ${headlineOf(finding)}`,
    ...places.filter(({line, note}) => line || note).map(({lead, line, note}) => lead + line + note),
    finding.summary,
    finding.advice,
    `Reported by leasewatch at ${report.time}: ${where.filter(Boolean).join(', ')}`,
    ...places.filter(({stack}) => stack.length).flatMap(stackOf),
  ].join('\n');
}

// navigator.clipboard is only there over HTTPS, and most agents are reached without it.
function copy(text) {
  const fill = (event) => {
    event.clipboardData.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill, {once: true});
  return document.execCommand('copy');
}

function copyButton(key, finding, report) {
  const onclick = ({target}) => {
    const label = copy(ticketText(finding, report)) ? 'Copied' : 'Not copied';
    copied = {key, label, until: Date.now() + COPIED_FOR_MS};
    target.dispatchEvent(new Event('redraw', {bubbles: true}));
  };
  const label = copied.key === key && Date.now() < copied.until ? copied.label : 'Copy';
  return m('button.copy', {type: 'button', title: 'Copy this finding as text, for a ticket', onclick}, label);
}

function findingView(finding, key, report, named) {
  const placeView = ({lead, line, note, stack}) =>
      stackView(key + lead, [lead, m('code', breakable(line)), note], stack);
  const advice =
      finding.advice.split('\n').map((line) => m('p', {class: line.startsWith('Fix:') ? 'fix' : ''}, prose(line)));
  return m(
      'section.finding', {class: finding.active ? finding.tone : `${finding.tone} ended`},
      m('.title', badge(finding.tone, finding.kind, finding.kind), named && m('b.name', subjectOf(finding)),
        m('b', headlineOf(finding)), m('span.faint', stateOf(finding, report)), copyButton(key, finding, report)),
      keyed(placesOf(finding), ({lead}) => lead, placeView),
      finding.tests.length > 0 && m('p', `In tests: ${finding.tests.join(', ')}`), m('p', finding.summary), advice,
      m('p.faint', runbookLink(finding.kind, `Runbook: ${finding.kind}`)));
}

// `named`: no heading above them says whose they are.
export function findingsView(findings, report, named = false) {
  const keyOf = (finding) => routeKey(finding) + finding.kind + (finding.site ? frameText(finding.site) : '');
  return keyed(findings, keyOf, (finding, key) => findingView(finding, key, report, named));
}
