// A tree's spectrum, over the band that holds eight in ten of the flight's healthy trees.

import { h, svg } from "../dom.js";
import { percent } from "../words.js";
import { chart } from "./chart.js";

export function spectrumFigure({ nm, reflectance, healthy }) {
  const [low, middle, high] = healthy ?? [[], [], []];
  const ticks = [500, 600, 700, 800, 900].filter((tick) => tick >= nm[0] && tick <= nm.at(-1));
  const frame = {
    label: "Reflectance by wavelength",
    xRange: [nm[0], nm.at(-1)],
    xTicks: ticks.map((tick) => [tick, tick === ticks.at(-1) ? `${tick} nm` : tick]),
    highest: Math.max(0, ...reflectance, ...high),
    yLabel: percent,
  };
  const figure = chart(frame, (x, y) => {
    const points = (values) => values.flatMap((value, band) => (value === null ? [] : `${x(nm[band])},${y(value)}`));
    return [
      svg("polygon", { class: "range", points: [...points(low), ...points(high).reverse()].join(" ") }),
      svg("polyline", { class: "usual", points: points(middle).join(" ") }),
      svg("polyline", { class: "own", points: points(reflectance).join(" ") }),
    ];
  });
  const key = [h("span", { class: "key own" }), "This tree ", healthy && [h("span", { class: "key usual" }), "Healthy trees"]];
  return h("figure", { id: "spectrum" }, figure, h("figcaption", {}, key));
}
