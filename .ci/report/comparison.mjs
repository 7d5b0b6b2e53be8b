// The page of a comparison, against results.json.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { assertBars, assertNumbers, assertTable, namesIn, readPoints } from "./figures.mjs";
import { assertBounded, assertClean, assertLaidOut, assertLegible } from "./legibility.mjs";
import { input, saved, withPage } from "./pages.mjs";

const chart = (page, title) => page.locator("figure", { has: page.getByRole("heading", { name: title }) });
const keysOf = (figure) => figure.locator(".legend text").allTextContents();
const tick = (page, name) => page.locator("#table-ranking").getByText(name, { exact: true }).click();

const MEASURES = {
  "Median wait": "p50_wait_s", "99th percentile": "p99_wait_s", "Longest wait": "max_wait_s", Slowdown: "bounded_slowdown",
  "Cores in use": "utilization", Cost: "cost", "Worst loss": "site_loss_s", "Messages a job": "messages_per_job",
  "Missed deadlines": "deadline_misses", "Wait for locks": "lock_wait_s", "Jobs undone": "undone",
};

function assertRanking(page, results, isShown = () => true, alone = "alone") {
  const rows = [...results.references, ...results.ranking].filter(isShown);
  const baseline = rows.find((row) => row.name === results.baseline);
  const change = (row) => {
    if (row === baseline) return "–";
    if (row.versus_baseline === "tie") return "tie";
    const share = row.difference.mean / baseline.wait_s.mean;
    return share >= 9 ? share : new RegExp(`^[−+]?${Math.abs(100 * share).toFixed(1)}%`);
  };
  return assertTable(page, "ranking", rows, {
    Policies: (row) => (row.name === "alone" ? alone : row.name),
    Rank: (row) => (row.tied ? `=${row.rank}` : row.rank),
    "Mean wait": (row) => [row.wait_s.mean, row.wait_s.ci95 || null],
    Change: change,
    "Pareto front": (row) => (row.front ? "yes" : "–"),
    "Share of the gain": (row) => row.rank && row.share_of_omniscient,
    "On the same jobs": (row) => row.same_jobs.wait_s.mean,
    ...Object.fromEntries(Object.entries(MEASURES).map(([name, key]) => [name, (row) => row[key].mean])),
  });
}

const assertSites = (page, row) => assertTable(page, "sites", row.sites, {
  Site: (site) => site.name,
  Verdict: (site) => new RegExp(`^${{ same: "no clear change", no_jobs: "has no jobs" }[site.verdict] ?? site.verdict}`, "i"),
  Cores: (site) => site.cores,
  "Wait alone": (site) => site.wait_alone_s,
  "Wait when sharing": (site) => site.wait_s,
  Lent: (site) => site.lent_core_s / 3600,
  Borrowed: (site) => site.borrowed_core_s / 3600,
});

const FEDERATION = ["compare", "--scheduler", "local,random,least-wait,two-choices,weave,flocking,round-robin,lending,work-stealing", "--seeds", "3"];

test("a comparison shows the JSON's figures and the terminal's sentences, legibly", () =>
  withPage("comparison", FEDERATION, async (page, results, { terminal }) => {
    assert.equal(await page.locator("h1").textContent(), results.answers[0]);
    for (const sentence of await page.locator("h1, #scope, #caveats li").allTextContents()) assert.ok(terminal.includes(sentence), sentence);
    await assertRanking(page, results);
    await assertSites(page, results.ranking[0]);
    const alone = results.references.find((row) => row.name === "alone");
    await assertBars(chart(page, "the leaders"), [...results.ranking.slice(0, 6), alone].map((row) => row.wait_s.mean));
    const points = await readPoints(chart(page, "One measure against another"));
    assert.equal(points.length, results.ranking.length);
    for (const { name, values } of points) {
      const row = results.ranking.find((own) => own.name === name);
      assertNumbers(values.join(" "), [row.messages_per_job.mean, row.wait_s.mean]);
    }
    await assertLegible(page);
  }));

