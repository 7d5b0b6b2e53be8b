// What all pages share: their data, their top, their opening and their sections.
import { capital } from "../charts/format.js";
import { element, folded, note, prose } from "./dom.js";
import { layOut } from "./view.js";

/** Its `kind`, `scenario`, `version` and `command`, and in `data` what is particular to its kind. */
export const report = JSON.parse(document.getElementById("data").textContent);

export function showPage(scope, body) {
  document.body.prepend(
    element("header", { class: "masthead" },
      element("span", {}, element("b", {}, `Gridweave ${report.kind}`), " ", report.scenario),
      element("span", { id: "scope" }, scope.replace(`${report.scenario}: `, ""))),
    element("main", {}, body));
  layOut();
}

const SIGNS = { good: "✓", doubtful: "!", bad: "✕", chosen: "★" };

/** A few words in a tone, which has a sign as well as a color. */
export const verdict = (tone, words, kind = "") => element("span", { class: `verdict ${tone} ${kind}` },
  SIGNS[tone] && element("span", { "aria-hidden": "true" }, SIGNS[tone]), capital(words));

const SITE_VERDICTS = {
  gains: ["good", "gains"],
  loses: ["bad", "loses"],
  mixed: ["doubtful", "mixed"],
  same: ["plain", "no clear change"],
  no_jobs: ["plain", "has no jobs of its own"],
};

/** The column that says whether a site gains. `site` gives a row's site, whose `reason` may say more. */
export function verdictColumn(site = (row) => row) {
  const words = (row) => site(row).reason ?? SITE_VERDICTS[site(row).verdict][1];
  return { name: "Verdict", of: words, show: (row) => verdict(SITE_VERDICTS[site(row).verdict][0], words(row)) };
}

/** The answer, under a `badge` that says what it rests on. A doubtful or bad tone changes its whole look. */
export const headline = ({ tone = "plain", badge }, text, ...more) =>
  element("div", { class: `headline stack ${tone}` },
    badge && verdict(tone, badge, "badge"), element("h1", { tabindex: -1 }, prose(text)), more);

/** Each is a name, an amount, and a remark. */
export const tiles = (...all) => element("dl", { class: "tiles" }, all.filter(Boolean).map(([name, amount, remark]) =>
  element("div", {}, element("dt", {}, name), element("dd", { class: "amount" }, amount),
    remark && element("dd", { class: "remark" }, prose(remark)))));

/** `short` is its name among the page's contents. */
export const section = (short, title, ...children) =>
  element("section", { class: "stack", id: short.toLowerCase().replaceAll(" ", "-"), "data-short": short },
    element("h2", { tabindex: -1 }, title), children);

/** The opening, the links to the sections, and the sections. The address is for choices, so a link leaves it alone. */
export function chapters(opening, ...all) {
  const sections = all.flat().filter(Boolean);
  const link = (part) => {
    const click = (event) => {
      event.preventDefault();
      part.scrollIntoView();
      part.firstChild.focus({ preventScroll: true });
    };
    return element("a", { href: `#${part.id}`, click }, part.dataset.short);
  };
  return element("div", {},
    element("div", { class: "opening stack" }, opening),
    element("nav", { class: "contents", "aria-label": "Contents" }, sections.map(link)),
    sections);
}

export const repeatSection = (remark, scenarioText) => section("Repeat it", `Repeat this ${report.kind}`,
  report.command && element("pre", {}, report.command),
  note(`Made by Gridweave ${report.version}. ${remark}`),
  scenarioText && element("div", { class: "screen-only" }, folded("The scenario", element("pre", {}, scenarioText))));
