// Numbers for people. They are spelled as in the reports' sentences, in any locale.

const TIME_UNITS = [
  { below: 0.9995, size: 0.001, name: "ms" },
  { below: 120, size: 1, name: "s" },
  { below: 7200, size: 60, name: "min" },
  { below: 172800, size: 3600, name: "h" },
  { below: Infinity, size: 86400, name: "d" },
];

export const isNumber = (value) => Number.isFinite(value);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
export const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** `13,904.77`. Zero has no sign. */
export function fixed(value, decimals = 0) {
  const [whole, fraction] = Math.abs(value).toFixed(decimals).split(".");
  const digits = whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
  return value < 0 && /[1-9]/.test(digits) ? `−${digits}` : digits;
}

/** A round number as briefly as an axis needs it: `0.25`, `12,000`, `4M`. */
export function brief(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 1e-14 && size < 1e-5)) return value.toExponential(0);
  const [unit, name] = [[1e12, "T"], [1e9, "G"], [1e6, "M"]].find(([unit]) => size >= unit) ?? [1, ""];
  return fixed(value / unit, 6).replace(/\.?0+$/, "") + name;
}

export const plural = (count, noun) => `${fixed(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const timeUnit = (seconds) => TIME_UNITS.find(({ below }) => Math.abs(seconds || 1) < below);

/** Seconds in the unit that reads best, as the reports' sentences have them. */
export function duration(seconds) {
  if (seconds === 0) return "0 s";
  const { size, name } = timeUnit(seconds);
  return `${fixed(seconds / size, size < 1 ? 0 : 1)} ${name}`;
}

/** A relative change: `−12.5%`. From tenfold it is a factor, since nobody can read `+6,700%`. */
export function change(share) {
  if (share >= 999) return "over 1,000×";
  if (share >= 9) return `${fixed(1 + share)}×`;
  const percent = fixed(100 * share, 1);
  return `${share > 0 && percent !== "0.0" ? "+" : ""}${percent}%`;
}

/**
 * One way to spell all of `values`, which are seconds (`"s"`), shares of one (`"share"`), relative
 * changes (`"change"`) or plain numbers. `digits` gives a value without the unit's `name`.
 */
export function commonFormat(values, unit) {
  if (unit === "change") return { name: "", digits: change, spell: change };
  const sizes = values.filter((value) => isNumber(value) && value !== 0).map(Math.abs).sort((a, b) => a - b);
  const median = sizes[sizes.length >> 1] ?? 0;
  const { size, name } = unit === "s" ? timeUnit(median) : unit === "share" ? { size: 0.01, name: "%" } : { size: 1, name: "" };
  const [typical, smallest] = [median / size, sizes[0] / size];
  const isWhole = sizes.every((value) => Number.isInteger(value / size));
  const decimals = isWhole ? 0 : unit === "share" ? 1 : typical < 10 ? 2 : typical < 100 || smallest < 10 ? 1 : 0;
  const digits = (value) => {
    const isHidden = value > 0 && value / size < 0.5 * 10 ** -decimals;
    return isHidden ? `<${fixed(10 ** -decimals, decimals)}` : fixed(value / size, decimals);
  };
  return { name, digits, spell: (value) => digits(value) + (unit === "s" ? ` ${name}` : name) };
}

/** One value by itself, with its unit. */
export const spell = (value, unit) => (unit === "s" ? duration(value) : commonFormat([value], unit).spell(value));

/** The text on one line, with its control codes spelled out, as the terminal has it. */
export const printable = (text) =>
  String(text).replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, (code) => `\\u{${code.codePointAt(0).toString(16)}}`);
