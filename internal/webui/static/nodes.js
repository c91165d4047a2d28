// Every node: a map of the racks, and a table.

import {h} from "./dom.js";
import {byName, count, percent, plural} from "./format.js";
import {cores, memory, nodeHref, nodeLink, nodeProblem, nodeStatuses, present, share, time, use} from "./parts.js";
import {badge, choices, empty, filter, heading, matcher, menu, search, stateName, table, toneOf} from "./widgets.js";

export default function (page) {
  page.title("Nodes");
  page.live("/api/nodes", all => [heading("Nodes"), all.length > 0 ? view(page, all) :
    empty("No node has registered", "Run ", h("code", "bobbin nm"), " beside each DataNode.")], {every: 2000});
}

function view(page, all) {
  const matches = matcher(page, "q"), rack = page.query.get("rack"), status = page.query.get("status");
  const found = all.filter(node => (!rack || node.rack === rack) && matches(node.id, node.rack, node.report));
  const byStatus = Map.groupBy(found, node => node.status), nodes = status ? byStatus.get(status) ?? [] : found;
  return [
    h(".toolbar",
      search(page, "q", "Search hosts, racks and reports"),
      menu(page, "rack", "Any rack", [...new Set(all.map(node => node.rack))].sort(byName)),
      choices(page, "status", [
        {value: "", label: "All", count: found.length},
        ...nodeStatuses.filter(value => byStatus.has(value) || value === status)
          .map(value => ({value, label: stateName(value), count: byStatus.get(value)?.length ?? 0})),
      ])),
    nodes.length === 0 ? empty("No node matches") : [racks(page, nodes), list(page, nodes)],
  ];
}

function racks(page, nodes) {
  const groups = [...Map.groupBy(nodes, node => node.rack)].sort(([a], [b]) => byName(a, b));
  return h("section.card.map", {"aria-label": "Racks"},
    h(".racks", {class: nodes.length <= 200 ? "roomy" : null}, groups.map(([name, members]) => {
      const sum = field => members.filter(present).reduce(
        (total, node) => ({memoryMB: total.memoryMB + node[field].memoryMB, vcores: total.vcores + node[field].vcores}), {memoryMB: 0, vcores: 0});
      return h(".rack", {key: name},
        h(".rack-name",
          h("button.link.clip", {onclick: () => filter(page, {rack: name})}, name),
          h("span.muted.small.nowrap", `${plural(members.length, "node")} · ${percent(share(sum("used"), sum("capacity")))}`)),
        h(".cells", {"aria-hidden": true}, members.map(cell))); // the table has the same, for the keyboard and screen readers
    })),
    h(".legend", h("span.tone-info", "Allocated"), h("span.tone-bad", "Unhealthy or lost"), h("span.tone-warn", "Silent or draining"), h("span.tone-idle", "Gone")));
}

function cell(node) {
  const healthy = node.status === "HEALTHY", allocated = share(node.used, node.capacity);
  return h("a", {
    key: node.id, href: nodeHref(node.id), tabindex: -1, class: `tone-${healthy ? "info" : toneOf(node.status)}`,
    title: `${node.id}: ${healthy ? percent(allocated) + " allocated" : node.status.toLowerCase()}`,
    style: {"--fill": `${healthy ? Math.round(100 * allocated) : 100}%`},
  });
}

function list(page, nodes) {
  const ifPresent = cell => node => present(node) ? cell(node) : h("span.muted", "–");
  return table(page, {
    name: "nodes", rows: nodes, key: node => node.id, order: "Status",
    columns: [
      {title: "Node", wide: true, sort: node => node.id, cell: node => [
        h(".strong.clip", nodeLink(node.id)),
        nodeProblem(node) && h(".reason", {class: `tone-${toneOf(node.status)}`}, nodeProblem(node)),
      ]},
      {title: "Status", sort: node => nodeStatuses.indexOf(node.status), cell: node => badge(node.status)},
      {title: "Rack", sort: node => node.rack, cell: node => h(".clip.short", node.rack)},
      ...[memory, cores].map(kind => ({
        title: kind.title, sort: node => -node.used[kind.key] / node.capacity[kind.key] || 0, cell: ifPresent(node => use(kind, node.used, node.capacity)),
      })),
      {title: "Busy cores", num: true, sort: node => node.busyCores, cell: ifPresent(node => node.busyCores.toFixed(1))},
      {title: "Containers", num: true, sort: node => node.containers, cell: ifPresent(node => count(node.containers))},
      {title: "Heard from", num: true, sort: node => node.lastHeard, cell: node => time(node.lastHeard)},
    ],
  });
}
