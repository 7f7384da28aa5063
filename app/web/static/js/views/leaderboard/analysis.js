// The leaderboard's ensembles and allocation backtest cards.

import { get } from "../../api.js";
import { chart, line } from "../../charts.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { table } from "../../table.js";
import { card, checkbox, details, input, select, simulatedBadge } from "../../widgets.js";

const TICKED_BY_DEFAULT = 8;
const STRATEGIES = {
  forecast: ["Best forecast", "accent"],
  trailing_apy: ["Best trailing APY", "forecast"],
  equal_weights: ["Equal weights", "muted"],
};

export function ensemblesCard(board) {
  const models = board.rows.filter((row) => !row.baseline).map((row) => row.model);
  const boxes = models.map((model, at) =>
    checkbox(model, { value: model, checked: at < TICKED_BY_DEFAULT })
  );
  const picker = h("div.chips", {
    role: "group",
    "aria-label": "Models to average",
    onchange: () => content.refresh(),
  }, boxes);
  const content = loader(async () => {
    const chosen = [...picker.querySelectorAll(":checked")].map((box) => box.value);
    if (chosen.length < 2) {
      const advice = "Tick or benchmark at least two besides the baselines.";
      return empty("An ensemble needs two models", advice);
    }
    const reply = await get(`benchmarks/${board.benchmark}/ensembles`, {
      models: chosen.join(),
      series: board.series,
      kind: board.kind,
    });
    const columns = [
      { title: "#", key: "rank", text: true },
      { title: "Average of", text: true, cell: (row) => h("p.wrap", row.models.join(" + ")) },
      { title: "MAE", key: "mae", as: format.metric },
      { title: "RMSE", key: "rmse", as: format.metric },
    ];
    const gains = [
      { title: "Model", key: "model", text: true },
      { title: "RMSE with", key: "rmse_with", as: format.metric },
      { title: "Without", key: "rmse_without", as: format.metric },
      { title: "Gain", key: "improvement_pct", as: format.change },
    ];
    const referenceMae = format.metric(reply.reference.mae);
    return [
      table("Ensembles", columns, reply.rows, { page: 5 }),
      h("p.muted", `The reference's MAE is ${referenceMae}. ${reply.caution}`),
      details("What each model adds", table("Contributions", gains, reply.contributions)),
    ];
  });
  const about = "Plain averages of the ticked models.";
  return card("Ensembles", { about, actions: simulatedBadge(board) }, picker, content);
}

export function backtestCard(benchmark) {
  const title = "Allocation backtest";
  if (benchmark.pools.length < 2) {
    const advice = "Benchmark several pools with overlapping histories.";
    return card(title, {}, empty("A backtest needs two pools", advice));
  }
  const about = "Each day, hold the pools that rank highest, using only what was known by then.";
  const content = loader(async () => backtest(benchmark, (await get("pools")).items));
  return card(title, { about, actions: simulatedBadge(benchmark) }, content);
}

function backtest(benchmark, pools) {
  const failed = new Set(benchmark.failures.map((each) => each.series));
  const tested = pools.filter(({ name, denomination }) =>
    denomination && benchmark.pools.includes(name) && !failed.has(name)
  );
  const denominations = [...Map.groupBy(tested, (pool) => pool.denomination)]
    .filter(([, group]) => group.length > 1)
    .map(([unit]) => [unit, `${unit} pools`]);
  const number = { type: "number", value: 1 };
  const controls = h(
    "form.filters",
    {
      onchange: () => controls.reportValidity() && result.refresh(),
      onsubmit: (event) => event.preventDefault(),
    },
    select("Forecasts of", [["", "Default model"], ...benchmark.models], { name: "model" }),
    select("Among", [["", "The largest group"], ...denominations], { name: "denomination" }),
    input("Pools held", { ...number, name: "top", min: 1, max: benchmark.pools.length }),
    input("Cost of moving, bp", { ...number, name: "cost_bps", min: 0, step: "any" }),
  );
  const result = loader(async () => {
    const query = Object.fromEntries(new FormData(controls));
    return backtestResult(await get(`benchmarks/${benchmark.id}/backtest`, query));
  });
  return [controls, result];
}

function backtestResult(reply) {
  const { days, strategies, model, pools, denomination, left_out: leftOut } = reply;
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
      as: format.metric,
      hint: "How many times the whole portfolio was moved",
    },
  ];
  const among = format.plural(pools.length, denomination ? `${denomination} pool` : "pool");
  const note = h(
    "p.muted",
    `${among} over ${format.plural(days.length, "day")}, on the forecasts of ${model}. `,
    reply.leaves_out,
  );
  const reasons = [
    { title: "Pool", key: "name", text: true },
    { title: "Reason", text: true, cell: ({ reason }) => h("p.wrap", reason) },
  ];
  const leftOutList = leftOut.length > 0 && details(
    `Left out: ${format.list(leftOut.map((each) => each.name))}`,
    table("Pools left out", reasons, leftOut, { page: 5 }),
  );
  return h(
    "div.columns.uneven",
    chart("Cumulative return of each strategy", figure),
    h("div.stack", table("Strategies", columns, strategies), note, leftOutList),
  );
}
