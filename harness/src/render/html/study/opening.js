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

const money = (amount) => `${fixed(amount, Math.abs(amount) < 100 ? 2 : 0)} ${study.currency ?? ""}`.trim();

function costInBrief({ yearly_cost: cost, extra_cores: cores, extra_gpus: gpus }) {
  if (Math.abs(cost) >= 0.005) return `${cost < 0 ? "Saves " : ""}${money(Math.abs(cost))} a year`;
  if (cores > 0) return `${spell(cores)} more ${cores === 1 ? "core" : "cores"}`;
  return gpus > 0 ? plural(gpus, "more GPU") : isNumber(cost) ? "Nothing" : "No price given";
}

function losersInBrief({ losers }) {
  const kind = ["sites", "partitions", "users", "classes"].find((kind) => losers[kind]?.length > 0);
  return kind ? `${fixed(losers[kind].length)} of ${fixed(losers.out_of[kind])} ${kind === "classes" ? "classes of job" : kind}` : "Nobody";
}

function choiceTiles() {
  const { wait_s: wait, change: { mean, interval } } = advised;
  if (advised === today) {
    const tried = study.options.length - 1;
    return tiles(
      [study.evidence === "none" ? "Mean wait in the model" : "Mean wait today", duration(wait.mean), "From a job's submission to its start."],
      ["Changes tried", fixed(tried), "None of them is advised. The table of options says why."],
      ["What it costs", "Nothing", "Nothing changes, so nobody loses."]);
  }
  return tiles(
    ["Mean wait", change(mean), `From ${duration(wait.today)} today to ${duration(wait.mean)}, between a job's submission and its start.`],
    ["How sure it is", interval?.map(change).join(" to ") ?? "Unknown", finding("range")?.text],
    ["What it costs", costInBrief(advised), finding("cost")?.text],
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
    headline(EVIDENCE, study.decision, lede(finding("meaning")?.text), reasons()),
    choiceTiles(),
    ties && element("p", { id: "ties" }, element("b", {}, `${ties.title}. `), prose(ties.text)),
    study.filters.length > 0 && note(`Filters in force: ${study.filters.join("; ")}.`),
  ];
}
