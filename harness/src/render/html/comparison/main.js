// The page of a comparison.
import { plural } from "../charts/format.js";
import { controls, menu } from "../parts/controls.js";
import { bullets, columns, element, folded, lede, terms } from "../parts/dom.js";
import { figure } from "../parts/figure.js";
import { chapters, headline, repeatSection, showPage, verdict } from "../parts/frame.js";
import { live } from "../parts/view.js";
import { RANKED_BY } from "./measures.js";
import { periodsSection, policyTerms, rankingSection } from "./ranking.js";
import { baselineOf, comparison, currentSetting, rankedRows } from "./rows.js";
import { sitesSection } from "./sites.js";
import { sweepsSection } from "./sweeps.js";
import { timeSection, timelineSection } from "./time.js";
import { waitsSection } from "./waits.js";

const LEADERS = 6;

function leadersFigure(setting) {
  const rows = [...new Set([...rankedRows(setting).slice(0, LEADERS), baselineOf(setting)])].filter(Boolean);
  const bar = (row) => {
    const { mean, ci95 } = row[comparison.measure];
    const interval = ci95 > 0 && { low: mean - ci95, high: mean + ci95 };
    return { y: mean, ...interval, tone: row.rank === 1 ? 0 : "muted", note: row.rank === 1 && (row.tied ? "(tied first)" : "(first)") };
  };
  const points = rows.map(bar);
  const title = `${RANKED_BY.name}: the leaders and the baseline`;
  const chart = { kind: "bars", title, unit: RANKED_BY.unit, groups: rows.map((row) => row.label), series: [{ points }] };
  return rows.length > 0 && figure(chart, points.some(({ high }) => high) && "Whiskers are 95% intervals over the seeds.");
}

function failuresCard({ failures }) {
  const [first, rest] = [failures.slice(0, 3), failures.slice(3)];
  return failures.length > 0 && element("div", { class: "card stack bad", id: "failures" },
    verdict("bad", `${plural(failures.length, "run")} failed. A row with a failed run is left out of the ranking.`),
    bullets(first), rest.length > 0 && folded("The others", bullets(rest)));
}

function comparisonPage() {
  const setting = currentSetting();
  const settings = comparison.settings.map(({ name }, index) => [`${index}`, name]);
  const hasRows = setting.rows.length > 0;
  const opening = [
    controls(menu("setting", "Results with", settings)),
    settings.length > 1 && element("p", { class: "print-only" }, `With ${setting.name}:`),
    headline({}, setting.conclusion, lede(setting.remarks.join(" "))),
    terms(policyTerms(rankedRows(setting).slice(0, 1))),
    failuresCard(comparison),
    columns(
      element("div", { class: "card stack", id: "caveats" }, element("h2", { class: "minor" }, "Before you act on this"), bullets(comparison.caveats)),
      leadersFigure(setting)),
  ];
  const sections = [rankingSection, periodsSection, sweepsSection, waitsSection, timeSection, timelineSection, sitesSection];
  return chapters(opening, hasRows && sections.map((make) => make(setting)),
    repeatSection(`The fingerprint of its input is \`${comparison.fingerprint}\`.`, comparison.scenario_text));
}

showPage(comparison.scope, live(["setting"], comparisonPage));
