// Where a flight could lie on its block in more than one way, the grower chooses.

import { get, post } from "../api.js";
import { button, byId, h, put, toast } from "../dom.js";
import { compare } from "../map/map.js";
import { state, subscribe } from "../state.js";

const COMPASS = ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"];
const panel = byId("question");
let asked = null;

function describe({ marked, east_m, north_m, pairs, conflicts }) {
  if (!pairs) return [h("b", {}, "Beside it, where the satellites put it"), h("small", {}, "No trees are shared to check this by.")];
  const way = COMPASS[(Math.round(Math.atan2(east_m, north_m) / (Math.PI / 4)) + 8) % 8];
  const move = `Moves the flight ${Math.hypot(east_m, north_m).toFixed(1)} m ${way}`;
  return [h("b", {}, marked ?? "A tree not mapped before"), h("small", {}, `${move}: ${pairs} trees match, ${conflicts} do not.`)];
}

function offer(flight, { block, marked, choices }) {
  const preview = ({ known_trees }) => compare({ marked, known: known_trees.map(([lat, lon]) => ({ lat, lon })) });
  const answer = (choice) => post(`api/flights/${flight}/answer`, { choice }).catch((refusal) => toast(refusal.message));
  const onsubmit = (event) => {
    event.preventDefault();
    answer(Number(new FormData(event.target).get("choice")));
  };
  const option = (choice, value) =>
    h("label", { class: "option" },
      h("input", { type: "radio", name: "choice", value, required: true, onchange: () => preview(choice) }),
      h("span", {}, describe(choice)));
  put(panel,
    h("h2", {}, "Which tree has the thick ring?"),
    h("p", {}, "It is not clear how this flight lies on ", h("b", {}, block), ". Each choice draws that block's trees as thin rings. If the map does not settle it, walk to the tree and count."),
    h("form", { onsubmit }, choices.map(option),
      h("div", { class: "actions" }, h("button", { class: "primary" }, "Lay it so"), button("It is another block", () => answer(null)))));
  compare({ marked, known: [] });
}

subscribe(async () => {
  const flight = state.block?.flights.find(({ unplaced, over }) => unplaced && over)?.key ?? null;
  panel.hidden = !flight || state.tab !== "trees" || Boolean(state.selected);
  if (flight === asked) return;
  asked = flight;
  put(panel);
  compare(null);
  const question = flight && (await get(`api/flights/${flight}/question`).catch(() => (asked = null))); // Try again.
  if (question && flight === asked) offer(flight, question);
});
