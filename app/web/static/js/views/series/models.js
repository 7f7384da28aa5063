// The models that can forecast a series by a measure, and their forecasts.

import { get } from "../../api.js";
import { sameSpec } from "../../measure.js";
import { seriesPath } from "../../routes.js";

const UNTESTED = { id: "auto", model: "auto", label: "auto (untested)", isStandard: true };

const extrasOf = ({ protocol, covariates }) =>
  protocol === "standard" ? covariates : [protocol, ...covariates];

/** A model's name in the address. It tells apart those of other protocols and covariates. */
export function modelId(trained) {
  const { model, protocol, covariates, horizon_hours: hours } = trained;
  return extrasOf(trained).length ? [model, protocol, hours, ...covariates].join(":") : model;
}

/** `auto` comes first even with no benchmark, since the ranking and the plan use it. */
export function modelChoices({ trained }, measure) {
  const choices = trained.filter((each) => sameSpec(each, measure)).map((each) => {
    const extras = extrasOf(each).join(", ");
    const label = extras ? `${each.model} (${extras})` : each.model;
    return { ...each, id: modelId(each), label, isStandard: !extras };
  });
  const auto = ({ model }) => model === "auto";
  choices.sort((a, b) =>
    b.isStandard - a.isStandard || auto(b) - auto(a) || a.label.localeCompare(b.label)
  );
  return choices.some(({ id }) => id === "auto") ? choices : [UNTESTED, ...choices];
}

/** The model with this `id` if it serves the measure, or else the first that does. */
export function chooseModel(series, measure, id) {
  const choices = modelChoices(series, measure);
  return choices.find((each) => each.id === id) ?? choices[0];
}

/** Gives {forecast}, or {problem} if the history is too short or too sparse for one. */
export async function getForecast(series, measure, id) {
  const { model, benchmark, isStandard } = chooseModel(series, measure, id);
  const query = { ...measure, model, benchmark: isStandard ? null : benchmark };
  try {
    return { forecast: await get(`${seriesPath(series)}/forecast`, query) };
  } catch (error) {
    if (error.status !== 422) throw error;
    return { problem: error };
  }
}
