// The measure that ranks, against the values of each swept key, and in every setting.
import { capital, fixed, least, sum } from "../charts/format.js";
import { isOn, toggle } from "../parts/controls.js";
import { columns } from "../parts/dom.js";
import { figure, isSpread } from "../parts/figure.js";
import { section } from "../parts/frame.js";
import { table } from "../parts/table.js";
import { live } from "../parts/view.js";
import { RANKED_BY, meanOf } from "./measures.js";
import { MOST_LINES, comparison, isReference, rankedRows, shownRows } from "./rows.js";

const spelled = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** The rows that differ only in `key` make a line. The scenario's other keys stay as in `setting`. */
function sweptLines(setting, key) {
  const others = (swept) => Object.entries(swept).filter(([name]) => name !== key);
  const isAlike = (other) => others(other.swept).every(([name, value]) => spelled(setting.swept[name]) === spelled(value));
  const lines = new Map();
  for (const other of key in setting.swept ? comparison.settings.filter(isAlike) : [setting]) {
    for (const row of other.rows) {
      const value = other.swept[key] ?? row.swept[key];
      const name = key in other.swept ? row.label : row.name_without[key];
      if (value === undefined) continue;
      if (!lines.has(name)) lines.set(name, { name, rows: [], values: [] });
      lines.get(name).rows.push(row);
      lines.get(name).values.push(value);
    }
  }
  return [...lines.values()];
}

/** The ticked rows' lines and the winner's come first, and then those that rank highest anywhere. */
function leadingLines(setting, lines) {
  const first = [...shownRows(setting).slice(0, MOST_LINES - 1), rankedRows(setting)[0]];
  const ranks = ({ rows }) => rows.map((row) => row.rank ?? 1e9);
  const place = (line) => [...first, null].findIndex((row) => row === null || line.rows.includes(row));
  const order = (a, b) => place(a) - place(b) || least(ranks(a)) - least(ranks(b)) || sum(ranks(a)) - sum(ranks(b));
  return [...lines].sort(order).slice(0, MOST_LINES);
}

function sweepFigure(setting, key) {
  const all = sweptLines(setting, key);
  const values = all.flatMap((line) => line.values);
  const amount = (value) => (typeof value === "number" ? value : comparison.seconds[spelled(value)]);
  const names = values.every((value) => amount(value) >= -Infinity) ? undefined : [...new Set(values.map(spelled))];
  const ticked = shownRows(setting);
  const series = leadingLines(setting, all).map(({ name, rows, values: own }) => ({
    name,
    style: isReference(rows[0]) ? "dashed" : names ? "points" : "solid",
    points: rows.map((row, index) => {
      const { mean, ci95 } = row[comparison.measure];
      const x = names ? names.indexOf(spelled(own[index])) : amount(own[index]);
      return { x, y: mean, ...(ci95 > 0 && rows.some((own) => ticked.includes(own)) && { low: mean - ci95, high: mean + ci95 }) };
    }).sort((a, b) => a.x - b.x),
  }));
  const points = series.flatMap((line) => line.points);
  const [logKey, usual] = [`log.${key}`, isSpread(points.map(({ y }) => y))];
  const label = key === "load" ? "Load factor" : key;
  const x = { label, names, hasRoom: true, isWhole: values.every(Number.isInteger), unit: values.some((value) => typeof value === "string") && !names ? "s" : undefined };
  return figure({
    kind: "xy",
    title: `${RANKED_BY.name} by ${key === "load" ? "load factor" : key}`,
    x: { ...x, log: isSpread(points.map((point) => point.x)) },
    y: { label: RANKED_BY.name, unit: RANKED_BY.unit, fromZero: true, log: isOn(logKey, usual) },
    series,
    plotHeight: 260,
  }, [
    series.length < all.length && `These are ${series.length} of ${fixed(all.length)} lines: the ticked rows, the winner, and those that rank highest at any value.`,
    points.some(({ high }) => high) && "Whiskers are the ticked rows' 95% intervals over the seeds.",
  ].filter(Boolean).join(" "), toggle(logKey, "Log scale", usual));
}

function settingsTable() {
  const best = (setting) => rankedRows(setting).filter((row) => row.rank === 1);
  const labels = [...new Set(comparison.settings.flatMap((setting) => rankedRows(setting).map((row) => row.label)))];
  const winners = (setting) => best(setting).map((row) => row.label);
  const one = (label) => ({ name: label, unit: RANKED_BY.unit, peers: "ranked", of: (setting) => setting.rows.find((row) => row.label === label)?.[comparison.measure].mean });
  return table({
    id: "settings",
    title: `${capital(comparison.measure_title)} in every setting`,
    rows: comparison.settings,
    columns: [
      { name: "Setting", of: (setting) => setting.name },
      {
        name: "Ranks first",
        of: (setting) => winners(setting).join("; "),
        show: (setting) => (winners(setting).length > 3 ? `${winners(setting)[0]}, tied with ${winners(setting).length - 1} others` : null),
      },
      { ...RANKED_BY, name: "The winner's", peers: "ranked", meaning: null, of: (setting) => best(setting).map((row) => meanOf(row))[0] },
      ...(labels.length <= MOST_LINES ? labels.map(one) : []),
    ],
  });
}

export function sweepsSection(setting) {
  const keys = comparison.swept.filter((key) => sweptLines(setting, key).some((line) => line.rows.length > 1));
  const hasSettings = comparison.settings.length > 1;
  return (keys.length > 0 || hasSettings) && section("Sweeps", "Across the values that were tried",
    keys.length > 0 && columns(keys.map((key) => live(["show", `log.${key}`], () => sweepFigure(setting, key)))),
    hasSettings && settingsTable());
}
