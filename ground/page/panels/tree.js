// One tree: what the aircraft saw, the verdict form, look-alikes and history.

import { get, treePath } from "../api.js";
import { button, byId, h, put, render, toast } from "../dom.js";
import { give } from "../outbox.js";
import { announce, show, state, subscribe } from "../state.js";
import { icon } from "../symbols.js";
import { KIND_NAMES, day, finding, kindOf, percent, rowName, title } from "../words.js";
import { spectrumFigure } from "./spectrum.js";
import { verdictForm } from "./verdict.js";

const REFRESH_MS = 1000; // A picture can follow its alert by many seconds on a slow radio.
const [head, facts, form, more] = [h("div", { class: "head" }), h("div"), h("div"), h("div")];
byId("tree").append(head, facts, form, more);
let opened = null;
let details = null;
let numberShown = null;
let refreshTimer;

const thumbnail = (tree) => h("img", { class: "thumbnail", src: `${treePath(tree)}/thumbnail`, alt: "The tree from above" });

function offerForm(earlier = null) {
  const { flight, sighting } = earlier ?? opened;
  const heading = earlier ? `Correct the verdict of ${day(earlier.time_s)}` : "What did you find?";
  put(form, verdictForm(heading, earlier, async (fields) => {
    const number = numberShown;
    show("trees");
    const arrived = await give({ flight, sighting, number, ...fields });
    if (arrived) toast("Verdict saved.");
  }));
}

async function refresh() {
  clearTimeout(refreshTimer);
  const asked = opened;
  if (!asked) return;
  const answer = await get(treePath(asked)).catch((refusal) => refusal);
  if (asked !== opened) return;
  if (answer instanceof Error) {
    render(more, answer.message, (message) => h("p", { class: "notice" }, message));
  } else {
    const untouched = !details && !form.firstChild.finding.value;
    details = answer;
    asked.id = answer.tree.id;
    if (untouched && answer.tree.inspected) offerForm(answer.tree.verdict);
    render(facts, answer, describe);
    render(more, answer, background);
    announce();
  }
  const isLive = state.link?.flight === asked.flight && !(state.link.ended && details?.spectrum);
  if (answer instanceof Error || isLive) refreshTimer = setTimeout(refresh, REFRESH_MS);
}

function describe({ tree, landmark, spectrum }) {
  const lines = [
    landmark && h("b", {}, landmark[0].toUpperCase() + landmark.slice(1)),
    tree.reason && h("b", {}, `Unsure: ${tree.reason}`),
    tree.status === "retracted" && "The aircraft withdrew this tree after its verdict.",
    tree.probability !== null && `Score ${percent(tree.probability)}${tree.class && tree.status === "suspect" ? ` (${tree.class})` : ""}`,
    tree.status === "suspect" && tree.affected_fraction !== null && `${percent(tree.affected_fraction)} of the crown affected`,
    tree.crown_m2 > 0 && `Crown ${(2 * Math.sqrt(tree.crown_m2 / Math.PI)).toFixed(1)} m across`,
    h("small", {}, `${tree.lat.toFixed(6)}, ${tree.lon.toFixed(6)} ±\u00a0${tree.error_m.toFixed(1)}\u00a0m`),
  ];
  return h("div", { class: "facts" }, spectrum && thumbnail(tree), h("ul", {}, lines.map((line) => line && h("li", {}, line))));
}

function background({ tree, spectrum, sightings, verdicts, standing, alike, alike_by }) {
  const lookAlike = ({ block, title, verdict }) =>
    h("li", {}, thumbnail(verdict), h("span", {}, h("b", {}, finding(verdict)), h("small", {}, block && `${block}: `, title)));
  const events = [
    ...sightings.map(({ time_s, status }) => [time_s, h("li", {}, `${day(time_s)}: from the air, `, KIND_NAMES[status].toLowerCase())]),
    ...verdicts.map((verdict) => [verdict.time_s, verdictEvent(verdict, tree, standing.includes(verdict.key))]),
  ];
  return [
    spectrum?.nm.length > 1 && [h("h3", {}, "Spectrum"), spectrumFigure(spectrum)],
    alike.length > 0 && [h("h3", {}, "Inspected trees that look most like it"), h("ul", { id: "alike" }, alike.map(lookAlike)), h("small", {}, `Compared by ${alike_by}.`)],
    h("h3", {}, "History"),
    h("ul", { id: "history" }, events.sort(([a], [b]) => b - a).map(([, item]) => item)),
  ];
}

function verdictEvent(verdict, tree, stands) {
  const [row, number] = verdict.number ?? [];
  const renumbered = row && (row !== tree.row || number !== tree.tree);
  const correct = () => {
    offerForm(verdict);
    form.scrollIntoView();
  };
  return h("li", {},
    h(stands ? "b" : "s", {}, `${day(verdict.time_s)}: ${finding(verdict)}`),
    verdict.note && h("q", {}, verdict.note),
    renumbered && h("small", {}, `Given when this tree was numbered row ${rowName(row)}, tree ${number}.`),
    stands && !(tree.inspected && verdict.key === tree.verdict.key) && button("Correct", correct),
  );
}

subscribe(({ anew, trees }) => {
  const isNew = state.selected !== opened;
  if (isNew) {
    [opened, details] = [state.selected, null];
    for (const part of [facts, more]) render(part, null, () => []);
    if (opened) offerForm();
  }
  if (!opened) return;
  const tree = state.trees.get(opened.id);
  if (isNew || anew || (trees && (!tree || trees.includes(tree)))) refresh();
  numberShown = tree?.row ? [tree.row, tree.tree] : null;
  const heading = { name: tree ? title(tree) : "Not on the map", kind: tree && kindOf(tree), numbering: state.block?.numbering };
  render(head, heading, ({ name, kind, numbering }) => [
    button("‹", () => show("trees"), { "aria-label": "Back to the list" }),
    h("div", {}, h("h2", {}, name), kind && h("p", {}, icon(kind), KIND_NAMES[kind], numbering === "provisional" && " · provisional number")),
  ]);
});
