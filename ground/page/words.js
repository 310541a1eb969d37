// How the page says things, so that the map, the list and the alerts agree.

import { state } from "./state.js";

export const rowName = (row) => state.block.row_names[row] ?? String(row);

export const title = (tree) => (tree.row ? `Row ${rowName(tree.row)}, tree ${tree.tree}` : "Unnumbered tree");

/** The one thing to know of a tree. Each kind has its own shape on the map. */
export function kindOf(tree) {
  if (tree.inspected) return { healthy: "cleared", diseased: "diseased", "not found": "lost" }[tree.finding];
  if (tree.status === "suspect") return tree.newlySuspect ? "new" : "suspect";
  if (tree.spotCheck) return "check";
  // Someone stood there on an earlier visit. A flight that sees no symptoms does not overrule them.
  return tree.finding === "diseased" && tree.status !== "missing" ? "diseased" : tree.status;
}

export const KIND_NAMES = {
  new: "Newly suspect",
  suspect: "Suspect",
  unsure: "Unsure",
  check: "Spot check",
  diseased: "Found diseased",
  cleared: "Found healthy",
  lost: "Not found",
  healthy: "No symptoms",
  missing: "Gap",
  retracted: "Withdrawn",
};

export const finding = (verdict) =>
  verdict.cause ? `Diseased: ${verdict.cause}` : verdict.finding[0].toUpperCase() + verdict.finding.slice(1);

export const day = (seconds) => new Date(1000 * seconds).toLocaleDateString([], { dateStyle: "medium" });

export const moment = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function duration(seconds) {
  if (seconds < 120) return `${Math.floor(seconds)} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;
