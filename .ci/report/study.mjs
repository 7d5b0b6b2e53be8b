// The page of a study, against study.json.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { assertBars, assertCauses, assertNumbers, assertTable, causeColumns, readPoints, readTiles } from "./figures.mjs";
import { assertBounded, assertClean, assertLaidOut, assertLegible } from "./legibility.mjs";
import { NARROW, WIDE, input, saved, withPage } from "./pages.mjs";

const choiceOf = (study) => study.options.find((option) => option.name === study.choice);
const finding = (study, topic) => study.findings.find((own) => own.topic === topic)?.text;

const SITE = {
  Verdict: (site) => ({ same: "no clear change", no_jobs: "has no jobs of its own" })[site.verdict] ?? site.verdict,
  ...Object.fromEntries(Object.entries({
    "Wait today": "wait_alone_s", "Wait then": "wait_s", Cores: "cores", "More cores": "extra_cores", "In use today": "utilization_today",
    "In use then": "utilization", Lent: "lent_core_h", Borrowed: "borrowed_core_h", Evictions: "evictions", Lost: "lost_core_h",
  }).map(([name, key]) => [name, (site) => site[key]])),
};

async function assertOpening(page, study, terminal) {
  const [choice, tiles] = [choiceOf(study), await readTiles(page)];
  assert.equal(await page.locator("h1").textContent(), study.decision);
  assert.match(await page.locator(".badge").textContent(), new RegExp(`Evidence: ${study.evidence}`));
  assert.equal(await page.locator(".headline").evaluate((box) => getComputedStyle(box).borderLeftWidth !== "0px"), study.evidence !== "sound");
  if (study.evidence !== "sound") assert.equal(await page.locator(".headline li:visible").first().textContent(), study.evidence_reasons[0]);
  const { y, height } = await page.locator(".tiles").boundingBox();
  assert.ok(y + height <= WIDE.height, `the first screen ends at ${y + height} px`);

  const text = await page.locator("main").textContent();
  for (const sentence of [study.decision, ...study.evidence_reasons, ...study.findings.map((own) => own.text), ...study.filters]) {
    assert.ok(text.includes(sentence) && terminal.includes(sentence), sentence);
  }
  for (const sentence of study.assumptions) assert.ok(text.includes(sentence.replaceAll("`", "")), sentence);
  if (choice.kind === "today") {
    return assertNumbers(Object.values(tiles).map(([amount]) => amount).join("; "), [choice.wait_s.mean, study.options.length - 1]);
  }
  assertNumbers(tiles["Mean wait"].join(" "), [choice.change.mean, choice.wait_s.today, choice.wait_s.mean]);
  assertNumbers(tiles["How sure it is"][0], choice.change.interval);
  assertNumbers(tiles["What it costs"][0], Math.abs(choice.yearly_cost) || choice.extra_cores || null);
  const losing = ["sites", "partitions", "users", "classes"].find((kind) => choice.losers[kind].length > 0);
  assertNumbers(tiles["Who loses"][0], losing ? [choice.losers[losing].length, choice.losers.out_of[losing]] : []);
  assert.deepEqual(Object.values(tiles).slice(1).map(([, remark]) => remark), ["range", "cost", "losers"].map((topic) => finding(study, topic)));
}

async function assertOptions(page, study) {
  const unlessToday = (of) => (option) => (option.kind === "today" ? null : of(option));
  await assertTable(page, "options", study.options, {
    Option: (option) => option.name,
    Verdict: (option) => (option.name === study.choice ? "the choice" : option.tied ? "tied with the choice" : option.verdict_text),
    "Mean wait": (option) => option.wait_s.mean,
    Change: unlessToday((option) => option.change.mean),
    "Likely range": unlessToday((option) => option.change.interval),
    "Yearly cost": (option) => option.yearly_cost,
    "For an hour saved": (option) => option.cost_per_hour_saved,
    "More cores": (option) => option.extra_cores,
    "Yearly energy": (option) => option.yearly_kwh,
    "Jobs refused": (option) => option.jobs_refused,
  });
  const isInMoney = /Yearly cost/.test(await page.locator("#options .axes").textContent());
  const points = await readPoints(page.locator("#options"));
  assert.ok(points.some(({ name }) => name === study.choice));
  const values = points.map(({ name }) => study.options.find((option) => option.name === name))
    .map((option) => [isInMoney ? option.yearly_cost : option.extra_cores, option.wait_s.mean]);
  points.forEach((point, index) => assertNumbers(point.values.join("; "), values[index], undefined, point.name));
  // Along each axis, the marks lie as far apart as their values.
  for (const axis of [0, 1]) {
    const pairs = values.map((own, index) => [own[axis], points[index].at[axis]]).sort((a, b) => a[0] - b[0]);
    const [[low, from], [high, to]] = [pairs[0], pairs.at(-1)];
    for (const [value, at] of pairs) assert.ok(Math.abs(from + ((to - from) * (value - low)) / (high - low || 1) - at) < 2.5);
  }
}

