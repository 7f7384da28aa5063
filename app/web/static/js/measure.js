// A measure says what is forecast: a target, a horizon and, for total yield, a boost. Its fields
// have the same names in the page's address as in the API.

import { h } from "./dom.js";
import { input, segments } from "./widgets.js";

export const TARGET_NAMES = {
  total_yield: "Total yield",
  virtual_price: "Base yield",
  coin_price: "Price",
};
const POOL_TARGETS = ["total_yield", "virtual_price"];
export const USUAL_HOURS = [24, 168, 720];
export const MAX_HOURS = 720;
export const MAX_BOOST = 2.5;
const YEAR_HOURS = 365 * 24;

export const isTotal = ({ target }) => target === "total_yield";
export const sameSpec = (a, b) => a.target === b.target && a.horizon_hours === b.horizon_hours;
export const specOf = ({ target, horizon_hours }) => ({ target, horizon_hours });

export function horizonName(hours) {
  if (hours % 24) return `${hours} h`;
  return { 24: "1 day", 168: "1 week" }[hours] ?? `${hours / 24} days`;
}

/** [hours, name] pairs, which always hold the measure's own. */
export function horizonOptions(measure, horizons = USUAL_HOURS) {
  const allHours = [...new Set([...horizons, measure.horizon_hours])].sort((a, b) => a - b);
  return allHours.map((each) => [each, horizonName(each)]);
}

export const measureName = ({ target, horizon_hours: hours }) =>
  `${TARGET_NAMES[target].toLowerCase()} over ${horizonName(hours)}`;

/** Nothing unless the benchmark, board or forecast has covariates. */
export const withCovariates = ({ covariates }) =>
  covariates.length ? ` with ${covariates.join(", ")} as covariates` : "";

/** A row's growth from `last` to its field `name`, as an APY in percent. */
export function asApy(row, name, hours) {
  return row[name] == null ? null : 100 * ((row[name] / row.last) ** (YEAR_HOURS / hours) - 1);
}

/** The address's measure. By default 30 days of total yield if any of `series` has quotes. */
export function measureFrom(query, series, targets = POOL_TARGETS) {
  const usual = series.some((each) => each.has_quotes) ? "total_yield" : "virtual_price";
  const target = [query.get("target"), usual].find((each) => targets.includes(each)) ?? targets[0];
  const number = (name, most) => {
    const value = Number(query.get(name));
    return value >= 1 && value <= most ? value : null;
  };
  const hours = Math.round(number("horizon_hours", MAX_HOURS)) || (isTotal({ target }) ? 720 : 24);
  return normalised({ target, horizon_hours: hours, boost: number("boost", MAX_BOOST) });
}

/** The API refuses a boost of anything but total yield. */
const normalised = ({ boost, ...spec }) => ({
  ...spec,
  boost: isTotal(spec) && boost > 1 ? boost : null,
});

/** Calls `onpick` with each new measure. A control with only one choice is left out. */
export function measureControls(measure, onpick, targets = POOL_TARGETS, horizons = USUAL_HOURS) {
  const chosen = { ...measure };
  const setter = (name) => (value) => {
    chosen[name] = value;
    boost.hidden = !isTotal(chosen);
    onpick(normalised(chosen));
  };
  const boost = input("veCRV boost", {
    type: "number",
    value: measure.boost ?? 1,
    min: 1,
    max: MAX_BOOST,
    step: 0.01,
    required: true,
    title: `From 1, unboosted, to ${MAX_BOOST}`,
    onchange: ({ target }) => target.reportValidity() && setter("boost")(target.valueAsNumber),
  });
  boost.hidden = !isTotal(measure);
  function choice(label, name, options) {
    const control = segments(label, options, measure[name], setter(name), name);
    return options.length > 1 && h("div.field.fitted", h("span", label), control);
  }
  return [
    choice("Measure", "target", targets.map((each) => [each, TARGET_NAMES[each]])),
    choice("Horizon", "horizon_hours", horizonOptions(measure, horizons)),
    boost,
  ];
}
