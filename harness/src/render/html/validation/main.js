// The page of a validation.
import { capital, duration, fixed, isNumber, plural, spell } from "../charts/format.js";
import { causeColumns, causesFigure } from "../parts/causes.js";
import { choiceAmong, controls, menu } from "../parts/controls.js";
import { bullets, element, prose } from "../parts/dom.js";
import { figure } from "../parts/figure.js";
import { chapters, headline, repeatSection, report, section, showPage, tiles, verdict } from "../parts/frame.js";
import { table } from "../parts/table.js";
import { live } from "../parts/view.js";

const validation = report.data.validation ?? report.data;
const { sentences } = validation;

const TONES = { good: "good", fair: "doubtful", poor: "bad" };
const PROMISES = { yes: ["good", "kept"], partly: ["doubtful", "partly kept"], no: ["bad", "not kept"] };
const promise = PROMISES[validation.promise?.kept];
const standing = promise
  ? { tone: promise[0], badge: `Promise: ${promise[1]}` }
  : { tone: TONES[validation.trust], badge: `Trust: ${validation.trust}` };
const WAITS = [["Recorded", "recorded_wait_s"], ["Simulated", "simulated_wait_s"]];
const GROUPS = { sites: "Site", widths: "Width", users: "User", weeks: "Week" };

/** A chart of bars has so many groups. */
const MOST_BARS = 8;

function summaryTiles({ all, jobs_not_run: notRun }) {
  const tile = (name, value, format, remark) => isNumber(value) && [name, format(value), remark];
  const share = (value) => `${fixed(100 * value)}%`;
  return tiles(
    tile("Recorded wait", all.recorded_wait_s, duration, "The mean in the log."),
    tile("Simulated wait", all.simulated_wait_s, duration, "The mean of the same jobs in the model."),
    tile("Unexplained", all.unexplained_share, share, "The share of the recorded wait for which no cause could be read."),
    tile("Rank correlation", all.rank_correlation, (value) => fixed(value, 2), "1 if the model makes the same jobs wait longest as the log, and 0 if it knows nothing of that."),
    tile("Job error", all.job_error, (value) => fixed(value, 2), "By how many times the mean wait a job's wait is off on average."),
    notRun > 0 && ["Jobs not run", spell(notRun), "They really ran, and the model cannot run them."]);
}

function groupsFigure(kind, groups) {
  const title = `Mean wait by ${GROUPS[kind].toLowerCase()}`;
  if (kind === "weeks") {
    const series = WAITS.map(([name, key]) => ({ name, points: groups.map((week) => ({ x: Number(week.name), y: week[key] })) }));
    return figure({ kind: "xy", title, x: { label: "Week", isWhole: true }, y: { label: "Mean wait", unit: "s", fromZero: true }, series });
  }
  const shown = groups.slice(0, MOST_BARS);
  const series = WAITS.map(([name, key]) => ({ name, points: shown.map((group) => ({ y: group[key] })) }));
  return figure({ kind: "bars", title, unit: "s", groups: shown.map((group) => group.name), series },
    shown.length < groups.length && `These are the first ${shown.length} of the table's ${fixed(groups.length)} rows.`);
}

function groupsSection(kind) {
  const [groups, noun] = [validation[kind], GROUPS[kind]];
  const trust = (site) => [verdict(TONES[site.trust], site.trust), element("span", { class: "note" }, prose(site.reasons.join(" ")))];
  return groups.length > 1 && section(`${noun}s`, `By ${noun.toLowerCase()}`,
    kind === "widths" && element("p", { class: "lede" }, "A job's width is how many cores it has."),
    groupsFigure(kind, groups),
    table({
      id: kind,
      title: `Each ${noun.toLowerCase()}`,
      rows: groups,
      columns: [
        { name: noun, of: (group) => group.name },
        { name: "Trust", of: (group) => group.trust, show: trust, isOptional: true },
        { name: "Jobs", of: (group) => group.jobs },
        { name: "Jobs not run", of: (group) => group.jobs_not_run, isOptional: true },
        ...WAITS.map(([name, key]) => ({ name: `${name} wait`, unit: "s", peers: "wait", of: (group) => group[key] })),
        { name: "Unexplained", unit: "share", of: (group) => group.unexplained_share, isOptional: true },
        { name: "Rank correlation", of: (group) => group.rank_correlation },
        { name: "Job error", of: (group) => group.job_error, meaning: "In multiples of the mean recorded wait." },
      ],
    }));
}

const SOURCES = [["recorded", "The log"], ["wait", "The model"]];

function causesTable() {
  const source = choiceAmong("in", SOURCES.map(([key]) => key));
  const kind = choiceAmong("by", causeGroups);
  const nameOf = ({ name, site }) => (site && validation.sites.length > 1 ? `${name} at ${site}` : name);
  return table({
    id: "causes",
    title: `The causes in ${source === "wait" ? "the model" : "the log"}, by ${kind}`,
    rows: validation[`${source}_causes_by`][kind],
    columns: [
      { name: capital(kind), of: nameOf },
      { name: "Jobs", of: (group) => group.jobs },
      { name: "Mean wait", unit: "s", of: (group) => group.mean_wait_s },
      ...causeColumns((group) => group.wait_causes_s),
    ],
  });
}

const causeGroups = Object.keys(validation.recorded_causes_by).filter((kind) => validation.recorded_causes_by[kind].length > 0);

const causesSection = () => section("Causes", "Why jobs wait, in the log and in the model",
  causesFigure("Mean wait by cause", [["Recorded", validation.recorded_causes_s], ["Simulated", validation.wait_causes_s]]),
  controls(menu("in", "Show", SOURCES), menu("by", "by", causeGroups.map((kind) => [kind, capital(kind)]))),
  live(["in", "by"], causesTable));

showPage(`${plural(validation.sites.length, "site")}, ${plural(validation.all.jobs, "job")}`, chapters(
  [
    headline(standing, sentences[0], bullets(sentences.slice(1))),
    summaryTiles(validation),
  ],
  causesSection(),
  Object.keys(GROUPS).map(groupsSection),
  repeatSection("Each site was replayed by itself. Every figure is in validation.json beside this page.")));
