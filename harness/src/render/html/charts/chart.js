// From a chart's description to SVG, for a page or for a file.
import { barChart } from "./bars.js";
import { ganttChart } from "./gantt.js";
import { LINE, ON_PAPER, paragraph, picture, tag, tooltip, wrap } from "./marks.js";
import { matrixChart } from "./matrix.js";
import { xyChart } from "./xy.js";

const KINDS = { xy: xyChart, bars: barChart, matrix: matrixChart, gantt: ganttChart };
const FILE_WIDTH = 760;
const FILE_MARGIN = 20;

/** The chart alone, laid out for so many pixels, so that its text has the same size at any width. */
export function drawChart(chart, width, palette) {
  const { marks, height } = KINDS[chart.kind](chart, width, palette);
  return picture(width, height, { role: "img", "aria-label": chart.title }, marks);
}

/** A file that can stand alone: the chart between its title and a caption. */
export function drawFile(chart, caption) {
  const width = FILE_WIDTH - 2 * FILE_MARGIN;
  let top = FILE_MARGIN;
  const stacked = ({ marks, height }) => {
    const part = tag("g", { transform: `translate(${FILE_MARGIN} ${top})` }, marks);
    top += Math.ceil(height) + 12;
    return part;
  };
  const words = (lines, fill, look) => ({ marks: paragraph(lines, 0, 12, fill, look), height: LINE * lines.length });
  const parts = [
    words(wrap(chart.title, 0.75 * width), ON_PAPER.ink, { "font-size": 14, "font-weight": 600 }),
    KINDS[chart.kind]({ ...chart, plotHeight: 300 }, width, ON_PAPER),
    words(wrap(caption, width), ON_PAPER.soft),
  ].map(stacked);
  const sheet = tag("rect", { width: "100%", height: "100%", fill: ON_PAPER.paper });
  return `${picture(FILE_WIDTH, top + 4, {}, tooltip(chart.title), sheet, parts)}\n`;
}
