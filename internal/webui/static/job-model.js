// What the parts of the job page share. A job's document is history.Page in package mrappmaster/history.

import {h} from "./dom.js";
import {badge} from "./widgets.js";

export const hasEnded = job => job.state !== "PREP" && job.state !== "RUNNING";

export const jobBadge = job => badge(job.state === "PREP" ? "WAITING" : job.state);

/** Makes one document of a whole one and the changes since. */
export function merge(previous, next) {
  if (!next.partial) return next;
  const attempts = new Map(previous.attempts.map(a => [a.id, a]));
  for (const a of next.attempts) attempts.set(a.id, a);
  return {...next, settings: previous.settings, attempts: [...attempts.values()]};
}

/** Remembers a function's last result, which stands while its arguments are the same. */
export function memo(compute) {
  let last, result;
  return (...now) => {
    if (!last || now.some((value, i) => value !== last[i])) [last, result] = [now, compute(...now)];
    return result;
  };
}

export const attemptsById = memo(job => new Map(job.attempts.map(a => [a.id, a])));

export const isMap = a => a.id.includes("_m_");
export const endOf = (job, a) => a.finished ?? job.until;
export const taskIndex = id => Number(id.split("_")[4]);

/** "map 3", or for a later attempt "map 3, try 2". Each master numbers its attempts from a thousand of its own. */
export function attemptName(id) {
  const [, , , type, index, seq] = id.split("_");
  const again = seq % 1000 > 0 ? `, try ${seq % 1000 + 1}` : "", master = Math.floor(seq / 1000) % 1000;
  return `${type === "m" ? "map" : "reducer"} ${Number(index)}${again}${master > 0 ? `, master ${master + 1}` : ""}`;
}

export const localities = {NODE_LOCAL: "node-local", RACK_LOCAL: "rack-local", OFF_SWITCH: "off-rack"};

/** Why an attempt was placed as it was, if not in the usual way. */
export const placementTags = a => [a.backup && h("span.tag", "backup"), a.swapped && h("span.tag", "swap")];

export const applicationOf = job => job.id.replace("job", "application");

export const logsAddress = (job, a) => `#/logs/${applicationOf(job)}/${a.container}?attempt=${a.id}`;

export const logsLink = (page, job, a, text = "Logs") => a && !page.standalone && h("a.nowrap", {href: logsAddress(job, a)}, text);

export const chosenAttempt = (page, job) => attemptsById(job).get(page.query.get("attempt"));

/** Chooses an attempt, and takes the user to it on the timeline. */
export function reveal(page, id) {
  page.set({attempt: id});
  document.querySelector(".timeline")?.dispatchEvent(new Event("reveal"));
}

export function attemptButton(page, id, text = attemptName(id)) {
  return h("button.link", {title: id, onclick: () => reveal(page, id)}, text);
}

/** A failure in full. Its stack is folded away, unless the failure ended the job. */
export function failureText({message, input, stack}, open = false) {
  return [
    h("pre.text.cause", {tabindex: 0}, message),
    input && h("p.muted", "while handling ", h("span.mono", input)),
    stack && h("details", {open}, h("summary", "Stack"), h("pre.text", {tabindex: 0}, stack.trimEnd())),
  ];
}
