// A series' history, with its forecast.

import { get } from "../../api.js";
import * as charts from "../../charts.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { isTotal } from "../../measure.js";
import { saveInUrl, seriesPath } from "../../routes.js";
import { card, segments, simulatedBadge } from "../../widgets.js";
import { PARTS } from "../parts.js";
import { coinCharts } from "./coins.js";

const PERIODS = [["7", "7 d"], ["30", "30 d"], ["90", "90 d"], ["365", "1 y"], ["all", "All"]];
const POINTS = 1000;
const APY_AXIS = { ...charts.PERCENT_AXIS, rangemode: "tozero" };

/** It does not wait for the forecast, which `showForecast` adds. `showTarget` loads another. */
export function historyCard(series, target, period) {
  const isPool = series.kind === "pool";
  const view = { target, days: period ?? (isTotal({ target }) ? "90" : "30") };
  const content = loader(async () => {
    const days = view.days === "all" ? null : view.days;
    const query = { target: view.target, points: POINTS, days };
    const history = await get(`${seriesPath(series)}/history`, query);
    return [ownCharts(isPool, history, view), coinCharts(history.coins)];
  });
  function showForecast(forecast) {
    view.forecast = forecast;
    charts.redraw(content);
  }
  function showPeriod(days) {
    view.days = days;
    saveInUrl({ days });
    content.refresh();
  }
  function showTarget(other) {
    if (other === view.target) return;
    view.target = other;
    content.refresh();
  }
  const actions = [
    simulatedBadge(series),
    charts.spikesCheckbox(),
    segments("Period", PERIODS, view.days, showPeriod),
  ];
  const element = card("History and forecast", { actions }, content);
  return Object.assign(element, { showForecast, showTarget });
}

function ownCharts(isPool, history, view) {
  const growth = growthChart(isPool, history, view);
  if (!history.price.times.length) return growth;
  const price = priceChart(isPool, history.price, view);
  return h("div.columns.uneven", isPool ? [growth, price] : [price, growth]);
}

function growthChart(isPool, history, view) {
  const { times, values } = history.daily;
  if (!times.length) {
    return empty("No daily growth to show", "It takes a day of data, at a credible rate.");
  }
  const title = isTotal(history)
    ? "Total APY and its known parts, unboosted"
    : `${isPool ? "APY" : "Return"} over each 24 hours`;
  return charts.titledChart(title, (colours) => {
    const { forecast } = view;
    const yields = [forecast?.apy_pct, forecast?.apy_lower_pct, forecast?.apy_upper_pct];
    const drawn = forecast?.target === history.target && yields.every((each) => each != null);
    const ahead = drawn ? yields : [];
    // Beyond a day, the forecast is the average over its horizon, and not the rate at its end.
    const starts = forecast?.horizon_hours > 24 ? ahead : ahead.map(() => values.at(-1));
    const shaded = { fill: "tozeroy", fillcolor: charts.translucent(colours.accent) };
    return {
      traces: [
        isTotal(history)
          ? partLines(history, colours)
          : charts.line("Observed", times, values, colours.accent, shaded),
        drawn ? fan(forecast, starts, ahead, colours) : [],
      ],
      layout: { yaxis: APY_AXIS, showlegend: true },
      spiky: true,
    };
  });
}

function partLines({ daily, parts }, colours) {
  const draw = (name, { times, values }, colour, width) =>
    charts.brokenLine(name, times, values, colour, { width });
  return [
    draw("Total", daily, colours.text, 2),
    Object.entries(parts).map(([part, line]) => draw(PARTS[part], line, colours[part], 1.3)),
  ];
}

function priceChart(isPool, { times, values }, view) {
  return charts.titledChart(isPool ? "Virtual price" : "Price", (colours) => {
    const { forecast } = view;
    // Total yield is forecast as an index, which is no price.
    const prices = forecast && !isTotal(forecast) &&
      [forecast.forecast, forecast.lower, forecast.upper];
    const ahead = prices ? fan(forecast, prices.map(() => forecast.last), prices, colours) : [];
    return {
      traces: [charts.line("Observed", times, values, colours.accent), ahead],
      layout: { yaxis: charts.PRICE_AXIS, showlegend: true },
      spiky: true,
    };
  });
}

/** The forecast and its interval. `starts` and `ends` are each [median, lower, upper]. */
function fan(forecast, starts, ends, { forecast: color }) {
  const x = [forecast.as_of, forecast.target_time];
  const [medians, lowers, uppers] = ends.map((end, at) => [starts[at], end]);
  const [median, lower, upper] = ends;
  const errors = { array: [upper - median], arrayminus: [median - lower] };
  return [
    charts.band(`${format.level(forecast.level)} interval`, x, lowers, uppers, color),
    charts.line("", x, medians, color, { dash: "dot", showlegend: false, hoverinfo: "skip" }),
    {
      name: "Forecast",
      x: [forecast.target_time],
      y: [median],
      mode: "markers",
      marker: { color, size: 8 },
      error_y: { ...errors, color, thickness: 1.5, width: 4 },
    },
  ];
}
