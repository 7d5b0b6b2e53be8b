// What becomes of the choice if things turn out otherwise.
import { capital, most } from "../charts/format.js";
import { choiceUpTo, controls, slider } from "../parts/controls.js";
import { element, folded, lede, prose } from "../parts/dom.js";
import { figure } from "../parts/figure.js";
import { section, verdict } from "../parts/frame.js";
import { table } from "../parts/table.js";
import { live } from "../parts/view.js";
import { finding, study, today } from "./options.js";

const outcomes = (step) =>
  [{ name: today.name, wait_s: step.alone_wait_s }, ...step.options.filter(({ name }) => name !== today.name)];

function stepFigure(step, longest) {
  const bar = ({ name, wait_s: y, drops_jobs: drops }) => ({ y, tone: name === study.choice ? 0 : "muted", note: drops && "(drops jobs)" });
  const groups = outcomes(step).map(({ name }) => capital(name) + (name === study.choice ? " (the choice)" : ""));
  const series = [{ points: outcomes(step).map(bar) }];
  return [
    figure({ kind: "bars", title: `Mean wait if ${step.name}`, unit: "s", groups, series, longest }),
    element("p", {}, verdict(study.evidence === "none" ? "plain" : step.changes_choice ? "doubtful" : "good", step.text)),
  ];
}

/** All steps of a question share one scale. */
function questionCard(steps) {
  const [key, last] = [`if.${steps[0].question}`, steps.length - 1];
  const longest = most(steps.flatMap(outcomes).map(({ wait_s: wait }) => wait ?? 0));
  const shown = live([key], () => stepFigure(steps[choiceUpTo(key, last)], longest));
  shown.setAttribute("aria-live", "polite");
  return element("div", { class: "card stack question" },
    controls(slider(key, steps[0].title, { last, describe: (position) => steps[position].name })), shown);
}

function stepsTable() {
  const names = [...new Set(study.what_if.flatMap(outcomes).map(({ name }) => name))];
  const column = (name) => ({ name: capital(name), unit: "s", peers: "wait", of: (step) => outcomes(step).find((own) => own.name === name)?.wait_s });
  return table({
    id: "steps",
    title: "Mean wait at every step",
    rows: study.what_if,
    columns: [{ name: "If", of: (step) => step.name }, ...names.map(column), { name: "Then", of: (step) => step.text, show: (step) => prose(step.text) }],
  });
}

export function whatIfSection() {
  const questions = [...new Set(study.what_if.map((step) => step.question))];
  return questions.length > 0 && section("What if", "What if things turn out otherwise?",
    lede(finding("what_if")?.text),
    element("p", { class: "note screen-only" }, "Each slider changes one thing, and every step was simulated."),
    element("div", { class: "columns screen-only" }, questions.map((own) => questionCard(study.what_if.filter((step) => step.question === own)))),
    folded("All steps in one table", stepsTable()));
}
