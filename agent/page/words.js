// How the report's values are spelled.

export const counted = (count, noun, plural = `${noun}s`) => `${count} ${count === 1 ? noun : plural}`;
export const ofLimit = (count, limit) => limit === null ? `${count}` : `${count} of ${limit}`;
export const spaced = (name) => name.replaceAll('_', ' ');
export const subjectOf = ({service, route}) => route ? `${service} → ${route}` : service;
export const clock = (ms) => `${new Date(ms).toISOString().slice(11, 19)} UTC`;
export const byName = new Intl.Collator('en', {numeric: true}).compare;

export function tally(counts) {
  return Object.entries(counts).filter(([, count]) => count).map(([name, count]) => `${count} ${name}`).join(', ');
}

export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 120e3) return `${Number((ms / 1000).toFixed(ms < 10e3 ? 1 : 0))} s`;
  return ms < 7200e3 ? `${Math.round(ms / 60e3)} min` : `${Math.round(ms / 3600e3)} h`;
}

export function frameText({function: name, file, line}) {
  const place = line ? `${file}:${line}` : file;
  return file ? `${name}(${place})` : name;
}