/** By keyboard, at 400 px. */
async function assertSliders(page, study) {
  await page.setViewportSize(NARROW);
  const waits = (step) => [step.alone_wait_s, ...step.options.filter(({ name }) => name !== "today").map((own) => own.wait_s)];
  for (const question of new Set(study.what_if.map((step) => step.question))) {
    const slider = page.locator(`[id="choice-if.${question}"]`);
    const card = page.locator(".question", { has: slider });
    await slider.focus();
    for (const step of study.what_if.filter((own) => own.question === question)) {
      assert.equal(await slider.getAttribute("aria-valuetext"), step.name);
      assert.equal(await card.locator("h3").textContent(), `Mean wait if ${step.name}`);
      assert.ok((await card.locator(".verdict").textContent()).endsWith(step.text));
      await assertBars(card, waits(step));
      await assertClean(page, step.name, { within: `.question:has([id="choice-if.${question}"])` });
      await page.keyboard.press("ArrowRight");
    }
  }
  await page.setViewportSize(WIDE);
  if (study.what_if.length === 0) return;
  const names = study.what_if.flatMap((step) => step.options.map(({ name }) => name));
  const column = (name) => [name[0].toUpperCase() + name.slice(1), (step) => step.options.find((own) => own.name === name)?.wait_s];
  await page.getByText("All steps in one table").click();
  await assertTable(page, "steps", study.what_if,
    { If: (step) => step.name, ...Object.fromEntries(names.map(column)), Today: (step) => step.alone_wait_s, Then: (step) => step.text });
}

async function assertLosers(page, losers) {
  for (const [kind, noun] of Object.entries({ users: "User", partitions: "Partition", classes: "Class" })) {
    if (losers[kind]?.length) await assertTable(page, kind, losers[kind], { [noun]: (own) => own.name, Site: (own) => own.site, ...SITE });
    else assert.equal(await page.locator(`#table-${kind}`).count(), 0);
  }
}

const changes = (study) => study.options.filter((option) => option.sites && option.kind !== "today");

async function viewOption(page, study, option) {
  if (changes(study).length > 1) await page.locator("#choice-option").selectOption(option.name);
}

async function assertSites(page, study) {
  for (const option of changes(study)) {
    await viewOption(page, study, option);
    await assertTable(page, "sites", option.sites, { Site: (site) => site.name, ...SITE });
    await assertLosers(page, option.losers);
  }
  const { sites } = study.options[0];
  const columns = { Site: (site) => site.name, "Mean wait": (site) => site.wait_s, ...causeColumns((site) => site.causes_s) };
  if (sites.length > 1) await assertTable(page, "causes", sites, columns);
}

async function assertSiteView(page, study, file) {
  const { name, causes_s: causes } = study.options[0].sites[0];
  const own = (option) => option.sites.find((site) => site.name === name);
  await page.locator("#table-sites").getByRole("link", { name, exact: true }).press("Enter");
  await page.waitForFunction(() => scrollY === 0 && document.activeElement.matches("h1"));
  await page.reload();
  await assertCauses(page, [causes]);
  const columns = Object.entries(SITE).map(([heading, of]) => [heading, (option) => of(own(option))]);
  await assertTable(page, "leading", changes(study), { Option: (option) => option.name, ...Object.fromEntries(columns) });
  for (const option of changes(study)) {
    await viewOption(page, study, option);
    const [site, tiles] = [own(option), await readTiles(page)];
    assertNumbers((await page.locator("h1").textContent()).split("its mean wait").at(-1), [site.wait_alone_s, site.wait_s]);
    assertNumbers(tiles["Cores in use"].join(" "), [site.utilization, site.utilization_today]);
    const traded = site.lent_core_h + site.borrowed_core_h > 0 ? [site.lent_core_h, site.borrowed_core_h] : [];
    assertNumbers(`${tiles["It gives"]?.[0]}; ${tiles["It gets"]?.[0]}`, traded);
    await assertLosers(page, site.losers);
    const files = study.deploy.find((own) => own.site === name && own.option === option.name)?.files ?? [];
    assert.deepEqual(await page.locator("#files summary").allTextContents(), files.map(({ path }) => path));
    if (files.length === 0) continue;
    await page.locator("#files summary").first().click();
    assert.equal(await saved(page, `Save: ${files[0].path}`), readFileSync(join(dirname(file), files[0].path), "utf8"));
    await assertLaidOut(page);
  }
  await assertLegible(page);
  while (page.url().includes("site=")) await page.goBack();
  assert.equal(await page.locator("h1").textContent(), study.decision);
}

