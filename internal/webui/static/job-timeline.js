// The timeline of attempts by host: its legend, what pointer and keys do, and the chosen attempt's details.

import {h, render} from "./dom.js";
import {bytes, count, duration, percent, plural} from "./format.js";
import {badge, section, stateName} from "./widgets.js";
import {arrange, inks, margin, paint, scaleOf, shapes} from "./job-chart.js";
import {attemptName, chosenAttempt, endOf, failureText, isMap, localities, logsAddress, logsLink, memo, placementTags} from "./job-model.js";

const help = "Arrow keys move among attempts, + and − zoom, 0 shows all. Drag to zoom.";

/** Lanes thinner than this many pixels are zoomed too, and not time alone. */
const thinLane = 14;
const leastMillis = 10;

/** The legend's entries. Pressing one picks its bars out. */
const traits = [
  ...[...inks.slice(3), ...inks.slice(0, 3).reverse()].map(ink => ({...ink, has: bar => bar.ink === ink, shape: shapes[ink.name]})),
  {name: "swap", colour: "--text", shape: shapes.swap, has: bar => bar.attempt.swapped},
  {name: "backup", colour: "--text", shape: shapes.backup, has: bar => bar.attempt.backup},
];

const explanations = {
  map: "A map whose input has no location",
  reducer: "Pale while it fetches map output",
  swap: "A map that was made local by an exchange with another",
  backup: "A second attempt beside a slow one",
};

const countTraits = memo(chart => {
  const bars = [...chart.bars.values()];
  return traits.map(trait => ({...trait, n: bars.reduce((n, bar) => n + Boolean(trait.has(bar)), 0)})).filter(({n}) => n > 0);
});

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const pixels = box => Object.fromEntries(Object.entries(box).map(([side, value]) => [side, `${value}px`]));

/** Returns [from, to] of a length, as near to a centre as fits within bounds. */
function around(centre, length, least, most) {
  length = Math.min(length, most - least);
  const from = clamp(centre - length / 2, least, most - length);
  return [from, from + length];
}

export class Timeline {
  #page;
  #root = document.createElement("div");
  #canvas = document.createElement("canvas");
  #arrange = memo(arrange);
  #chart;
  #width = 0;
  /** The part that is shown, or null for all of it, however the job grows. */
  #zoom = null;
  /** Where the pointer is, and where it was pressed. */
  #pointer = null;
  #pressed = null;

