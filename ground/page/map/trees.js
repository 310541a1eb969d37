// The trees on the map, with their numbers where there is room.

import { state } from "../state.js";
import { INK, KINDS, LEAF, SYMBOL_PX, sprite } from "../symbols.js";
import { kindOf, rowName } from "../words.js";

const MOST_DISCS = 2500; // Past this many in view they are specks, and squares on whole pixels are far quicker to draw.
const ROW_LABEL_ROOM_PX = 15;
const NUMBERS_FROM_PX_PER_M = 18; // Where trees 2 m apart have room for a label each.

export function paintTrees(pen, view, overMosaic) {
  const inView = Object.fromEntries(KINDS.map((kind) => [kind, []]));
  for (const tree of state.trees.values()) if (view.holds(view.at(tree))) inView[kindOf(tree)].push(tree);
  paintHealthy(pen, view, inView.healthy, overMosaic);
  for (const kind of KINDS.slice(1)) {
    const smallest = kind === "suspect" || kind === "new" ? 13 : 8;
    const size = Math.round(Math.min(Math.max(2.9 * view.pixelsPerMetre, smallest), 1.2 * SYMBOL_PX));
    const image = sprite(kind, size * pen.getTransform().a);
    for (const tree of inView[kind]) {
      const [x, y] = view.at(tree);
      pen.drawImage(image, Math.round(x - size / 2), Math.round(y - size / 2), size, size);
    }
  }
  paintRowNames(pen, view);
  if (view.pixelsPerMetre < NUMBERS_FROM_PX_PER_M) return;
  for (const tree of Object.values(inView).flat()) {
    const [x, y] = view.at(tree);
    if (tree.tree) label(pen, tree.tree, x, y + (kindOf(tree) === "healthy" ? 0 : 22));
  }
}

function paintHealthy(pen, view, trees, overMosaic) {
  const radius = (tree) => Math.max(0.8 * Math.sqrt(tree.crown_m2 / Math.PI) * view.pixelsPerMetre, 0.7);
  Object.assign(pen, { fillStyle: overMosaic ? "#fff" : LEAF });
  for (const tree of trees) {
    const [x, y] = view.at(tree);
    const r = overMosaic ? Math.min(radius(tree) / 3, 2.5) : radius(tree); // The mosaic shows the crown itself.
    if (trees.length > MOST_DISCS) {
      const side = Math.round(1.8 * r) || 1;
      pen.fillRect(Math.round(x - side / 2), Math.round(y - side / 2), side, side);
    } else {
      pen.beginPath();
      pen.arc(x, y, r, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}

/** Each row's name just off its tree 1 end, so the corner that the count starts from is plain to see. */
function paintRowNames(pen, view) {
  const rows = new Map();
  for (const tree of state.trees.values()) {
    if (!tree.row) continue;
    const ends = rows.get(tree.row) ?? rows.set(tree.row, { first: tree, last: tree }).get(tree.row);
    if (tree.tree < ends.first.tree) ends.first = tree;
    if (tree.tree > ends.last.tree) ends.last = tree;
  }
  let previous = [Infinity, Infinity];
  for (const [row, { first, last }] of [...rows].sort(([a], [b]) => a - b)) {
    const [[x, y], [farX, farY]] = [view.at(first), view.at(last)];
    const length = Math.hypot(x - farX, y - farY);
    if (!length || Math.hypot(x - previous[0], y - previous[1]) < ROW_LABEL_ROOM_PX) continue;
    const text = rowName(row).slice(0, 12);
    const clear = (15 + view.pixelsPerMetre) / length;
    label(pen, text, x + (x - farX) * (clear + (3 * text.length) / length), y + (y - farY) * clear);
    previous = [x, y];
  }
}

function label(pen, text, x, y) {
  Object.assign(pen, { font: "700 14px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 4, lineJoin: "round", fillStyle: INK }).strokeText(text, x, y);
  pen.fillText(text, x, y);
}

export function paintRings(pen, view, places, radius, width) {
  for (const [strokeStyle, lineWidth] of [["#fff", width + 3], [INK, width]]) {
    Object.assign(pen, { strokeStyle, lineWidth });
    for (const [x, y] of places.map(view.at).filter(view.holds)) {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
