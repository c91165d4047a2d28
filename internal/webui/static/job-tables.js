// The job page's long lists: attempts, counters and settings.

import {h} from "./dom.js";
import {bytes, count, duration, percent} from "./format.js";
import {badge, choices, empty, matcher, search, section, table, tableState} from "./widgets.js";
import {attemptButton, attemptName, endOf, isMap, localities, logsLink, memo, placementTags} from "./job-model.js";

const attemptsPerPage = 15;

const kinds = [
  {value: "", label: "All", has: () => true},
  {value: "maps", label: "Maps", has: isMap},
  {value: "reducers", label: "Reducers", has: a => !isMap(a)},
  {value: "running", label: "Running", has: a => a.state === "RUNNING"},
  {value: "failed", label: "Failed", has: a => a.state === "FAILED"},
  {value: "killed", label: "Killed", has: a => a.state === "KILLED"},
];

const countKinds = memo(job => kinds.map(kind => ({...kind, count: job.attempts.reduce((n, a) => n + kind.has(a), 0)})));

const amount = (title, field, show) => ({title, num: true, sort: a => a[field] ?? 0, cell: a => a[field] ? show(a[field]) : "–"});

const attemptColumns = memo((page, job) => [
  {title: "Attempt", cell: a => h("span.nowrap", attemptButton(page, a.id), placementTags(a))},
  {title: "State", cell: a => h("span.nowrap", badge(a.state), a.score > 0 && h("span.tag", percent(a.score)), a.lost && h("span.tag", "output lost"))},
  {title: "Host", cell: a => h("span.nowrap", a.host, a.locality && h("span.tag", localities[a.locality]))},
  {title: "Start", num: true, sort: a => a.started, cell: a => duration(a.started - job.submitted)},
  {title: "Time", num: true, sort: a => endOf(job, a) - a.started, cell: a => duration(endOf(job, a) - a.started)},
  amount("Input", "inputBytes", bytes), amount("Records", "inputRecords", count), amount("Output", "outputBytes", bytes),
  {title: "Note or split", wide: true, cell: a => h(".clip.small", {class: !a.note && "muted", title: a.note ?? a.input}, a.note ?? a.input)},
  !page.standalone && {title: "Logs", cell: a => logsLink(page, job, a)},
].filter(Boolean));

/** Filters and sorts apart from the table, which would do so at each drawing. */
const attemptRows = memo((page, job, kind, words, order) => {
  const {has} = kinds.find(({value}) => value === kind) ?? kinds[0], matches = matcher(page, "find");
  const rows = job.attempts.filter(a => has(a) && (!words || matches(a.id, attemptName(a.id), a.host, a.container, a.input, a.note, localities[a.locality])));
  const sort = attemptColumns(page, job).find(({title}) => title === order.replace(/^-/, ""))?.sort, sign = order.startsWith("-") ? -1 : 1;
  return sort ? rows.sort((a, b) => sign * (sort(a) - sort(b))) : rows;
});

export function attemptsSection(page, job) {
  const usual = "-Time", {order, number} = tableState(page, "attempts", usual), kind = page.query.get("kind") ?? "";
  const rows = attemptRows(page, job, kind, page.query.get("find"), order);
  const first = attemptsPerPage * Math.min(number, Math.ceil(rows.length / attemptsPerPage) - 1);
  return section("Attempts",
    h(".toolbar", choices(page, "kind", countKinds(job).filter(option => option.count > 0 || option.value === kind)),
      h(".actions.seek", search(page, "find", "Search by task, host, file or error"))),
    rows.length === 0 ? empty("No attempt matches") : h(".dense", table(page, {
      name: "attempts", columns: attemptColumns(page, job), key: a => a.id, order: usual,
      rows: rows.slice(first, first + attemptsPerPage), total: rows.length, size: attemptsPerPage,
    })));
}

export const countersSection = memo(job => job.counters && section("Counters", h(".counters", usersFirst(job.counters).map(group =>
  h(".card", {key: group.name}, h("h3", {title: group.name}, group.title), h("dl", group.counters.map(({name, title, value}) =>
    h("div", {key: name}, h("dt", {title: name}, title),
      h("dd.num", isSize(group, name, value) && h("span.muted", bytes(Number(value))), count(BigInt(value)))))))))));

const isOurs = group => group.name === "Bobbin" || group.name.startsWith("org.apache.hadoop.");
const usersFirst = groups => groups.toSorted((a, b) => isOurs(a) - isOurs(b));
const isSize = (group, name, value) => isOurs(group) && name.includes("BYTES") && value >= 1024;

const settingColumns = [
  {title: "Key", sort: s => s.name, cell: s => h(".mono.setting", s.name)},
  {title: "Value", cell: s => h(".mono.setting", s.value)},
  {title: "From", sort: s => s.origin, cell: s => h(".small.muted.setting", s.origin)},
];

/** Such settings are the cluster's, and come after the job's own. */
const isFromFile = setting => /\.xml:\d+$/.test(setting.origin);

export function settingsSection(page, job) {
  if (!job.settings) return null;
  const matches = matcher(page, "setting"), rows = job.settings.filter(s => matches(s.name, s.value, s.origin)).sort((a, b) => isFromFile(a) - isFromFile(b));
  return section("Configuration",
    h(".toolbar", h("span.muted", "A key that is not listed had its default. Secrets are hidden."), h(".actions.seek", search(page, "setting", "Search the configuration"))),
    rows.length === 0 ? empty("No setting matches") : h(".dense", table(page, {name: "settings", rows, columns: settingColumns, key: s => s.name, size: 25})));
}
