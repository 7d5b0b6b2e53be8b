// Scales, and the grid that two of them span.
//
// An axis is `{ label, unit, log, range, names, isWhole, hasRoom }`, where `names` are for the values 0, 1 and
// so on, and `hasRoom` keeps points off its ends. Its scale has a `title`, `ticks` as pairs of a value
// and its text, and `at`, which takes a value to a share of the axis's length.
import { brief, isNumber, least, most, timeUnit } from "./format.js";
import { LINE, label, paragraph, path, tag, widthOf, wrap } from "./marks.js";

const ROUND_TIMES = [
  [0.001, "1 ms"], [0.01, "10 ms"], [0.1, "0.1 s"], [1, "1 s"], [10, "10 s"], [60, "1 min"], [600, "10 min"],
  [3600, "1 h"], [21600, "6 h"], [86400, "1 d"], [864000, "10 d"], [8640000, "100 d"], [86400000, "1,000 d"],
];

/** `wanted` is about how many ticks there is room for. */
export function scale(axis, values, wanted) {
  const shown = values.filter(isNumber);
  if (axis.names) {
    const ticks = axis.names.map((name, index) => [index, name]);
    return { title: axis.label, ticks, at: (value) => (value + 0.5) / ticks.length };
  }
  return (axis.log && shown.some((value) => value > 0) ? logarithmic : linear)(axis, shown, wanted);
}

function linear({ label: name, unit, range, isWhole, hasRoom }, values, wanted) {
  let [low, high] = range ?? (values.length > 0 ? [least(values), most(values)] : [0, 1]);
  if (high - low <= 1e-9 * Math.abs(high)) [low, high] = [Math.min(low, 0), Math.max(high, 0) || (low < 0 ? 0 : 1)];
  const time = unit === "s" && timeUnit(Math.max(-low, high));
  const size = time ? time.size : unit === "share" ? 0.01 : 1;
  const power = size * 10 ** Math.floor(Math.log10((high - low) / size / wanted));
  const steps = [1, 2, 5, 10].map((factor) => factor * power);
  const step = Math.max(isWhole ? 1 : 0, steps.find((step) => (high - low) / step <= wanted * 1.001));
  if (!range) [low, high] = [Math.floor(low / step + 1e-9) * step, Math.ceil(high / step - 1e-9) * step];
  const ticks = [];
  for (let index = Math.ceil(low / step - 1e-9); index <= high / step + 1e-9; index++) {
    ticks.push([index * step, brief((index * step) / size) + (unit === "share" ? "%" : "")]);
  }
  const room = hasRoom ? 0.04 : 0;
  const at = (value) => room + ((1 - 2 * room) * (value - low)) / (high - low);
  return { title: time ? `${name} (${time.name})` : name, ticks, at };
}

/** Zero has no logarithm, so it gets a place of its own before the least value. */
function logarithmic(axis, values, wanted) {
  const positive = values.filter((value) => value > 0);
  const [low, high] = axis.range ?? [least(positive) / 1.2, most(positive) * 1.2];
  const gap = values.includes(0) ? 0.1 : 0;
  const at = (value) => (value > 0 ? gap + ((1 - gap) * Math.log(value / low)) / Math.log(high / low) : 0);
  const within = (ticks) => ticks.filter(([value]) => value >= low && value <= high);
  const times = axis.unit === "s" ? within(ROUND_TIMES) : [];
  const { size, name } = axis.unit === "s" && times.length < 3 ? timeUnit(high) : { size: 1 };
  let round = [];
  for (let power = Math.floor(Math.log10(low / size)); power <= Math.log10(high / size); power++) {
    round.push(...(high / low > 500 ? [1] : [1, 2, 5]).map((factor) => factor * 10 ** power));
  }
  round = within(round.map((value) => [value * size, axis.unit === "share" ? `${brief(100 * value)}%` : brief(value)]));
  const ticks = times.length >= 3 ? times : round;
  if (ticks.length < 2) return linear(axis, values, wanted);
  return { title: `${axis.label} (${name ? `${name}, ` : ""}log scale)`, ticks: gap ? [[0, "0"], ...ticks] : ticks, at };
}

/** Every so many of the ticks, such that each has the `room` that its text needs on an axis so long. */
function thinned({ ticks, at }, length, room) {
  const isClear = (kept) => kept.every(([value, text], index) =>
    index === 0 || (at(value) - at(kept[index - 1][0])) * length >= (room(text) + room(kept[index - 1][1])) / 2);
  for (let stride = 1; ; stride++) {
    const kept = ticks.filter((_, index) => index % stride === 0);
    if (isClear(kept)) return kept;
  }
}

/**
 * Draws the grid of two scales from `top` down. It gives the `marks`, the `height` of all so far, the
 * `box` of the plot, and `place`, which takes two values to their pixels within that box.
 */
export function grid(x, y, { width, top, plotHeight }, palette) {
  const [yTitle, xTitle] = [y, x].map(({ title }) => (title ? wrap(title, width) : []));
  const overhang = (tick) => (tick ? Math.min(widthOf(tick[1]) / 2, 30) : 0);
  const left = Math.max(most(y.ticks.map(([, text]) => widthOf(text))) + 9, overhang(x.ticks[0]) + 1);
  const box = { left, right: width - Math.max(10, overhang(x.ticks.at(-1)) + 1), top: top + LINE * yTitle.length + 12 };
  box.bottom = box.top + plotHeight;
  const length = box.right - left;
  const inside = (share) => Math.min(1, Math.max(0, share));
  const place = (a, b) => [left + inside(x.at(a)) * length, box.bottom - inside(y.at(b)) * plotHeight];
  const slot = Math.max(64, length / x.ticks.length - 8);
  const columns = thinned(x, length, (text) => most(wrap(text, slot).map(widthOf)) + 8)
    .map(([value, text]) => [place(value, 0)[0], wrap(text, slot)]);
  const rows = thinned(y, plotHeight, () => LINE).map(([value, text]) => [place(0, value)[1], text]);
  const below = box.bottom + 4 + LINE * Math.max(1, most(columns.map(([, lines]) => lines.length)));
  const centered = { "text-anchor": "middle" };
  const marks = tag("g", { class: "axes" },
    paragraph(yTitle, 0, top + 12, palette.soft),
    rows.map(([at, text]) => [
      path([[left, at], [box.right, at]], { stroke: palette.grid }),
      label(text, left - 7, at + 4, palette.soft, { "text-anchor": "end" }),
    ]),
    columns.map(([at, lines]) => {
      const half = most(lines.map(widthOf)) / 2;
      return [
        path([[at, box.bottom], [at, box.bottom + 4]], { stroke: palette.muted }),
        paragraph(lines, Math.min(Math.max(at, half), width - half), box.bottom + 17, palette.soft, centered),
      ];
    }),
    path([[left, box.bottom], [box.right, box.bottom]], { stroke: palette.muted }),
    paragraph(xTitle, width / 2, below + 15, palette.soft, centered));
  return { marks, box, place, height: below + LINE * xTitle.length + 5 };
}
