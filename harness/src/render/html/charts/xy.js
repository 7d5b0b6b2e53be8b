// Lines and points on two axes: `{ kind: "xy", x, y, series, band, plotHeight }`.
//
// A series is `{ name, style, tone, shape, points }`, and its style is `solid`, `dashed` or `points`.
// A point is `{ x, y, low, high, name, label, isChosen, isHollow }`.
import { grid, scale } from "./axes.js";
import { isNumber, spell } from "./format.js";
import { colorOf, label, legend, marker, path, shorten, tag, tooltip, whisker, widthOf } from "./marks.js";

/** A line with more points than this is a curve, and has a marker only now and then. */
const MOST_MARKERS = 20;

export function xyChart(chart, width, palette) {
  const series = chart.series.map((own, index) => ({
    style: "solid",
    shape: isNumber(own.tone) ? own.tone : index,
    ...own,
    color: colorOf(own.tone ?? index, palette),
    points: own.points.filter(({ x, y }) => isNumber(x) && isNumber(y)),
  }));
  const points = series.flatMap((own) => own.points);
  // An interval may reach below zero, which nothing that is never negative can.
  const floor = points.some(({ y }) => y < 0) ? -Infinity : 0;
  const ends = ({ y, low, high }) => [y, high, chart.y.log || !isNumber(low) ? y : Math.max(low, floor)];
  const origin = ({ fromZero, log }) => (fromZero && !log ? 0 : NaN);
  const x = scale(chart.x, [...points.map((point) => point.x), origin(chart.x)], Math.max(3, Math.min(8, width / 80)));
  const y = scale(chart.y, [...points.flatMap(ends), origin(chart.y)], 5);
  const named = series.filter((own) => own.name);
  const keys = legend(named.map((own) => ({ name: own.name, swatch: (at) => swatch(own, at, palette) })), width, palette);
  const frame = grid(x, y, { width, top: keys.height, plotHeight: chart.plotHeight ?? 220 }, palette);
  const marks = [
    keys.marks,
    chart.band && band(chart.band, frame, palette),
    frame.marks,
    series.map((own, index) => drawSeries(own, index, chart, frame.place, palette)).reverse(),
    pointLabels(points, frame, palette),
  ];
  return { marks, height: frame.height };
}

const hasLine = ({ style }) => style === "solid" || style === "dashed";
const strokeOf = ({ style, color, points }) => ({
  stroke: color,
  "stroke-width": style === "dashed" || points.length > 3 * MOST_MARKERS ? 1.5 : 2,
  "stroke-linejoin": "round",
  "stroke-dasharray": style === "dashed" ? "5 4" : undefined,
});

function dot({ style, shape, color, isHollow = style === "dashed" }, at, palette, tip) {
  const look = isHollow ? { fill: palette.paper, stroke: color, "stroke-width": 1.5 } : { fill: color, stroke: palette.paper };
  return marker(shape, at, { solid: 4, dashed: 3, points: isHollow ? 4 : 5.5 }[style], look, tip);
}

function swatch(own, [x, y], palette) {
  return [hasLine(own) && path([[x - 11, y], [x + 11, y]], strokeOf(own)), own.shape !== null && dot(own, [x, y], palette)];
}

function drawSeries(own, index, chart, place, palette) {
  const stride = hasLine(own) && own.points.length > MOST_MARKERS ? Math.ceil(own.points.length / 6) : 1;
  const offset = Math.floor(stride * ((0.3 + 0.38 * index) % 1));
  const marked = own.shape === null ? [] : own.points.filter((_, at) => at % stride === offset);
  const tip = (point) => {
    const x = chart.x.names?.[point.x] ?? spell(point.x, chart.x.unit);
    return tooltip(`${point.name ?? own.name}\u2003${chart.x.label}: ${x}\u2003${chart.y.label}: ${spell(point.y, chart.y.unit)}`);
  };
  return tag("g", { class: "series" },
    hasLine(own) && own.points.length > 1 && path(own.points.map(({ x, y }) => place(x, y)), strokeOf(own)),
    own.points.map(({ x, low, high }) => low < high && whisker(place(x, low), place(x, high), own.color)),
    marked.map((point) => {
      const at = place(point.x, point.y);
      const ring = point.isChosen && marker(0, at, 10, { fill: "none", stroke: palette.ink, "stroke-width": 1.5 });
      return [ring, dot({ ...own, isHollow: point.isHollow ?? own.isHollow }, at, palette, tip(point))];
    }));
}

function band([from, until], { box, place }, palette) {
  const [left, right] = [from, until].map((value) => place(value, 0)[0]);
  const area = { x: left, y: box.top, width: Math.max(2, right - left), height: box.bottom - box.top };
  return tag("rect", { ...area, fill: palette.muted, "fill-opacity": 0.16 });
}

/** Sets each label beside its point, where it covers no point and no other label. One with no such place is left out. */
function pointLabels(points, { box, place }, palette) {
  const labelled = points.filter((point) => point.label).sort((a, b) => Boolean(b.isChosen) - Boolean(a.isChosen));
  if (labelled.length === 0) return [];
  const taken = points.map(({ x, y }) => place(x, y)).map(([x, y]) => [x - 6, y - 6, x + 6, y + 6]);
  const isFree = ([left, top, right, bottom]) =>
    left >= box.left && right <= box.right + 8 && top >= box.top - 9 && bottom <= box.bottom &&
    taken.every((other) => right <= other[0] || left >= other[2] || bottom <= other[1] || top >= other[3]);
  return labelled.map((point) => {
    const [x, y] = place(point.x, point.y);
    const words = shorten(point.label, Math.min(260, 0.6 * (box.right - box.left)));
    const [length, gap] = [widthOf(words) * (point.isChosen ? 1.1 : 1), point.isChosen ? 14 : 10];
    const sides = [x + gap, x - gap - length];
    const corners = [
      ...[y - 8, y - 20, y + 4].flatMap((top) => sides.map((left) => [left, top])),
      ...[y - gap - 16, y + gap].map((top) => [x - length / 2, top]),
    ];
    const free = corners.map(([left, top]) => [left, top, left + length, top + 16]).find(isFree);
    if (!free) return "";
    taken.push(free);
    const halo = { stroke: palette.paper, "stroke-width": 3, "paint-order": "stroke" };
    return label(words, free[0], free[1] + 12, palette.ink, { ...halo, "font-weight": point.isChosen ? 600 : undefined });
  });
}
