// Files that the reader saves from the page.
import { printable } from "../charts/format.js";
import { element } from "./dom.js";

/** `contents` gives the file's text when it is wanted. */
export function saveButton(words, what, fileName, contents) {
  const save = () => {
    const href = URL.createObjectURL(new Blob([contents()], { type: "application/octet-stream" }));
    element("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return element("button", { type: "button", "aria-label": `${words}: ${what}`, click: save }, words);
}

export const fileStem = (title) => title.toLowerCase().match(/[\p{L}\p{N}]+/gu).join("-").slice(0, 80);

/** Numbers are exact, and no spreadsheet takes a text for a formula. */
export function toCsv(rows) {
  const field = (value) => {
    if (typeof value !== "string") return Number.isFinite(value) ? `${value}` : "";
    const text = printable(value).replace(/^(?=\s*[=+\-@])/, "'");
    return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => `${row.map(field).join(",")}\n`).join("");
}