test("a comparison sorts, filters, overlays and saves, and Back undoes each choice", () =>
  withPage("comparison", FEDERATION, async (page, results) => {
    const [usual, first] = [await namesIn(page, "ranking"), await keysOf(chart(page, "How long jobs wait"))];
    const all = [...results.references, ...results.ranking];
    await page.locator("#table-ranking").getByRole("button", { name: "Messages a job" }).press("Enter");
    await page.keyboard.press("Enter");
    const messages = (await namesIn(page, "ranking")).map((name) => all.find((row) => row.name === name).messages_per_job.mean);
    assert.deepEqual(messages, [...messages].sort((a, b) => b - a));

    await page.getByRole("searchbox", { name: "Filter: By mean wait" }).fill("loca");
    await page.keyboard.press("Enter");
    assert.deepEqual(await namesIn(page, "ranking"), ["local"]);
    const local = results.ranking.find((row) => row.name === "local");
    const [heading, line] = (await saved(page, "Save CSV: By mean wait")).split("\n").map((row) => row.split(","));
    assert.equal(Number(line[heading.indexOf("Mean wait (s)")]), local.wait_s.mean);

    await tick(page, "local");
    for (const title of ["How long jobs wait", "Use over time", "Backlog over time"]) {
      assert.deepEqual(await keysOf(chart(page, title)), [...first, "local"]);
    }
    await page.locator("#choice-under").selectOption("local");
    await assertSites(page, local);

    const charts = await page.getByRole("button", { name: /^Save SVG/ }).count();
    assert.equal(charts, await page.locator("svg").count());
    const svg = await saved(page, "Save SVG: How long jobs wait");
    const text = await page.evaluate((svg) => new DOMParser().parseFromString(svg, "image/svg+xml").documentElement.textContent, svg);
    assert.ok(text.startsWith("How long jobs wait") && text.includes("local") && !svg.includes("var("));

    await page.reload();
    assert.deepEqual(await namesIn(page, "ranking"), ["local"]);
    for (let step = 0; step < 5; step++) await page.goBack();
    assert.deepEqual(await namesIn(page, "ranking"), usual);
    assert.deepEqual(await keysOf(chart(page, "How long jobs wait")), first);
    assert.equal(await page.getByRole("searchbox", { name: "Filter: By mean wait" }).inputValue(), "");
    assert.equal(await page.locator("#choice-under").inputValue(), results.ranking[0].name);
  }));

test("one machine shows nothing of federations, and its timeline has each job where it ran", () => {
  // Under EASY the jobs run from 0, 100, 2 and 1,100 s.
  const log = input("four.csv", "submit,runtime,cores\n0,100,1\n1,1000,2\n2,10,1\n3,500,1\n");
  return withPage("machine", ["compare", "--trace", log, "--cores", "2"], async (page, results) => {
    await assertRanking(page, results, undefined, "as given");
    const words = await page.locator("body").innerText();
    assert.doesNotMatch(words, /\bsites\b|(each|per|worst) site|federat|sharing|lend|borrow|pooled|alone|messages|Pareto/i);

    const jobs = () => chart(page, "Jobs: as given").locator(".job").evaluateAll((all) => all.map((job) => job.textContent));
    const ran = ["1 core: waited 0 s, ran 100.0 s", "1 core: waited 0 s, ran 10.0 s", "2 cores: waited 99.0 s, ran 16.7 min", "1 core: waited 18.3 min, ran 8.3 min"];
    assert.deepEqual(await jobs(), ran);
    await page.getByLabel("Zoom").fill("5");
    assert.deepEqual(await jobs(), ran.slice(0, 2));
    await page.getByLabel("Move").fill("50");
    assert.deepEqual(await jobs(), ran.slice(2, 3));
    await assertLegible(page);
  });
});

