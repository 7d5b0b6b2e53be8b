// What the page shows for the chosen load and row, and how the reader changes them.

const data = JSON.parse(document.getElementById("data").textContent);
const one = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const show = (section, nodes) => one(`#${section} .chart`).replaceChildren(...nodes);
const nothing = (why) => [html("p", {}, why)];

const MEASURES = {
  wait: ["mean wait", duration],
  messages: ["messages a job", number],
  cost: ["cost", number],
  loss: ["site loss", duration],
  worst: ["wait at the worst site", duration],
  fairness: ["fairness", number],
};

// The page of one machine has no sections on sharing.
const isFederation = one("#sites") !== null;

let load, chosen;

// The chosen row and the references, each with a line through `points(detail)`.
function lines(points) {
  const color = (row) => (row.name === "pooled" ? GREEN : ORANGE);
  const rows = new Set([chosen, ...load.rows.filter((row) => row.reference)]);
  return [...rows].map((row) => (
    { name: row.name, color: row.reference ? color(row) : BLUE, points: points(row.detail) }));
}

function drawWaits() {
  const curves = lines((detail) => [...detail.waits]);
  const longest = Math.max(1, ...curves.flatMap(({ points }) => points.map(([wait]) => wait)));
  for (const { points } of curves) if (points.at(-1)?.[1] === 1) points.push([longest, 1]);
  const lowest = Math.min(0.9, ...curves.flatMap(({ points }) => points.map(([, share]) => share)));
  const y = linearAxis("jobs started", lowest, 1, percent);
  show("waits", lineChart(wideAxis("wait", 1, longest, duration), y, curves));
}

function drawTimeline() {
  const field = one("#timeline-y").value;
  const end = Math.max(...lines((detail) => detail.step_s * detail.busy.length).map(({ points }) => points));
  const [unit, name] = end > 3 * 86400 ? [86400, "days"] : end > 7200 ? [3600, "hours"] : [60, "minutes"];
  const curves = lines((detail) => detail[field].map((value, index) => [(index + 0.5) * detail.step_s / unit, value]));
  const highest = Math.max(0, ...curves.flatMap(({ points }) => points.map(([, value]) => value)));
  const y = field === "busy" ? linearAxis("cores in use", 0, 1, percent) : linearAxis("jobs waiting", 0, highest, number);
  show("timeline", lineChart(linearAxis(name, 0, end / unit, number), y, curves));
}

function drawPareto() {
  const rows = load.rows.filter((row) => !row.reference);
  if (rows.length === 0) return show("pareto", nothing("No combination finished."));
  const keys = [one("#pareto-x").value, one("#pareto-y").value];
  const [x, y] = keys.map((key) => fittedAxis(MEASURES[key][0], rows.map((row) => row[key]), MEASURES[key][1]));
  show("pareto", scatterChart(x, y, rows.map((row) => ({
    name: row.name,
    at: keys.map((key) => row[key]),
    filled: row.pareto,
    chosen: row === chosen,
    choose: () => choose(row),
  })), edge(rows.filter((row) => row.pareto), keys)));
}

// The places of the rows that no other beats in both of two measures, best in the first one first.
function edge(rows, [x, y]) {
  const excess = (key, a, b) => (key === "fairness" ? b[key] - a[key] : a[key] - b[key]);
  const unbeaten = [];
  for (const row of rows.sort((a, b) => excess(x, a, b) || excess(y, a, b))) {
    if (unbeaten.length === 0 || excess(y, row, unbeaten.at(-1)) < 0) unbeaten.push(row);
  }
  return unbeaten.map((row) => [row[x], row[y]]);
}

function drawLending() {
  const { names, core_hours: cells } = chosen.detail.lending;
  const lends = cells.some((row) => row.some((hours) => hours > 0));
  show("lending", lends ? matrixChart(names, cells) : nothing("No site ran another's job."));
}

function drawSites() {
  const cell = (value, format) => (value === null ? html("td", {}, "-") : html("td", { "data-key": value }, format(value)));
  const rows = chosen.sites.map(([alone, federated, lent, borrowed, verdict], index) => html("tr", {},
    html("td", { class: "text" }, load.sites[index].name),
    cell(load.sites[index].cores, whole),
    cell(alone, duration),
    cell(federated, duration),
    cell(lent, whole),
    cell(borrowed, whole),
    html("td", { class: `text ${verdict.split(":")[0]}` }, verdict)));
  one("#sites tbody").replaceChildren(...rows);
  one("#tally").textContent = chosen.tally;
  sortRows(one("#sites table"));
}

function choose(row) {
  chosen = row;
  for (const line of all("#ranking tbody tr")) {
    if (load.rows[line.dataset.row] === row) line.setAttribute("aria-current", "true");
    else line.removeAttribute("aria-current");
  }
  for (const name of all(".chosen")) name.textContent = row.name;
  for (const draw of [drawWaits, drawTimeline]) draw();
  if (isFederation) for (const draw of [drawPareto, drawLending, drawSites]) draw();
}

function chooseLoad(index) {
  load = data.loads[index];
  for (const part of all("[data-load]")) part.hidden = Number(part.dataset.load) !== index;
  const row = load.rows.find((row) => !row.reference && row.name === chosen?.name)
    ?? load.rows.find((row) => !row.reference) ?? load.rows[0];
  for (const part of all("#waits, #pareto, #timeline, #lending, #sites")) part.hidden = !row;
  if (row) choose(row);
}

// Sorts by the marked heading: numbers by value, then text. A cell without a value goes last.
function sortRows(table) {
  const heading = table.querySelector("th[aria-sort]");
  if (!heading) return;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (a.dataset.key && b.dataset.key) return sign * (a.dataset.key - b.dataset.key);
    if (a.dataset.key || b.dataset.key) return a.dataset.key ? -1 : 1;
    return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  });
  table.tBodies[0].append(...rows);
}

for (const heading of all("th")) {
  heading.addEventListener("click", () => {
    const order = heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    sortRows(heading.closest("table"));
  });
}
for (const line of all("#ranking tbody tr")) {
  line.addEventListener("click", () => choose(load.rows[line.dataset.row]));
  line.addEventListener("keydown", ({ key }) => key === "Enter" && line.click());
}
one("#filter").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(" ");
  for (const line of all("#ranking tbody tr:not(.reference)")) {
    line.hidden = !words.every((word) => line.cells[1].textContent.toLowerCase().includes(word));
  }
});
for (const [id, first] of isFederation ? [["#pareto-x", "messages"], ["#pareto-y", "wait"]] : []) {
  one(id).append(...Object.entries(MEASURES).map(([value, [title]]) => html("option", { value }, title)));
  one(id).value = first;
  one(id).addEventListener("change", drawPareto);
}
one("#timeline-y").addEventListener("change", drawTimeline);
one("#load")?.addEventListener("change", ({ target }) => chooseLoad(target.selectedIndex));
chooseLoad(one("#load")?.selectedIndex ?? 0);
