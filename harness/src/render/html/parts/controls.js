// Menus, switches and sliders, each bound to one choice in the address.
import { element } from "./dom.js";
import { choice, choose, preview, watch } from "./view.js";

export const controls = (...children) => element("div", { class: "controls" }, children);
const labelled = (name, control, kind) => element("label", { class: kind }, element("span", {}, name), control);

/** The choice if it is among `values`, since an address may have anything. */
export const choiceAmong = (key, values, usual = values[0]) => (values.includes(choice(key)) ? choice(key) : usual);

/** The choice as a whole number from 0 to `last`. */
export function choiceUpTo(key, last, usual = 0) {
  const number = Number.parseInt(choice(key), 10);
  return number >= 0 && number <= last ? number : usual;
}

/** `options` are pairs of a value and its name. There is no menu of one. */
export function menu(key, name, options, usual) {
  const node = element("select", { id: `choice-${key}`, change: () => choose({ [key]: node.value }) },
    options.map(([value, words]) => element("option", { value }, words)));
  watch(node, [key], () => { node.value = choiceAmong(key, options.map(([value]) => value), usual); });
  return options.length > 1 && labelled(name, node);
}

export const isOn = (key, usual) => (choice(key) === null ? usual : choice(key) === "on");

export function toggle(key, name, usual) {
  const node = element("input", { type: "checkbox", id: `choice-${key}`, change: () => choose({ [key]: node.checked ? "on" : "off" }) });
  return element("label", {}, watch(node, [key], () => { node.checked = isOn(key, usual); }), name);
}

/** `describe` says in words what a position stands for. `keys` are the other choices that this depends on. */
export function slider(key, name, { last, usual = 0, describe, keys = [] }) {
  const set = (how) => () => how({ [key]: node.value });
  const node = element("input", { type: "range", id: `choice-${key}`, min: 0, max: last, input: set(preview), change: set(choose) });
  watch(node, [key, ...keys], () => {
    node.value = choiceUpTo(key, last, usual);
    node.setAttribute("aria-valuetext", describe(node.valueAsNumber));
  });
  return labelled(name, node, "slider");
}

export function searchBox(key, name) {
  const set = (how) => () => how({ [key]: node.value || null });
  const node = element("input", { type: "search", id: `choice-${key}`, placeholder: "Filter", "aria-label": name, input: set(preview), change: set(choose) });
  return watch(node, [key], () => { node.value = choice(key) ?? ""; });
}
