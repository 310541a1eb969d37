// Verdicts are kept on the device until the station has them: a phone is often out of range at the far end of a row.

import { post } from "./api.js";
import { toast } from "./dom.js";
import { announce, state, subscribe } from "./state.js";

const PREFIX = "grovewatch verdict ";
const PATIENCE_MS = 4000;
let sending = null;

/** Oldest first. One item each, so that two tabs cannot overwrite each other's. */
export function waiting() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  return names.map((name) => JSON.parse(localStorage[name])).sort((a, b) => a.givenAt - b.givenAt);
}

/** Resolves to whether the station has it yet. */
export async function give(fields) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  localStorage[PREFIX + key] = JSON.stringify({ verdict: { ...fields, key }, givenAt: Date.now() });
  await sending;
  await flush();
  announce({ verdicts: true });
  return !(PREFIX + key in localStorage);
}

const refused = new Set(); // Kept, in case another survey store takes them, but not sent again by this page.

function flush() {
  return (sending ??= send().finally(() => (sending = null)));
}

async function send() {
  for (const { verdict, givenAt } of waiting().filter((item) => !refused.has(item.verdict.key))) {
    try {
      const age_s = Math.max(Date.now() - givenAt, 0) / 1000;
      await post("api/verdicts", { verdict, age_s }, { signal: AbortSignal.timeout(PATIENCE_MS) });
      localStorage.removeItem(PREFIX + verdict.key);
    } catch (refusal) {
      if (refusal.status) toast(refusal.message);
      if (refusal.status !== 400) return;
      refused.add(verdict.key);
    }
  }
}

subscribe(() => state.refusal || flush());
