// The page of a validation, against validation.json.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertBars, assertCauses, assertNumbers, assertTable, causeColumns, readTiles } from "./figures.mjs";
import { assertLegible } from "./legibility.mjs";
import { withPage } from "./pages.mjs";

const FIGURES = {
  "Recorded wait": (group) => group.recorded_wait_s,
  "Simulated wait": (group) => group.simulated_wait_s,
  Unexplained: (group) => group.unexplained_share,
  "Rank correlation": (group) => group.rank_correlation,
  "Job error": (group) => group.job_error,
  "Jobs not run": (group) => group.jobs_not_run,
};

async function assertValidation(page, validation, { terminal }) {
  const shown = await page.locator("h1, .headline li").allTextContents();
  assert.deepEqual(shown, validation.sentences.map((sentence) => sentence.replaceAll("`", "")));
  for (const sentence of validation.sentences) assert.ok(terminal.includes(sentence), sentence);
  assert.match(await page.locator(".badge").textContent(), new RegExp(`Trust: ${validation.trust}`));
  for (const [name, [amount]] of Object.entries(await readTiles(page))) {
    assertNumbers(amount, FIGURES[name]({ ...validation, ...validation.all }), undefined, name);
  }
  await assertCauses(page, [validation.recorded_causes_s, validation.wait_causes_s]);
  await page.locator("#choice-by").selectOption("width");
  for (const source of ["wait", "recorded"]) {
    await page.locator("#choice-in").selectOption(source);
    const columns = { Width: (group) => group.name, Jobs: (group) => group.jobs, "Mean wait": (group) => group.mean_wait_s };
    await assertTable(page, "causes", validation[`${source}_causes_by`].width, { ...columns, ...causeColumns((group) => group.wait_causes_s) });
  }
  for (const [kind, noun] of Object.entries({ sites: "Site", widths: "Width", users: "User", weeks: "Week" })) {
    const groups = validation[kind];
    if (groups.length < 2) continue;
    await assertTable(page, kind, groups, { [noun]: (group) => group.name, Trust: (site) => site.trust, Jobs: (group) => group.jobs, ...FIGURES });
    if (kind !== "weeks") await assertBars(page.locator(`#${kind}`), groups.slice(0, 8).flatMap((group) => [group.recorded_wait_s, group.simulated_wait_s]));
  }
  await assertLegible(page);
}

const LOGS = ["validate", "--trace", "north.txt", "--trace", "south.txt"];

test("a validation shows the JSON's figures and sentences, legibly", () => withPage("validation", LOGS, assertValidation));

test("so does that of a model that is far from its log", () =>
  withPage("poor", [...LOGS, "--cores", "16"], (page, validation, more) => {
    assert.equal(validation.trust, "poor");
    return assertValidation(page, validation, more);
  }));