  #paint = memo((chart, zoom, width, picked, _theme) => {
    const scale = scaleOf(chart, zoom ?? chart.whole, width);
    paint(this.#canvas, chart, scale, traits.find(({name}) => name === picked)?.has);
    return scale;
  });

  constructor(page) {
    this.#page = page;
    const root = Object.assign(this.#root, {className: "timeline", tabIndex: 0, role: "application", ariaLabel: `Timeline of attempts. ${help}`});
    const on = (type, handle) => root.addEventListener(type, handle);
    const track = event => {
      const {left, top} = root.getBoundingClientRect();
      return this.#pointer = {x: event.clientX - left, y: event.clientY - top};
    };
    on("pointerdown", event => {
      if (event.button !== 0) return;
      this.#pressed = track(event);
      root.setPointerCapture(event.pointerId);
    });
    on("pointermove", event => track(event) && this.#draw());
    on("pointerup", event => this.#pressed && track(event) && this.#release());
    for (const type of ["pointerleave", "pointercancel"]) {
      on(type, () => {
        this.#pointer = this.#pressed = null;
        this.#draw();
      });
    }
    on("keydown", event => this.#key(event));
    on("reveal", () => {
      this.#follow();
      root.focus({preventScroll: true});
      root.closest("section").scrollIntoView({block: "nearest"});
    });
    const observer = new ResizeObserver(() => {
      this.#width = root.clientWidth;
      this.#draw();
    });
    observer.observe(root);
    page.signal.addEventListener("abort", () => observer.disconnect());
  }

  section(job) {
    if (job.id !== this.#chart?.job.id) this.#zoom = null;
    this.#chart = this.#arrange(job);
    this.#root.style.height = `${this.#chart.height}px`;
    this.#draw();
    const page = this.#page, picked = page.query.get("pick");
    const button = (label, name, onclick, possible = true) => h("button.quiet", {"aria-label": name, "aria-disabled": !possible, onclick}, label);
    return section("Timeline", h(".card.timeline-card",
      h(".toolbar.traits", countTraits(this.#chart).map(({name, colour, shape, n}) =>
        h("button.quiet", {key: name, title: explanations[name], "aria-pressed": name === picked, onclick: () => page.set({pick: name === picked ? null : name})},
          h("svg", {viewBox: "-5 -5 10 10", "aria-hidden": true, style: {fill: `var(${colour})`}}, h("path", {d: shape ?? "M-5-5H5V5H-5Z"})),
          name, h("span.strong", count(n)))),
        h(".actions", button("−", "Zoom out", () => this.#zoomBy(2), this.#zoom !== null), button("+", "Zoom in", () => this.#zoomBy(0.5)),
          button("All", "Show all", () => this.#show(null), this.#zoom !== null))),
      this.#root,
      details(page, job, chosenAttempt(page, job))));
  }

  get #chosen() {
    return this.#chart.bars.get(this.#page.query.get("attempt"));
  }

  /** Paints the canvas only if something on it has changed. */
  get #scale() {
    const theme = getComputedStyle(document.documentElement).getPropertyValue("--panel") + devicePixelRatio;
    return this.#paint(this.#chart, this.#zoom, this.#width, this.#page.query.get("pick"), theme);
  }

  #draw() {
    if (this.#width < 100) return; // it is not laid out yet
    const scale = this.#scale, drag = this.#drag(scale), hovered = !drag && this.#pointer && this.#barAt(scale, this.#pointer), chosen = this.#chosen;
    render(this.#root, this.#canvas,
      h(".marks", {style: {"clip-path": `inset(${margin.top - 2}px 0 ${margin.bottom - 2}px ${scale.edge - 2}px)`}},
        chosen && h(".chosen", {style: pixels(scale.box(chosen))}),
        hovered && h(".hovered", {style: pixels(scale.box(hovered))}),
        drag && h(".dragged", {style: pixels(drag)})),
      hovered && tip(this.#chart.job, hovered.attempt, this.#pointer, scale));
  }

  /** The rectangle that is being dragged out, if one is. */
  #drag(scale) {
    const [a, b] = [this.#pressed, this.#pointer];
    if (!a || Math.abs(a.x - b.x) < 5) return null;
    const lanesToo = scale.perLane < thinLane && Math.abs(a.y - b.y) > 12;
    return {
      left: Math.min(a.x, b.x), width: Math.abs(a.x - b.x),
      top: lanesToo ? Math.min(a.y, b.y) : margin.top, height: lanesToo ? Math.abs(a.y - b.y) : scale.height - margin.top - margin.bottom,
    };
  }

  #release() {
    const scale = this.#scale, drag = this.#drag(scale);
    this.#pressed = null;
    if (!drag) return this.#page.set({attempt: this.#barAt(scale, this.#pointer)?.attempt.id});
    this.#frame(scale.time(drag.left + drag.width / 2), drag.width / scale.perMilli, scale.depth(drag.top + drag.height / 2), drag.height / scale.perLane);
  }

  /** Returns the bar within a few pixels of a point. Where bars are tiny, a failure goes before its neighbours. */
  #barAt(scale, {x, y}) {
    if (x < scale.edge || y < margin.top || y > scale.height - margin.bottom) return null;
    const reach = 4, time = scale.time(x), depth = scale.depth(y);
    let best = null, nearest = reach;
    for (const lane of this.#chart.lanes) {
      const down = Math.max(lane.top - depth, depth - lane.top - 1, 0) * scale.perLane;
      if (down > reach) continue;
      for (const bar of lane.bars) {
        const distance = Math.max(down, (bar.from - time) * scale.perMilli, (time - bar.to) * scale.perMilli);
        const rank = distance - (distance <= reach && scale.perLane < reach && bar.attempt.state === "FAILED" ? reach : 0);
        if (rank < nearest) [best, nearest] = [bar, rank];
      }
    }
    return best;
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const bar = this.#chosen, {lanes, job} = this.#chart;
    const along = step => bar.lane.bars[bar.lane.bars.indexOf(bar) + step];
    const across = step => {
      const away = other => Math.abs(other.from + other.to - bar.from - bar.to);
      return lanes[bar.lane.number + step]?.bars.reduce((a, b) => away(b) < away(a) ? b : a);
    };
    const go = find => () => {
      // Not page.set: browsers limit how often the address may change, and keys repeat.
      this.#page.query.set("attempt", (bar ? find() ?? bar : lanes[0].bars[0]).attempt.id);
      this.#follow();
    };
    const action = {
      ArrowLeft: go(() => along(-1)), ArrowRight: go(() => along(1)), ArrowUp: go(() => across(-1)), ArrowDown: go(() => across(1)),
      Home: go(() => bar.lane.bars[0]), End: go(() => bar.lane.bars.at(-1)),
      "+": () => this.#zoomBy(0.5), "=": () => this.#zoomBy(0.5), "-": () => this.#zoomBy(2), 0: () => this.#show(null),
      Escape: () => this.#page.set({attempt: null}),
      Enter: () => bar && !this.#page.standalone && location.assign(logsAddress(job, bar.attempt)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  /** Moves the view to the chosen bar, if that is out of sight. */
  #follow() {
    const bar = this.#chosen, view = this.#zoom;
    if (!bar || !view || bar.to >= view.from && bar.from <= view.to && bar.lane.top >= view.top && bar.lane.top + 1 <= view.bottom) return this.#page.redraw();
    this.#frame((bar.from + bar.to) / 2, view.to - view.from, bar.lane.top + 0.5, view.bottom - view.top);
  }

  /** Zooms about the chosen bar, or else the middle. */
  #zoomBy(factor) {
    const {view, perLane} = this.#scale, bar = this.#chosen;
    this.#frame(bar ? (bar.from + bar.to) / 2 : (view.from + view.to) / 2, (view.to - view.from) * factor,
      bar ? bar.lane.top + 0.5 : (view.top + view.bottom) / 2, (view.bottom - view.top) * (factor > 1 || perLane < thinLane ? factor : 1));
  }

  /** Shows so many milliseconds and lanes, about a time and a depth. */
  #frame(time, millis, depth, lanes) {
    const {whole, height} = this.#chart;
    const [from, to] = around(time, Math.max(millis, leastMillis), whole.from, whole.to);
    const [top, bottom] = around(depth, Math.max(lanes, height / (2 * thinLane)), whole.top, whole.bottom);
    this.#show(to - from > whole.to - whole.from - 0.5 && bottom - top > whole.bottom - 0.5 ? null : {from, to, top, bottom});
  }

  #show(zoom) {
    this.#zoom = zoom;
    this.#page.redraw();
  }
}

function tip(job, a, {x, y}, {width, height}) {
  const place = {...x > width / 2 ? {right: width - x + 12} : {left: x + 12}, ...y > height / 2 ? {bottom: height - y + 12} : {top: y + 12}};
  return h(".tip.small", {style: pixels(place)},
    h(".strong", attemptName(a.id)),
    h("div", [stateName(a.state), duration(endOf(job, a) - a.started), a.inputBytes && bytes(a.inputBytes)].filter(Boolean).join(" · ")),
    h(".muted", [a.host, localities[a.locality], a.backup && "backup", a.swapped && "swap"].filter(Boolean).join(" · ")),
    a.note && h(".clip", a.note));
}

function details(page, job, a) {
  const announce = (...children) => h(".toolbar", {"aria-live": "polite"}, children);
  if (!a) return h(".attempt", announce(h("span.muted.small", `Choose an attempt to see more of it. ${help}`)));
  const amount = (size, records) => [size && bytes(size), records && plural(records, "record")].filter(Boolean).join(", ");
  const facts = [
    ["Host", [a.host, localities[a.locality]].filter(Boolean).join(", ")],
    ["Start", duration(a.started - job.submitted)],
    ["Time", duration(endOf(job, a) - a.started)],
    ["Fetching", !isMap(a) && duration((a.fetched ?? endOf(job, a)) - a.started)],
    ["Progress", a.score && percent(a.score)],
    ["Input", amount(a.inputBytes, a.inputRecords)],
    ["Output", amount(a.outputBytes, a.outputRecords)],
    ["Read remotely", amount(a.remoteBytes)],
    ["Spilled", amount(a.spilledBytes)],
    ["Split", a.input],
    [a.state === "RUNNING" ? "Status" : "Reason", !a.failure && a.note],
  ];
  return h(".attempt",
    announce(h("h3", attemptName(a.id)), badge(a.state), placementTags(a),
      a.lost && h("span.tag", "output lost"), h("span.mono.muted", a.id), h(".actions", logsLink(page, job, a, "Its logs"))),
    h("dl.facts", facts.filter(([, value]) => value).map(([label, value]) => h("div", {key: label}, h("dt", label), h("dd", value)))),
    a.failure && failureText(a.failure));
}
