// The mark for each kind of tree. Shape and lightness tell them apart; colour only helps.

import { svg } from "./dom.js";

export const INK = "#111";
export const LEAF = "#2c7a4b";

const TRIANGLE = "M0-10 10.5 8h-21z";
const SQUARE = "M-8-8h16v16h-16z";
const circle = (r) => `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
const STAR = "M0-12 3.5-4.8 11.4-3.7 5.7 1.9 7.1 9.7 0 6-7.1 9.7-5.7 1.9-11.4-3.7-3.5-4.8z";

/** Least urgent first, which is the order to draw them in. */
const SYMBOLS = {
  healthy: { outline: circle(5), fill: LEAF, edge: LEAF },
  missing: { outline: "M-4-4 4 4m0-8-8 8", fill: "none" },
  retracted: { outline: circle(5), fill: "#fff" },
  lost: { outline: circle(8), fill: "#ccc", mark: "M-4 0h8" },
  cleared: { outline: circle(8), fill: "#fff", mark: "M-4 0l3 3.5 5-7" },
  diseased: { outline: SQUARE, fill: INK, mark: "M-4-4 4 4m0-8-8 8", markColour: "#fff" },
  check: { outline: "M-6.5-6.5h13v13h-13z", fill: "#8fd0ff" },
  unsure: { outline: "M0-8 8 0 0 8-8 0z", fill: "#ffe14d" },
  suspect: { outline: TRIANGLE, fill: "#e8340c" },
  new: { outline: STAR, fill: "#e8340c" },
};
export const KINDS = Object.keys(SYMBOLS);
export const SYMBOL_PX = 30;

export function icon(kind) {
  const { outline, fill, edge = INK, mark, markColour = INK } = SYMBOLS[kind];
  return svg(
    "svg",
    { class: "icon", viewBox: "-13 -13 26 26", "aria-hidden": true, "stroke-width": 1.8, "stroke-linejoin": "round" },
    svg("path", { d: outline, fill, stroke: edge }),
    mark && svg("path", { d: mark, fill: "none", stroke: markColour, "stroke-width": 2.2 }),
  );
}

const sprites = {};

/** The same mark on a canvas of this many device pixels, so that drawing it is a plain copy. */
export const sprite = (kind, pixels) => (sprites[`${kind} ${pixels}`] ??= drawSprite(kind, pixels));

/** A white rim lifts it off the mosaic. */
function drawSprite(kind, pixels) {
  const { outline, fill, edge = INK, mark, markColour = INK } = SYMBOLS[kind];
  const canvas = Object.assign(document.createElement("canvas"), { width: pixels, height: pixels });
  const pen = Object.assign(canvas.getContext("2d"), { lineJoin: "round", lineCap: "round", fillStyle: fill });
  const stroke = (path, strokeStyle, lineWidth) => Object.assign(pen, { strokeStyle, lineWidth }).stroke(new Path2D(path));
  pen.setTransform(pixels / SYMBOL_PX, 0, 0, pixels / SYMBOL_PX, pixels / 2, pixels / 2);
  stroke(outline, "#fff", 5);
  if (fill !== "none") pen.fill(new Path2D(outline));
  stroke(outline, edge, 1.8);
  if (mark) stroke(mark, markColour, 2.2);
  return canvas;
}
