// The map: its layers, what it is centred on, and taps.

import { ask } from "../api.js";
import { button, byId, h, render, svg, toast } from "../dom.js";
import { select, state, subscribe } from "../state.js";
import { KINDS, icon } from "../symbols.js";
import { KIND_NAMES, kindOf } from "../words.js";
import { canvasLayer, viewOf } from "./canvas.js";
import { COVERED, paintAircraft, paintCoverage, paintTrack } from "./flight.js";
import { paintRings, paintTrees } from "./trees.js";

const TAP_PX = 24; // A gloved finger.
const FIT = { maxZoom: 21.5, animate: false };
const FIT_MARGIN = 0.08; // Of the map, on each side: room for the rows' names.
const COUNTING_ZOOM = 21; // Close enough to count trees from a gap.

const map = L.map("map", { attributionControl: false, zoomSnap: 0, maxZoom: 24, center: [0, 0], zoom: 2 });
map.createPane("coverage").style.zIndex = 300;
map.createPane("mosaic").style.zIndex = 350;

let mosaic = null;
let mosaicShown;
let comparison = null;
let following = true; // Keep the whole block in view, until someone moves the map.
let signature;

const coverage = canvasLayer(paintCoverage, { pane: "coverage" }).addTo(map);
const overlay = canvasLayer((pen, view) => {
  paintTrack(pen, view, Boolean(mosaic));
  paintTrees(pen, view, Boolean(mosaic));
  if (comparison) paintRings(pen, view, comparison.known, Math.max(0.9 * view.pixelsPerMetre, 3), 1);
  const marked = comparison?.marked ?? state.trees.get(state.selected?.id);
  if (marked) paintRings(pen, view, [marked], Math.max(1.3 * view.pixelsPerMetre, 17), 3.5);
  paintAircraft(pen, view);
}).addTo(map);

const control = (element, position) => new (L.Control.extend({ onAdd: () => element }))({ position }).addTo(map);
const frameIcon = svg("svg", { viewBox: "0 0 44 40" }, svg("path", { d: "M12 17v-7h7m6 0h7v7m0 6v7h-7m-6 0h-7v-7" }));
const whole = button(frameIcon, () => fit(true), { id: "whole", "aria-label": "Show the whole block" });
L.DomEvent.disableClickPropagation(whole);
control(whole, "topleft");
control(h("div", { id: "north" }, "↑ N"), "topright");
L.control.scale({ imperial: false, position: "bottomright" }).addTo(map);

/** Draw an earlier flight's trees as rings, and mark one of this flight's. Null ends it. */
export function compare(next) {
  comparison = next;
  overlay.repaint();
}

/** Look at the chosen tree, or else at the whole block. */
function frame() {
  const tree = state.trees.get(state.selected?.id);
  if (!tree) return fit(following);
  if (map.getZoom() < COUNTING_ZOOM - 0.5 || !map.getBounds().pad(-0.15).contains([tree.lat, tree.lon])) {
    map.setView([tree.lat, tree.lon], Math.max(map.getZoom(), COUNTING_ZOOM), { animate: false });
  }
}

function fit(insist) {
  following ||= insist;
  if (!following || (state.selected && !insist)) return;
  const withTrack = !state.trees.size || state.block.flights.some((flight) => !flight.over);
  let [south, west, north, east] = [90, 180, -90, -180];
  for (const places of [state.trees.values(), withTrack ? state.frames : []]) {
    for (const { lat, lon } of places) {
      south = Math.min(south, lat);
      north = Math.max(north, lat);
      west = Math.min(west, lon);
      east = Math.max(east, lon);
    }
  }
  const bounds = [[south, west], [north, east]];
  if (south > north || (!insist && map.getBounds().pad(-0.04).contains(bounds))) return;
  map.fitBounds(bounds, { ...FIT, padding: map.getSize().multiplyBy(FIT_MARGIN) });
}

async function showMosaic() {
  const wanted = JSON.stringify([state.block?.id, state.block?.mosaic]);
  if (wanted === mosaicShown) return;
  mosaicShown = wanted;
  mosaic?.remove();
  mosaic = null;
  if (!state.block?.mosaic.length) return;
  const response = await ask(`api/blocks/${state.block.id}/mosaic`);
  const url = URL.createObjectURL(await response.blob());
  if (wanted !== mosaicShown) return URL.revokeObjectURL(url);
  mosaic = L.imageOverlay(url, JSON.parse(response.headers.get("bounds")), { pane: "mosaic", className: "mosaic" });
  mosaic.on("remove", () => URL.revokeObjectURL(url)).addTo(map);
  overlay.repaint();
}

function showLegend() {
  const present = new Set();
  for (const tree of state.trees.values()) present.add(kindOf(tree));
  if (state.block?.mosaic.length) present.delete("healthy"); // They are the crowns in the picture.
  const kinds = KINDS.filter((kind) => present.has(kind)).reverse();
  const covered = state.frames.length > 0 && !state.block.mosaic.length;
  render(byId("legend"), [kinds, covered], () => [
    kinds.map((kind) => h("span", {}, icon(kind), KIND_NAMES[kind])),
    covered && h("span", {}, h("i", { style: `background: ${COVERED}` }), "Seen"),
  ]);
}

map.on("click", ({ layerPoint }) => {
  const view = viewOf(map);
  let [nearest, nearestPx] = [null, Math.max(TAP_PX, view.pixelsPerMetre)];
  for (const tree of state.trees.values()) {
    const [x, y] = view.at(tree);
    const px = Math.hypot(x - layerPoint.x, y - layerPoint.y);
    if (px < nearestPx) [nearest, nearestPx] = [tree, px];
  }
  if (nearest) select(nearest);
});
for (const gesture of ["pointerdown", "wheel", "keydown"]) {
  map.getContainer().addEventListener(gesture, () => (following = false), { passive: true, capture: true });
}
new ResizeObserver(() => {
  map.invalidateSize();
  frame();
}).observe(map.getContainer());

subscribe(({ anew, trees, frames, view }) => {
  const flights = state.block?.flights.map(({ moved, over }) => [moved, over]);
  const before = signature;
  signature = JSON.stringify([flights, state.block?.row_names, state.block?.mosaic, state.selected, !state.frames.length]);
  const other = before !== signature;
  if (anew || trees || frames) fit(anew || (following && map.getZoom() < 10));
  if (anew || trees || other) showLegend();
  if (anew || frames || other) coverage.repaint();
  if (anew || trees || frames || other) overlay.repaint();
  if (view) frame();
  showMosaic().catch((refusal) => toast(refusal.message));
});
