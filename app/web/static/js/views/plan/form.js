// The question that a plan answers. Its fields have the same names in the address as in the API.

import { h } from "../../dom.js";
import { horizonOptions, MAX_BOOST, measureFrom } from "../../measure.js";
import { numberInput, numberInputs, readNumbers } from "../../number-fields.js";
import * as ui from "../../widgets.js";
import { includeFlaggedCheckbox } from "../flags.js";
import { AMOUNT, LEAST_TVL, TERMS } from "./fields.js";
import { holdingRows, readHoldings } from "./holdings.js";

const BOOST = { name: "boost", label: "veCRV boost", least: 1, most: MAX_BOOST, blank: "1" };
const SETTINGS = [...TERMS, LEAST_TVL, BOOST];

/** Its `question()` reads the controls, and throws an error that names any that is unclear. */
export function planForm(pools, query, onask) {
  const denomination = query.get("denomination");
  const units = new Set(pools.map((each) => each.denomination).filter(Boolean));
  const measure = measureFrom(query, [], ["total_yield"]);
  const settings = ui.details(
    "Costs and limits",
    h(
      "div.stack",
      h("div.fields", numberInputs(SETTINGS, query)),
      h("small", "A basis point (bp) is 0.01% of the money moved. TVL is all that a pool holds."),
      includeFlaggedCheckbox(query),
    ),
  );
  // What shapes the answer should not be out of sight.
  settings.open = query.has("include_flagged") ||
    SETTINGS.some(({ name, usual }) => query.has(name) && Number(query.get(name)) !== usual);

  const element = ui.form(
    "Make a plan",
    onask,
    h(
      "div.group",
      numberInput({ ...AMOUNT, blank: "25,000 or 25k" }, query.get(AMOUNT.name)),
      h("small", "All the money, with what is held. Leave it blank to plan only what is held."),
    ),
    h(
      "div.fields",
      ui.select("Denomination", [["", "Automatic"], ...[...units].sort()], {
        name: "denomination",
        value: denomination,
      }),
      ui.select("Horizon", horizonOptions(measure), {
        name: "horizon_hours",
        value: measure.horizon_hours,
      }),
    ),
    holdingRows(pools, query.get("hold")),
    settings,
  );
  return Object.assign(element, { question: () => readQuestion(new FormData(element)) });
}

function readQuestion(values) {
  const chosen = ["denomination", "horizon_hours", "include_flagged"];
  return {
    ...readNumbers([AMOUNT, ...SETTINGS], values),
    ...Object.fromEntries(chosen.map((name) => [name, values.get(name)])),
    hold: readHoldings(values),
  };
}
