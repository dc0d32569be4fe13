const dateTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const relative = new Intl.RelativeTimeFormat('en');

const UNITS = [
  { name: 'day', short: 'd', ms: 86_400_000 },
  { name: 'hour', short: 'h', ms: 3_600_000 },
  { name: 'minute', short: 'min', ms: 60_000 },
  { name: 'second', short: 's', ms: 1000 },
] as const;

/** A date and time in the viewer's locale and zone. */
export function formatTime(at: number): string {
  return Number.isNaN(new Date(at).getTime()) ? 'an unknown time' : dateTime.format(at);
}

/** As `5 minutes ago` or `in 2 days`. */
export function formatRelative(at: number): string {
  const distance = at - Date.now();
  const unit = UNITS.find(({ ms }) => Math.abs(distance) >= ms);
  if (!unit || unit.name === 'second') return distance > 0 ? 'in under a minute' : 'just now';
  return relative.format(Math.round(distance / unit.ms), unit.name);
}

/** As `40 ms`, `1.5 s` or `2 h 5 min`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${Math.floor(ms / 100) / 10} s`;
  const index = UNITS.findIndex((unit) => ms >= unit.ms);
  const parts = UNITS.slice(index, index + 2).flatMap((unit, place) => {
    const count = Math.floor((place === 0 ? ms : ms % UNITS[index]!.ms) / unit.ms);
    return count > 0 ? `${count} ${unit.short}` : [];
  });
  return parts.join(' ');
}

/** As `1 request` or `1,200 requests`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}
