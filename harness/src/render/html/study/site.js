// The view of one site, for its owner.
import { capital, duration, isNumber, spell } from "../charts/format.js";
import { causesFigure } from "../parts/causes.js";
import { bullets, element, folded, lede } from "../parts/dom.js";
import { chapters, headline, section, tiles } from "../parts/frame.js";
import { saveButton } from "../parts/saving.js";
import { table } from "../parts/table.js";
import { choice, linkTo } from "../parts/view.js";
import { EVIDENCE } from "./opening.js";
import { advised, leadingOptions, study, today, viewedOption } from "./options.js";
import { loserTables, optionMenu, siteColumns } from "./sites.js";

const siteUnder = (option, name) => option.sites.find((site) => site.name === name);

export const isSite = (name) => [today, ...leadingOptions].some((option) => siteUnder(option, name));

function siteAnswer({ name, verdict, wait_alone_s: before, wait_s: after }, option) {
  if (!isNumber(before) || !isNumber(after)) return `${name} has no jobs of its own to compare.`;
  if (option === today) return `Jobs wait ${duration(after)} on average at ${name}.`;
  const [word, verb] = { gains: ["gains", "falls"], loses: ["loses", "rises"] }[verdict] ?? ["sees no clear change", "goes"];
  const subject = study.evidence === "none" ? `In the model, ${name}` : name;
  return `${subject} ${word} under “${option.name}”: its mean wait ${verb} from ${duration(before)} to ${duration(after)}.`;
}

function siteTiles(site) {
  const hours = (amount) => `${spell(amount)} core-h`;
  const trades = site.lent_core_h > 0 || site.borrowed_core_h > 0;
  return tiles(
    ["Cores in use", spell(site.utilization, "share"), isNumber(site.utilization_today) && `Today it is ${spell(site.utilization_today, "share")}.`],
    site.extra_cores > 0 && ["More cores", spell(site.extra_cores), "Which this option buys for it."],
    ["It gives", trades ? hours(site.lent_core_h) : "Nothing", "What it runs for other sites. A core-hour is one core for one hour."],
    ["It gets", trades ? hours(site.borrowed_core_h) : "Nothing", "What other sites run for it."],
    site.evictions > 0 && ["Lost to evictions", hours(site.lost_core_h), "The work of its jobs that were stopped, as when a host takes its cores back."]);
}

function filesSection(option, name) {
  const all = study.deploy.filter((own) => own.site === name);
  const files = all.find((own) => own.option === option.name)?.files ?? [];
  const file = ({ path, text }) => folded(path,
    saveButton("Save", path, path.split("/").at(-1), () => text), element("pre", {}, text));
  const others = all.map((own) => `“${own.option}”`).join(" and ");
  return section("Files", "Its files to deploy",
    lede(files.length > 0
      ? "The same files are in the folder of this page. Nothing has been applied to any cluster."
      : `There are no files for this site under this option.${others && ` It has files for ${others}.`}`),
    files.map(file));
}

export function siteView(name) {
  const option = [viewedOption(), today, ...leadingOptions].find((own) => siteUnder(own, name));
  const site = siteUnder(option, name);
  const causes = siteUnder(today, name)?.causes_s;
  const standing = option === advised ? "This is what the study advises." : `The study does not advise this: its choice is “${advised.name}”.`;
  const opening = [
    element("a", { class: "screen-only", href: linkTo(choice("option") ? { option: choice("option") } : {}) }, "← The whole study"),
    headline(EVIDENCE, siteAnswer(site, option), lede(`${option.description} ${standing}`),
      study.evidence !== "sound" && bullets(study.evidence_reasons.slice(0, 1))),
    optionMenu(),
    siteTiles(site),
  ];
  const options = leadingOptions.filter((own) => siteUnder(own, name));
  return chapters(opening,
    option !== today && section("Who loses", `Who loses at ${name}`, loserTables(site.losers)),
    causes && section("Causes", "Why its jobs wait today", causesFigure(`Today's mean wait at ${name}, by cause`, [["", causes]])),
    options.length > 0 && section("Options", "What the leading options mean for it", table({
      id: "leading",
      title: `${name} under each option`,
      rows: options,
      kindOf: (own) => own === option && "chosen",
      columns: [{ name: "Option", of: (own) => capital(own.name) }, ...siteColumns((own) => siteUnder(own, name))],
    })),
    filesSection(option, name));
}
