// The pieces of a drawing, as SVG markup. All text passes through `escaped`, so a name is never markup.
import { printable } from "./format.js";

const FAMILY = "-apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', 'Liberation Sans', Arial, sans-serif";
const TEXT_SIZE = 12;
export const LINE = 16;

/** The colors of a file. The series are after Okabe and Ito's, which color-blind readers can tell apart. */
export const ON_PAPER = {
  paper: "#ffffff",
  ink: "#18212f",
  soft: "#535e6e",
  grid: "#e3e7ec",
  muted: "#8792a2",
  series: ["#1565b0", "#c9560b", "#0a8a68", "#b0549a", "#a87b00", "#3d9fd6", "#5b4bb7", "#4b5563"],
};

/** A tone is the number of a series, or the name of one of the palette's other colors. */
export const colorOf = (tone, palette) => palette[tone] ?? palette.series[tone % palette.series.length];

const escaped = (text) => printable(text).replace(/[&<>"]/g, (sign) => `&${{ "&": "amp", "<": "lt", ">": "gt", '"': "quot" }[sign]};`);
const rounded = (value) => (typeof value === "number" ? Math.round(100 * value) / 100 : value);

/** `children` are markup. An attribute without a value is left out. */
export function tag(name, attributes, ...children) {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const inside = children.flat(Infinity).filter(Boolean).join("");
  const start = name + given.map(([key, value]) => ` ${key}="${escaped(rounded(value))}"`).join("");
  return inside ? `<${start}>${inside}</${name}>` : `<${start}/>`;
}

export const tooltip = (words) => tag("title", {}, escaped(words));
export const label = (words, x, y, fill, more = {}) => tag("text", { x, y, fill, ...more }, escaped(words));
export const path = (corners, attributes) =>
  tag("path", { d: `M${corners.map((corner) => corner.map(rounded).join(" ")).join("L")}`, fill: "none", ...attributes });

export function picture(width, height, attributes, ...children) {
  const frame = { xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${rounded(height)}` };
  return tag("svg", { ...frame, "font-family": FAMILY, "font-size": TEXT_SIZE, ...attributes }, children);
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${TEXT_SIZE}px ${FAMILY}`;

/** In pixels. */
export const widthOf = (words) => ruler.measureText(printable(words)).width;

/** The lines of a text within `room`. A word is broken only if it is too long by itself. */
export function wrap(words, room) {
  const pieces = words.split(/(?<= )/).flatMap((word) => (widthOf(word.trim()) > room ? [...word] : [word]));
  const lines = [];
  for (const piece of pieces) {
    if (lines.length > 0 && widthOf((lines.at(-1) + piece).trim()) <= room) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => line.trim());
}

/** The text, with its middle left out if it does not fit: names often differ only at their ends. */
export function shorten(words, room) {
  const letters = [...words];
  let short = words;
  for (let kept = Math.min(letters.length >> 1, 60); kept > 0 && widthOf(short) > room; kept--) {
    short = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
  }
  return short;
}

/** `y` is the first line's baseline. */
export const paragraph = (lines, x, y, fill, more) => lines.map((line, index) => label(line, x, y + LINE * index, fill, more));

/** A circle and four polygons against eight colors, so that no two series differ by color alone. */
const SHAPES = [
  null,
  [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  [[0, -1.25], [1.2, 0.9], [-1.2, 0.9]],
  [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  [[0, 1.25], [1.2, -0.9], [-1.2, -0.9]],
];

export function marker(shape, [x, y], radius, attributes, ...children) {
  const corners = SHAPES[shape % SHAPES.length]?.map(([a, b]) => [x + a * radius, y + b * radius].map(rounded));
  if (corners) return tag("polygon", { points: corners.join(" "), ...attributes }, children);
  return tag("circle", { cx: x, cy: y, r: radius, ...attributes }, children);
}

/** An interval from one place to another, level or upright, with a cap at each end. */
export function whisker([x1, y1], [x2, y2], stroke) {
  const cap = (x, y) => (y1 === y2 ? [[x, y], [x, y - 3], [x, y + 3], [x, y]] : [[x, y], [x - 3, y], [x + 3, y], [x, y]]);
  return path([...cap(x1, y1), ...cap(x2, y2)], { stroke, "stroke-opacity": 0.7 });
}

/** Keys in rows. Each has a `name`, and a `swatch` that draws it around a place. */
export function legend(keys, width, palette) {
  let [x, y] = [0, 0];
  const marks = keys.map(({ name, swatch }) => {
    const lines = wrap(name, width - 30);
    const room = lines.length > 1 ? width : 44 + widthOf(name);
    if (x > 0 && x + room - 16 > width) [x, y] = [0, y + LINE + 3];
    const key = [swatch([x + 11, y + 8]), paragraph(lines, x + 27, y + 12, palette.ink)];
    [x, y] = [x + room, y + LINE * (lines.length - 1)];
    return key;
  });
  return { marks: tag("g", { class: "legend" }, marks), height: keys.length > 0 ? y + LINE + 10 : 0 };
}

export const boxKey = (name, look) => ({
  name,
  swatch: ([x, y]) => tag("rect", { x: x - 3, y: y - 6, width: 12, height: 12, rx: 2, ...look }),
});
