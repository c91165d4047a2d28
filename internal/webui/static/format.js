// Numbers and times as people read them. Times are milliseconds since the epoch, and 0 is "not yet".

const none = "–";
const whole = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const short = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const calendar = new Intl.DateTimeFormat(undefined, {dateStyle: "medium", timeStyle: "medium"});

export const count = n => whole.format(n);
export const plural = (n, noun, nouns = noun + "s") => `${count(n)} ${n === 1 ? noun : nouns}`;
export const megabytes = mb => bytes(mb * 2 ** 20);
export const dateTime = ms => ms ? calendar.format(ms) : none;

/** Orders names so that node2 comes before node10. */
export const byName = new Intl.Collator("en", {numeric: true}).compare;

export function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; Math.abs(n) >= 1024 && unit < units.length - 1; unit++) n /= 1024;
  return `${(n >= 1000 ? whole : short).format(n)} ${units[unit]}`;
}

/** It says 0% and 100% only when they are exact. */
export function percent(fraction) {
  if (!Number.isFinite(fraction)) return none;
  if (fraction > 0 && fraction < 0.005) return "<1%";
  return `${count(fraction < 1 ? Math.min(99, 100 * fraction) : 100 * fraction)}%`;
}

export function duration(ms) {
  if (ms < 999.5) return `${count(Math.max(0, ms))} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const s = Math.round(ms / 1000), min = Math.floor(s / 60), hours = Math.floor(min / 60);
  if (s < 60) return `${s} s`;
  if (min < 60) return `${min} min ${s % 60} s`;
  return hours < 48 ? `${hours} h ${min % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export function ago(ms) {
  if (!ms) return none;
  const age = now() - ms;
  return age < 10_000 ? "just now" : `${duration(age).split(" ", 2).join(" ")} ago`;
}

/** "2 GiB, 1 vcore" */
export const resources = ({memoryMB, vcores}) => `${megabytes(memoryMB)}, ${plural(vcores, "vcore")}`;

let skew = 0, stoppedAt = null;

/** The server's time, which is the one that its answers are in. */
export const now = () => stoppedAt ?? Date.now() + skew;

/** Holds now at a time, so that old data does not seem to age, or with null lets it run. */
export const stopClock = at => stoppedAt = at;

/** Takes the Date header of an answer. That is in whole seconds, so only a larger difference is believed. */
export function setClock(date) {
  const difference = Date.parse(date) + 500 - Date.now();
  if (Math.abs(difference - skew) > 3000) skew = Math.abs(difference) > 3000 ? difference : 0;
}
