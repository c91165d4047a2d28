// The timeline's geometry and its drawing on a canvas. Across is time; down is lanes, grouped by host.

import {byName, duration} from "./format.js";
import {endOf, isMap, taskIndex} from "./job-model.js";

export const margin = {right: 12, top: 22, bottom: 24};
const hostGap = 0.5; // in lanes
const tallestLane = 24, tallestPlot = 440, leastPlot = 72;

/** What an attempt's bar can be, each with the variable that holds its colour. An attempt is the first that fits. */
export const inks = [
  {name: "failed", colour: "--bad", has: a => a.state === "FAILED"},
  {name: "killed", colour: "--idle", has: a => a.state === "KILLED"},
  {name: "reducer", colour: "--info", has: a => !isMap(a)},
  {name: "node-local", colour: "--ok", has: a => a.locality === "NODE_LOCAL"},
  {name: "rack-local", colour: "--rack-local", has: a => a.locality === "RACK_LOCAL"},
  {name: "off-rack", colour: "--borrowed", has: a => a.locality === "OFF_SWITCH"},
  {name: "map", colour: "--unlocated", has: () => true},
];

/** Puts each attempt in a lane of its host: maps above, reducers below, and none over another. */
export function arrange(job) {
  const byHost = new Map(), bars = new Map();
  for (const a of job.attempts) {
    if (!byHost.has(a.host)) byHost.set(a.host, [[], []]);
    const own = byHost.get(a.host)[isMap(a) ? 0 : 1];
    const lane = own.find(({free}) => free <= a.started) ?? own[own.push({bars: []}) - 1];
    const bar = {attempt: a, lane, from: a.started, to: endOf(job, a), ink: inks.find(ink => ink.has(a))};
    lane.free = a.finished ?? Infinity;
    lane.bars.push(bar);
    bars.set(a.id, bar);
  }
  const hosts = [], lanes = [];
  let depth = 0;
  for (const name of [...byHost.keys()].sort(byName)) {
    const top = depth;
    depth += hostGap / 2;
    for (const lane of byHost.get(name).flat()) lanes.push(Object.assign(lane, {number: lanes.length, top: depth++}));
    depth += hostGap / 2;
    hosts.push({name, top, bottom: depth});
  }
  const domain = hosts[0].name.match(/\..*[a-z].*/i)?.[0], shared = domain && hosts.every(({name}) => name.endsWith(domain));
  for (const host of hosts) host.label = shared ? host.name.slice(0, -domain.length) : host.name;
  const from = Math.min(job.masters?.[0].started ?? Infinity, job.attempts[0].started);
  return {
    job, hosts, lanes, bars,
    labelWidth: Math.min(200, 28 + 7 * hosts.reduce((most, {label}) => Math.max(most, label.length), 0)),
    whole: {from, to: Math.max(job.until, from + 1), top: 0, bottom: depth},
    height: Math.round(Math.max(leastPlot, Math.min(depth * tallestLane, tallestPlot))) + margin.top + margin.bottom,
  };
}

/** Converts between a view, which is {from, to, top, bottom}, and pixels. */
export function scaleOf({labelWidth, height}, view, width) {
  const edge = Math.min(labelWidth, Math.round(width / 4)); // of the plot, on the left
  const perMilli = (width - edge - margin.right) / (view.to - view.from);
  const perLane = (height - margin.top - margin.bottom) / (view.bottom - view.top);
  const x = time => edge + (time - view.from) * perMilli, y = depth => margin.top + (depth - view.top) * perLane;
  const gap = perLane >= 12 ? 3 : perLane >= 4 ? 1 : 0;
  return {
    view, edge, width, height, perMilli, perLane, x, y,
    time: px => view.from + (px - edge) / perMilli,
    depth: px => view.top + (px - margin.top) / perLane,
    /** A bar's rectangle, cut off a little outside the plot. */
    box(bar) {
      const left = Math.max(x(bar.from), edge - 20), span = Math.min(x(bar.to), width + 20) - left;
      // Where lanes share a row of pixels each gets all of it, or a lone straggler would fade from sight.
      if (perLane < 1) return {left, top: Math.floor(y(bar.lane.top)), width: Math.max(1, span), height: 1};
      return {left, top: y(bar.lane.top) + gap / 2, width: Math.max(1, span > 4 ? span - 1 : span), height: perLane - gap};
    },
  };
}

