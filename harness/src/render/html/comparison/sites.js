// Whether each site gains under one row, and who lends to whom.
import { spell } from "../charts/format.js";
import { choiceAmong, controls, menu } from "../parts/controls.js";
import { lede, note } from "../parts/dom.js";
import { figure } from "../parts/figure.js";
import { section, verdictColumn } from "../parts/frame.js";
import { table } from "../parts/table.js";
import { live } from "../parts/view.js";
import { comparison, rankedRows } from "./rows.js";

function sitesUnder(setting, row) {
  if (!row.sites) return [lede(row.tally), note("This page has no room for this row's sites. They are in results.json.")];
  // The change in wait has columns of its own.
  const beyondWait = (reason) => reason.replace(/waits [^,]*(, )?/, "").replace(/: $/, "");
  const rows = row.sites.map(([alone, shared, lent, borrowed, verdict, reason], index) =>
    ({ ...setting.sites[index], alone, shared, lent, borrowed, verdict, reason: beyondWait(reason) }));
  const { names, core_hours: cells } = row.lending;
  const describe = (lender, borrower, hours) => `${lender} ran ${spell(hours)} core-hours for ${borrower}`;
  const lending = { kind: "matrix", title: `Who lends to whom under ${row.label}`, names, cells, rowLabel: "Lender", columnLabel: "Borrower, by its number", describe };
  return [
    lede(row.tally),
    table({
      id: "sites",
      title: `Each site under ${row.label}`,
      rows,
      columns: [
        { name: "Site", of: (site) => site.name },
        verdictColumn(),
        { name: "Cores", of: (site) => site.cores },
        { name: "Wait alone", unit: "s", peers: "wait", of: (site) => site.alone },
        { name: "Wait when sharing", unit: "s", peers: "wait", of: (site) => site.shared },
        { name: "Lent (core-h)", peers: "hours", of: (site) => site.lent, meaning: "What it ran for other sites. A core-hour is one core for one hour." },
        { name: "Borrowed (core-h)", peers: "hours", of: (site) => site.borrowed, meaning: "What other sites ran for it." },
      ],
    }),
    cells.flat().some((hours) => hours > 0)
      ? figure(lending, "The core-hours that each row's site ran for each column's, in the first seed. Darker is more.")
      : note("No site ran another's job in the first seed."),
  ];
}

export function sitesSection(setting) {
  const rows = rankedRows(setting).filter((row) => row.tally);
  const labels = rows.map((row) => row.label);
  return comparison.is_federation && rows.length > 0 && section("Sites", "Does each site gain?",
    controls(menu("under", "Under", labels.map((label) => [label, label]))),
    live(["under"], () => sitesUnder(setting, rows[labels.indexOf(choiceAmong("under", labels))])));
}
