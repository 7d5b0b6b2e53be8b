// The reader's choices, and keeping the page in step with them.
//
// Every choice lives in the address, after the `#`. So each view has a link, and Back undoes a choice.
import { element, fill } from "./dom.js";

let choices = new URLSearchParams(location.hash.slice(1));
let watchers = [];
let printing = false;
const fitters = new WeakMap();

export const choice = (key) => choices.get(key);
export const choiceList = (key) => choices.getAll(key);
export const isPrinting = () => printing;

/** `changes` has a value or a list for each key, or null to forget it. */
function changed(changes) {
  const next = new URLSearchParams(choices);
  for (const [key, values] of Object.entries(changes)) {
    next.delete(key);
    for (const value of [values ?? []].flat()) next.append(key, value);
  }
  return next;
}

export const linkTo = (changes) => `#${new URLSearchParams(changes)}`;

/** Shows a choice that is still being typed or dragged, without a step in the history. */
export function preview(changes) {
  choices = changed(changes);
  refresh();
}

export function choose(changes) {
  preview(changes);
  if (`${choices}` !== location.hash.slice(1)) history.pushState(null, "", `#${choices}`);
}

/** Calls `update` now, and when one of `keys` changes while `node` is in the page. "print" is a key too. */
export function watch(node, keys, update) {
  const now = () => JSON.stringify(keys.map((key) => (key === "print" ? printing : choiceList(key))));
  watchers.push({ node, now, seen: now(), update });
  update();
  return node;
}

/** A part of the page that `build` makes anew when one of `keys` changes. */
export function live(keys, build) {
  const node = element("div", { class: "stack" });
  return watch(node, keys, () => fill(node, build()));
}

/** Calls `fit` with the width of `node` once that is in the page, and when it changes. */
export function fitted(node, fit) {
  node.dataset.fitted = "";
  fitters.set(node, { fit });
  return node;
}

export function layOut() {
  const widths = [...document.querySelectorAll("[data-fitted]")].map((node) => [fitters.get(node), node.clientWidth]);
  for (const [fitter, width] of widths) {
    if (width > 0 && width !== fitter.width) fitter.fit((fitter.width = width));
  }
}

/** A part that is made anew keeps the reader's place, and the focus if that has an id. */
function refresh() {
  const [focused, scrolled] = [document.activeElement, scrollY];
  for (const watcher of [...watchers]) {
    if (!watcher.node.isConnected || watcher.seen === watcher.now()) continue;
    watcher.seen = watcher.now();
    watcher.update();
  }
  watchers = watchers.filter(({ node }) => node.isConnected);
  layOut();
  scrollTo(0, scrolled);
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

function setPrinting(isOn) {
  printing = isOn;
  document.documentElement.classList.toggle("printing", isOn);
  for (const part of document.querySelectorAll(isOn ? "details:not([open])" : "details.printed")) {
    part.open = part.classList.toggle("printed", isOn);
  }
  refresh();
}

addEventListener("popstate", () => {
  choices = new URLSearchParams(location.hash.slice(1));
  refresh();
});
addEventListener("resize", layOut);
addEventListener("toggle", layOut, true);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
