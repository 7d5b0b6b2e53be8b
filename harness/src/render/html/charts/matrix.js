// An amount for each pair of names, darker for more: `{ kind: "matrix", names, cells, rowLabel, columnLabel, describe }`.
//
// The rows are numbered, and the columns bear those numbers, so no name has to lie on its side.
import { fixed, most } from "./format.js";
import { LINE, label, shorten, tag, tooltip, widthOf } from "./marks.js";

export function matrixChart({ names, cells, rowLabel, columnLabel, describe }, width, palette) {
  const largest = most(cells.flat());
  const left = Math.min(0.3 * width, Math.max(widthOf(rowLabel), most(names.map(widthOf)) + 24) + 8);
  const [across, down, top] = [Math.min(90, (width - left) / names.length), names.length > 8 ? 19 : 28, 2 * LINE + 6];
  const centered = { "text-anchor": "middle" };
  const rows = cells.map((row, index) => {
    const y = top + down * index;
    const cell = (amount, column) => {
      const area = { x: left + across * column, y, width: across - 1.5, height: down - 1.5, rx: 2 };
      const shade = amount > 0
        ? { fill: palette.series[0], "fill-opacity": 0.06 + 0.54 * Math.sqrt(amount / largest) }
        : { fill: palette.grid, "fill-opacity": 0.35 };
      const words = amount < 0.5 ? "<1" : fixed(amount);
      return [
        tag("rect", { ...area, ...shade }, tooltip(describe(names[index], names[column], amount))),
        amount > 0 && widthOf(fixed(largest)) < across - 5 &&
          label(words, area.x + area.width / 2, y + down / 2 + 3, palette.ink, { ...centered, "pointer-events": "none" }),
      ];
    };
    return [
      label(index + 1, 14, y + down / 2 + 3, palette.soft, { "text-anchor": "end" }),
      label(shorten(names[index], left - 26), 20, y + down / 2 + 3, palette.ink),
      (across >= 17 || index % 2 === 0) && label(index + 1, left + across * (index + 0.5), top - 6, palette.soft, centered),
      row.map(cell),
    ];
  });
  const marks = [label(columnLabel, left, 12, palette.soft), label(rowLabel, 0, top - 6, palette.soft), rows];
  return { marks, height: top + down * names.length };
}
