// A chart in the page, under its title.
import { drawChart, drawFile } from "../charts/chart.js";
import { ON_PAPER } from "../charts/marks.js";
import { controls } from "./controls.js";
import { element, note } from "./dom.js";
import { report } from "./frame.js";
import { fileStem, saveButton } from "./saving.js";
import { fitted } from "./view.js";

/** The same colors by the names that theme.css has for them, so that a chart follows the theme. */
const THEMED = {
  ...Object.fromEntries(Object.keys(ON_PAPER).map((name) => [name, `var(--${name})`])),
  series: ON_PAPER.series.map((_, index) => `var(--series-${index})`),
};

/** `explanation` stands below the chart, in its file too, and `choices` are the controls above it. */
export function figure(chart, explanation, ...choices) {
  const drawing = element("div", { class: "drawing" });
  const caption = [explanation, `From a Gridweave ${report.kind} of ${report.scenario}.`].filter(Boolean).join(" ");
  const save = saveButton("Save SVG", chart.title, `${fileStem(chart.title)}.svg`, () => drawFile(chart, caption));
  return element("figure", { class: "card stack" },
    element("figcaption", { class: "caption" }, element("h3", {}, chart.title), controls(save)),
    choices.some(Boolean) && controls(choices),
    fitted(drawing, (width) => { drawing.innerHTML = drawChart(chart, width, THEMED); }),
    note(explanation));
}

/** Whether a linear axis would crowd half of the values into its first eighth. */
export function isSpread(values) {
  const positive = values.filter((value) => value > 0).sort((a, b) => a - b);
  return positive.at(-1) > 8 * positive[(positive.length - 1) >> 1];
}
