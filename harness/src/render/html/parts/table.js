// A table that sorts, filters, saves as CSV, and fits any width.
//
// A column has a `name`, and `of`, which gives a row's number or text. The first names the row. It may have:
//   unit        as `commonFormat` takes it. All its numbers get one unit, which the heading names
//   peers       a word that it shares with the columns that are to have the same unit
//   margin      gives what follows a ±, which `spellMargin` may spell
//   show        gives what to display in place of the value, and `exact` lists what to save in its place
//   meaning     explains it, below the table
//   isWide      whether its names come with a sentence
//   hasMeter    whether each number has a bar
//   isOptional  whether it is left out if it has nothing but zeros
import { commonFormat, fixed, isNumber, most } from "../charts/format.js";
import { controls, searchBox } from "./controls.js";
import { element, note, terms } from "./dom.js";
import { fileStem, saveButton, toCsv } from "./saving.js";
import { choice, choose, fitted, isPrinting, live } from "./view.js";

/** So many rows are shown at first, or fewer where each is a card. More than a few can be filtered. */
const ROWS = { wide: 30, narrow: 8, few: 10 };

const collator = new Intl.Collator("en", { numeric: true });
const isMissing = (value) => value === null || value === undefined || Number.isNaN(value);

function prepared(column, columns, rows) {
  const values = rows.map(column.of);
  const peers = columns.filter((other) => other === column || (column.peers && other.peers === column.peers));
  const format = commonFormat(peers.flatMap(({ of }) => rows.map(of)), column.unit);
  const spellMargin = (row) => (column.margin?.(row) > 0 ? ` ±\u00a0${(column.spellMargin ?? format.digits)(column.margin(row))}` : "");
  return {
    ...column,
    format,
    spellMargin,
    marginWidth: most(rows.map((row) => spellMargin(row).trim().length)),
    heading: format.name ? `${column.name} (${format.name})` : column.name,
    isWords: values.some((value) => typeof value === "string"),
    largest: most(values.filter(isNumber)),
  };
}

/** The rows that have every word of the filter, in the chosen order. A row without a value goes last. */
function selected(id, columns, rows) {
  const words = (choice(`${id}.filter`) ?? "").toLowerCase().split(" ");
  const text = (row) => columns.filter(({ isWords }) => isWords).map(({ of }) => of(row)).join(" ").toLowerCase();
  const kept = rows.filter((row) => words.every((word) => text(row).includes(word)));
  const sign = (column) => (choice(`${id}.sort`) === column.name) - (choice(`${id}.sort`) === `-${column.name}`);
  const by = columns.find(sign);
  return !by ? kept : kept.sort((first, second) => {
    const [a, b] = [by.of(first), by.of(second)];
    if (isMissing(a) || isMissing(b)) return isMissing(a) - isMissing(b);
    return sign(by) * (by.isWords ? collator.compare(a, b) : a - b);
  });
}

function headingCell(id, { name, heading, isWords }, index) {
  const key = `${id}.sort`;
  const order = choice(key) === name ? "ascending" : choice(key) === `-${name}` && "descending";
  const click = () => choose({ [key]: order === "ascending" ? `-${name}` : order ? null : name });
  return element("th", { scope: "col", class: isWords && "words", "aria-sort": order },
    element("button", { type: "button", id: `${key}-${index}`, click }, heading));
}

function bodyCell(row, column, index) {
  const value = column.of(row);
  const shown = column.show?.(row) ?? (isMissing(value) ? "–" : column.isWords ? value : column.format.digits(value));
  if (index === 0) return element("th", { scope: "row", class: column.isWide ? "words wide" : "words" }, shown);
  // Margins are equally wide, so that the figures before them line up.
  const margin = column.marginWidth > 0 && element("span", { class: "margin", style: `--width: ${column.marginWidth}ch` }, column.spellMargin(row));
  const kinds = [column.isWords && "words", shown === "–" && "absent"].filter(Boolean).join(" ");
  return element("td", { class: kinds, "data-name": column.heading },
    element("span", {}, shown, margin),
    column.hasMeter && element("i", { class: "meter", style: `--share: ${Math.max(0, (100 * value) / column.largest) || 0}%` }));
}

function csvOf(columns, rows) {
  const fields = columns.flatMap(({ name, unit, of, margin, exact }) => exact ?? [
    [unit === "s" ? `${name} (s)` : name, of],
    ...(margin ? [[`${name} ±`, margin]] : []),
  ]);
  return toCsv([fields.map(([name]) => name), ...rows.map((row) => fields.map(([, of]) => of(row)))]);
}

/** `id` names its choices in the address. `kindOf` gives a row's class, which may depend on the choices in `keys`. */
export function table({ id, title, rows, columns: wanted, explanation, kindOf, keys = [] }) {
  if (rows.length === 0) return null;
  const columns = wanted
    .filter((column) => column && (!column.isOptional || rows.some(column.of)))
    .map((column, _, all) => prepared(column, all, rows));
  const body = () => {
    const kept = selected(id, columns, rows);
    const first = innerWidth < 600 ? ROWS.narrow : ROWS.wide;
    const isWhole = choice(`${id}.rows`) === "all";
    const shown = isWhole || isPrinting() ? kept : kept.slice(0, first);
    const node = element("table", { "aria-label": title },
      element("thead", {}, element("tr", {}, columns.map((column, index) => headingCell(id, column, index)))),
      element("tbody", {}, shown.map((row) =>
        element("tr", { class: kindOf?.(row) }, columns.map((column, index) => bodyCell(row, column, index))))));
    const fit = (width) => {
      node.className = "";
      node.className = node.offsetWidth > width + 1 ? "stacked" : "";
    };
    const click = () => choose({ [`${id}.rows`]: isWhole ? null : "all" });
    return [
      fitted(element("div", {}, node), fit),
      kept.length < rows.length &&
        element("p", { class: "note", role: "status" }, `The filter “${choice(`${id}.filter`)}” keeps ${fixed(kept.length)} of ${fixed(rows.length)} rows.`),
      kept.length > first &&
        element("button", { type: "button", id: `${id}.rows`, click }, isWhole ? "Show fewer rows" : `Show all ${fixed(kept.length)} rows`),
    ];
  };
  const save = saveButton("Save CSV", title, `${fileStem(title)}.csv`, () => csvOf(columns, selected(id, columns, rows)));
  return element("div", { class: "stack", id: `table-${id}` },
    element("div", { class: "caption" }, element("h3", {}, title),
      controls(rows.length > ROWS.few && searchBox(`${id}.filter`, `Filter: ${title}`), save)),
    live([`${id}.filter`, `${id}.sort`, `${id}.rows`, "print", ...keys], body),
    note(explanation),
    terms(columns.filter(({ meaning }) => meaning).map(({ name, meaning }) => [name, meaning])));
}

/** A column of intervals of relative changes, from `of`, which gives a row's two ends. */
export function intervalColumn(name, of, meaning) {
  const spell = commonFormat([], "change").spell;
  const exact = ["from", "to"].map((end, index) => [`${name}, ${end}`, (row) => of(row)?.[index]]);
  return { name, of: (row) => of(row)?.[1], show: (row) => of(row)?.map(spell).join(" to "), exact, meaning, isOptional: true };
}
