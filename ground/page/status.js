// The link and the aircraft's health. Ages run on the page's own clock, so silence anywhere shows as silence.

import { byId, h, render } from "./dom.js";
import { waiting } from "./outbox.js";
import { state, subscribe } from "./state.js";
import { counted, duration, percent } from "./words.js";

const SILENCE_S = 5;
const TICK_MS = 500;

/** `level` is good, idle, wary or bad. */
function judge(sinceS) {
  const { link, refusal } = state;
  if (refusal?.status === 401) return { level: "bad", pill: "Locked out", banner: refusal.message };
  if (refusal || sinceS > SILENCE_S) {
    const banner = "This page cannot reach the station, so it shows no new alerts. Verdicts wait here until it can.";
    return { level: "bad", pill: `No station · ${duration(sinceS)}`, banner };
  }
  if (state.heardAt === null) return { level: "idle", pill: "Loading" };
  if (!link) return { level: "idle", pill: "No link" };
  if (link.state === "refused") return { level: "bad", pill: "Link refused", banner: `No link: ${link.detail}.` };
  if (link.age_s === null) return { level: "wary", pill: "No aircraft yet" };
  const ageS = link.age_s + sinceS;
  if (link.state === "connected" && ageS <= SILENCE_S) {
    return { level: "good", pill: `${link.ended ? "Landed · heard" : "Live ·"} ${duration(ageS)} ago` };
  }
  if (link.ended) return { level: "wary", pill: `Landed · silent ${duration(ageS)}` };
  const banner = "Link lost. The map is out of date; it will catch up when the link returns.";
  return { level: "bad", pill: `Link lost · ${duration(ageS)}`, banner };
}

/** [label, whether it is well] for each thing that the aircraft reports. */
function gauges(health) {
  const rate = (value) => (value == null ? "" : ` ${value.toFixed(1)}/s`);
  return [
    [health.camera_ok ? `Camera${rate(health.frames_per_s)}` : "No camera", health.camera_ok],
    [health.telemetry_ok ? `Position${rate(health.positions_per_s)}` : "No position", health.telemetry_ok],
    health.disk_free_gb != null && [`Disk ${health.disk_free_gb.toFixed(0)} GB`],
    health.light != null && [`Light ${percent(health.light)}`],
    health.temperature_c != null && [`${health.temperature_c.toFixed(0)} °C`],
    health.backlog > 0 && [`${counted(health.backlog, "frame")} behind`],
  ].filter(Boolean);
}

function update() {
  const sinceS = (performance.now() - (state.heardAt ?? performance.now())) / 1000;
  const { level, pill, banner } = judge(sinceS);
  const { link } = state;
  document.body.dataset.link = level;
  render(byId("link"), pill, () => pill);
  byId("sound").hidden = !link;
  const fresh = level === "good" && link.health && link.health_age_s + sinceS <= SILENCE_S;
  const chips = fresh ? gauges(link.health) : level === "good" && !link.ended ? [["No health report", false]] : [];
  if (link?.dropped) chips.push([`${counted(link.dropped, "bad message")} dropped`]);
  render(byId("health"), chips, () =>
    chips.map(([label, well]) => h("span", { class: well === false && "unwell" }, well ? "✓ " : well === false && "✕ ", label)),
  );
  const unsent = waiting().length;
  const banners = [
    banner && ["bad", banner],
    ...(fresh ? link.health.faults.map((fault) => ["bad", `Aircraft: ${fault}`]) : []),
    unsent && ["wary", `${counted(unsent, "verdict")} kept on this device, not yet with the station.`],
  ].filter(Boolean);
  render(byId("banners"), banners, () => banners.map(([kind, text]) => h("p", { class: kind }, text)));
}

subscribe(update);
setInterval(update, TICK_MS);
