// The page's copy of the survey, kept up by asking the station for what has changed since the last answer.

import { get } from "./api.js";

const PAUSE_MS = 25; // Lets a burst of changes arrive as one.
const RETRY_MS = 1000;
const PATIENCE_MS = 15_000;

export const state = {
  blocks: [],
  block: null,
  causes: [],
  exports: [],
  trees: new Map(),
  frames: [],
  link: null,
  heardAt: null, // When the station last answered, by performance.now().
  refusal: null,
  tab: "trees",
  selected: null, // {flight, sighting, id}. The first two never change meaning; the id can, as a flight is laid.
};

const listeners = [];
let cursor = {};
let chosenBlock = null;

/** `changes` has `trees` (those that changed), `anew` (all was replaced), `frames`, or none of them. */
export const subscribe = (listener) => listeners.push(listener);

export function announce(changes = {}) {
  for (const listener of listeners) listener(changes);
}

export function show(tab, selected = null) {
  Object.assign(state, { tab, selected });
  announce({ view: true });
}

export const select = (tree) => show("trees", { flight: tree.flight, sighting: tree.sighting, id: tree.id });

export function chooseBlock(id) {
  chosenBlock = id;
  show(state.tab);
}

export async function follow() {
  for (;;) {
    const asked = chosenBlock;
    const query = new URLSearchParams({ ...cursor, ...(asked && { block: asked }) });
    if (asked && asked !== state.block?.id) query.delete("revision"); // Do not wait for news.
    const news = await get(`api/state?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch((refusal) => {
      state.refusal = refusal;
      cursor.revision = -1;
    });
    // A listener's fault is reported, and must not end the following.
    if (news) queueMicrotask(() => take(news));
    await new Promise((resume) => setTimeout(resume, news ? PAUSE_MS : RETRY_MS));
  }
}

function take({ revision, trees, frames, block = null, ...rest }) {
  if (state.link?.flight && rest.link?.flight !== state.link.flight) chosenBlock = null; // Follow a new take-off.
  Object.assign(state, rest, { block, heardAt: performance.now(), refusal: null });
  const changes = { anew: trees?.edition !== cursor.tree_edition };
  if (changes.anew) state.trees.clear();
  if (changes.anew || frames?.edition !== cursor.frame_edition) state.frames = [];
  cursor = { revision };
  if (block) {
    const keys = new Map(block.flights.map((flight) => [flight.number, flight.key]));
    const changed = trees.changed.map((values) => toTree(values, keys));
    for (const tree of changed) state.trees.set(tree.id, tree);
    for (const id of trees.gone) state.trees.delete(id);
    for (const [flightNumber, frame] of frames.added) state.frames.push({ flightNumber, ...frame });
    if (frames.added.length) state.frames.sort((a, b) => a.flightNumber - b.flightNumber || a.time_s - b.time_s);
    if (changed.length || trees.gone.length) changes.trees = changed;
    changes.frames = frames.added.length > 0;
    cursor = {
      revision,
      tree_edition: trees.edition,
      tree_count: trees.count,
      frame_edition: frames.edition,
      frame_count: frames.count,
    };
  }
  announce(changes);
}

/** One literal, so that every tree has one layout in memory: a large block is walked several times a second. */
function toTree(values, flightKeys) {
  const [id, lat, lon, status, row, tree, crown_m2, flightNumber, sighting, newlySuspect, spotCheck, affected, finding, cause, inspected] = values;
  const flight = flightKeys.get(flightNumber);
  return { id, lat, lon, status, row, tree, crown_m2, flight, sighting, newlySuspect, spotCheck, affected, finding, cause, inspected, world: null };
}
