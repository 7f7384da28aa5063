// A model's test predictions for one series, against what happened.

import { downloadCsv, get } from "../../api.js";
import { band, brokenLine, chart, PERCENT_AXIS, PRICE_AXIS, redraw } from "../../charts.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { asApy, isTotal, measureName } from "../../measure.js";
import { saver, setting } from "../../routes.js";
import { actionButton, card, segments, simulatedBadge } from "../../widgets.js";

const POINTS = 1000;
const SHORTEST_GAP_MS = 3 * 86_400_000;
const GAP_STEPS = 5; // Thinning makes the steps uneven, so a gap is several of the usual ones.

const growthIn = (ticksuffix, perUnit) => ({
  value: (row, name) => (row[name] == null ? null : perUnit * (row[name] / row.last - 1)),
  axis: { ticksuffix, hoverformat: ",.3~r" },
});
const PLOTS = [["growth", "Growth"], ["price", "Price"]];
const PRICE = { value: (row, name) => row[name], axis: PRICE_AXIS };

export function predictionsCard(series, choice) {
  const { model, benchmark, horizon_hours: hours } = choice;
  const [path, query] = [`benchmarks/${benchmark}/predictions`, { series: series.name, model }];
  const growth = isTotal(choice)
    ? { value: (row, name) => asApy(row, name, hours), axis: PERCENT_AXIS }
    : series.kind === "pool" ? growthIn(" bp", 1e4) : growthIn("%", 100);
  const plot = () => (setting("plot") === "price" && !isTotal(choice) ? "price" : "growth");
  const content = loader(async () => {
    const { items, level } = await get(path, { ...query, points: POINTS });
    // One loss or jump would flatten every other day, and no score counts it.
    const scored = items.filter((each) => each.scored && !each.one_off_pct);
    const rows = isTotal(choice) ? withGaps(scored) : scored;
    const x = rows.map((each) => each.target_time);
    return chart("Test predictions against what happened", (colours) => {
      const unit = plot() === "price" ? PRICE : growth;
      const [actual, forecast, lower, upper] = ["actual", "forecast", "lower", "upper"]
        .map((name) => rows.map((row) => unit.value(row, name)));
      return {
        traces: [
          band(`${format.level(level)} interval`, x, lower, upper, colours.forecast),
          brokenLine("What happened", x, actual, colours.accent),
          brokenLine(model, x, forecast, colours.forecast),
        ],
        layout: { yaxis: unit.axis },
        spiky: true,
      };
    });
  });
  const about = `What ${model} predicted for ${measureName(choice)}, on data that it had not seen.`;
  const output = h("div.output");
  const actions = [
    simulatedBadge(series),
    !isTotal(choice) && segments("Plot", PLOTS, plot(), saver("plot", () => redraw(content))),
    actionButton("CSV", output, () => downloadCsv(path, query)),
  ];
  return card("Test predictions", { about, actions }, output, content);
}

/** Adds a row with no values at each gap, which breaks the lines. */
function withGaps(rows) {
  const times = rows.map((row) => Date.parse(row.target_time));
  const steps = times.map((time, at) => time - (times[at - 1] ?? time));
  const usual = steps.toSorted((a, b) => a - b)[Math.floor(steps.length / 2)];
  const longest = Math.max(SHORTEST_GAP_MS, GAP_STEPS * usual);
  return rows.flatMap((row, at) =>
    steps[at] > longest ? [{ target_time: row.target_time }, row] : row
  );
}
