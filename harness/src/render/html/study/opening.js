// The first screen of a study: the choice, what it rests on, its range, its cost, and who loses.
import { change, duration, fixed, isNumber, plural, spell } from "../charts/format.js";
import { bullets, element, folded, lede, note, prose } from "../parts/dom.js";
import { headline, tiles } from "../parts/frame.js";
import { advised, finding, study, today } from "./options.js";

export const EVIDENCE = {
  sound: { tone: "good", badge: "Evidence: sound" },
  weak: { tone: "doubtful", badge: "Evidence: weak. Check this before you act on it." },
  none: { tone: "bad", badge: "Evidence: none. These logs cannot support a decision." },
}[study.evidence];

export const money = (amount) => `${fixed(amount)} ${study.currency ?? ""}`.trim();

function costInBrief({ yearly_cost: cost, extra_cores: cores, extra_gpus: gpus }) {
  if (isNumber(cost) && cost !== 0) return `${money(cost)} a year`;
  if (cores > 0) return `${spell(cores)} more ${cores === 1 ? "core" : "cores"}`;
  return gpus > 0 ? plural(gpus, "more GPU") : isNumber(cost) ? "Nothing" : "No price given";
}

function losersInBrief({ losers }) {
  const nouns = { sites: "site", users: "user", partitions: "partition", classes: "job size" };
  const kind = Object.keys(nouns).find((kind) => losers[kind]?.length > 0);
  return kind ? `${fixed(losers[kind].length)} of ${plural(losers.out_of[kind], nouns[kind])}` : "Nobody";
}

function choiceTiles() {
  const { wait_s: wait, change: { mean, interval } } = advised;
  if (advised === today) {
    const tried = study.options.length - 1;
    return tiles(
      [study.evidence === "none" ? "Mean wait in the model" : "Mean wait today", duration(wait.mean), "From a job's submission to its start."],
      ["Changes tried", fixed(tried), finding("range")?.text ?? "None of them is advised."],
      ["Cost and losers", "None", "Nothing changes."]);
  }
  return tiles(
    ["Mean wait", change(mean), `From ${duration(wait.today)} today to ${duration(wait.mean)}, between a job's submission and its start.`],
    ["Likely range", interval?.map(change).join(" to ") ?? "Unknown", finding("range")?.text],
    ["Cost", costInBrief(advised), finding("cost")?.text],
    ["Who loses", losersInBrief(advised), finding("losers")?.text]);
}

/** The gravest reason stands with the headline. Without evidence they all do, since they are the answer. */
function reasons() {
  const all = study.evidence_reasons;
  const shown = { sound: 0, weak: 1, none: 3 }[study.evidence];
  const rest = all.slice(shown);
  return [bullets(all.slice(0, shown)), rest.length > 0 && folded(shown > 0 ? "More reasons" : "What the evidence rests on", bullets(rest))];
}

export function opening() {
  const ties = finding("ties");
  return [
    headline(EVIDENCE, study.decision, advised !== today && !study.decision.includes(advised.description.slice(0, -1)) && lede(advised.description), reasons()),
    choiceTiles(),
    ties && element("p", { id: "ties" }, element("b", {}, `${ties.title}. `), prose(ties.text)),
    study.filters.length > 0 && note(`Filters in force: ${study.filters.join("; ")}.`),
  ];
}
