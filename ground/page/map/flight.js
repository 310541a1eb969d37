// The flight on the map: the ground covered, the track, and the aircraft.

import { state } from "../state.js";
import { INK } from "../symbols.js";

export const COVERED = "#f3efd9";
const TRACK = "#3d5a80";

/** Calls `draw` with each flight's frames, and with the pen moved as the flight was to lie on the block. */
function eachFlight(pen, view, draw) {
  for (const flight of state.block?.flights ?? []) {
    const frames = state.frames.filter((frame) => frame.flightNumber === flight.number);
    if (!frames.length) continue;
    const { lat, lon } = frames[0];
    const [x, y] = view.at(frames[0]);
    const [movedX, movedY] = view.at({ lat: lat + flight.moved[0], lon: lon + flight.moved[1] });
    pen.save();
    pen.translate(movedX - x, movedY - y);
    draw(frames, flight);
    pen.restore();
  }
}

function trace(pen, view, places) {
  pen.beginPath();
  for (const place of places) pen.lineTo(...view.at(place));
}

export function paintCoverage(pen, view) {
  eachFlight(pen, view, (frames, flight) => {
    if (state.block.mosaic.some(([key]) => key === flight.key)) return; // Its picture shows what it saw.
    pen.fillStyle = COVERED;
    for (const frame of frames) {
      trace(pen, view, (frame.outline ??= frame.corners.map(([lat, lon]) => ({ lat, lon }))));
      pen.fill();
    }
  });
}

export function paintTrack(pen, view, overMosaic) {
  eachFlight(pen, view, (frames, flight) => {
    if (flight.over && overMosaic) return;
    trace(pen, view, frames);
    Object.assign(pen, { strokeStyle: TRACK, lineWidth: 1.5, lineJoin: "round", globalAlpha: flight.over ? 0.3 : 0.8 });
    pen.stroke();
  });
}

export function paintAircraft(pen, view) {
  eachFlight(pen, view, (frames, flight) => {
    if (flight.over) return;
    const arrow = new Path2D("M0-17 13 14 0 7-13 14z");
    pen.translate(...view.at(frames.at(-1)));
    pen.rotate((frames.at(-1).heading_deg * Math.PI) / 180);
    Object.assign(pen, { lineJoin: "round", strokeStyle: "#fff", lineWidth: 7, fillStyle: "#1560d4" }).stroke(arrow);
    pen.fill(arrow);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.5 }).stroke(arrow);
  });
}
