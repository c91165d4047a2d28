// The logs of an application's containers, running or ended.

import {request} from "./api.js";
import {h} from "./dom.js";
import {bytes, count} from "./format.js";
import {LogReader, maxWindow} from "./log-reader.js";
import {badge, empty, heading, matcher, notice, search} from "./widgets.js";

const firstWindow = 128 << 10;
const maxListed = 200;
const usualFiles = ["failure", "syslog", "stderr"];

export default function (page) {
  const {id} = page.params, viewer = new Viewer(page);
  page.title(`Logs of ${id}`);
  page.live(`/api/logs/${id}`, listing => {
    const containers = (listing ?? []).filter(entry => entry.container), chosen = viewer.choose(containers);
    return [
      heading("Logs", {crumbs: [["Applications", "#/apps"], [id, `#/apps/${id}`]], note: chosen && `${chosen.container} on ${chosen.node}`}),
      unanswered((listing ?? []).filter(entry => entry.error)),
      containers.length === 0 ? empty("No logs", "No container has started yet, or the logs are past their retention.") :
        h(".logs", list(page, containers, chosen), chosen ? viewer.view(chosen) : empty("This container has no logs")),
    ];
  }, {every: 3000});
}

function unanswered(nodes) {
  return nodes.length > 0 && notice("warn", "Some logs may be missing",
    nodes.slice(0, 3).map(({node, error}) => h("p", `${node}: ${error}`)), nodes.length > 3 && h("p", `And ${count(nodes.length - 3)} more nodes.`));
}

const stateOf = entry => entry.failed ? "FAILED" : entry.running ? "RUNNING" : "";

/** Failed containers come first, since they are what one looks for. */
function list(page, containers, chosen) {
  const matches = matcher(page, "q");
  const found = containers.filter(entry => matches(entry.container, entry.node, stateOf(entry))).sort((a, b) => b.failed - a.failed);
  return h("div",
    search(page, "q", "Search containers"),
    h("nav.card.log-list", {"aria-label": "Containers"},
      found.slice(0, maxListed).map(entry => h("a", {
        key: entry.container, href: `#/logs/${page.params.id}/${entry.container}`, title: entry.container, "aria-current": entry === chosen ? "page" : null,
      },
      h("span.mono.strong", entry.container.split("_").slice(-2).join("_")), " ", stateOf(entry) && badge(stateOf(entry)),
      h(".muted.small.clip", `${entry.container.endsWith("_000001") ? "master · " : ""}${entry.node}`))),
      found.length === 0 && h("p.muted", "None matches."),
      found.length > maxListed && h("p.muted", `Search to see the other ${count(found.length - maxListed)}.`)));
}

/** The text of one file, and its controls. */
class Viewer {
  #page;
  #container;
  #file;
  #reader;
  /** The path that the reader began at. */
  #reading;
  #follow = true;
  #scrollTop;
  #saveFailure;