const tickSteps = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200].map(s => s * 1000)];
const day = 86_400_000;

/** A time since submission, as exact as the step between ticks. */
function tickText(ms, step) {
  const digits = step >= 1000 ? 0 : step >= 100 ? 1 : step >= 10 ? 2 : 3, two = n => String(Math.floor(n)).padStart(2, "0");
  if (ms < 60_000) return `${(ms / 1000).toFixed(digits)} s`;
  if (step >= 60_000) return duration(ms).replace(/ 0 \w+$/, "");
  const seconds = (ms % 60_000 / 1000).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return ms < 3_600_000 ? `${Math.floor(ms / 60_000)}:${seconds}` : `${Math.floor(ms / 3_600_000)}:${two(ms / 60_000 % 60)}:${seconds}`;
}

/** Draws the chart. If picked is given, the bars that it refuses are faint. */
export function paint(canvas, chart, scale, picked) {
  const style = getComputedStyle(document.body), colour = name => style.getPropertyValue(name), pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [scale.width, scale.height].map(size => Math.round(size * devicePixelRatio));
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: `11.5px ${style.fontFamily}`, textBaseline: "middle"});
  paintHosts(pen, colour, chart, scale);
  paintAxes(pen, colour, chart.job, scale);
  pen.beginPath();
  pen.rect(scale.edge, margin.top, scale.width - scale.edge - margin.right, scale.height - margin.top - margin.bottom);
  pen.clip();
  paintBars(pen, colour, chart, scale, picked);
}

/** Shortens a text to a width. */
function fit(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  let end = Math.min(text.length, 40);
  while (end > 1 && pen.measureText(text.slice(0, end) + "…").width > width) end--;
  return text.slice(0, end) + "…";
}

function paintHosts(pen, colour, {hosts}, {y, edge, width, height}) {
  let room = margin.top - 1; // where the last name ends
  hosts.forEach((host, i) => {
    const top = Math.max(y(host.top), margin.top), bottom = Math.min(y(host.bottom), height - margin.bottom), middle = (top + bottom) / 2;
    if (bottom <= top) return;
    if (i % 2 === 0 && bottom - top >= 8) {
      Object.assign(pen, {fillStyle: colour("--inset"), globalAlpha: 0.5}).fillRect(0, top, width, bottom - top);
    }
    if (middle - 7 < room) return;
    Object.assign(pen, {fillStyle: colour("--text"), globalAlpha: 1}).fillText(fit(pen, host.label, edge - 18), 14, middle);
    room = middle + 9;
  });
  pen.globalAlpha = 1;
}

function paintAxes(pen, colour, job, {x, edge, view, perMilli, width, height}) {
  const right = width - margin.right, bottom = height - margin.bottom;
  const step = tickSteps.find(step => step * perMilli >= 80) ?? Math.ceil(80 / perMilli / day) * day;
  pen.textAlign = "center";
  for (let ms = Math.ceil((view.from - job.submitted) / step) * step; x(job.submitted + ms) <= right; ms += step) {
    const at = Math.round(x(job.submitted + ms));
    Object.assign(pen, {fillStyle: colour("--line")}).fillRect(at, margin.top, 1, bottom - margin.top + 4);
    Object.assign(pen, {fillStyle: colour("--muted")}).fillText(tickText(ms, step), Math.min(at, width - 24), bottom + 14);
  }
  let start = job.submitted;
  for (const {name, millis} of job.stages ?? []) {
    const left = Math.max(x(start), edge), end = Math.min(x(start += millis), right);
    if (end - left < 1) continue;
    Object.assign(pen, {fillStyle: colour(`--stage-${name}`)}).fillRect(left, margin.top - 3, Math.max(1, end - left - 1), 2);
    if (pen.measureText(name).width + 6 < end - left) Object.assign(pen, {fillStyle: colour("--muted")}).fillText(name, (left + end) / 2, margin.top - 11);
  }
  Object.assign(pen, {textAlign: "left", fillStyle: colour("--bad")});
  job.masters?.forEach(({started}, i) => {
    if (i === 0 || started < view.from || started > view.to) return;
    pen.fillRect(x(started), margin.top, 1, bottom - margin.top);
    pen.fillText(`master ${i + 1}`, x(started) + 4, margin.top + 8);
  });
}

