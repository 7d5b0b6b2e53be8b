// Drawing. Names reach the page only as text nodes, never as markup.
"use strict";

const WIDTH = 570, HEIGHT = 300;
const PLOT = { left: 62, right: WIDTH - 22, top: 12, bottom: HEIGHT - 40 };
const BLUE = "#0072b2", ORANGE = "#d55e00", GREEN = "#009e73";

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const canvas = (label, height = HEIGHT) =>
  svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": label });

const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4, notation: "compact" });
const whole = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
const percent = (share) => `${Math.round(100 * share)}%`;
const shorten = (name, length) => (name.length > length ? `${name.slice(0, length - 1)}…` : name);

const unitOf = (seconds) =>
  seconds < 120 ? [1, "s"] : seconds < 7200 ? [60, "min"] : seconds < 172800 ? [3600, "h"] : [86400, "d"];

function duration(seconds) {
  if (seconds > 0 && seconds < 0.9995) return `${Math.round(1000 * seconds)} ms`;
  const [unit, name] = unitOf(seconds);
  return `${(seconds / unit).toLocaleString("en", { maximumFractionDigits: 1 })} ${name}`;
}

// An axis has its ticks, and `at`, which takes a value to a share of its length.
function linearAxis(title, low, high, format) {
  if (high - low <= 1e-6 * high) [low, high] = [0, high || 1];
  const [unit, name] = format === duration ? unitOf(high) : [1];
  if (name) format = (seconds) => `${number(seconds / unit)} ${name}`;
  const power = unit * 10 ** Math.floor(Math.log10((high - low) / unit / 5));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => (high - low) / step <= 6);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { title, format, ticks, at: (value) => (value / step - first) / (last - first) };
}

// Logarithmic above 1 and linear below, so that it has a place for zero.
function wideAxis(title, low, high, format) {
  const marks = format === duration
    ? [0, 1, 10, 60, 600, 3600, 36000, 259200, 2592000, 31536000]
    : [0, ...Array.from({ length: 16 }, (_, power) => 10 ** power)];
  const [from, to] = [Math.asinh(0.8 * low), Math.asinh(Math.max(1.25 * high, 1))];
  const at = (value) => (Math.asinh(value) - from) / (to - from);
  const ticks = marks.filter((mark) => at(mark) >= 0 && at(mark) <= 1);
  return ticks.length < 2 ? linearAxis(title, low, high, format) : { title, format, ticks, at };
}

function fittedAxis(title, values, format) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (high > 30 * Math.max(low, 1) ? wideAxis : linearAxis)(title, low, high, format);
}

// Draws the grid, and gives the picture with the function that places a point in it.
function plot(x, y) {
  const place = ([a, b]) => [
    PLOT.left + x.at(a) * (PLOT.right - PLOT.left),
    PLOT.bottom - y.at(b) * (PLOT.bottom - PLOT.top),
  ];
  const picture = canvas(`${y.title} against ${x.title}`);
  for (const tick of x.ticks) {
    const [at] = place([tick, 0]);
    picture.append(
      svg("line", { class: "grid", x1: at, x2: at, y1: PLOT.top, y2: PLOT.bottom }),
      svg("text", { x: at, y: PLOT.bottom + 16, "text-anchor": "middle" }, x.format(tick)));
  }
  for (const tick of y.ticks) {
    const [, at] = place([0, tick]);
    picture.append(
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: at, y2: at }),
      svg("text", { x: PLOT.left - 6, y: at + 4, "text-anchor": "end" }, y.format(tick)));
  }
  picture.append(svg("text", { x: (PLOT.left + PLOT.right) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, x.title));
  return { picture, place };
}

function lineChart(x, y, lines) {
  const { picture, place } = plot(x, y);
  for (const { points, color } of [...lines].reverse()) {
    const path = points.map((point) => place(point).map((at) => at.toFixed(1))).join(" ");
    picture.append(svg("polyline", { points: path, fill: "none", stroke: color, "stroke-width": 1.8 }));
  }
  const keys = lines.map(({ name, color }) => html("span", {}, html("i", { style: `color: ${color}` }), name));
  return [html("div", { class: "legend" }, ...keys), picture];
}

// `edge` is a line of places, drawn behind the points.
function scatterChart(x, y, points, edge) {
  const { picture, place } = plot(x, y);
  picture.append(svg("polyline", { class: "edge", points: edge.map(place).join(" ") }));
  const prominence = (point) => point.filled + 2 * point.chosen;
  for (const point of [...points].sort((a, b) => prominence(a) - prominence(b))) {
    const [cx, cy] = place(point.at);
    const color = point.chosen ? BLUE : point.filled ? ORANGE : "#8a94a1";
    const look = { r: point.chosen ? 7 : 4.5, stroke: color, "stroke-width": 1.5, fill: point.filled ? color : "white" };
    const title = `${point.name}: ${y.title} ${y.format(point.at[1])}, ${x.title} ${x.format(point.at[0])}`;
    const dot = svg("circle", { cx, cy, ...look }, svg("title", {}, title));
    dot.addEventListener("click", point.choose);
    picture.append(dot);
    if (point.chosen) {
      const side = cx > WIDTH / 2 ? { x: cx - 8, "text-anchor": "end" } : { x: cx + 8 };
      const above = cy > PLOT.bottom - 22;
      picture.append(svg("text", { class: "name", y: cy + (above ? -11 : 20), ...side }, shorten(point.name, 40)));
    }
  }
  return [picture];
}

// `cells[row][column]`, darker for more.
function matrixChart(names, cells) {
  const most = Math.max(...cells.flat());
  const room = 14 + 7 * Math.min(14, Math.max(...names.map((name) => name.length)));
  const [left, top] = [room + 14, 0.72 * room + 6];
  const width = Math.min(70, (WIDTH - left - 70) / names.length);
  const height = Math.max(13, (HEIGHT - top - 4) / names.length);
  const picture = canvas("Core-hours lent", top + height * names.length + 24);
  names.forEach((name, index) => {
    const [x, y] = [left + (index + 0.5) * width, top + (index + 0.5) * height];
    picture.append(
      svg("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, shorten(name, 14)),
      svg("text", { transform: `translate(${x} ${top - 5}) rotate(-45)` }, shorten(name, 14)));
  });
  cells.forEach((row, lender) => row.forEach((hours, borrower) => {
    const box = { x: left + borrower * width, y: top + lender * height, width: width - 1, height: height - 1 };
    const shade = hours > 0 ? { fill: BLUE, "fill-opacity": 0.1 + 0.9 * Math.sqrt(hours / most) } : { fill: "#f3f4f6" };
    const title = `${names[lender]} ran ${whole(hours)} core-hours for ${names[borrower]}`;
    picture.append(svg("rect", { ...box, ...shade }, svg("title", {}, title)));
  }));
  picture.append(svg("text", { x: left, y: top + height * names.length + 17 }, `The darkest is ${whole(most)} core-hours.`));
  return [picture];
}
