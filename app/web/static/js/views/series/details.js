// A series' track record, the drivers of its forecast, and its data's health.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { bar } from "../../mini-charts.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import { card, details, facts, simulatedBadge } from "../../widgets.js";

const UNSCORED = {
  late: "made too late",
  bad_reading: "bad reading",
  corrected: "price corrected",
};

export function trackRecordCard(series) {
  const content = loader(async () => {
    const { rows, items, unit } = await get(`${seriesPath(series)}/track-record`, { limit: 50 });
    if (!rows.some((row) => row.scored)) {
      const waiting = rows.reduce((sum, row) => sum + row.pending, 0);
      const advice = "A forecast is scored once its target time is observed, if it was made " +
        "before then. Keep the data up to date.";
      if (!waiting) return empty("No forecast scored yet", advice);
      return empty(`${format.plural(waiting, "forecast")} waiting`, advice);
    }
    const scoreColumns = [
      {
        title: "Model",
        text: true,
        cell: (row) => [row.model, " ", h("small", `${row.horizon_hours} h`)],
      },
      { title: "Scored", key: "scored", as: format.count },
      { title: "MAE", key: "mae", as: format.metric, hint: unit },
      {
        title: "Baseline",
        key: "baseline_mae",
        as: format.metric,
        hint: "The MAE of the reference baseline",
      },
      { title: "Skill", key: "skill", as: format.skill },
      { title: "Coverage", key: "coverage", as: format.fraction, hint: "Of the 90% interval" },
    ];
    const forecastColumns = [
      { title: "For", key: "target_time", as: format.minute, text: true },
      { title: "Model", key: "model", text: true },
      { title: "Forecast", key: "forecast", as: format.price },
      { title: "Actual", key: "actual", as: format.price },
      { title: "Not scored", key: "unscored", as: (why) => UNSCORED[why] ?? "" },
    ];
    const newest = table("Served forecasts", forecastColumns, items.toReversed(), { page: 10 });
    return [table("Track record", scoreColumns, rows), details("The newest forecasts", newest)];
  });
  const about = "Forecasts that were really served, against what came next.";
  const element = card("Track record", { about, actions: simulatedBadge(series) }, content);
  return Object.assign(element, { refresh: content.refresh });
}

export function driversCard({ drivers, components, model }) {
  const largest = Math.max(...drivers.map((each) => Math.abs(each.effect_bps)));
  const effects = drivers.map(({ feature, effect_bps: effect }) => {
    const effectBar = bar(Math.abs(effect) / largest || 0, effect < 0 ? "bad" : "good");
    return barRow(feature, effectBar, `${format.signed(effect)} bp`);
  });
  const weights = Object.entries(components)
    .sort(([, a], [, b]) => b - a)
    .map(([name, weight]) => barRow(name, bar(weight), format.fraction(weight)));
  const advice = "This forecast has no drivers. Choose a tree model, such as xgboost, to see them.";
  return card(
    "Drivers",
    { about: "What moved this forecast's growth, in basis points." },
    effects.length ? h("div.bars", effects) : h("p.muted", advice),
    !(model in components) && [h("h3", `What ${model} is made of`), h("div.bars", weights)],
  );
}

const barRow = (name, element, value) => [h("span", name), element, h("span.number", value)];

export function healthCard(series) {
  const { listing, gaps, jumps } = series;
  const gapColumns = [
    { title: "From", key: "start", as: format.minute, text: true },
    { title: "Length", key: "hours", as: (hours) => format.duration(3600 * hours) },
  ];
  const jumpColumns = [
    { title: "At", key: "time", as: format.minute, text: true },
    { title: "Change", key: "change_pct", as: format.change },
  ];
  return card(
    "Data health",
    {},
    facts({
      Observations: format.count(series.observations),
      First: format.minute(series.first),
      Last: format.minute(series.last),
      "Usual spacing": series.spacing_hours && format.duration(3600 * series.spacing_hours),
      Gaps: format.count(series.gap_count),
      Jumps: format.count(series.jump_count),
      Source: [series.source, listing?.chain, listing?.symbol].filter(Boolean).join(", "),
      Address: listing?.address,
      "Last sync": listing && format.ago(series.last_sync),
      TVL: series.tvl == null ? null : format.dollars(series.tvl),
      Imbalance: series.imbalance == null ? null : format.fraction(series.imbalance),
      "Other columns": series.columns.join(", ") || "none",
    }),
    gaps.length > 0 && details("The longest gaps", table("Gaps", gapColumns, gaps)),
    jumps.length > 0 && details("The largest jumps", table("Jumps", jumpColumns, jumps)),
  );
}
