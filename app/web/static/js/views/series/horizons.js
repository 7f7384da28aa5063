// A pool's forecasts for a day, a week and 30 days, side by side with today's rates.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { horizonName, isTotal, USUAL_HOURS } from "../../measure.js";
import { problemText } from "../../problems.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { partName, PARTS, partValue } from "../parts.js";
import { getForecast } from "./models.js";

/** `chosen` is the forecast by `measure` itself, which is already at hand. */
export function horizonsCard(series, measure, modelId, chosen) {
  async function resultFor(hours) {
    const result = hours === chosen.horizon_hours
      ? { forecast: chosen }
      : await getForecast(series, { ...measure, horizon_hours: hours }, modelId);
    return { ...result, title: horizonName(hours) };
  }
  const content = loader(async () => {
    const results = await Promise.all(USUAL_HOURS.map(resultFor));
    const columns = [
      { title: "", text: true, cell: (row) => row.label },
      { title: "Today", cell: (row) => row.today },
      ...results.map(({ title, forecast }) => ({
        title,
        cell: (row) => (forecast ? row.ahead(forecast) : "–"),
      })),
    ];
    const reasons = results.filter((each) => each.problem)
      .map((each) => h("p.muted", `No forecast for ${each.title}. `, problemText(each.problem)));
    return [h("div.horizons", table("Horizons", columns, figures(chosen))), reasons];
  });
  return ui.card("By horizon", {}, content);
}

/** In words of their own, which a phone stacks so that they do not run into the next column's. */
const interval = (forecast) =>
  h("span.interval", format.apyInterval(forecast).split(" ").map((word) => h("span", `${word} `)));

/** The table's rows. Each draws `ahead(forecast)` under a horizon. */
function figures(chosen) {
  const apy = (value) => h("strong", format.percent(value));
  const partRows = Object.keys(PARTS).map((part) => ({
    label: partName(part),
    today: chosen.today && partValue(chosen.today[part]),
    ahead: ({ parts }) => (parts ? partValue(parts[part]) : "–"),
  }));
  return [
    {
      label: "APY",
      today: apy(chosen.trailing_apy_pct),
      ahead: (each) => apy(each.expected_apy_pct),
    },
    isTotal(chosen) && partRows,
    { label: `${format.level(chosen.level)} interval`, ahead: interval },
    isTotal(chosen) && { label: "Fall risk", ahead: (each) => format.chance(each.fall_chance) },
    { label: "Model", ahead: (each) => each.model },
    { label: "Test", ahead: (each) => ui.verdictBadge(each.verdict) },
  ].flat().filter(Boolean);
}
