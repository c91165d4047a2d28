// The parts that pages are made of. Those with state keep it in the page's address.

import {request} from "./api.js";
import {h, render} from "./dom.js";
import {byName, count} from "./format.js";

/** A page's title. crumbs are [text, href] pairs, and actions are buttons. */
export function heading(title, {crumbs = [], badge, note, actions} = {}) {
  return h("header.heading",
    crumbs.length > 0 && h("nav.crumbs", {"aria-label": "Breadcrumb"}, crumbs.map(([text, href]) => href ? h("a", {href}, text) : h("span", text))),
    h(".headline", h("h1", title), badge, note && h("span.muted", note), h(".actions", actions)));
}

export function section(title, ...children) {
  return h("section", {key: typeof title === "string" ? title : null}, h("h2", title), children);
}

/** A row of figures, each {label, value, note, chart}. */
export function stats(figures) {
  return h("dl.stats", figures.filter(Boolean).map(({label, value, note, chart}) =>
    h(".card", {key: label}, h("dt", label), h("dd.figure", value), chart && h("dd", chart), note && h("dd.muted", note))));
}

/** A list of [label, value]. Pairs with no value are left out. */
export function facts(pairs) {
  return h("dl.facts.card", pairs.filter(pair => pair && (pair[1] || pair[1] === 0))
    .map(([label, value]) => h("div", {key: label}, h("dt", label), h("dd", value))));
}

const tones = {
  RUNNING: "info", SUCCEEDED: "ok", HEALTHY: "ok", FAILED: "bad", LOST: "bad", UNHEALTHY: "bad",
  ACCEPTED: "warn", WAITING: "warn", SCHEDULED: "warn", DECOMMISSIONING: "warn", SILENT: "warn", STOPPED: "warn",
};

export const toneOf = state => tones[state] ?? "idle";

/** "RUNNING" as "Running". */
export const stateName = state => state[0] + state.slice(1).toLowerCase();

export const badge = (state, tone = toneOf(state)) => h("span.badge", {class: `tone-${tone}`}, stateName(state));

/** A bar of parts, each {value, tone, label}, out of a total. marks are {value, label}, drawn as ticks. */
export function meter(parts, total, marks = []) {
  const width = value => `${total > 0 ? Math.min(100, 100 * value / total).toFixed(2) : 0}%`;
  const label = [...parts, ...marks].map(part => part.label).filter(Boolean).join(", ");
  return h("span.meter", label ? {role: "img", "aria-label": label, title: label} : {"aria-hidden": true},
    h("span.track", parts.map(({value, tone = "info"}) => h("span", {class: `tone-${tone}`, style: {width: width(value)}}))),
    marks.map(({value}) => h("span.mark", {style: {left: width(value)}})));
}

export function notice(tone, title, ...children) {
  return h(".notice", {class: `tone-${tone}`, role: tone === "bad" ? "alert" : "status"}, h("strong", title), children);
}

export function empty(title, ...help) {
  return h(".empty.card", h("strong", title), help.length > 0 && h("p", help));
}

/** Changes a filter, and returns every table to its first page. */
export function filter(page, changes) {
  const pages = [...page.query.keys()].filter(key => key.endsWith(".page"));
  page.set({...Object.fromEntries(pages.map(key => [key, null])), ...changes});
}

/** A search box, whose text is page.query.get(name). */
export function search(page, name, placeholder) {
  return h("input", {
    key: name, type: "search", placeholder, "aria-label": placeholder, spellcheck: "false", autocomplete: "off",
    value: page.query.get(name) ?? "", oninput: event => filter(page, {[name]: event.target.value}),
  });
}

