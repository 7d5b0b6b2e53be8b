// The ranking, and how its rows fared period by period.
import { change, fixed } from "../charts/format.js";
import { element, folded, terms } from "../parts/dom.js";
import { section } from "../parts/frame.js";
import { intervalColumn, table } from "../parts/table.js";
import { MEASURES, RANKED_BY, meanOf } from "./measures.js";
import { MOST_LINES, baselineOf, comparison, isReference, rankedRows, setShown, shownRows } from "./rows.js";

const REFERENCES = {
  alone: comparison.is_federation ? "Each site runs only its own jobs" : "The machine as it is set up",
  pooled: "All cores in one machine",
  omniscient: "Every site sees every queue at no cost",
};

const BESIDE = comparison.is_federation
  ? ["wait_s", "p99_wait_s", "bounded_slowdown", "utilization", "cost", "site_loss_s", "messages_per_job"]
  : ["wait_s", "p50_wait_s", "p99_wait_s", "max_wait_s", "bounded_slowdown", "utilization"];

/** The policies that these rows name, each with what it does. */
export function policyTerms(rows) {
  const names = new Set(rows.flatMap(({ family }) => family.split(/ \+ |=/)));
  return [...names].filter((name) => Object.hasOwn(comparison.policies, name)).map((name) => [name, comparison.policies[name]]);
}

function nameCell(setting, row) {
  const box = element("input", {
    type: "checkbox",
    id: `show-${setting.rows.indexOf(row)}`,
    checked: shownRows(setting).includes(row) && "checked",
    change: () => setShown(setting, row, box.checked),
  });
  const title = policyTerms([row]).map((pair) => pair.join(": ")).join("\n").replaceAll("`", "");
  return element("label", { title }, box,
    element("span", {}, element("span", {}, row.label), isReference(row) && element("span", { class: "note" }, REFERENCES[row.name])));
}

/** Its change from the baseline in words. A baseline of zero gives no share. */
function versus(row) {
  if (row.is_baseline || !row.versus_baseline) return "–";
  return row.versus_baseline === "tie" || !row.change ? row.versus_baseline : change(row.change.mean);
}

function rankingTable(setting) {
  const baseline = baselineOf(setting)?.label ?? "the baseline";
  const beside = [...BESIDE, "deadline_misses", "lock_wait_s", "undone"].filter((key) => key !== comparison.measure);
  return table({
    id: "ranking",
    title: `By ${comparison.measure_title}`,
    rows: setting.rows,
    keys: ["show"],
    kindOf: (row) => `${isReference(row) ? "reference" : ""} ${shownRows(setting).includes(row) ? "chosen" : ""}`,
    explanation: setting.intervals,
    columns: [
      { name: "Policies", of: (row) => row.label, show: (row) => nameCell(setting, row) },
      { name: "Rank", of: (row) => row.rank, show: (row) => (row.tied ? `=${row.rank}` : null) },
      { ...RANKED_BY, peers: "ranked", of: (row) => meanOf(row), margin: (row) => row[comparison.measure].ci95, hasMeter: true },
      {
        name: "Change",
        of: (row) => row.change?.mean,
        show: versus,
        margin: (row) => (versus(row).endsWith("%") ? row.change.ci95 : null),
        spellMargin: (margin) => fixed(100 * margin, 1),
        meaning: `Against “${baseline}”, on the same seeds. A tie is a difference that the seeds cannot tell from none.`,
      },
      comparison.measure === "wait_s" && {
        name: "Share of the gain",
        unit: "share",
        of: (row) => (isReference(row) ? null : row.share_of_omniscient),
        meaning: "How much it wins of the cut in mean wait from alone to omniscient.",
        isOptional: true,
      },
      setting.has_extra_jobs && {
        name: "On the same jobs",
        unit: RANKED_BY.unit,
        peers: "ranked",
        of: (row) => meanOf(row.same_jobs),
        meaning: "The same measure without the jobs that their home cannot run.",
      },
      ...beside.map((key) => ({ ...MEASURES[key], of: (row) => meanOf(row, key), isOptional: true })),
      comparison.is_federation && {
        name: "Pareto front",
        of: (row) => (row.front ? 1 : null),
        show: (row) => (row.front ? "yes" : null),
        meaning: "No other row is better in one of wait, cost, worst loss and messages without being worse in another.",
      },
    ],
  });
}

export function rankingSection(setting) {
  const policies = policyTerms(rankedRows(setting));
  return section("Ranking", "The ranking",
    element("p", { class: "lede screen-only" }, `Tick up to ${MOST_LINES} rows to lay them over each other in the charts below. A heading sorts.`),
    policies.length > 0 && folded("What each policy does", terms(policies)),
    rankingTable(setting));
}

export function periodsSection(setting) {
  const rows = rankedRows(setting).filter((row) => row.over_periods);
  const periods = (key) => ({ of: (row) => row.over_periods[key], show: ({ over_periods: over }) => `${over[key]} of ${over.counted}` });
  return rows.length > 0 && section("Periods", "Does it hold in every period?", table({
    id: "periods",
    title: setting.period_title,
    rows,
    explanation: "The jobs are split into periods by when they were submitted. Each period is one sample, paired with the same period of the baseline.",
    columns: [
      { name: "Policies", of: (row) => row.label },
      { name: "First in", ...periods("won") },
      { name: "Beats the baseline in", ...periods("better") },
      { name: "Change", unit: "change", of: (row) => row.over_periods.change?.mean },
      intervalColumn("95% interval", (row) => row.over_periods.change?.interval),
      intervalColumn("Best and worst period", (row) => row.over_periods.change?.range),
    ],
  }));
}
