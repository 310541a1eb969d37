// The walk sheet and the files for other programs.

import { ask } from "../api.js";
import { button, byId, h, render, toast } from "../dom.js";
import { state, subscribe } from "../state.js";

const KEEP_MS = 60_000;

/** Fetched first, so that a refusal is shown here and not saved as the file. */
async function download(path) {
  const response = await ask(path);
  const name = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}

function entry(id, { kind, title, use }) {
  const label = h("span", {}, h("b", {}, title), h("small", {}, use));
  if (kind === "sheet") return h("a", { href: `sheet/${id}`, target: "_blank" }, label);
  return button(label, () => download(`api/blocks/${id}/exports/${kind}`).catch((refusal) => toast(refusal.message)));
}

subscribe(() =>
  render(byId("export"), [state.block?.id, state.exports], ([id, exports]) =>
    id && h("ul", { class: "entries" }, exports.map((one) => h("li", {}, entry(id, one)))),
  ),
);