/** Returns a function that tells whether some texts hold every word in a search box. */
export function matcher(page, name) {
  const words = (page.query.get(name) ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (...texts) => words.every(word => texts.some(text => text?.toLowerCase().includes(word)));
}

/** Buttons of which one is pressed, each {value, label, count}. The value "" stands for no choice. */
export function choices(page, name, options) {
  const chosen = page.query.get(name) ?? "";
  return h(".choices", {key: name, role: "group", "aria-label": name}, options.map(({value, label, count: n}) =>
    h("button", {key: value, "aria-pressed": value === chosen, onclick: () => filter(page, {[name]: value})},
      label, n != null && h("span.count", count(n)))));
}

/** A menu of values, whose first entry chooses none. */
export function menu(page, name, any, values) {
  const value = page.query.get(name) ?? "";
  return h("select", {key: name, "aria-label": name, value, onchange: event => filter(page, {[name]: event.target.value})},
    [...new Set(["", ...values, value])].map(option => h("option", {key: option, value: option}, option || any)));
}

export const rowsPerPage = 50;
const compare = (a, b) => typeof a === "string" ? byName(a, b) : a - b;

/** The order that the user chose for a table, and which page of it, from 0. */
export function tableState(page, name, order = "") {
  return {order: page.query.get(`${name}.order`) ?? order, number: Math.max(0, (parseInt(page.query.get(`${name}.page`)) || 1) - 1)};
}

/**
 * A table, sorted and in pages. A column is {title, cell: row => view, sort: row => value, num, wide, width}.
 * The wide column takes what room is left. A least width keeps a column still while its cells change.
 * order is a column's title, with "-" before it for descending. With `total`, the server has sorted and paged the rows.
 */
export function table(page, {name, rows, columns, key, order: usual, total, size = rowsPerPage}) {
  columns = columns.filter(Boolean);
  let {order, number} = tableState(page, name, usual);
  const descending = order.startsWith("-"), sorted = columns.find(column => column.sort && column.title === order.replace(/^-/, ""));
  const all = total ?? rows.length;
  number = Math.min(number, Math.max(0, Math.ceil(all / size) - 1));
  if (total == null) {
    if (sorted) {
      rows = rows.map(row => [sorted.sort(row), row]).sort(([a], [b]) => descending ? compare(b, a) : compare(a, b)).map(([, row]) => row);
    }
    rows = rows.slice(number * size, (number + 1) * size);
  }
  const kind = column => column.num ? "num" : column.wide ? "wide" : null;
  const header = column => {
    const next = (column === sorted ? !descending : column.num) ? "-" + column.title : column.title;
    return h("th", {
      scope: "col", class: kind(column), style: {"min-width": column.width},
      "aria-sort": column === sorted ? descending ? "descending" : "ascending" : null,
    }, column.sort ? h("button", {onclick: () => page.set({[`${name}.order`]: next, [`${name}.page`]: null})}, column.title) : column.title);
  };
  // A button that became disabled would lose the focus.
  const turn = (label, to, possible) =>
    h("button", {"aria-disabled": !possible, onclick: () => possible && page.set({[`${name}.page`]: to > 0 ? to + 1 : null})}, label);
  return h(".table.card", {key: name},
    h(".scroll", h("table", {"aria-label": name},
      h("thead", h("tr", columns.map(header))),
      h("tbody", rows.map(row => h("tr", {key: key?.(row)}, columns.map(column => h("td", {class: kind(column)}, column.cell(row)))))))),
    all > size && h("nav.pager", {"aria-label": `Pages of ${name}`},
      h("span.muted", `${count(number * size + 1)}–${count(Math.min(all, (number + 1) * size))} of ${count(all)}`),
      turn("Previous", number - 1, number > 0), turn("Next", number + 1, (number + 1) * size < all)));
}

/** Opens a modal dialog. view gets a function that closes it, and the result draws it again. */
export function dialog(label, view) {
  const element = document.body.appendChild(document.createElement("dialog"));
  const close = () => element.close(), draw = () => render(element, h("h2", label), view(close));
  element.ariaLabel = label;
  element.onclose = () => element.remove();
  addEventListener("hashchange", close, {once: true});
  draw();
  element.showModal();
  return draw;
}

/** A button that asks first, and then posts to a path. */
export function killButton(page, id, path = `/api/apps/${id}/kill`) {
  const ask = () => {
    let busy = false, failure;
    const draw = dialog("Kill it?", close => [
      h("p", h("span.mono", id), " will be stopped, with all its containers. This cannot be undone."),
      failure && notice("bad", "It was not killed", h("p", failure.message)),
      h(".actions",
        h("button", {onclick: close}, "Cancel"),
        h("button.danger", {onclick: () => busy || kill(close)}, busy ? "Killing…" : "Kill")),
    ]);
    const kill = async close => {
      [busy, failure] = [true, null];
      draw();
      await request("POST", path).then(close, error => failure = error);
      busy = false;
      draw();
      page.refresh();
    };
  };
  return h("button.danger", {onclick: ask}, "Kill");
}
