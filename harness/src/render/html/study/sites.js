// How the sites fare under an option, and who loses by it.
import { causeColumns } from "../parts/causes.js";
import { controls, menu } from "../parts/controls.js";
import { columns, element, lede } from "../parts/dom.js";
import { section, verdictColumn } from "../parts/frame.js";
import { table } from "../parts/table.js";
import { choice, linkTo, live } from "../parts/view.js";
import { advised, finding, optionChoices, study, today, viewedOption } from "./options.js";

export const optionMenu = () => controls(menu("option", "Under", optionChoices));

const siteLink = ({ name }) =>
  element("a", { href: linkTo({ site: name, ...(choice("option") && { option: choice("option") }) }) }, name);
const nameColumn = { name: "Site", of: (site) => site.name, show: siteLink };

/** What a site gives and gets. `site` gives a row's site. */
export function siteColumns(site) {
  const figure = (name, key, more) => ({ name, of: (row) => site(row)[key], ...more });
  const traded = { peers: "hours", isOptional: true };
  return [
    verdictColumn(site),
    figure("Wait today", "wait_alone_s", { unit: "s", peers: "wait" }),
    figure("Wait then", "wait_s", { unit: "s", peers: "wait" }),
    figure("Cores", "cores"),
    figure("More cores", "extra_cores", { isOptional: true }),
    figure("In use today", "utilization_today", { unit: "share", peers: "use", meaning: "Utilization: the share of its cores' time that runs jobs." }),
    figure("In use then", "utilization", { unit: "share", peers: "use" }),
    figure("Lent (core-h)", "lent_core_h", { ...traded, meaning: "What it runs for other sites. A core-hour is one core for one hour." }),
    figure("Borrowed (core-h)", "borrowed_core_h", { ...traded, meaning: "What other sites run for it." }),
    figure("Evictions", "evictions", { isOptional: true, meaning: "How often one of its jobs is stopped, as when a host takes its cores back." }),
    figure("Lost (core-h)", "lost_core_h", { isOptional: true, meaning: "The work that its jobs lose to evictions." }),
  ];
}

const LOSERS = { users: ["User", "Users"], partitions: ["Partition", "Partitions"], classes: ["Class", "Classes of job"] };

/** A table for each kind of loser that there is. */
export function loserTables(losers) {
  const tables = Object.entries(LOSERS).map(([kind, [one, many]]) => table({
    id: kind,
    title: `${many} that wait longer`,
    rows: losers?.[kind] ?? [],
    columns: [
      { name: one, of: (loser) => loser.name },
      { name: "Site", of: (loser) => loser.site, isOptional: true },
      { name: "Wait today", unit: "s", peers: "wait", of: (loser) => loser.wait_alone_s },
      { name: "Wait then", unit: "s", peers: "wait", of: (loser) => loser.wait_s },
    ],
  }));
  return tables.some(Boolean) ? columns(tables) : element("p", {}, "Nobody waits noticeably longer than today.");
}

export const causesBySite = () => today.sites.length > 1 && table({
  id: "causes",
  title: "The causes at each site",
  rows: today.sites.filter((site) => site.causes_s),
  columns: [nameColumn, { name: "Mean wait", unit: "s", of: (site) => site.wait_s }, ...causeColumns((site) => site.causes_s)],
});

function sitesUnderOption() {
  const option = viewedOption();
  const standing = option === advised ? "" : ", which is not advised";
  return [
    table({ id: "sites", title: `Each site under “${option.name}”${standing}`, rows: option.sites, columns: [nameColumn, ...siteColumns((site) => site)] }),
    option !== today && loserTables(option.losers),
  ];
}

export const sitesSection = () => section("Sites", "Who gains and who loses",
  lede(finding("sharing")?.text),
  element("p", { class: "note screen-only" }, `A site's name leads to a page of its own${study.deploy.length > 0 ? ", with its files to deploy" : ""}.`),
  optionMenu(),
  live(["option"], sitesUnderOption));
