// Reads figures back from what a page shows, and holds them to the JSON. It shares no code with the pages.
import assert from "node:assert/strict";

const UNITS = { ms: 0.001, s: 1, min: 60, h: 3600, d: 86400, "%": 0.01 };
const NUMBER = /(<|over )?([−+-]?\d[\d,]*(?:\.(\d+))?)(?:\s(ms|s|min|h|d)\b|(%|×))?/g;

/** The text has just these numbers, each as closely as its digits allow. `unit` is that of a number that names none. */
export function assertNumbers(text, values, unit, where = "") {
  const expected = [values].flat().filter((value) => Number.isFinite(value));
  const found = [...text.matchAll(NUMBER)];
  const complaint = `${where}: "${text}" should show ${JSON.stringify(expected)}`;
  assert.equal(found.length, expected.length, complaint);
  found.forEach(([, bound, digits, decimals = "", time, sign], index) => {
    const size = sign === "×" ? 1 : UNITS[time ?? sign ?? unit] ?? 1;
    const shown = Number(digits.replaceAll(",", "").replace("−", "-")) * size - (sign === "×" ? 1 : 0);
    const value = expected[index];
    const holds = { "<": value > 0 && value < shown, "over ": value >= shown }[bound] ?? Math.abs(shown - value) <= 0.50001 * size * 10 ** -decimals.length;
    assert.ok(holds, complaint);
  });
}

/** The rows on show, as lists of cells without their notes and signs. */
export const readTable = (page, id) => page.locator(`[id="table-${id}"] tr`).evaluateAll((rows) => rows.map((row) => {
  const copy = row.cloneNode(true);
  copy.querySelectorAll(".note, [aria-hidden]").forEach((part) => part.remove());
  return [...copy.cells].map((cell) => cell.textContent);
}));

export const namesIn = async (page, id) => (await readTable(page, id)).slice(1).map(([name]) => name);

/**
 * Holds every cell of a table to `items`. `columns` gives, for each heading, an item's text, number or
 * numbers. The first heading finds an item's row, and a heading that `columns` lacks fails.
 */
export async function assertTable(page, id, items, columns) {
  const more = page.locator(`[id="${id}.rows"]`, { hasText: "Show all" });
  if (await more.count()) await more.click();
  const [headings, ...rows] = await readTable(page, id);
  assert.equal(rows.length, items.length, id);
  const unmatched = [...items];
  const key = (text) => `${text}`.toLowerCase();
  for (const row of rows) {
    const at = unmatched.findIndex((item) => key(columns[headings[0]](item)) === key(row[0]));
    assert.ok(at >= 0, `${id}: ${row[0]} is not in the JSON`);
    const [item] = unmatched.splice(at, 1);
    headings.forEach((heading, index) => {
      const [, name, unit] = heading in columns ? [, heading] : heading.match(/^(.*?)(?: \(([^()]*)\))?$/);
      assert.ok(name in columns, `${id}: nothing checks the column ${heading}`);
      const [expected, where] = [columns[name](item), `${id}, ${row[0]}, ${heading}`];
      if (expected instanceof RegExp) assert.match(row[index], expected, where);
      else if (typeof expected === "string") assert.equal(key(row[index]), key(expected), where);
      else assertNumbers(row[index], expected, unit ?? (row[index].includes("%") ? "%" : undefined), where);
      if (index > 0 && !(expected instanceof RegExp) && typeof expected !== "string") assert.doesNotMatch(row[index], /\d\s(ms|s|min|h|d)\b/, where);
    });
  }
}

/** Each bar of a chart, in order, has these numbers beside it, and a length in proportion to the first. */
export async function assertBars(chart, expected) {
  const values = await chart.locator(".group .value").allTextContents();
  const lengths = await chart.locator(".group rect").evaluateAll((bars) => bars.map((bar) => bar.width.baseVal.value));
  assert.equal(values.length, expected.length);
  const sizes = expected.map((numbers) => [numbers].flat()[0]);
  const pixels = Math.max(...lengths) / (Math.max(...sizes) || 1);
  values.forEach((text, index) => {
    assertNumbers(text, expected[index], undefined, "a bar");
    assert.ok(Math.abs(lengths[index] - pixels * sizes[index]) <= 1.01, `the bar of ${text} is ${lengths[index]} px long`);
  });
}

/** The bars of the causes of waiting, the largest first. Each of `splits` has the seconds of each cause. */
export async function assertCauses(page, splits) {
  const size = (cause) => splits.reduce((total, split) => total + (split[cause] ?? 0), 0);
  const causes = Object.keys(splits[0]).filter(size).sort((a, b) => size(b) - size(a));
  const bar = (split, cause) => [split[cause] ?? 0, (split[cause] ?? 0) / Object.values(split).reduce((a, b) => a + b)];
  await assertBars(page.locator("#causes"), causes.flatMap((cause) => splits.map((split) => bar(split, cause))));
}

const CAUSES = { "No room": "capacity", "A limit": "limit", "Its turn": "order", "Nodes down": "outage", Held: "held", Locks: "locks", Sharing: "sharing", Unexplained: "unexplained" };

/** The columns of shares for each cause. `of` gives an item's seconds. */
export const causeColumns = (of) => Object.fromEntries(Object.entries(CAUSES).map(([name, cause]) =>
  [name, (item) => (of(item)[cause] ?? 0) / Object.values(of(item)).reduce((a, b) => a + b, 0)]));

/** Each marked point of a chart: its name, its two values as its tooltip has them, and its place. */
export const readPoints = (chart) => chart.locator(".series title").evaluateAll((titles) => titles.map((title) => {
  const [name, ...values] = title.textContent.split("\u2003");
  const { x, y, width, height } = title.parentNode.getBBox();
  return { name, values: values.map((value) => value.split(": ").at(-1)), at: [x + width / 2, y + height / 2] };
}));

/** The amount and the remark of each tile, by its name. */
export const readTiles = async (page) => Object.fromEntries(await page.locator(".tiles > div").evaluateAll((tiles) =>
  tiles.map(({ children: [name, ...rest] }) => [name.textContent, rest.map((part) => part.textContent)])));
