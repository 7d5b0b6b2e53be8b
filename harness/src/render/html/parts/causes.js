// Why jobs wait: the causes, by their keys in the reports.
import { fixed, sum } from "../charts/format.js";
import { columns, element, terms } from "./dom.js";
import { figure } from "./figure.js";

const CAUSES = {
  capacity: ["No room", "The job does not fit in what is free."],
  limit: ["A limit", "A limit on a user, an account, a QOS or a license holds it back."],
  order: ["Its turn", "It fits, but may not pass the jobs before it, or waits for the scheduler's next pass."],
  outage: ["Nodes down", "It would fit, but for nodes that are down or reserved."],
  held: ["Held", "It waits for another job, a begin time or a hold."],
  locks: ["Locks", "It waits for its locks."],
  sharing: ["Sharing", "It waits for another site, for a transfer or for the cap on guests, or lost its run to an eviction."],
  unexplained: ["Unexplained", "The log shows it waiting beside idle cores, by no rule that could be read."],
};

/** A chart and its terms. Each of `splits` is a name, and the mean seconds for each cause. */
export function causesFigure(title, splits) {
  const size = (cause) => sum(splits.map(([, seconds]) => seconds[cause] ?? 0));
  const causes = Object.keys(CAUSES).filter((cause) => size(cause) > 0).sort((a, b) => size(b) - size(a));
  if (causes.length === 0) return element("p", {}, "No job waits.");
  const series = splits.map(([name, seconds]) => {
    const total = sum(Object.values(seconds));
    const bar = (y = 0) => ({ y, note: total > 0 && `(${fixed((100 * y) / total)}%)` });
    return { name, points: causes.map((cause) => bar(seconds[cause])) };
  });
  const chart = { kind: "bars", title, unit: "s", groups: causes.map((cause) => CAUSES[cause][0]), series };
  return columns(
    figure(chart, "Each job's wait is split by what held it back at each moment. The parts add up to the mean wait."),
    element("div", { class: "card" }, terms(causes.map((cause) => CAUSES[cause]))));
}

/** A table's columns, from `of`, which gives a row's mean seconds for each cause. */
export const causeColumns = (of) => Object.entries(CAUSES).map(([cause, [name]]) => ({
  name,
  unit: "share",
  isOptional: true,
  of: (row) => (of(row)?.[cause] ?? 0) / sum(Object.values(of(row) ?? {})),
}));
