// The trees that need a visit, by row and tree, and those that have had one.

import { button, byId, h, render, renderEach } from "../dom.js";
import { waiting } from "../outbox.js";
import { select, state, subscribe } from "../state.js";
import { icon } from "../symbols.js";
import { KIND_NAMES, counted, finding, kindOf, percent, title } from "../words.js";

const PAGE = 100;
const GROUPS = {
  Suspects: ["new", "suspect"],
  "Spot checks": ["check"],
  Unsure: ["unsure"],
  Inspected: ["diseased", "cleared", "lost", "retracted"],
};
const GROUP_OF = Object.fromEntries(Object.entries(GROUPS).flatMap(([name, kinds]) => kinds.map((kind) => [kind, name])));
const NOTES = {
  "Spot checks": "Unflagged trees, drawn by lot. Inspecting them shows how much the flight missed.",
  Unsure: "Seen too little or too badly to judge.",
};

const [summary, filters, remark, list] = [h("div"), h("div", { class: "filters" }), h("div"), h("ul", { class: "entries" })];
const more = button("Show more", () => choose(group, shown + PAGE));
byId("trees").append(summary, filters, remark, list, more);
let group = "Suspects";
let shown = PAGE;
let sorted = sort();

function sort() {
  const groups = Object.fromEntries(Object.keys(GROUPS).map((name) => [name, []]));
  let standing = 0;
  for (const tree of state.trees.values()) {
    groups[GROUP_OF[kindOf(tree)]]?.push(tree);
    if (tree.status !== "missing" && tree.status !== "retracted") standing += 1;
  }
  const order = (a, b) => !a.row - !b.row || a.row - b.row || a.tree - b.tree || a.id - b.id;
  for (const trees of Object.values(groups)) trees.sort(order);
  return { groups, standing };
}

function headline({ id, name, standing, suspects, fresh, corner, numbering, first, warnings, unplaced, landed }) {
  if (!name) return h("p", { class: "empty" }, "No flight yet. Trees appear here as the aircraft maps them.");
  return [
    h("h2", {}, `${counted(suspects, "suspect")} to inspect`),
    unplaced
      ? h("p", { class: "notice" }, "Numbers will come once this flight is laid on the trees of an earlier one.")
      : h("p", { id: "corner" }, fresh > 0 && h("b", {}, `${fresh} newly suspect. `), `${counted(standing, "tree")}. Row ${first}, tree 1 is at the `, h("b", {}, corner), " corner. ",
          h("b", { class: numbering }, `Numbers are ${numbering}.`),
          landed && numbering === "provisional" && " If this is the whole block, say so on the Block tab."),
    warnings.map((warning) => h("p", { class: "notice" }, warning)),
    h("a", { id: "print", href: `sheet/${id}`, target: "_blank" }, "Print the walk sheet"),
  ];
}

function entry({ tree, name, unsent }) {
  const kind = kindOf(tree);
  const earlier = tree.finding && !tree.inspected && ` · last time: ${tree.cause || tree.finding}`;
  const seen = [KIND_NAMES[kind], tree.status === "suspect" && tree.affected > 0 && ` · ${percent(tree.affected)} of the crown`];
  const detail = unsent ? `${finding(unsent)} · waiting to be sent` : [tree.inspected ? finding(tree) : seen, earlier];
  const label = [icon(kind), h("span", {}, h("b", {}, name), h("small", {}, detail))];
  return h("li", {}, button(label, () => select(state.trees.get(tree.id))));
}

function tally(inspected) {
  const share = (trees) => `${trees.filter((tree) => tree.finding === "diseased").length} of ${trees.length}`;
  const found = inspected.filter((tree) => tree.finding !== "not found");
  const [suspects, checks] = [found.filter((tree) => tree.status === "suspect"), found.filter((tree) => tree.spotCheck)];
  return `Found diseased: ${share(suspects)} suspects, and ${share(checks)} spot checks (the flight's misses).`;
}

function choose(name, count = PAGE) {
  [group, shown] = [name, count];
  update();
}

function update() {
  const { block } = state;
  const { groups, standing } = sorted;
  render(summary, {
    id: block?.id, name: block?.name, standing, suspects: groups.Suspects.length,
    fresh: groups.Suspects.filter((tree) => tree.newlySuspect).length,
    corner: block?.corner, numbering: block?.numbering, first: block?.row_names[1] ?? 1, warnings: block?.warnings,
    landed: block?.flights.every((flight) => flight.over),
    unplaced: block?.flights.some((flight) => flight.unplaced),
  }, headline);
  const counts = block ? Object.entries(groups).map(([name, trees]) => [name, trees.length, name === group]) : [];
  render(filters, counts, () =>
    counts.map(([name, count, on]) => button([h("b", {}, count.toLocaleString()), name], () => choose(name), { "aria-pressed": String(on) })),
  );
  const unsent = new Map(waiting().map(({ verdict }) => [`${verdict.flight} ${verdict.sighting}`, verdict]));
  const entries = groups[group].slice(0, shown).map(({ lat, lon, world, crown_m2, ...tree }) => ({
    tree, // Without what the list does not show, which changes with every frame.
    name: title(tree),
    unsent: unsent.get(`${tree.flight} ${tree.sighting}`),
  }));
  const note = group === "Inspected" ? tally(groups.Inspected) : NOTES[group];
  render(remark, note ?? null, () => note && h("p", {}, note));
  renderEach(list, entries, entry);
  more.hidden = groups[group].length <= shown;
}

subscribe(({ anew, trees }) => {
  if (anew || trees) sorted = sort();
  update();
});