  constructor(page) {
    [this.#page, this.#container, this.#file] = [page, page.params.container, page.params.file && decodeURIComponent(page.params.file)];
  }

  /** Where the address names no container or file, the likeliest is chosen, once. */
  choose(containers) {
    this.#container ??= (containers.find(entry => entry.failed) ?? containers[0])?.container;
    const chosen = containers.find(entry => entry.container === this.#container), files = chosen?.files ?? [];
    const likeliest = among => usualFiles.map(name => among.find(file => file.name === name)).find(Boolean) ?? among[0];
    this.#file ??= (likeliest(files.filter(file => file.size > 0)) ?? likeliest(files))?.name;
    return this.#file && chosen;
  }

  view(entry) {
    const page = this.#page, attempt = page.query.get("attempt"), wrap = !page.query.has("nowrap");
    const offset = parseInt(page.query.get("offset") ?? -firstWindow) || 0;
    const path = offset => `/api/logs/${page.params.id}/${entry.container}/${encodeURIComponent(this.#file)}?` +
      new URLSearchParams({node: entry.node, attempt: attempt ?? "", offset});
    if (this.#reading !== path(offset)) {
      this.#reader?.stop();
      [this.#reading, this.#follow] = [path(offset), offset < 0];
      this.#reader = new LogReader(path, offset, page.signal, () => this.#redraw());
    }
    const reader = this.#reader, failure = this.#saveFailure ?? reader.failure, wanted = page.query.get("lines") ?? "";
    const lines = reader.view(wanted.toLowerCase());
    const toggle = (label, checked, change) => h("label", {key: label}, h("input", {type: "checkbox", checked, onchange: event => change(event.target.checked)}), label);
    return h("div",
      h(".toolbar",
        h("nav.choices", {"aria-label": "Files"}, entry.files.map(({name, size}) => h("a", {
          key: name, "aria-current": name === this.#file ? "page" : null,
          href: `#/logs/${page.params.id}/${entry.container}/${encodeURIComponent(name)}${attempt ? "?" + new URLSearchParams({attempt}) : ""}`,
        }, name, h("span.count", bytes(size))))),
        h(".actions",
          search(page, "lines", "Filter lines"),
          toggle("Wrap", wrap, on => page.set({nowrap: on ? null : 1})),
          !reader.complete && toggle("Follow", this.#follow, on => {
            this.#follow = on;
            this.#redraw();
          }),
          h("button", {onclick: () => this.#save(path)}, "Download"))),
      attempt && h("p.muted", "Only what ", h("span.mono", attempt), " wrote. ", h("button.link", {onclick: () => page.set({attempt: null})}, "Show the whole container's log")),
      failure && notice("warn", "The log could not be read", h("p", failure.message, !failure.final && " Trying again…")),
      h(".card.log", {key: "text", class: wrap && "wrap", tabindex: 0, role: "region", "aria-label": this.#file, onscroll: event => this.#scrolled(event.target)},
        lines.length > 0 ? lines : reader.loaded && h(".empty", reader.empty ? `Nothing has been written${reader.complete ? "" : " yet"}.` : "No line here matches.")),
      this.#foot(offset));
  }

  #foot(offset) {
    const {clipped, complete, rest} = this.#reader;
    const jump = (label, to) => h("button.link", {key: label, onclick: () => this.#page.set({offset: to})}, label);
    return h(".toolbar.log-foot",
      h("span.muted", clipped ? "Earlier lines are not shown." : rest !== null ? "Later lines are not shown." : offset > 0 ? `From byte ${count(offset)}.` :
        complete ? "This is the whole log." : "More may be written."),
      clipped && -offset < maxWindow && jump("Show more", Math.max(8 * offset, -maxWindow)),
      (clipped || offset > 0) && jump("Go to the start", 0),
      rest !== null && [jump("Next part", rest), jump("Go to the end", null)]);
  }

  #redraw() {
    const shown = document.querySelector(".log");
    if (shown) this.#scrolled(shown); // a scroll's event comes only with the next frame, and following would undo it before then
    this.#page.redraw();
    const log = document.querySelector(".log");
    if (log && this.#follow) log.scrollTop = log.scrollHeight;
    this.#scrollTop = log?.scrollTop;
  }

  /** Scrolling up stops following, and scrolling to the end resumes it. */
  #scrolled(log) {
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8, wentUp = log.scrollTop < this.#scrollTop;
    const follow = atEnd ? this.#follow || log.scrollTop > this.#scrollTop : this.#follow && !wentUp;
    this.#scrollTop = log.scrollTop;
    if (follow !== this.#follow) {
      this.#follow = follow;
      this.#page.redraw();
    }
  }

  /** A plain link would not carry the session. */
  async #save(path) {
    try {
      const parts = [];
      for (let offset = 0, more = true; more;) {
        const response = await request("GET", path(offset), {signal: this.#page.signal});
        parts.push(await response.blob());
        [offset, more] = [response.headers.get("X-Log-Offset"), parts.at(-1).size >= maxWindow];
      }
      const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(new Blob(parts)), download: `${this.#container}-${this.#file}.txt`});
      link.click();
      URL.revokeObjectURL(link.href);
      this.#saveFailure = null;
    } catch (error) {
      this.#saveFailure = {message: error.message, final: true};
    }
    this.#page.redraw();
  }
}
