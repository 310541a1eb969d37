// A sound and a word for each new suspect.

import { byId, toast } from "./dom.js";
import { state, subscribe } from "./state.js";
import { title } from "./words.js";

const NOTES_HZ = [1320, 1760, 1320, 1760]; // High enough to carry over rotors and wind.
const NOTE_S = 0.13;
const announced = new Set();
let audio = null;
let muted = false;
let quietUntilS = 0;
let loaded = false;

function showButton() {
  const on = !muted && audio?.state === "running";
  byId("sound").textContent = on ? "Sound on" : "Sound off";
  byId("sound").ariaPressed = on;
}

function ring() {
  if (muted || audio?.state !== "running" || audio.currentTime < quietUntilS) return;
  quietUntilS = audio.currentTime + 2 * NOTES_HZ.length * NOTE_S;
  NOTES_HZ.forEach((frequency, index) => {
    const note = new OscillatorNode(audio, { frequency, type: "triangle" });
    note.connect(audio.destination);
    note.start(audio.currentTime + index * NOTE_S);
    note.stop(audio.currentTime + (index + 0.8) * NOTE_S);
  });
  navigator.vibrate?.(300);
}

// A browser allows sound only after a touch, so the first touch anywhere turns it on.
document.addEventListener("click", async ({ target }) => {
  const pressed = target === byId("sound");
  if (pressed) muted = target.ariaPressed === "true";
  audio ??= Object.assign(new AudioContext(), { onstatechange: showButton });
  await audio.resume();
  showButton();
  if (pressed) ring();
});
showButton();

subscribe(({ trees = [] }) => {
  const fresh = trees.filter((tree) => tree.status === "suspect" && !announced.has(`${tree.flight} ${tree.sighting}`));
  for (const tree of fresh) announced.add(`${tree.flight} ${tree.sighting}`);
  const live = fresh.filter((tree) => tree.flight === state.link?.flight && !tree.inspected);
  if (loaded && live.length) {
    ring();
    toast(live.length === 1 ? `Suspect: ${title(live[0])}` : `${live.length} new suspects`);
  }
  loaded = state.heardAt !== null;
});
