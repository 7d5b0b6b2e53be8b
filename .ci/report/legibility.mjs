// Whether a page can be read: at both widths, in both themes, in print, and by axe-core's rules.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import axe from "axe-core";
import { NARROW, WIDE, cost } from "./pages.mjs";

/** Runs in the page. It gives a line for each text that is clipped, covered, tiny or absurd. */
function findFlaws({ smallest, within }) {
  scrollTo(0, 0);
  const flaws = [];
  const boxes = [];
  const walker = document.createTreeWalker(document.querySelector(within), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const [parent, words] = [node.parentElement, node.data.trim()];
    if (!words || parent.closest("title, option") || !parent.checkVisibility()) continue;
    if (!parent.closest("pre") && /`|NaN|undefined|Infinity|\bnull\b|\bfalse\b|\[object|\d,\d{3}(\.\d+)?%/.test(words)) flaws.push(`absurd: ${words}`);
    if (parseFloat(getComputedStyle(parent).fontSize) * (parent.getScreenCTM?.().a ?? 1) < smallest) flaws.push(`tiny: ${words}`);
    const range = new Range();
    range.setStart(node, 0);
    range.setEnd(node, node.data.trimEnd().length);
    const frames = [parent.closest("svg, td, th, .tiles > div, .card, main"), document.body].map((own) => own.getBoundingClientRect());
    for (const box of range.getClientRects()) {
      const isInside = (frame) => box.left > frame.left - 1.5 && box.right < frame.right + 1.5 && box.top > frame.top - 3 && box.bottom < frame.bottom + 3;
      if (!frames.every(isInside)) flaws.push(`clipped: ${words}`);
      boxes.push({ node, words, left: box.left + 0.5, right: box.right - 0.5, top: box.top + 2, bottom: box.bottom - 2 });
    }
  }
  boxes.sort((a, b) => a.top - b.top).forEach((box, index) => {
    for (let other; (other = boxes[++index])?.top < box.bottom; ) {
      if (other.node !== box.node && other.left < box.right && box.left < other.right) flaws.push(`overlap: ${box.words} | ${other.words}`);
    }
  });
  if (document.documentElement.scrollWidth > innerWidth) flaws.push("the page scrolls sideways");
  for (const drawing of document.querySelectorAll(".drawing")) {
    if (drawing.checkVisibility() && /^$|NaN|undefined|Infinity/.test(drawing.innerHTML)) flaws.push(`broken chart: ${drawing.parentNode.firstChild.textContent}`);
  }
  return [...new Set(flaws)].slice(0, 20);
}

export async function assertClean(page, where, { smallest = 11, within = "main" } = {}) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  assert.deepEqual(await page.evaluate(findFlaws, { smallest, within }), [], where);
}

async function assertAccessible(page, where) {
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`), [], where);
}

/** The layout alone, which is quick even on a long page. Print has every table's columns as the screen does. */
export async function assertLaidOut(page) {
  const headings = () => page.locator("table").evaluateAll((tables) => tables.map((table) => table.tHead.textContent));
  const onScreen = await headings();
  await assertClean(page, "at 1280 px");
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  await assertClean(page, "in print", { smallest: 8.5 });
  assert.deepEqual(await headings(), onScreen);
  await page.evaluate(() => dispatchEvent(new Event("afterprint")));
  await page.setViewportSize(NARROW);
  await assertClean(page, "at 400 px");
  await page.setViewportSize(WIDE);
}

export async function assertLegible(page) {
  await assertLaidOut(page);
  await page.evaluate(axe.source);
  await assertAccessible(page, "in light");
  await page.setViewportSize(NARROW);
  await page.emulateMedia({ colorScheme: "dark" });
  await assertAccessible(page, "in dark at 400 px");
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(WIDE);
}

/** However much there is, a page draws only so many elements at first, which is what keeps it quick. */
export async function assertBounded(page, file, context) {
  assert.ok(await page.locator("main *").count() < 6000);
  assert.ok(statSync(file).size < 8e6);
  const sorting = await cost(page, () => page.locator("th button:visible").last().click());
  const opening = await cost(page, () => page.reload());
  context.diagnostic(`${(statSync(file).size / 1e6).toFixed(1)} MB, ${opening.toFixed(2)} s to open, ${sorting.toFixed(2)} s to sort`);
  await assertLaidOut(page);
}
