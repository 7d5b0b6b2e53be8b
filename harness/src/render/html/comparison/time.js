// Use and backlog over a whole run, and its jobs in a window of time that the reader chooses.
import { duration, fixed, least, most, plural, sum, timeUnit } from "../charts/format.js";
import { choiceAmong, choiceUpTo, controls, isOn, menu, slider, toggle } from "../parts/controls.js";
import { columns, element, note } from "../parts/dom.js";
import { figure } from "../parts/figure.js";
import { section } from "../parts/frame.js";
import { choice, live } from "../parts/view.js";
import { comparison, linesOf, shownRows } from "./rows.js";

const CLOCK = { label: "Time from the first submission", unit: "s" };
const WAITS = [[60, "Waited under 1 min"], [3600, "under 1 h"], [86400, "under 1 d"], [Infinity, "longer"]];

/** The positions of the window's sliders. Each step of the zoom halves its length. */
const LAST = { start: 100, zoom: 8 };
const WINDOW_KEYS = ["show", "start", "zoom"];

const timelines = (setting) => shownRows(setting).filter((row) => row.timeline);

/** The chosen part of the time in which every shown row has its jobs. */
function chosenWindow(setting) {
  const all = timelines(setting).map((row) => row.timeline);
  if (all.length === 0) return undefined;
  const from = most(all.map((own) => own.from_s));
  const cut = all.filter((own) => !own.is_to_end);
  const whole = Math.max(1, (cut.length > 0 ? least(cut.map((own) => own.until_s)) : most(all.map((own) => own.until_s))) - from);
  const length = whole / 2 ** choiceUpTo("zoom", LAST.zoom);
  const start = from + ((whole - length) * choiceUpTo("start", LAST.start)) / LAST.start;
  return [start, start + length];
}

function windowInWords([from, until] = [0, 0]) {
  const { size, name } = timeUnit(until);
  const decimals = Math.max(1, Math.ceil(Math.log10((10 * size) / (until - from || size))));
  return `from ${fixed(from / size, decimals)} to ${fixed(until / size, decimals)} ${name}`;
}

function loadFigures(setting) {
  const lines = (field) => linesOf(setting, ({ load }) => load[field].map((y, index) => ({ x: (index + 0.5) * load.step_s, y })));
  const end = most([1, ...shownRows(setting).map(({ load }) => load.step_s * load.busy.length)]);
  const span = chosenWindow(setting);
  const band = span && span[1] - span[0] < 0.9 * end ? span : undefined;
  const chart = { kind: "xy", x: { ...CLOCK, range: [0, end] }, band, plotHeight: 180 };
  const remark = `${comparison.is_federation ? "All sites together, in" : "In"} the first seed.${band ? " The shaded part is the timeline's window." : ""}`;
  return columns(
    figure({ ...chart, title: "Use over time", y: { label: "Cores in use", unit: "share", range: [0, 1] }, series: lines("busy") }, remark),
    figure({ ...chart, title: "Backlog over time", y: { label: "Jobs waiting", fromZero: true, log: isOn("log.backlog", false) }, series: lines("waiting") }, remark));
}

function timelineFigure(setting, row, site) {
  const isPooled = row.name === "pooled" && row.rank === null;
  const { name, cores } = isPooled ? { name: "all sites", cores: sum(setting.sites.map((own) => own.cores)) } : setting.sites[site];
  const isByHome = choice("shade") === "home";
  const jobs = row.timeline.jobs.filter(([at]) => isPooled || at === site).map(([, home, width, submit, start, end]) => ({
    start,
    end,
    cores: width,
    shade: isByHome ? Number(home !== site) : WAITS.findIndex(([below]) => start - submit < below),
    tip: `${plural(width, "core")}${home === site || !comparison.is_federation ? "" : ` from ${setting.sites[home].name}`}: waited ${duration(start - submit)}, ran ${duration(end - start)}`,
  }));
  const title = `Jobs${comparison.is_federation ? ` at ${name}` : ""}: ${row.label}`;
  const x = { ...CLOCK, range: chosenWindow(setting) };
  const classes = isByHome ? [`Jobs of ${setting.sites[site].name}`, "Jobs of other sites"] : WAITS.map(([, words]) => words);
  return figure({ kind: "gantt", title, x, cores, jobs, classes, plotHeight: 150 });
}

function timelineFigures(setting) {
  const [rows, span] = [timelines(setting), chosenWindow(setting)];
  const site = setting.sites.findIndex(({ name }) => name === choiceAmong("site", setting.sites.map((own) => own.name)));
  const lacking = shownRows(setting).filter((row) => !row.timeline).map((row) => row.label);
  return [
    span && element("p", { id: "window" }, `The window runs ${windowInWords(span)}.`),
    rows.map((row) => timelineFigure(setting, row, site)),
    lacking.length > 0 && note(`This page holds no timeline of ${lacking.join(", ")}. A comparison of fewer rows has room for more.`),
    rows.some(({ timeline }) => timeline.from_s > 0 || !timeline.is_to_end) &&
      note("A page holds the jobs of only a part of a long run. `compare --timeline-from` chooses where that begins."),
  ];
}

export const timeSection = (setting) =>
  section("Over time", "Use and backlog",
    controls(toggle("log.backlog", "Backlog on a log scale", false)),
    live([...WINDOW_KEYS, "log.backlog"], () => loadFigures(setting)));

export function timelineSection(setting) {
  const position = (key) => ({ last: LAST[key], keys: WINDOW_KEYS, describe: () => windowInWords(chosenWindow(setting)) });
  return setting.rows.some((row) => row.timeline) && section("Timeline", "Job by job",
    element("p", { class: "lede" }, "Each box is a job's last run in the first seed: as long as it ran, and as high as its cores. The cores are drawn from the lowest that is free, and stand for no particular node."),
    controls(
      menu("site", "Site", setting.sites.map(({ name }) => [name, name])),
      comparison.is_federation && menu("shade", "Shade by", [["wait", "Wait"], ["home", "Home site"]]),
      slider("zoom", "Zoom", position("zoom")),
      slider("start", "Move", position("start"))),
    live([...WINDOW_KEYS, "site", "shade"], () => timelineFigures(setting)));
}