const checked = (evidence) => async (page, study, { terminal, file }) => {
  assert.equal(study.evidence, evidence);
  await assertOpening(page, study, terminal);
  await assertOptions(page, study);
  await assertCauses(page, [study.causes_s]);
  await assertSliders(page, study);
  await assertSites(page, study);
  if (study.ranking.length > 0) {
    await assertTable(page, "policies", study.ranking, {
      Policy: (row) => row.name,
      Status: (row) => (row.drops_jobs ? /drops/i : row.deployable ? /can be/i : /cannot be/i),
      Rank: (row) => (row.tied ? `=${row.rank}` : row.rank),
      "Mean wait": (row) => [row.wait_s.mean, row.wait_s.ci95 || null],
      Change: (row) => row.change,
    });
  }
  await assertLegible(page);
  await assertSiteView(page, study, file);
};

const SAMPLES = input("sites.toml", `
  workload = [{ trace = "north.txt" }, { trace = "south.txt" }]
  costs = { currency = "EUR", core_year = 80, cloud_core_hour = 0.05, kwh = 0.25 }
  site = [
    { name = "north", cores = 64, power = { idle = 2.5, busy = 9 } },
    { name = "south", cores = 96, power = { idle = 2.5, busy = 9 } },
  ]`);

test("a study with sound evidence and prices", () => withPage("sound", ["study", SAMPLES], checked("sound")));

test("a study with weak evidence, of generated jobs at sites with awkward names", () => {
  const names = ["</script><b>R&D</b>", `Plzeň ${"x".repeat(70)}`, "=1+1"];
  const scenario = input("awkward.toml", `
    site = [${names.map((name) => `{ name = "${name}", cores = 16 }`)}]
    workload = [${names.map((name, index) => `{ generator = "poisson", site = "${name}", jobs = 300, load = ${index ? 0.3 : 1.1} }`)}]`);
  return withPage("weak", ["study", scenario, "--seeds", "2"], checked("weak"));
});

test("a study with no evidence, of logs that are years apart", () => {
  const old = input("old.txt", readFileSync("south.txt", "utf8").replaceAll("2025-", "2013-"));
  return withPage("none", ["study", "--trace", "north.txt", "--trace", old], checked("none"));
});

test("a study of one cluster names the filters in force", () =>
  withPage("cluster", ["study", "--trace", "north.txt", "--cores", "64", "--partition", "cpu"], (page, study, more) => {
    assert.equal(study.filters.length, 1);
    return checked(study.evidence)(page, study, more);
  }));

test("a study's page with 1,000 sites", (context) =>
  withPage("sound", ["study", SAMPLES], async (page, study, { file }) => {
    // Such a study takes too long to run here, so the page gets 500 copies of each of two sites.
    const html = readFileSync(file, "utf8");
    const [json] = html.match(/(?<=id="data">).*?(?=<\/script>)/);
    const report = JSON.parse(json);
    for (const option of report.data.options.filter((own) => own.sites)) {
      option.sites = Array.from({ length: 1000 }, (_, index) => ({ ...option.sites[index % 2], name: `site-${index}` }));
    }
    writeFileSync(file, html.replace(json, () => JSON.stringify(report).replaceAll("<", "\\u003c")));
    await page.reload();
    await assertBounded(page, file, context);
    await page.getByRole("searchbox", { name: /Each site/ }).fill("site-999");
    await page.locator("#table-sites").getByRole("link").click();
    await page.getByRole("heading", { name: /^site-999 / }).first().waitFor();
    writeFileSync(file, html);
  }));
