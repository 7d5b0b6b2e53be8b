// How the waits are distributed, and what a short wait costs in other measures.
import { most } from "../charts/format.js";
import { choiceAmong, menu } from "../parts/controls.js";
import { columns } from "../parts/dom.js";
import { figure, isSpread } from "../parts/figure.js";
import { section } from "../parts/frame.js";
import { live } from "../parts/view.js";
import { MEASURES, meanOf } from "./measures.js";
import { comparison, linesOf, rankedRows, shownRows } from "./rows.js";

const VIEWS = [["started", "Jobs that had started"], ["waiting", "The longest waits"]];

function distribution(setting) {
  const isTail = choiceAmong("waits", VIEWS.map(([value]) => value)) === "waiting";
  const longest = most([10, ...shownRows(setting).flatMap((row) => row.waits.map(([wait]) => wait))]);
  const points = ({ waits }) => (isTail
    ? waits.filter(([, later]) => later > 0).map(([x, y]) => ({ x, y }))
    : [...waits, ...(waits.length > 0 ? [[longest, 0]] : [])].map(([x, later]) => ({ x, y: 1 - later })));
  return figure({
    kind: "xy",
    title: "How long jobs wait",
    x: { label: "Wait", unit: "s", log: true, range: [1, longest] },
    y: isTail ? { label: "Jobs still waiting", unit: "share", log: true } : { label: "Jobs started", unit: "share", range: [0, 1] },
    series: linesOf(setting, points),
  }, `The share of the completed jobs that ${isTail ? "waited longer than" : "had started within"} each time, in the first seed.`,
  menu("waits", "Show", VIEWS));
}

/** The rows that no other beats in both of two measures, best in the first one first. */
function unbeaten(rows, [x, y]) {
  const excess = (key, a, b) => (MEASURES[key].isMoreBetter ? -1 : 1) * (meanOf(a, key) - meanOf(b, key));
  const front = [];
  for (const row of [...rows].sort((a, b) => excess(x, a, b) || excess(y, a, b))) {
    if (front.length === 0 || excess(y, row, front.at(-1)) < 0) front.push(row);
  }
  return front;
}

function tradeOff(setting) {
  const rows = rankedRows(setting);
  const varies = (key) => rows.some((row) => meanOf(row, key) !== meanOf(rows[0], key));
  const offered = Object.keys(MEASURES).filter((key) => varies(key) && (comparison.is_federation || !MEASURES[key].isOfSites));
  if (offered.length < 2) return null;
  const upright = offered.includes(comparison.measure) ? comparison.measure : offered[0];
  const level = ["messages_per_job", "max_wait_s", ...offered].find((key) => key !== upright && offered.includes(key));
  const keys = [choiceAmong("across", offered, level), choiceAmong("up", offered, upright)];
  const [x, y] = keys.map((key) => ({ label: MEASURES[key].name, unit: MEASURES[key].unit, fromZero: true, hasRoom: true, log: isSpread(rows.map((row) => meanOf(row, key))) }));
  const point = (row) => ({ x: meanOf(row, keys[0]), y: meanOf(row, keys[1]), name: row.label });
  const shown = shownRows(setting);
  const others = (isOnFront) => rows.filter((row) => !shown.includes(row) && (comparison.is_federation && row.front) === isOnFront).map(point);
  const grey = { style: "points", tone: "muted", shape: 0 };
  const series = [
    ...shown.map((row) => ({ name: row.label, style: "points", points: rows.includes(row) ? [point(row)] : [] })),
    { ...grey, name: "On the Pareto front", points: others(true) },
    { ...grey, name: "Other rows", isHollow: true, points: others(false) },
    { name: "Unbeaten in both", style: "dashed", tone: "muted", shape: null, points: unbeaten(rows, keys).map(point) },
  ].map((own) => (own.points.length > 0 ? own : { points: [] }));
  const options = offered.map((key) => [key, MEASURES[key].name]);
  return figure({ kind: "xy", title: "One measure against another", x, y, series },
    "The line joins the rows that no other beats in both measures.",
    menu("up", "Show", options, upright), menu("across", "against", options, level));
}

export const waitsSection = (setting) => section("Waits", "Behind the means",
  columns(live(["show", "waits"], () => distribution(setting)), live(["show", "up", "across"], () => tradeOff(setting))));