function paintBars(pen, colour, {lanes}, scale, picked) {
  const {view, edge} = scale, fills = new Map(inks.map(ink => [ink, colour(ink.colour)])), marked = [];
  const [panel, text, bad] = ["--panel", "--text", "--bad"].map(colour);
  let fill;
  const block = (style, alpha, left, top, width, height) => {
    if (style !== fill) pen.fillStyle = fill = style; // it is parsed each time that it is set
    pen.globalAlpha = alpha;
    pen.fillRect(left, top, width, height);
  };
  const shown = lanes.filter(lane => lane.top + 1 >= view.top && lane.top <= view.bottom)
    .flatMap(lane => lane.bars.filter(bar => bar.to >= view.from && bar.from <= view.to));
  // Later ones cover earlier ones where they share pixels, so the rarer come last.
  for (const ink of ["reducer", "map", "node-local", "rack-local", "off-rack", "killed", "failed"]) {
    for (const bar of shown) {
      if (bar.ink.name !== ink) continue;
      const a = bar.attempt, box = scale.box(bar), faint = picked && !picked(bar), share = Math.min(1, scale.perLane);
      const alpha = faint ? 0.12 * share : a.state === "KILLED" || a.state === "RUNNING" ? 0.6 : 1;
      // A reducer is pale while it fetches, which is mostly waiting for maps.
      const pale = isMap(a) || a.state === "FAILED" ? 0 : Math.max(0, Math.min(box.width, scale.x(a.fetched ?? Infinity) - box.left));
      if (pale > 0) block(fills.get(bar.ink), alpha * 0.25 * share, box.left, box.top, pale, box.height);
      block(fills.get(bar.ink), alpha, box.left + pale, box.top, box.width - pale, box.height);
      if (faint) continue;
      if (a.state === "FAILED" || a.backup || a.swapped && (picked || box.height >= 3)) marked.push([a, box]);
      const name = box.height >= 13 && `${isMap(a) ? "m" : "r"}${taskIndex(a.id)}`, onPale = pale > box.width / 2;
      const left = Math.max(box.left + (onPale ? 0 : pale), edge) + (a.backup || a.swapped ? 16 : 5);
      if (name && left + 7 * name.length < box.left + box.width - (a.state === "FAILED" ? 14 : 2)) {
        Object.assign(pen, {fillStyle: fill = onPale || alpha < 1 ? text : panel, globalAlpha: 1}).fillText(name, left, box.top + box.height / 2 + 0.5);
      }
    }
  }
  // Marks stay large however small the bars, so that one failure shows among a hundred thousand attempts.
  Object.assign(pen, {globalAlpha: 1, lineJoin: "round", lineCap: "round"});
  const middle = ({top, height}) => top + height / 2, inset = ({width}) => Math.min(8, width / 2);
  for (const [a, box] of marked.filter(([a]) => a.backup || a.swapped)) {
    const size = a.backup || box.height >= 8 ? 1 : 0.6;
    mark(pen, a.backup ? shapes.backup : shapes.swap, box.left + inset(box), middle(box), size, text, panel);
  }
  for (const [, box] of marked.filter(([a]) => a.state === "FAILED")) {
    const inside = box.height >= 12 && box.width >= 14;
    mark(pen, shapes.failed, box.left + box.width - inset(box), middle(box), inside ? 1 : 1.4, ...inside ? [panel, bad] : [bad, panel]);
  }
}

/** Outlines around (0, 0), as SVG paths. */
export const shapes = {
  backup: "M0-4.5 4.5 3.5H-4.5Z",
  swap: "M0-4.5 4.5 0 0 4.5-4.5 0Z",
  failed: "M-4.5-3-3-4.5 0-1.5 3-4.5 4.5-3 1.5 0 4.5 3 3 4.5 0 1.5-3 4.5-4.5 3-1.5 0Z",
};

function mark(pen, shape, x, y, size, fill, outline) {
  const path = new Path2D(shape);
  pen.save();
  pen.transform(size, 0, 0, size, x, y);
  Object.assign(pen, {strokeStyle: outline, lineWidth: 2.5}).stroke(path);
  Object.assign(pen, {fillStyle: fill}).fill(path);
  pen.restore();
}
