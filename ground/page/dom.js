// Building elements. Text only ever enters the page as text nodes, so a note can never become markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

export const put = (element, ...children) => element.replaceChildren(...present(children));

const drawn = new WeakMap();

/** Rebuild an element only when its data has changed: rebuilding under a finger would swallow the tap. */
export function render(element, data, build) {
  const signature = JSON.stringify(data);
  if (drawn.get(element) === signature) return;
  drawn.set(element, signature);
  put(element, build(data));
}

/** As `render`, for a child an item. Those of unchanged items stay where they are. */
export function renderEach(element, items, build) {
  const before = drawn.get(element) ?? new Map();
  const after = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const [signature, child] of before) if (!after.has(signature)) child.remove();
  let next = element.firstChild;
  for (const [signature, item] of after) {
    const child = before.get(signature) ?? build(item);
    after.set(signature, child);
    if (child === next) next = next.nextSibling;
    else element.insertBefore(child, next);
  }
  drawn.set(element, after);
}

const TOAST_MS = 5000;
let toastTimer;

export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}
