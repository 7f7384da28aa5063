// What a benchmark's stored predictions also show: ensembles, and the allocation backtest.

import { get } from "../api.js";
import { chart, line } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { empty, slot } from "../states.js";
import { table } from "../table.js";
import { card, checkbox, input, select, simulatedBadge } from "../widgets.js";

const TICKED_AT_FIRST = 8;
const STRATEGIES = {
  forecast: ["Best forecast", "accent"],
  trailing_apy: ["Best trailing APY", "forecast"],
  equal_weights: ["Equal weights", "muted"],
};

export function ensemblesCard(board) {
  const models = board.rows.filter((row) => !row.baseline).map((row) => row.model);
  const boxes = models.map((model, at) =>
    checkbox(model, { value: model, checked: at < TICKED_AT_FIRST })
  );
  const picker = h("div.chips", {
    role: "group",
    "aria-label": "Models to average",
    onchange: () => content.refresh(),
  }, boxes);
  const content = slot(async () => {
    const chosen = [...picker.querySelectorAll(":checked")].map((box) => box.value);
    if (chosen.length < 2) {
      return empty(
        "An ensemble needs two models",
        "Tick or benchmark at least two besides the baselines.",
      );
    }
    const found = await get(`benchmarks/${board.benchmark}/ensembles`, {
      models: chosen.join(),
      series: board.series,
      kind: board.kind,
    });
    const sets = [
      { title: "#", key: "rank", text: true },
      { title: "Average of", text: true, cell: (row) => h("p.wrap", row.models.join(" + ")) },
      { title: "MAE", key: "mae", as: format.figure },
      { title: "RMSE", key: "rmse", as: format.figure },
    ];
    const contributions = [
      { title: "Model", key: "model", text: true },
      { title: "RMSE with", key: "rmse_with", as: format.figure },
      { title: "Without", key: "rmse_without", as: format.figure },
      { title: "Gain", key: "improvement_pct", as: format.change },
    ];
    return [
      table("Ensembles", sets, found.rows, { page: 5 }),
      h(
        "p.muted",
        `The reference's MAE is ${format.figure(found.reference.mae)}. ${found.caution}`,
      ),
      h(
        "details",
        h("summary", "What each model adds"),
        table("Contributions", contributions, found.contributions),
      ),
    ];
  });
  return card(
    "Ensembles",
    { about: "Plain averages of the ticked models.", actions: simulatedBadge(board) },
    picker,
    content,
  );
}

export function backtestCard(benchmark) {
  const title = "Allocation backtest";
  if (benchmark.pools.length < 2) {
    return card(
      title,
      {},
      empty("A backtest needs two pools", "Benchmark several pools with overlapping histories."),
    );
  }
  const about = "Each day, hold the pools that rank highest, using only what was known by then.";
  const content = slot(async () => backtest(benchmark, (await get("pools")).items));
  return card(title, { about, actions: simulatedBadge(benchmark) }, content);
}

function backtest(benchmark, pools) {
  const failed = new Set(benchmark.failures.map((each) => each.series));
  const tested = pools.filter(({ name, denomination }) =>
    denomination && benchmark.pools.includes(name) && !failed.has(name)
  );
  const units = [...Map.groupBy(tested, (pool) => pool.denomination)]
    .filter(([, group]) => group.length > 1)
    .map(([unit]) => [unit, `${unit} pools`]);
  const controls = h(
    "form.filters",
    {
      onchange: () => controls.reportValidity() && result.refresh(),
      onsubmit: (event) => event.preventDefault(),
    },
    select("Forecasts of", [["", "Default model"], ...benchmark.models], { name: "model" }),
    select("Among", [["", "The largest group"], ...units], { name: "denomination" }),
    input("Pools held", {
      name: "top",
      type: "number",
      min: 1,
      max: benchmark.pools.length,
      value: 1,
    }),
    input("Cost of moving, bp", {
      name: "cost_bps",
      type: "number",
      min: 0,
      step: "any",
      value: 1,
    }),
  );
  const result = slot(async () => {
    const query = Object.fromEntries(new FormData(controls));
    return backtestResult(await get(`benchmarks/${benchmark.id}/backtest`, query));
  });
  return [controls, result];
}

function backtestResult(found) {
  const { days, strategies, model, pools, denomination, left_out: leftOut } = found;
  const figure = (colours) => ({
    traces: strategies.map(({ name, cumulative_pct: values }) => {
      const [label, colour] = STRATEGIES[name];
      return line(label, days.map(format.day), values, colours[colour], { width: 2 });
    }),
    layout: { yaxis: { ticksuffix: "%", hoverformat: ".3f" } },
  });
  const columns = [
    { title: "Strategy", text: true, cell: ({ name }) => STRATEGIES[name][0] },
    { title: "APY", key: "apy_pct", as: format.percent },
    { title: "Return", key: "return_pct", as: format.change },
    {
      title: "Turnover",
      key: "turnover",
      as: format.figure,
      hint: "How many times the whole portfolio was moved",
    },
  ];
  const among = format.plural(pools.length, denomination ? `${denomination} pool` : "pool");
  const note = h(
    "p.muted",
    `${among} over ${format.plural(days.length, "day")}, on the forecasts of ${model}. `,
    found.leaves_out,
  );
  const reasons = [
    { title: "Pool", key: "name", text: true },
    { title: "Reason", text: true, cell: ({ reason }) => h("p.wrap", reason) },
  ];
  const others = leftOut.length > 0 && h(
    "details",
    h("summary", `Left out: ${format.some(leftOut.map((each) => each.name))}`),
    table("Pools left out", reasons, leftOut, { page: 5 }),
  );
  return h(
    "div.columns.uneven",
    chart("Cumulative return of each strategy", figure),
    h("div.stack", table("Strategies", columns, strategies), note, others),
  );
}
