// A series' history with its forecast, and its test predictions.

import { get } from "../../api.js";
import { band, chart, line, redraw, translucent } from "../../charts.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { saveInUrl, seriesPath } from "../../routes.js";
import { card, checkbox, segments, simulatedBadge } from "../../widgets.js";

const PERIODS = [["7", "7 d"], ["30", "30 d"], ["90", "90 d"], ["365", "1 y"], ["all", "All"]];
const POINTS = 1000;
const PRICE_AXIS = { hoverformat: ",.7~r", tickformat: ",.7~r" };
const PERCENT_AXIS = { ticksuffix: "%", hoverformat: ",.2f" };

/** The history does not wait for the forecast: the card's `showForecast(forecast)` adds it. */
export function historyCard(series, query) {
  const isPool = series.kind === "pool";
  const view = { days: query.get("days") ?? "30", clip: false, forecast: null };
  const content = loader(async () => {
    const days = view.days === "all" ? null : view.days;
    const history = await get(`${seriesPath(series)}/history`, { points: POINTS, days });
    const growth = growthChart(isPool, history.daily, view);
    const price = priceChart(isPool, history.price, view);
    return h("div.columns.uneven", isPool ? [growth, price] : [price, growth]);
  });
  function showPeriod(days) {
    view.days = days;
    saveInUrl({ days });
    content.refresh();
  }
  const set = setter(view, content);
  const actions = [
    simulatedBadge(series),
    zoomCheckbox(set("clip")),
    segments("Period", PERIODS, view.days, showPeriod),
  ];
  const element = card("History and forecast", { actions }, content);
  return Object.assign(element, { showForecast: set("forecast") });
}

function growthChart(isPool, { times, values }, view) {
  if (!times.length) {
    return empty("No daily growth to show", "It takes a day of data, at a credible rate.");
  }
  return titledChart(`${isPool ? "APY" : "Return"} over each 24 hours`, (colours) => {
    const { forecast, clip } = view;
    const yields = [forecast?.apy_pct, forecast?.apy_lower_pct, forecast?.apy_upper_pct];
    const ahead = yields.every((each) => each != null) ? yields : [];
    const shaded = { fill: "tozeroy", fillcolor: translucent(colours.accent) };
    return {
      traces: [
        line("Observed", times, values, colours.accent, shaded),
        ahead.length ? fan(forecast, values.at(-1), ahead, colours) : [],
      ],
      layout: {
        yaxis: { ...PERCENT_AXIS, range: clip ? trimmedRange(values, ahead) : null },
        showlegend: true,
      },
    };
  });
}

function priceChart(isPool, { times, values }, view) {
  return titledChart(isPool ? "Virtual price" : "Price", (colours) => {
    const { forecast } = view;
    const prices = forecast && [forecast.forecast, forecast.lower, forecast.upper];
    const ahead = forecast ? fan(forecast, forecast.last, prices, colours) : [];
    return {
      traces: [line("Observed", times, values, colours.accent), ahead],
      layout: { yaxis: PRICE_AXIS, showlegend: true },
    };
  });
}

/** A fan from the newest observed value, `start`, to the forecast and its interval. */
function fan(forecast, start, [middle, lower, upper], colours) {
  const x = [forecast.as_of, forecast.target_time];
  const color = colours.forecast;
  const errors = { array: [upper - middle], arrayminus: [middle - lower] };
  return [
    band(`${format.level(forecast.level)} interval`, x, [start, lower], [start, upper], color),
    line("", x, [start, middle], color, { dash: "dot", showlegend: false, hoverinfo: "skip" }),
    {
      name: "Forecast",
      x: [forecast.target_time],
      y: [middle],
      mode: "markers",
      marker: { color, size: 8 },
      error_y: { ...errors, color, thickness: 1.5, width: 4 },
    },
  ];
}

export function predictionsCard(series, { model, benchmark, horizon_hours: hours }) {
  const [unit, perUnit] = series.kind === "pool" ? [" bp", 1e4] : ["%", 100];
  const view = { asPrice: false, clip: false };
  const content = loader(async () => {
    const query = { series: series.name, model, points: POINTS };
    const { items: all, level } = await get(`benchmarks/${benchmark}/predictions`, query);
    // One loss or jump would flatten every other day, and no score counts it.
    const items = all.filter((each) => each.scored && !each.one_off_pct);
    const x = items.map((each) => each.target_time);
    const column = (name) =>
      items.map((each) => (view.asPrice ? each[name] : perUnit * (each[name] / each.last - 1)));
    return chart("Test predictions against what happened", (colours) => {
      const [actual, forecast, lower, upper] = ["actual", "forecast", "lower", "upper"].map(column);
      const range = view.clip ? trimmedRange(actual, forecast) : null;
      return {
        traces: [
          band(`${format.level(level)} interval`, x, lower, upper, colours.forecast),
          line("What happened", x, actual, colours.accent),
          line(model, x, forecast, colours.forecast),
        ],
        layout: {
          yaxis: view.asPrice ? PRICE_AXIS : { ticksuffix: unit, hoverformat: ",.3~r", range },
        },
      };
    });
  });
  const set = setter(view, content);
  const about = `What ${model} predicted ${hours} hours ahead, on data that it had not seen.`;
  const actions = [
    simulatedBadge(series),
    zoomCheckbox(set("clip")),
    segments("Plot", [[false, "Growth"], [true, "Price"]], view.asPrice, set("asPrice")),
  ];
  return card("Test predictions", { about, actions }, content);
}

const setter = (view, content) => (name) => (value) => {
  view[name] = value;
  redraw(content);
};

const titledChart = (title, figure) => h("figure", h("figcaption", title), chart(title, figure));

const zoomCheckbox = (onpick) =>
  checkbox("Zoom past spikes", { onchange: (event) => onpick(event.target.checked) });

/** An axis range for the middle 90% of `values` and all of `kept`, which leaves spikes out. */
function trimmedRange(values, kept) {
  const sorted = values.toSorted((a, b) => a - b);
  const tail = Math.floor(sorted.length / 20);
  const shown = [0, sorted[tail], sorted.at(-1 - tail), ...kept];
  return [1.15 * Math.min(...shown), 1.15 * Math.max(...shown)];
}
