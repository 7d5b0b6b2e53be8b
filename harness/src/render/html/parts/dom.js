// Making elements. A string is always a text node, so a name is never markup.

/** What is null, undefined, false or empty is left out, of the attributes and of the children. */
export function element(name, attributes, ...children) {
  const node = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (isPresent(value)) node.setAttribute(key, value);
  }
  return fill(node, children);
}

const isPresent = (value) => value !== null && value !== undefined && value !== false && value !== "";

export function fill(node, children) {
  node.replaceChildren(...[children].flat(Infinity).filter(isPresent));
  return node;
}

/** A sentence of the report, in which backticks enclose code. */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 === 1 ? element("code", {}, piece) : piece));

export const stack = (...children) => element("div", { class: "stack" }, children);
export const columns = (...children) => element("div", { class: "columns" }, children);
export const lede = (text) => text && element("p", { class: "lede" }, prose(text));
export const note = (text) => text && element("p", { class: "note" }, prose(text));
export const bullets = (texts) =>
  texts.length > 0 && element("ul", { class: "lede" }, texts.map((text) => element("li", {}, prose(text))));
export const folded = (title, ...children) => element("details", {}, element("summary", {}, title), stack(children));

/** Pairs of a term and what it means. */
export const terms = (pairs) => pairs.length > 0 && element("dl", { class: "terms" },
  pairs.map(([term, meaning]) => element("div", {}, element("dt", {}, term), " ", element("dd", {}, prose(meaning)))));
