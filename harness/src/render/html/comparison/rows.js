// The comparison's rows, and which of them the reader has chosen.
import { choiceUpTo } from "../parts/controls.js";
import { report } from "../parts/frame.js";
import { choiceList, choose } from "../parts/view.js";

/** More lines than this cannot be told apart. */
export const MOST_LINES = 8;

export const comparison = report.data;

/** The ranking at the chosen load, log and values of the swept keys. */
export const currentSetting = () => comparison.settings[choiceUpTo("setting", comparison.settings.length - 1)];

export const isReference = (row) => row.rank === null;
export const rankedRows = (setting) => setting.rows.filter((row) => !isReference(row));
export const baselineOf = (setting) => setting.rows.find((row) => row.is_baseline);

/** The rows in the charts. At first they are the best two and the baseline. */
export function shownRows(setting) {
  const names = choiceList("show");
  const usual = [...new Set([...rankedRows(setting).slice(0, 2), baselineOf(setting)])];
  const rows = names.length > 0 ? names.map((name) => setting.rows.find((row) => row.label === name)) : usual;
  return rows.filter(Boolean).slice(0, MOST_LINES);
}

/** One more than the charts can take puts out the earliest. An empty name stands for none. */
export function setShown(setting, row, isShown) {
  const others = shownRows(setting).filter((other) => other !== row);
  const names = [...others, ...(isShown ? [row] : [])].slice(-MOST_LINES).map(({ label }) => label);
  choose({ show: names.length > 0 ? names : "" });
}

/** A line for each row that is shown, so that a row looks the same in every chart. */
export const linesOf = (setting, points) =>
  shownRows(setting).map((row) => ({ name: row.label, style: isReference(row) ? "dashed" : "solid", points: points(row) }));
