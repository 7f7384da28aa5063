// A series' history with its forecast, and its test predictions.

import { get } from "../api.js";
import { band, chart, faint, line, redraw } from "../charts.js";
import { h } from "../dom.js";
import { remember, seriesPath } from "../routes.js";
import { empty, slot } from "../states.js";
import { card, checkbox, segments, simulatedBadge } from "../widgets.js";

const PERIODS = [["7", "7 d"], ["30", "30 d"], ["90", "90 d"], ["365", "1 y"], ["all", "All"]];
const POINTS = 1000;
const PRICE_AXIS = { hoverformat: ",.7~r", tickformat: ",.7~r" };
const PERCENT_AXIS = { ticksuffix: "%", hoverformat: ",.2f" };

/** The history does not wait for the forecast: the card's `showForecast(made)` adds it. */
export function historyCard(series, query) {
  const isPool = series.kind === "pool";
  const view = { days: query.get("days") ?? "30", clip: false, made: null };
  const content = slot(async () => {
    const days = view.days === "all" ? null : view.days;
    const history = await get(`${seriesPath(series)}/history`, { points: POINTS, days });
    const growth = growthChart(isPool, history.daily, view);
    const price = priceChart(isPool, history.price, view);
    return h("div.columns.uneven", isPool ? [growth, price] : [price, growth]);
  });
  function showPeriod(days) {
    view.days = days;
    remember({ days });
    content.refresh();
  }
  const set = setter(view, content);
  const actions = [
    simulatedBadge(series),
    clipper(set("clip")),
    segments("Period", PERIODS, view.days, showPeriod),
  ];
  return Object.assign(card("History and forecast", { actions }, content), {
    showForecast: set("made"),
  });
}

function growthChart(isPool, { times, values }, view) {
  if (!times.length) {
    return empty("No daily growth to show", "It takes a day of data, at a credible rate.");
  }
  return titled(`${isPool ? "APY" : "Return"} over each 24 hours`, (colours) => {
    const { made, clip } = view;
    const yields = [made?.apy_pct, made?.apy_lower_pct, made?.apy_upper_pct];
    const ahead = yields.every((each) => each != null) ? yields : [];
    const shaded = { fill: "tozeroy", fillcolor: faint(colours.accent) };
    return {
      traces: [
        line("Observed", times, values, colours.accent, shaded),
        ahead.length ? fan(made, values.at(-1), ahead, colours) : [],
      ],
      layout: {
        yaxis: { ...PERCENT_AXIS, range: clip ? usualRange(values, ahead) : null },
        showlegend: true,
      },
    };
  });
}

function priceChart(isPool, { times, values }, view) {
  return titled(isPool ? "Virtual price" : "Price", (colours) => {
    const { made } = view;
    const ahead = made
      ? fan(made, made.last, [made.forecast, made.lower, made.upper], colours)
      : [];
    return {
      traces: [line("Observed", times, values, colours.accent), ahead],
      layout: { yaxis: PRICE_AXIS, showlegend: true },
    };
  });
}

/** From the last observation to the forecast, widening to its interval. */
function fan(made, last, [middle, lower, upper], colours) {
  const x = [made.as_of, made.target_time];
  const color = colours.forecast;
  const error_y = {
    array: [upper - middle],
    arrayminus: [middle - lower],
    color,
    thickness: 1.5,
    width: 4,
  };
  return [
    band(`${Math.round(100 * made.level)}% interval`, x, [last, lower], [last, upper], color),
    line("", x, [last, middle], color, { dash: "dot", showlegend: false, hoverinfo: "skip" }),
    {
      name: "Forecast",
      x: [made.target_time],
      y: [middle],
      mode: "markers",
      marker: { color, size: 8 },
      error_y,
    },
  ];
}

export function predictionsCard(series, { model, benchmark, horizon_hours: hours }) {
  const [unit, perUnit] = series.kind === "pool" ? [" bp", 1e4] : ["%", 100];
  const view = { asPrice: false, clip: false };
  const content = slot(async () => {
    const query = { series: series.name, model, points: POINTS };
    const { items: all, level } = await get(`benchmarks/${benchmark}/predictions`, query);
    // One loss or jump would flatten every other day, and no score counts it.
    const items = all.filter((each) => each.scored && !each.one_off_pct);
    const x = items.map((each) => each.target_time);
    const column = (name) =>
      items.map((each) => (view.asPrice ? each[name] : perUnit * (each[name] / each.last - 1)));
    return chart("Test predictions against what happened", (colours) => {
      const [actual, forecast, lower, upper] = ["actual", "forecast", "lower", "upper"].map(column);
      const range = view.clip ? usualRange(actual, forecast) : null;
      return {
        traces: [
          band(`${Math.round(100 * level)}% interval`, x, lower, upper, colours.forecast),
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
  const plots = segments(
    "Plot",
    [[false, "Growth"], [true, "Price"]],
    view.asPrice,
    set("asPrice"),
  );
  return card("Test predictions", {
    about,
    actions: [simulatedBadge(series), clipper(set("clip")), plots],
  }, content);
}

const setter = (view, content) => (name) => (value) => {
  view[name] = value;
  redraw(content);
};

const titled = (title, figure) => h("figure", h("figcaption", title), chart(title, figure));

const clipper = (onpick) =>
  checkbox("Zoom past spikes", { onchange: (event) => onpick(event.target.checked) });

/** An axis that holds nine tenths of `values` and all of `kept`: one burst can flatten the rest. */
function usualRange(values, kept) {
  const sorted = values.toSorted((a, b) => a - b);
  const tail = Math.floor(sorted.length / 20);
  const held = [0, sorted[tail], sorted.at(-1 - tail), ...kept];
  return [1.15 * Math.min(...held), 1.15 * Math.max(...held)];
}
