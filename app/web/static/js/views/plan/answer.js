// A plan: its verdict, the moves, the split, and what it leaves out and assumes.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { horizonName, specOf } from "../../measure.js";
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
  const asOf = plan.as_of ? `, on data up to ${format.day(plan.as_of)}` : "";
  return h(
    "section.card.verdict",
    { "aria-label": "Verdict" },
    h(
      "div",
      h("div.row", h("h2", stays ? "Stay" : "Move"), ui.simulatedBadge(plan)),
      h("p.muted", `${format.money(plan.amount_usd)} among ${among}${asOf}.`),
    ),
    ui.tiles(!stays && moveTiles(plan), incomeTile(plan)),
    h("p.prose", plan.explanation),
  );
}

/** The API's total counts nothing for a holding that it cannot forecast. */
function incomeTile({ expected_income_usd: income, horizon_hours: hours, allocations }) {
  const unjudged = allocations.filter((each) => each.expected_income_usd == null);
  const names = format.list(unjudged.map((each) => each.name));
  const note = `in ${horizonName(hours)}, before costs`;
  if (!unjudged.length) return ui.tile("Expected income", format.money(income), note);
  return unjudged.length < allocations.length
    ? ui.tile("Expected income", format.money(income), `${note}, not counting ${names}`)
    : ui.tile("Expected income", ui.unknown(), `no forecast for ${names}`);
}

function moveTiles({ expected_gain_usd: gain, break_even_days: days, costs: { total_usd: cost } }) {
  const breakEven = days == null
    ? ["Never", "the move earns no more"]
    : [format.days(days), "to earn back the costs"];
  return [
    ui.tile("Gain over staying", format.money(gain), `after ${format.money(cost)} of costs`),
    ui.tile("Breaks even", ...breakEven),
  ];
}

function poolColumn(measure) {
  const cell = (row) => ui.flaggedPoolLink(row, measure, partialBadge(row));
  return { title: "Pool", text: true, cell };
}

/** They stand under their table, where a phone has room for a sentence. */
function notes(rows, key) {
  return rows.map((row) => row[key] && h("p.muted", `${row.name}: ${row[key]}`));
}

function movesCard({ moves, costs }, measure) {
  const columns = [
    { title: "Move", text: true, cell: ({ action }) => h("strong", ACTIONS[action]) },
    poolColumn(measure),
    { title: "Amount", cell: (row) => format.money(row.amount_usd) },
    {
      title: "Slippage",
      cell: ({ slippage_usd: lost }) => (lost == null ? ui.unknown() : format.money(lost)),
      hint: "What the pool's own pricing takes from a move of this size",
      desktop: true,
    },
  ];
  const cost = (name) => format.money(costs[`${name}_usd`]);
  const about = `They cost ${cost("bps")} for moving, ${cost("gas")} of gas and ` +
    `${cost("slippage")} of known slippage.`;
  const grid = table("Moves", columns, moves, { page: 20 });
  return ui.card("The moves", { about }, grid, notes(moves, "reason"));
}

function splitCard({ allocations, level, cash_usd: cash }, measure) {
  const columns = [
    poolColumn(measure),
    { title: "Amount", cell: amountCell },
    { title: "Your APY", cell: apyCell },
    { title: "Pool's own", cell: (row) => format.percent(row.pool_apy_pct), desktop: true },
    { title: "Income", cell: (row) => format.money(row.expected_income_usd), desktop: true },
    { title: "Of its TVL", cell: (row) => format.fraction(row.tvl_share), desktop: true },
  ];
  const about = `Your APY, with its ${format.level(level)} interval, is expected once your ` +
    "deposit has diluted the pool's own.";
  return ui.card(
    "The split",
    { about },
    table("Split", columns, allocations, { page: 20 }),
    cash >= 1 && h("p", `${format.money(cash)} stays in cash.`),
    notes(allocations, "note"),
  );
}

function amountCell({ amount_usd: amount, held_usd: held }) {
  const now = held > 0 && h("div", h("small", `now ${format.money(held)}`));
  return [h("strong", format.money(amount)), now];
}

function apyCell(row) {
  if (row.expected_apy_pct == null) return ui.unknown();
  return [
    h("strong", format.percent(row.expected_apy_pct)),
    h("div", h("small", format.apyInterval(row))),
    h("small.phone-only", `pool's own ${format.percent(row.pool_apy_pct)}`),
  ];
}
