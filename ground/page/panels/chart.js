// A small chart: a frame with axes, and scales to draw in it by.

import { svg } from "../dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [360, 170, 42, 14, 8, 22];

/** `xTicks` are [value, label] pairs. `draw(x, y)` returns the marks. */
export function chart({ label, xRange: [xFrom, xTo], xTicks, highest, yLabel = String }, draw) {
  const power = 10 ** Math.floor(Math.log10((highest || 1) / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => 4 * size >= (highest || 1));
  const steps = Math.ceil((highest || 1) / step);
  const x = (value) => LEFT + ((WIDTH - LEFT - RIGHT) * (value - xFrom)) / (xTo - xFrom || 1);
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * Math.max(value, 0)) / (step * steps);
  const levels = Array.from({ length: steps + 1 }, (_, index) => Number((index * step).toPrecision(3)));
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    levels.map((level) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(level)}H${WIDTH - RIGHT}` }),
      svg("text", { x: LEFT - 5, y: y(level) + 4, "text-anchor": "end" }, yLabel(level)),
    ]),
    xTicks.map(([value, text]) => svg("text", { x: x(value), y: HEIGHT - 5, "text-anchor": "middle" }, text)),
    draw(x, y),
  );
}
