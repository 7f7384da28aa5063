// A series' track record, and its data's health.

import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { asApy, isTotal, measureName, withCovariates } from "../../measure.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import { card, details, facts, simulatedBadge } from "../../widgets.js";

const UNSCORED = {
  late: "made too late",
  bad_reading: "bad reading",
  corrected: "price corrected",
};

const modelCell = (row) => [row.model, h("div", h("small", withCovariates(row)))];

/** Its `refresh()` shows the record by `currentMeasure()`. */
export function trackRecordCard(series, currentMeasure) {
  const about = h("span");
  const content = loader(async () => {
    const measure = currentMeasure();
    const { target, horizon_hours: hours } = measure;
    fill(about, `Forecasts of ${measureName(measure)} that were really served, against what came.`);
    const record = await get(`${seriesPath(series)}/track-record`, { target });
    const [rows, items] = [record.rows, record.items]
      .map((all) => all.filter((each) => each.horizon_hours === hours));
    if (!rows.some((row) => row.scored)) {
      const waiting = rows.reduce((sum, row) => sum + row.pending, 0);
      const advice = "A forecast is scored once its target time is observed, if it was made " +
        "before then. Keep the data up to date.";
      if (!waiting) return empty("No forecast scored yet", advice);
      return empty(`${format.plural(waiting, "forecast")} waiting`, advice);
    }
    const scoreColumns = [
      { title: "Model", key: "model", text: true, cell: modelCell },
      { title: "Scored", key: "scored", as: format.count },
      { title: "MAE", key: "mae", as: format.metric, hint: record.unit },
      {
        title: "Baseline",
        key: "baseline_mae",
        as: format.metric,
        hint: "The MAE of the reference baseline",
      },
      { title: "Skill", key: "skill", as: format.skill },
      { title: "Coverage", key: "coverage", as: format.fraction, hint: "Of the 90% interval" },
    ];
    const valueColumn = (title, key) =>
      isTotal(measure)
        ? { title: `${title} APY`, cell: (row) => format.percent(asApy(row, key, hours)) }
        : { title, key, as: format.price };
    const forecastColumns = [
      { title: "For", key: "target_time", as: format.minute, text: true },
      { title: "Model", key: "model", text: true },
      valueColumn("Forecast", "forecast"),
      valueColumn("Actual", "actual"),
      { title: "Not scored", key: "unscored", as: (why) => UNSCORED[why] ?? "" },
    ];
    const newest = table("Served forecasts", forecastColumns, items.toReversed(), { page: 10 });
    return [table("Track record", scoreColumns, rows), details("The newest forecasts", newest)];
  });
  const element = card("Track record", { about, actions: simulatedBadge(series) }, content);
  return Object.assign(element, { refresh: content.refresh });
}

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
