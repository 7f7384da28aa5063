// A plan: its verdict, the moves, the split, and what it leaves out and assumes.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { horizonName, specOf } from "../../measure.js";
import { inPageWords } from "../../page-words.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { leftOutTable } from "../left-out.js";
import { partialBadge } from "../parts.js";

const ACTIONS = { withdraw: "Withdraw", deposit: "Deposit" };

export function planCards(plan, boost) {
  const measure = { ...specOf(plan), boost };
  return [
    verdictCard(plan),
    plan.moves.length > 0 && movesCard(plan, measure),
    plan.allocations.length > 0 && splitCard(plan, measure),
    plan.left_out.length > 0 &&
    ui.card("Left out", {}, leftOutTable("Pools left out", plan.left_out, measure)),
    ui.card("What it assumes", {}, h("ul", plan.assumptions.map((each) => h("li", each)))),
  ];
}

function verdictCard(plan) {
  const stays = plan.advice === "stay";
  const among = [plan.denomination, "pools"].filter(Boolean).join(" ");
  return h(
    "section.card.verdict",
    { "aria-label": "Verdict" },
    h(
      "div",
      h("div.row", h("h2", stays ? "Stay" : "Move"), ui.simulatedBadge(plan)),
      h("p.muted", `${format.money(plan.amount_usd)} among ${among}, `,
        `on data up to ${format.day(plan.as_of)}.`),
    ),
    h("p.prose", inPageWords(plan.explanation)),
    ui.tiles(incomeTile(plan), !stays && moveTiles(plan)),
  );
}

function incomeTile({ expected_income_usd: income, horizon_hours: hours }) {
  return ui.tile("Expected income", format.money(income), `in ${horizonName(hours)}, before costs`);
}

function moveTiles({ expected_gain_usd: gain, break_even_days: days, costs }) {
  const hasCosts = costs.total_usd > 0;
  return [
    ui.tile("Gain over staying", format.money(gain), `after ${format.money(costs.total_usd)} of costs`),
    ui.tile(
      "Breaks even",
      days == null ? "Never" : hasCosts ? format.days(days) : "At once",
      days == null ? "the move earns no more" : "when the extra income has paid the costs",
    ),
  ];
}

function poolCell(row, measure, note) {
  return [ui.flaggedPoolLink(row, measure, partialBadge(row)), note && h("p.note", inPageWords(note))];
}

function movesCard({ moves, costs }, measure) {
  const columns = [
    { title: "Move", text: true, cell: ({ action }) => h("strong", ACTIONS[action]) },
    { title: "Pool", text: true, cell: (row) => poolCell(row, measure, row.reason) },
    { title: "Amount", cell: (row) => format.money(row.amount_usd) },
    {
      title: "Slippage",
      cell: ({ slippage_usd: lost }) => (lost == null ? h("em.muted", "unknown") : format.money(lost)),
      hint: "What the pool's own pricing takes from a move of this size",
      desktop: true,
    },
  ];
  const [moving, gas, slippage] = [costs.bps_usd, costs.gas_usd, costs.slippage_usd].map(format.money);
  const about = `They cost ${moving} for moving, ${gas} of gas and ${slippage} of known slippage.`;
  return ui.card("The moves", { about }, table("Moves", columns, moves, { page: 20 }));
}

function splitCard(plan, measure) {
  const amountCell = (row) => [
    h("strong", format.money(row.amount_usd)),
    row.held_usd > 0 && h("div", h("small", `now ${format.money(row.held_usd)}`)),
  ];
  const apyCell = (row) => [
    h("strong", format.percent(row.expected_apy_pct)),
    h("div", h("small", format.apyInterval(row))),
    h("small.phone-only", `pool's own ${format.percent(row.pool_apy_pct)}`),
  ];
  const columns = [
    { title: "Pool", key: "name", text: true, cell: (row) => poolCell(row, measure, row.note) },
    { title: "Amount", key: "amount_usd", cell: amountCell },
    { title: "Your APY", key: "expected_apy_pct", cell: apyCell },
    { title: "Pool's own", key: "pool_apy_pct", as: format.percent, desktop: true },
    { title: "Income", key: "expected_income_usd", as: format.money, desktop: true },
    { title: "Of its TVL", key: "tvl_share", as: format.fraction, desktop: true },
  ];
  const about = "A deposit dilutes a pool's yield. Your APY is expected after yours, " +
    `above its ${format.level(plan.level)} interval. The pool's own is before it.`;
  return ui.card(
    "The split",
    { about },
    table("Split", columns, plan.allocations, { page: 20 }),
    plan.cash_usd >= 1 && h("p", `${format.money(plan.cash_usd)} stays in cash.`),
  );
}
