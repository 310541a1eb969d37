// The form on which the crew says what a tree is.

import { button, h } from "../dom.js";
import { state } from "../state.js";

const USUAL_CAUSES = ["Huanglongbing", "Nutrient deficiency", "Unknown"];
const MOST_CAUSES = 6;
const FINDINGS = { healthy: "Healthy", diseased: "Diseased", "not found": "Not found" };

/** `earlier` is the verdict being corrected, if any. `save` gets {finding, cause, note}. */
export function verdictForm(heading, earlier, save) {
  const cause = h("input", { name: "cause", maxlength: 80, value: earlier?.cause, pattern: "(?!\\s*[Hh][Ee][Aa][Ll][Tt][Hh][Yy]\\s*$).*\\S.*" });
  const known = new Map([...state.causes, ...USUAL_CAUSES].map((name) => [name.toLowerCase(), name]));
  const chips = [...known.values()].slice(0, MOST_CAUSES).map((name) => button(name, () => (cause.value = name)));
  const causes = h("div", {}, h("label", {}, "Cause", cause), h("div", { class: "chips" }, chips));
  const note = h("textarea", { name: "note", maxlength: 2000, rows: 1 }, earlier?.note);
  const withdraw = earlier && button("Withdraw", () => save({ finding: "withdrawn" }));
  const rest = h("div", {}, causes, h("label", {}, "Note", note),
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Save verdict"), withdraw));
  const choices = Object.entries(FINDINGS).map(([value, label]) =>
    h("label", {}, h("input", { type: "radio", name: "finding", value, checked: value === earlier?.finding }), label),
  );
  const form = h("form", { id: "verdict" }, h("h3", {}, heading), h("div", { class: "choices" }, choices), rest);
  const unfold = () => {
    cause.required = form.finding.value === "diseased";
    cause.disabled = causes.hidden = !cause.required;
    rest.hidden = !form.finding.value;
  };
  form.onchange = ({ target }) => {
    unfold();
    if (target.name === "finding") form.scrollIntoView({ block: "nearest" });
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    save({ finding: form.finding.value, cause: cause.required ? cause.value : "", note: note.value });
  };
  unfold();
  return form;
}
