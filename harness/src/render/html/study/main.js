// The page of a study.
import { causesFigure } from "../parts/causes.js";
import { bullets, element, lede, prose } from "../parts/dom.js";
import { chapters, repeatSection, section, showPage, verdict } from "../parts/frame.js";
import { table } from "../parts/table.js";
import { choice, live } from "../parts/view.js";
import { opening } from "./opening.js";
import { finding, optionsSection, study } from "./options.js";
import { isSite, siteView } from "./site.js";
import { causesBySite, sitesSection } from "./sites.js";
import { whatIfSection } from "./what-if.js";

function researchSection() {
  const status = (row) => (row.drops_jobs ? "drops jobs" : row.deployable ? "can be deployed" : "cannot be deployed here");
  const nameCell = (row) => [element("span", {}, row.name), element("span", { class: "note" }, prose(row.summary ?? ""))];
  return study.ranking.length > 0 && section("Research", "What other policies for sharing could gain",
    lede(finding("research")?.text),
    table({
      id: "policies",
      title: "Every policy for sharing",
      rows: study.ranking,
      explanation: "A policy decides where each job runs. ± is a 95% interval over the seeds, and = marks ranks that the seeds cannot tell apart.",
      columns: [
        { name: "Policy", of: (row) => row.name, show: nameCell, isWide: true },
        { name: "Status", of: status, show: (row) => verdict(row.drops_jobs ? "bad" : row.deployable ? "good" : "plain", status(row)) },
        { name: "Rank", of: (row) => row.rank, show: (row) => (row.tied ? `=${row.rank}` : null) },
        { name: "Mean wait", unit: "s", of: (row) => row.wait_s.mean, margin: (row) => row.wait_s.ci95, hasMeter: true },
        { name: "Change", unit: "change", of: (row) => row.change },
      ],
    }));
}

function overview() {
  const failures = study.failures.map(({ name, seed, error }) => `The run of ${name} at seed ${seed} failed: ${error}`);
  return chapters(opening(),
    optionsSection(),
    study.causes_s && section("Causes", "Why jobs wait today",
      lede(finding("causes")?.text), causesFigure("Today's mean wait, by cause", [["", study.causes_s]]), causesBySite()),
    whatIfSection(),
    sitesSection(),
    researchSection(),
    section("Assumptions", "What the study takes for granted", bullets([...study.assumptions, ...failures])),
    repeatSection("The sites as they were studied are in studied.toml beside this page, and every figure is in study.json."));
}

const viewedSite = () => (isSite(choice("site")) ? choice("site") : null);

showPage(study.scope, live(["site"], () => (viewedSite() ? live(["option"], () => siteView(viewedSite())) : overview())));

// A link to another view starts at its top. Back is no click, and returns to where the reader was.
addEventListener("click", ({ target, defaultPrevented }) => {
  if (defaultPrevented || !target.closest("a[href^='#']")) return;
  addEventListener("hashchange", () => {
    scrollTo(0, 0);
    document.querySelector("h1").focus({ preventScroll: true });
  }, { once: true });
});