test("a sweep's charts have the winner, a log scale and only caveats that apply, and Back restores the menu", () => {
  const sweeps = ["--sweep", "load=0.5,1.1", "--sweep", "sharing.lend_at_most=0.25,1", "--sweep", "random-k.k=1..5"];
  return withPage("sweep", ["compare", "hot-spot", "--scheduler", "random,least-wait", "--discovery", "random-k", "--seeds", "2", ...sweeps], async (page, results) => {
    assert.doesNotMatch(await page.locator("#caveats").textContent(), /No terms/);
    await page.getByLabel("Results with").selectOption("3");
    const isShown = (row) => row.load_factor === 1.1 && row.swept["sharing.lend_at_most"] === 1;
    assert.equal(await page.locator("h1").textContent(), results.answers[3]);
    await assertRanking(page, results, isShown);

    const byLoad = chart(page, "by load factor");
    const winner = results.ranking.find(isShown).name;
    await tick(page, winner);
    assert.ok((await keysOf(byLoad)).includes(winner));
    for (const { name, values } of await readPoints(byLoad)) {
      const isMeant = (row) => row.name === name && row.load_factor === Number(values[0]) && row.swept["sharing.lend_at_most"] === 1;
      assertNumbers(values[1], [...results.references, ...results.ranking].find(isMeant).wait_s.mean);
    }
    await byLoad.getByLabel("Log scale").setChecked(false);
    assert.doesNotMatch(await byLoad.locator(".axes").textContent(), /log scale/);
    await byLoad.getByLabel("Log scale").setChecked(true);
    assert.match(await byLoad.locator(".axes").textContent(), /log scale/);
    await assertLaidOut(page);

    while (new URL(page.url()).hash) await page.goBack();
    assert.equal(await page.getByLabel("Results with").inputValue(), "0");
    assert.equal(await page.locator("h1").textContent(), results.answers[0]);
  });
});

const manySites = (count) => input(`${count}.toml`, `
  site = [{ name = "site", count = ${count}, cores = [1, 2, 8, 1, 4] }]
  workload = [{ generator = "poisson", load = 0.9, duration = "1h", runtime = "20m" }]`);

test("1,000 sites", (context) =>
  withPage("sites", ["compare", manySites(1000), "--scheduler", "local,two-choices", "--discovery", "random-k"], async (page, results, { file }) => {
    await assertBounded(page, file, context);
    await assertSites(page, results.ranking[0]);
  }));

test("400 rows", (context) =>
  withPage("rows", ["compare", manySites(10), "--scheduler", "random,least-wait", "--discovery", "random-k", "--sweep", "random-k.k=1..200"], async (page, results, { file }) => {
    assert.equal(results.ranking.length, 400);
    await assertBounded(page, file, context);
    await assertRanking(page, results);
  }));

test("a name stays text in the page, in SVG and in CSV, and an absurd change is a factor", () => {
  const names = ["</script><b>R&D</b><!--", "=1+1", `Plzeň ${"x".repeat(90)}`];
  const jobs = Array.from({ length: 12 }, (_, index) => `{ site = "${names[index && 2 - (index % 2)]}", submit = ${index * 4000}, runtime = ${index > 0 ? 1 : 1e6} }`);
  const scenario = input("names.toml", `
    site = [${names.map((name) => `{ name = "${name}", cores = 1 }`)}]
    job = [${jobs}, { site = "=1+1", submit = 4000.99, runtime = 1 }]`);
  return withPage("names", ["compare", scenario, "--scheduler", "local,round-robin"], async (page, results, { file, terminal }) => {
    await page.locator("#choice-under").selectOption({ index: 1 });
    assert.deepEqual(await namesIn(page, "sites"), names);
    assert.equal(await page.locator("main b").count(), 0);
    assert.equal(readFileSync(file, "utf8").includes(names[0]), false);
    assert.match(await saved(page, "Save CSV: Each site"), /^'=1\+1,/m);
    assert.match(await saved(page, "Save SVG: Who lends"), /&lt;\/script&gt;&lt;b&gt;R&amp;D/);
    await assertRanking(page, results);
    for (const text of [terminal, await page.locator("#table-ranking").innerText()]) assert.match(text, /over 1,000×/);
    await assertLaidOut(page);

    await page.evaluate(() => { location.hash = "setting=9&show=<b>&zoom=-1&site=x&up=constructor&ranking.sort=toString"; });
    await assertClean(page, "at an address that names nothing");
  });
});
