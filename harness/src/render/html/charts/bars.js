// Bars in named groups, with their values beside them: `{ kind: "bars", unit, groups, series, longest }`.
//
// A series has a bar for each group among its `points`, and a bar is `{ y, low, high, tone, note }`.
import { commonFormat, isNumber, most } from "./format.js";
import { LINE, boxKey, colorOf, label, legend, paragraph, tag, whisker, widthOf, wrap } from "./marks.js";

/** Every second series is hollow, so that neighbors differ by more than their color. */
function barLook(tone, index, palette) {
  const color = colorOf(tone ?? index, palette);
  return index % 2 === 0 ? { fill: color } : { fill: color, "fill-opacity": 0.3, stroke: color };
}

export function barChart(chart, width, palette) {
  const { groups, series } = chart;
  const bars = series.flatMap(({ points }) => points).filter(({ y }) => isNumber(y));
  const format = commonFormat(chart.longest ? [chart.longest] : bars.map(({ y }) => y), chart.unit);
  const words = ({ y, note }) => format.spell(y) + (note ? `  ${note}` : "");
  const longest = chart.longest || most(bars.map(({ y, high }) => high ?? y)) || 1;
  // Names stand beside their bars if they leave room for them, and else above.
  const names = most(groups.map(widthOf)) + 12;
  const left = names <= 0.4 * width ? names : 0;
  const length = width - left - Math.max(60, most(bars.map((bar) => widthOf(words(bar))))) - 10;
  const at = (value) => left + Math.min(1, Math.max(0, value / longest)) * length;
  const keys = legend(series.map(({ name }, index) => boxKey(name, barLook(index, index, palette))).filter(({ name }) => name), width, palette);
  let top = keys.height;
  const marks = groups.map((name, group) => {
    const lines = wrap(name, width);
    const heading = paragraph(lines, 0, top + 12 + (left ? (LINE * (series.length - 1)) / 2 : 0), palette.ink);
    top += left ? 0 : LINE * lines.length;
    const drawn = series.map((own, index) => {
      const [bar, middle] = [own.points[group], top + 8];
      top += LINE;
      if (!isNumber(bar.y)) return label("–", left, middle + 4, palette.soft);
      const area = { x: left, y: middle - 6, width: Math.max(1, at(bar.y) - left), height: 12, rx: 2 };
      return [
        tag("rect", { ...area, ...barLook(bar.tone, index, palette) }),
        bar.low < bar.high && whisker([at(bar.low), middle], [at(bar.high), middle], palette.ink),
        label(words(bar), at(Math.max(bar.y, bar.high ?? 0)) + 7, middle + 4, palette.ink, { class: "value" }),
      ];
    });
    top += 9;
    return tag("g", { class: "group" }, heading, drawn);
  });
  return { marks: [keys.marks, marks], height: Math.max(LINE, top - 8) };
}
