// Formats numbers and times for display. Every time is UTC.

const BLANK = "–";

function numbers(options, suffix = "") {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? BLANK : format(value).replace("-", "−") + suffix);
}

const places = (count) => ({ minimumFractionDigits: count, maximumFractionDigits: count });
const twoPlaces = numbers({ ...places(2), signDisplay: "negative" }, "%");
const huge = numbers({ notation: "scientific", maximumSignificantDigits: 2 }, "%");

export const count = numbers(places(0));
export const significant = (digits) =>
  numbers({ minimumSignificantDigits: digits, maximumSignificantDigits: digits });
export const price = significant(7);
export const metric = significant(3);
export const brief = numbers({ maximumSignificantDigits: 4 });
export const signed = numbers({ maximumSignificantDigits: 2, signDisplay: "exceptZero" });
export const dollars = numbers({
  style: "currency",
  currency: "USD",
  notation: "compact",
  maximumSignificantDigits: 3,
});
const wholeDollars = numbers({ style: "currency", currency: "USD", ...places(0) });
const withCents = numbers({ style: "currency", currency: "USD" });
/** A sum in full, where `dollars` would shorten it. */
export const money = (value) =>
  (Math.abs(value) >= 100 || Number.isInteger(value) ? wholeDollars : withCents)(value);
export const change = numbers({ ...places(2), signDisplay: "exceptZero" }, "%");
/** A burst of yield, compounded for a year, can run to dozens of digits. */
export const percent = (value) => (Math.abs(value) < 1e6 ? twoPlaces : huge)(value);
/** These three take fractions. */
export const fraction = numbers({ ...places(1), style: "percent" });
export const skill = numbers({ ...places(1), style: "percent", signDisplay: "exceptZero" });
export const level = (value) => `${Math.round(100 * value)}%`;

const wholePercent = numbers({ ...places(0), style: "percent" });

/** Of a probability, which is never shown as certain. */
export function chance(value) {
  if (value == null) return BLANK;
  return value < 0.01 ? "<1%" : value > 0.99 ? ">99%" : wholePercent(value);
}

export function range(low, high, as) {
  if (low == null) return BLANK;
  return high == null ? `${as(low)} or more` : `${as(low)} to ${as(high)}`;
}

export const apyInterval = (row) => range(row.apy_lower_pct, row.apy_upper_pct, percent);
export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
export const days = (n) => (n < 1 ? "Under a day" : plural(Math.round(n), "day"));
export const day = (time) => time?.slice(0, 10) ?? BLANK;
export const minute = (time) => (time ? `${day(time)} ${time.slice(11, 16)} UTC` : BLANK);

const UNITS = { y: 31_557_600, mo: 2_629_800, d: 86_400, h: 3_600, min: 60, s: 1, ms: 0.001 };
const short = numbers({ maximumSignificantDigits: 2 });

export function duration(seconds) {
  if (seconds == null) return BLANK;
  const unit = Object.keys(UNITS).find((each) => seconds >= UNITS[each]);
  return unit ? `${short(seconds / UNITS[unit])} ${unit}` : "<1 ms";
}

export function ago(time) {
  if (!time) return "never";
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

export function list(names, most = 6) {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${count(rest)} more` : "");
}
