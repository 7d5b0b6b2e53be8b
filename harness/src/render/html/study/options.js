// The study's options, on a chart of waiting against cost and in a table.
import { capital, isNumber, plural } from "../charts/format.js";
import { choiceAmong } from "../parts/controls.js";
import { element, lede } from "../parts/dom.js";
import { figure } from "../parts/figure.js";
import { report, section, verdict } from "../parts/frame.js";
import { intervalColumn, table } from "../parts/table.js";

export const study = report.data;
const optionNamed = (name) => study.options.find((option) => option.name === name);
export const today = study.options.find((option) => option.kind === "today");
export const advised = optionNamed(study.choice);

/** The study's own words on a topic. */
export const finding = (topic) => study.findings.find((own) => own.topic === topic);

/** The changes whose effect on each site is known, the choice first. */
export const leadingOptions = [...new Set([advised, optionNamed(study.best_share), ...study.options])]
  .filter((option) => option && option !== today && option.sites?.length > 0);

export const viewedOption = () => optionNamed(choiceAmong("option", leadingOptions.map(({ name }) => name))) ?? today;
export const optionChoices = leadingOptions.map((option) =>
  [option.name, `${option.name} (${option === advised ? "advised" : "not advised"})`]);

const inCurrency = (name) => (study.currency ? `${name} (${study.currency})` : name);

const LOOKS = {
  today: { name: "Today", tone: "ink", shape: 0 },
  reconfigure: { name: "Reconfigure", tone: 0, shape: 1 },
  share: { name: "Share", tone: 2, shape: 2 },
  buy: { name: "Buy", tone: 1, shape: 3 },
  cloud: { name: "Cloud", tone: 3, shape: 4 },
  own: { name: "Your own", tone: 6, shape: 0 },
};

/** An option that waits more than so many times as long as today would flatten the others on the chart. */
const HIGHEST = 2;

function optionsFigure() {
  const ran = study.options.filter((option) => isNumber(option.wait_s?.mean));
  const drawn = ran.filter((option) => option === advised || option.wait_s.mean <= HIGHEST * today.wait_s.mean);
  const hasPrices = drawn.every((option) => isNumber(option.yearly_cost)) && drawn.some((option) => option.yearly_cost !== 0);
  const point = (option) => {
    const [low, high] = option === advised && option.change.interval?.map((end) => (1 + end) * option.wait_s.today) || [];
    return {
      x: hasPrices ? option.yearly_cost : option.extra_cores,
      y: option.wait_s.mean,
      low,
      high,
      name: option.name,
      label: option.leads && option.name,
      isChosen: option === advised,
      isHollow: !["today", "better"].includes(option.verdict),
    };
  };
  const kinds = Object.entries(LOOKS)
    .map(([kind, look]) => ({ ...look, style: "points", points: drawn.filter((option) => option.kind === kind).map(point) }));
  const curves = [...new Set(drawn.map((option) => option.curve).filter(Boolean))].map((curve) => {
    const members = drawn.filter((option) => option.curve === curve);
    const points = [today, ...members].map(point).map(({ x, y }) => ({ x, y })).sort((a, b) => a.x - b.x);
    return { style: "dashed", tone: LOOKS[members[0].kind].tone, shape: null, points };
  });
  const left = ran.length - drawn.length;
  return figure({
    kind: "xy",
    title: "Waiting against cost",
    x: { label: hasPrices ? inCurrency("Yearly cost beyond today's") : "Cores bought, or rented on average", hasRoom: true },
    y: { label: "Mean wait", unit: "s", fromZero: true },
    series: [...kinds.filter(({ points }) => points.length > 0), ...curves],
    plotHeight: 300,
  }, [
    "Lower is less waiting, and further left is cheaper. The ring marks the choice, and a hollow mark an option that cannot be advised.",
    !hasPrices && "Without a price for every option, cost is counted in cores.",
    left > 0 && `The chart leaves out ${plural(left, "option")} with more than twice today's wait.`,
  ].filter(Boolean).join(" "));
}

const standing = (option) => {
  if (option === advised) return "the choice";
  return option.tied ? "tied with the choice" : option.verdict_text;
};

function standingCell(option) {
  const tone = { better: "good", worse: "bad", refuses_jobs: "bad", failed: "bad", fragile: "doubtful", shifts: "doubtful" }[option.verdict] ?? "plain";
  return verdict(option === advised ? "chosen" : study.evidence === "none" ? "plain" : tone, standing(option));
}

function optionsTable() {
  const rest = study.options.filter((option) => option !== advised && option !== today);
  const order = (a, b) => b.leads - a.leads || (a.change?.mean ?? Infinity) - (b.change?.mean ?? Infinity) || 0;
  const nameCell = ({ name, description }) => [element("span", {}, capital(name)), element("span", { class: "note" }, description)];
  const unlessToday = (of) => (option) => (option === today ? null : of(option));
  const optional = (name, key, meaning) => ({ name, of: (option) => option[key], meaning, isOptional: true });
  return table({
    id: "options",
    title: "Every option",
    rows: [...new Set([advised, today]), ...rest.sort(order)],
    kindOf: (option) => option === advised && "chosen",
    columns: [
      { name: "Option", of: (option) => option.name, show: nameCell, isWide: true },
      { name: "Verdict", of: standing, show: standingCell },
      { name: "Mean wait", unit: "s", of: (option) => option.wait_s?.mean },
      { name: "Change", unit: "change", of: unlessToday((option) => option.change?.mean), meaning: "In the mean wait, against today on the same jobs and seeds." },
      intervalColumn("Likely range", unlessToday((option) => option.change?.interval),
        "The 95% interval of that change over periods and seeds, widened by what the model cannot explain."),
      optional(inCurrency("Yearly cost"), "yearly_cost", "Beyond today's."),
      optional(inCurrency("For an hour saved"), "cost_per_hour_saved", "The cost of each hour that jobs wait less."),
      optional("More cores", "extra_cores", "Those bought, and the mean of those rented."),
      optional("More GPUs", "extra_gpus"),
      optional("Yearly energy (kWh)", "yearly_kwh"),
      optional("Jobs refused", "jobs_refused", "Jobs that run today and would not. An option cannot win by that."),
    ],
  });
}

export const optionsSection = () => section("Options", "What each option would do",
  lede(study.evidence === "none" && "These figures come from a model that has no ground. They show what was tried, and are no advice."),
  optionsFigure(), optionsTable());
