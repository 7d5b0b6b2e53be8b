// Makes reports with the real command, and opens them as a reader would, offline.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

export const WIDE = { width: 1280, height: 720 };
export const NARROW = { width: 400, height: 800 };

const DOCUMENTS = { compare: "results.json", study: "study.json", validate: "validation.json" };

/** Writes an input into the current folder, and gives its name. */
export function input(name, text) {
  writeFileSync(name, text);
  return name;
}

/** Runs a command into the folder `name`, and hands `check` its open page and its JSON. Any error or request in the page fails. */
export async function withPage(name, [command, ...args], check) {
  const { status, stdout, stderr } = spawnSync(process.env.GRIDWEAVE, [command, ...args, "--out", name], { encoding: "utf8", maxBuffer: 1e9 });
  assert.equal(status, 0, stderr);
  const terminal = stdout + stderr;
  const file = join(name, "report.html");
  const page = await browser.newPage({ offline: true, viewport: WIDE });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || request.url().startsWith("blob:") || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(problems, []);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  await check(page, JSON.parse(readFileSync(join(name, DOCUMENTS[command]))), { terminal, file });
  assert.deepEqual(problems, []);
  await page.close();
}

/** The text of the file that a button saves. */
export async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: button }).first().click()]);
  return readFileSync(await download.path(), "utf8");
}

/** The processor seconds that the page's own thread spends on `action`, which other programs do not stretch. */
export async function cost(page, action) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const before = await spent();
  await action();
  await page.evaluate(() => new Promise(requestAnimationFrame));
  return (await spent()) - before;
}
