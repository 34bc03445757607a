// Builds elements. A string only ever becomes a text node, so stored text stays text.

import { direction } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";

/** el("button.plain", {onclick, title}, "text", child). A child or attribute that is null or false is left out. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function build(element, classes, parts) {
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}

/** A user's words among the page's own. Their direction is theirs alone, so that Hebrew cannot reorder a date. */
export const own = (text) => el("bdi", text);

/** The same for an item's text, which may be a belief's. */
export const wording = (item, text = item.text) => el("bdi", { dir: direction(item) }, text);

/** As `own`, where only a string will do. */
export const isolated = (text) => `\u2068${text}\u2069`;

/** The parts that are there, with a dot between each two. */
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, index) => [index > 0 && " · ", part]);

/** A control with a `key` keeps the focus when its part of the page is drawn again. */
export function button(style, label, onclick, key) {
  return el(`button.${style}`, { type: "button", onclick, "data-key": key }, label);
}

/** `options` is a list of [value, label]. */
export function select(label, options, onchange) {
  return el(
    "select",
    { "aria-label": label, onchange },
    options.map(([value, text]) => el("option", { value }, text)),
  );
}

export const field = (label, control) => el("label.field", el("span", label), control);
