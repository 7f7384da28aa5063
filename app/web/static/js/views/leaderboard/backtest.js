// The leaderboard's backtest: holding the top pools, or following the plan.

import { get } from "../../api.js";
import { chart, line } from "../../charts.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { numberInputs, readNumbers } from "../../number-fields.js";
import { currentRoute, saveInUrl } from "../../routes.js";
import { table } from "../../table.js";
import { card, details, input, segments, select, simulatedBadge } from "../../widgets.js";
import { leftOutTable } from "../left-out.js";
import { AMOUNT, COST, TERMS } from "../plan/fields.js";

const TOP = { name: "top", label: "Pools held", least: 1, most: 2000, whole: true, usual: 1 };
const INTERVAL = {
  name: "rebalance_days",
  label: "Rebalance every",
  unit: "days",
  least: 1,
  most: 365,
  whole: true,
  usual: 7,
};
const REPLAYS = {
  top: {
    title: "Top pools",
    about: "Each day, hold the pools that rank highest, using only what was known by then.",
    fields: [TOP, { ...COST, usual: 1 }],
  },
  plan: {
    title: "The plan",
    about: "Follow the plan with a sum, using only what was known by then. " +
      "The four simple policies pay the same costs, and heed no flags or limits.",
    fields: [{ ...AMOUNT, usual: 100_000 }, INTERVAL, ...TERMS],
  },
};
const STRATEGIES = {
  forecast: ["Best forecast", "accent"],
  trailing_apy: ["Best trailing APY", "forecast"],
  equal_weights: ["Equal weights", "muted"],
  plan: ["The plan", "accent"],
  todays_split: ["Split on today's APY", "rewards"],
  best_pool: ["Best pool for the sum", "staking"],
  top_apy: ["Chase the top APY", "forecast"],
  by_tvl: ["Hold by TVL", "muted"],
};

export function backtestCard(benchmark) {
  const title = "Allocation backtest";
  if (benchmark.pools.length < 2) {
    const advice = "Benchmark several pools with overlapping histories.";
    return card(title, {}, empty("A backtest needs two pools", advice));
  }
  return card(title, { actions: simulatedBadge(benchmark) }, backtest(benchmark));
}

function backtest(benchmark) {
  const { query } = currentRoute();
  let replay = REPLAYS[query.has(AMOUNT.name) ? "plan" : "top"];
  let changed = false; // Until then the address is left alone, so it follows the newest benchmark.
  const [about, terms] = [h("p.muted"), h("div.contents")];
  const choice = (label, name, options) => select(label, options, { name, value: query.get(name) });
  const model = choice("Forecasts of", "model", [["", "Default"]]);
  const among = choice("Among", "denomination", [["", "Most pools"]]);
  const controls = h(
    "form.filters",
    { onchange: change, onsubmit: (event) => event.preventDefault() },
    model,
    among,
    terms,
  );

  function drawControls(values) {
    fill(about, replay.about);
    const start = replay === REPLAYS.plan &&
      input("Start", { type: "date", name: "start", value: values.get("start") });
    fill(terms, numberInputs(replay.fields, values), start);
  }
  function question() {
    const values = new FormData(controls);
    return { ...Object.fromEntries(values), ...readNumbers(replay.fields, values) };
  }
  function offer({ models, denominations }) {
    model.offer(models);
    among.offer(denominations);
  }
  function change() {
    changed = true;
    result.refresh();
  }
  function pick(other) {
    for (const { name } of terms.querySelectorAll("input")) saveInUrl({ [name]: null });
    replay = other;
    drawControls(new URLSearchParams());
    change();
  }

  drawControls(query);
  const result = loader(async () => {
    const asked = question();
    if (changed) saveInUrl({ benchmark: benchmark.id, ...asked });
    const reply = await get(`benchmarks/${benchmark.id}/backtest`, asked).catch((error) => {
      if (error.remedy?.action === "choose_backtest") offer(error.remedy);
      throw error;
    });
    offer(reply);
    return backtestResult(reply);
  }, "Replaying…");
  const options = Object.values(REPLAYS).map((each) => [each, each.title]);
  return [h("div.row", segments("Replay", options, replay, pick), about), controls, result];
}

function backtestResult(reply) {
  const { days, strategies, model, pools, denomination, left_out: leftOut } = reply;
  const figure = (colours) => ({
    traces: strategies.map(({ name, cumulative_pct: values }) => {
      const [label, colour] = STRATEGIES[name];
      const width = name === "plan" ? 3 : 2;
      return line(label, days.map(format.day), values, colours[colour], { width });
    }),
    layout: { yaxis: { ticksuffix: "%", hoverformat: ".3f" } },
  });
  const hasSum = reply.amount_usd != null;
  const columns = [
    { title: "Strategy", text: true, cell: ({ name }) => h("p.wrap", STRATEGIES[name][0]) },
    { title: "APY", key: "apy_pct", as: format.percent, hint: "After costs and losses" },
    { title: "Return", key: "return_pct", as: format.change },
    hasSum && { title: "Costs", key: "costs_usd", as: format.money },
    {
      title: "Turnover",
      key: "turnover",
      as: format.metric,
      hint: "How many times the whole portfolio was moved",
      desktop: true,
    },
  ];
  const among = format.plural(pools.length, denomination ? `${denomination} pool` : "pool");
  const note = h(
    "p.muted",
    hasSum && `${format.money(reply.amount_usd)} among `,
    `${among} over ${format.plural(days.length, "day")}, on the forecasts of ${model}. `,
    reply.leaves_out,
  );
  const leftOutList = leftOut.length > 0 && details(
    `Left out: ${format.list(leftOut.map((each) => each.name))}`,
    leftOutTable("Pools left out", leftOut.map(({ name, reason }) => ({ name, cause: reason }))),
  );
  return h(
    "div.columns.uneven",
    chart("Cumulative return of each strategy", figure),
    h("div.stack", table("Strategies", columns, strategies), note, leftOutList),
  );
}
