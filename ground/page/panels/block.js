// The block's names and numbering, its flights, and the code that lets a phone in.

import { get, post } from "../api.js";
import { button, byId, h, put, render, toast } from "../dom.js";
import { chooseBlock, show, state, subscribe } from "../state.js";
import { counted, moment } from "../words.js";

const CORNERS = ["northwest", "northeast", "southwest", "southeast"];
const [settings, flights, phones] = [h("div"), h("div"), h("div")];
byId("block").append(settings, flights, phones);

const edit = (changes) =>
  post(`api/blocks/${state.block.id}`, changes).then(() => toast("Saved."), (refusal) => toast(refusal.message));

function settingsForm({ name, corner, numbering, fixed, row_names, rows }) {
  const rename = (event) => {
    event.preventDefault();
    const { name, ...names } = Object.fromEntries(new FormData(event.target));
    edit({ name, row_names: names });
  };
  const recount = (next) => {
    if (next !== corner && confirm("This gives the trees other numbers. Sheets already printed will be wrong.")) edit({ corner: next });
  };
  const rowField = (row) => h("label", {}, `Row ${row}`, h("input", { name: row, value: row_names[row], placeholder: row, maxlength: 80 }));
  return [
    h("form", { onsubmit: rename },
      h("label", {}, "Block's name", h("input", { name: "name", value: name, maxlength: 80, required: true })),
      h("details", {}, h("summary", {}, "Row names"), h("div", { class: "pairs" }, rows.map(rowField))),
      h("button", {}, "Save names")),
    h("h3", {}, "Row 1, tree 1 is at the"),
    h("div", { class: "pairs" }, CORNERS.map((one) => button(one, () => recount(one), { "aria-pressed": String(one === corner) }))),
    numbering === "provisional" && [
      h("p", {}, "No one sortie has seen all the block's edges. If the map now shows the whole block, fix its numbers for good."),
      button("This is the whole block", () => edit({ fixed: true })),
    ],
    fixed && [h("p", {}, "You have made these numbers final."), button("Make them provisional again", () => edit({ fixed: false }))],
  ];
}

function flightEntry({ key, number, name, time_s, summary, movable, laid }) {
  const askAgain = () =>
    post(`api/flights/${key}/question`).then(() => {
      chooseBlock(number);
      show("trees");
    }, (refusal) => toast(refusal.message));
  const setAside = Object.entries(summary?.frames_set_aside ?? {}).map(([reason, count]) => `${count} ${reason}`).join(", ");
  return h("li", {},
    h("b", {}, moment(time_s)), h("small", {}, name),
    summary && h("p", {}, summary.method, ` ${counted(summary.frames_used, "frame")} used`, setAside && `; set aside: ${setAside}`, ".",
      summary.missed_m2 >= 1 && ` ${Math.round(summary.missed_m2)} m² missed.`),
    summary?.warnings.map((warning) => h("p", { class: "notice" }, warning)),
    movable && button(laid ? "Lay it another way" : "Lay it on another block", askAgain));
}

async function showPhones() {
  const codes = await get("api/phones");
  const figure = ({ network, image }) => h("figure", {}, h("img", { src: image, alt: "QR code" }), h("figcaption", {}, network));
  put(phones, codes.length > 0 && [h("h3", {}, "Scan to open on a phone"), codes.map(figure)]);
}

subscribe(({ view }) => {
  if (state.tab !== "block") return;
  if (view) showPhones().catch((refusal) => toast(refusal.message));
  if (!state.block) return;
  const { id, name, corner, numbering, fixed, row_names } = state.block;
  const rows = new Set(Object.keys(row_names).map(Number));
  for (const tree of state.trees.values()) if (tree.row) rows.add(tree.row);
  const typing = settings.contains(document.activeElement) && document.activeElement.matches("input");
  if (!typing) render(settings, { id, name, corner, numbering, fixed, row_names, rows: [...rows].sort((a, b) => a - b) }, settingsForm);
  render(flights, state.block.flights, (all) => [h("h3", {}, "Flights"), h("ul", { id: "flights" }, all.map(flightEntry).reverse())]);
});
