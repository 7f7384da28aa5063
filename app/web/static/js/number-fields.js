// Numbers as people type them. They are text fields, since a browser's number field drops a comma
// without a word, and reads 2,5 as 25.
//
// A field has a `name`, as in the API and the address, a `label`, and its `least` and `most`. It
// may have a `unit`, a `usual` value, and a `blank` that says what leaving it empty means. A
// `share` is a percentage on the page and a fraction elsewhere. A `whole` number has no decimals.

import { mistake } from "./problems.js";
import { input } from "./widgets.js";

// Digits, perhaps in groups of three, then any decimals and any multiple.
const NUMBER = /^(-?(?:\d+|[1-9]\d{0,2}(?:[, ]\d{3})+|(?=\.))(?:\.\d+)?) ?(k|m|bn?)?$/;
const MULTIPLES = { k: 1e3, m: 1e6, b: 1e9, bn: 1e9 };
const UNITS = { $: /^(us)?\$|(\$|usd|dollars?)$/, "%": /%$/, bp: /bps?$/, days: /days?$/ };

const written = new Intl.NumberFormat("en", { maximumFractionDigits: 10 }).format;
const withoutNoise = (value) => Number(value.toPrecision(15)); // 1.1 * 1000 is not quite 1100.

/** `value` is as in the API. Text from the address that is no number is shown as it is. */
export function numberInput(field, value) {
  const { name, label, unit, usual, blank, share } = field;
  const given = value ?? usual ?? "";
  const isNumber = given !== "" && Number.isFinite(Number(given));
  return input([label, unit].filter(Boolean).join(", "), {
    name,
    value: isNumber ? written(share ? 100 * given : given) : given,
    placeholder: blank ?? usual,
    autocomplete: "off",
  });
}

export const numberInputs = (fields, query) =>
  fields.map((field) => numberInput(field, query.get(field.name)));

/** The `fields` of a form's `values`, by name. */
export const readNumbers = (fields, values) =>
  Object.fromEntries(fields.map((each) => [each.name, readNumber(each, values.get(each.name))]));

/** As in the API. Throws an error that names the field, unless the text has one clear meaning. */
export function readNumber(field, typed) {
  const { label, unit, usual = null, least, most, share, whole } = field;
  if (!typed.trim()) return usual;
  const refusal = (cause) => mistake(`“${label}” is ${typed.trim()}. ${cause}`);
  const text = typed.toLowerCase().replace(/\s+/g, " ").replace("−", "-").trim();
  const bare = text.replace(UNITS[unit] ?? "", "").trim();
  const [, digits, multiple] = bare.match(NUMBER) ?? [];
  if (!digits || (multiple && digits.includes(","))) throw refusal(advice(bare, unit));
  if (unit === "$" && !multiple && /^[1-9]\d{0,2}\.\d{3}$/.test(digits)) {
    throw refusal("The point could mark thousands or cents. Use a comma for thousands.");
  }
  const value = withoutNoise(digits.replace(/[, ]/g, "") * (MULTIPLES[multiple] ?? 1));
  if (value < least || value > most) {
    throw refusal(`It must be from ${written(least)} to ${written(most)}.`);
  }
  if (whole && value % 1) throw refusal("It must be a whole number.");
  return share ? withoutNoise(value / 100) : value;
}

function advice(text, unit) {
  if (/^[\d., ]*\d,[\d., ]+[kmb]?$/.test(text)) {
    return "The comma is unclear. Use a point for decimals, and commas only between thousands.";
  }
  return unit === "$" ? "Write it in dollars, as 25,000 or 25k." : "Write it as a number.";
}
