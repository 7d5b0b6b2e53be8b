// Opens reports as a reader would, offline, and checks them against results.json. Run by report.sh.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const lab = dirname(fileURLToPath(import.meta.url));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

// Runs a command and hands its report to `check`. Any error or request in the page fails the test.
async function withReport(name, args, check, command = "compare") {
  execFileSync(process.env.GRIDWEAVE, [command, ...args, "--out", name], { cwd: lab, stdio: "pipe" });
  const file = join(lab, name, "report.html");
  const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 900 } });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
  }
  await check(page, JSON.parse(readFileSync(join(lab, name, "results.json"))), file);
  assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|undefined|Infinity/);
  assert.deepEqual(problems, []);
  await page.close();
}

const ROWS = "#ranking tbody tr:not(.reference):visible";
const names = (page) => page.locator(`${ROWS} td:nth-child(2)`).allTextContents();
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

function scenario(name, text) {
  writeFileSync(join(lab, name), text);
  return name;
}

test("the answer comes first, and the ranking sorts, filters and picks", () =>
  withReport("default", ["--seeds", "5"], async (page, results) => {
    assert.equal(await page.locator("h1").textContent(), results.answers[0]);
    assert.deepEqual(await names(page), results.ranking.map((row) => row.name));
    assert.match(await page.locator("#repeat pre").first().textContent(), /compare --seeds 5$/);
    assert.equal(await page.locator("#waits polyline").count(), 3);
    assert.equal(await page.locator("#timeline polyline").count(), 3);
    assert.equal(await page.locator("#pareto circle").count(), results.ranking.length);
    assert.equal(
      await page.locator("#pareto circle:not([fill=white])").count(),
      results.ranking.filter((row) => row.front).length);
    assert.equal(await page.locator("#lending rect").count(), results.ranking[0].sites.length ** 2);

    const byCost = [...results.ranking].sort((a, b) => a.cost.mean - b.cost.mean);
    await page.getByRole("button", { name: "cost" }).click();
    assert.deepEqual(await names(page), byCost.map((row) => row.name));

    await page.locator("#filter").fill("local");
    const local = results.ranking.find((row) => row.policies.scheduler === "local");
    await page.locator(ROWS).getByText(local.name, { exact: true }).click();
    assert.equal(await page.locator("#sites .chosen").textContent(), local.name);
    assert.equal(await page.locator("#lending .chart").textContent(), "No site ran another's job.");
    assert.ok((await names(page)).length < results.ranking.length);

    const fits = (box) => box.scrollWidth <= box.clientWidth;
    await page.locator("#filter").fill("");
    assert.ok(await page.locator("#ranking .scroll").evaluate(fits));
    await page.setViewportSize({ width: 390, height: 800 });
    assert.equal(await overflows(page), false);
  }));

test("170 sites and every combination stay readable", () => {
  const file = scenario("wide.toml", `
    [[site]]
    name = "site"
    count = 170
    cores = [1, 2, 8, 1, 4]
    [[workload]]
    generator = "poisson"
    load = 0.9
    duration = "1h"
    runtime = "20m"`);
  const all = ["--scheduler", "all", "--discovery", "all", "--mutex", "all"];
  return withReport("wide", [file, ...all], async (page, results, report) => {
    assert.ok(results.ranking.length >= 252);
    assert.equal((await names(page)).length, results.ranking.length);
    assert.equal(await page.locator("#sites tbody tr").count(), 170);
    assert.equal(await overflows(page), false);
    assert.ok(await page.evaluate(() => document.documentElement.scrollHeight < 3000));
    const heights = await page.locator(".chart text").evaluateAll((labels) =>
      labels.map((label) => label.getBoundingClientRect().height));
    assert.ok(Math.min(...heights) >= 11);
    assert.ok(statSync(report).size < 8e6);
  });
});

test("a sweep has its charts, and a ranking for each load", () => {
  const sweeps = ["--sweep", "load=0.8,1.1", "--sweep", "random-k.k=1..3"];
  return withReport("sweep", ["hot-spot", "--seeds", "2", ...sweeps], async (page, results) => {
    assert.equal(await page.locator("#sweeps svg").count(), 3);
    await page.locator("#load").selectOption("1.1");
    assert.equal(await page.locator("h1:visible").textContent(), results.answers[1]);
    const rows = results.ranking.filter((row) => row.load_factor === 1.1);
    assert.deepEqual(await names(page), rows.map((row) => row.name));
  });
});

test("a site's name stays text, and a run with no waits still draws", () => {
  const name = "</script><b>R&D</b><!--";
  const file = scenario("names.toml", `
    site = [{ name = "${name}", cores = 1 }, { name = "Plzeň", cores = 1 }]
    job = [{ site = "${name}", submit = 0, runtime = 0, cores = 1 }]`);
  return withReport("names", [file, "--scheduler", "local"], async (page) => {
    assert.deepEqual(await page.locator("#sites td:first-child").allTextContents(), [name, "Plzeň"]);
    assert.equal(await page.locator("b", { hasText: "R&D" }).count(), 0);
  });
});

test("a study's first page prints on one sheet, and its sliders work by keyboard at 400 px", () =>
  withReport("study", ["hot-spot", "--scheduler", "weave", "--seeds", "2"], async (page, _, report) => {
    const study = JSON.parse(readFileSync(join(dirname(report), "study.json")));
    assert.equal(await page.locator("h1").textContent(), study.decision);
    assert.equal(await page.locator("#caveats li").count(), 3);

    await page.setViewportSize({ width: 400, height: 800 });
    assert.equal(await overflows(page), false);
    const isCut = (boxes) => boxes.some((box) => box.getBoundingClientRect().right > innerWidth);
    assert.equal(await page.locator("main *").evaluateAll(isCut), false);

    await page.keyboard.press("Tab");
    for (const step of study.what_if.filter((step) => step.question === "load")) {
      assert.equal(await page.locator(":focus").getAttribute("aria-valuetext"), step.name);
      assert.ok((await page.locator(".step:visible").first().textContent()).includes(step.name));
      await page.keyboard.press("ArrowRight");
    }

    await page.locator("#details").evaluate((details) => { details.hidden = true; });
    for (const format of ["A4", "Letter"]) {
      assert.equal((await page.pdf({ format })).toString("latin1").match(/\/Type \/Page\b/g).length, 1);
    }
  }, "study"));
