// The block's trap counts, and the forecast that was made from them.

import { get, post } from "../api.js";
import { byId, h, put, svg, toast } from "../dom.js";
import { state, subscribe } from "../state.js";
import { percent } from "../words.js";
import { chart } from "./chart.js";

const RECENT = 12;
const DAY_MS = 86_400_000;
const figure = (value) => value.toLocaleString([], value < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

function forecastCard({ quantity, period, value, low, high, coverage = 0.8, method, beats_naive }) {
  return h("div", { id: "forecast" },
    h("h3", {}, `Forecast for ${period}`),
    h("p", {}, h("strong", {}, figure(value)), ` ${quantity}`),
    h("p", {}, `${figure(low)} to ${figure(high)}, with ${percent(coverage)} confidence. Method: ${method}.`),
    !beats_naive && h("p", { class: "notice" }, "On past periods, nothing did better than a naive forecast."));
}

/** A bar for each day's mean count a photo, so that more traps do not look like more insects. */
function countsChart(counts) {
  const days = {};
  for (const { date, count } of counts) (days[date] ??= []).push(count);
  const bars = Object.entries(days).map(([date, all]) => ({ date, at: Date.parse(date), mean: all.reduce((a, b) => a + b) / all.length }));
  const [first, last] = [bars[0], bars.at(-1)];
  const margin = Math.max(0.12 * (last.at - first.at), DAY_MS);
  const frame = {
    label: "Insects a trap, by date",
    xRange: [first.at - margin, last.at + margin],
    xTicks: [...new Set([first, last])].map(({ at, date }) => [at, date]),
    highest: Math.max(...bars.map((bar) => bar.mean)),
  };
  const width = Math.min(Math.max(150 / bars.length, 1), 14);
  return chart(frame, (x, y) => bars.map(({ at, mean }) => svg("path", { class: "bar", "stroke-width": width, d: `M${x(at)} ${y(0)}V${y(mean)}` })));
}

async function upload({ target }) {
  for (const file of target.files) await post(`api/blocks/${state.block.id}/pests`, file).catch((refusal) => toast(refusal.message));
  load();
}

function draw({ counts, forecast }) {
  const row = ({ date, count, photo }) => h("tr", {}, h("td", {}, date), h("td", {}, h("b", {}, figure(count))), h("td", {}, photo));
  put(byId("pests"),
    forecast && forecastCard(forecast),
    counts.length > 0 && [h("h3", {}, "Insects a trap"), countsChart(counts), h("table", { id: "counts" }, counts.slice(-RECENT).reverse().map(row))],
    !counts.length && !forecast && h("p", { class: "empty" }, "No trap counts for this block yet."),
    h("label", { class: "file" }, "Add a report", h("input", { type: "file", accept: ".json", multiple: true, onchange: upload })),
    h("small", {}, "The counts.json or forecast.json that ", h("code", {}, "grovewatch pests"), " wrote."));
}

const load = () => get(`api/blocks/${state.block.id}/pests`).then(draw, (refusal) => toast(refusal.message));

subscribe(({ view, anew }) => state.tab === "pests" && state.block && (view || anew) && load());
