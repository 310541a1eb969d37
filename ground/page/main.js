// Puts the page together. Each part subscribes to the state and draws itself.

import "./alerts.js";
import "./map/map.js";
import "./panels/block.js";
import "./panels/export.js";
import "./panels/list.js";
import "./panels/pests.js";
import "./panels/question.js";
import "./panels/tree.js";
import "./status.js";
import { byId, h, render } from "./dom.js";
import { chooseBlock, follow, show, state, subscribe } from "./state.js";

const tabs = [...document.querySelectorAll("nav button")];
for (const tab of tabs) tab.onclick = () => show(tab.value);

function blockChooser({ blocks, id, name }) {
  if (blocks.length < 2) return h("h1", {}, name ?? "Grovewatch");
  return h(
    "select",
    { "aria-label": "Block", onchange: ({ target }) => chooseBlock(Number(target.value)) },
    blocks.map((block) => h("option", { value: block.id, selected: block.id === id }, block.name, block.asking && " (?)")),
  );
}

subscribe(({ view }) => {
  const open = state.selected ? "tree" : state.tab;
  for (const id of ["tree", ...tabs.map((tab) => tab.value)]) byId(id).hidden = id !== open;
  for (const tab of tabs) tab.ariaCurrent = tab.value === state.tab;
  document.body.dataset.open = open;
  document.body.classList.toggle("blank", !state.trees.size && !state.frames.length);
  if (view) document.querySelector("main").scrollTop = 0;
  render(byId("blocks"), { blocks: state.blocks, id: state.block?.id, name: state.block?.name }, blockChooser);
});

follow();
