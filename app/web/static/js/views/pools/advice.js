// Where to put a sum, and why: the plan for cash, among the pools that pass the filters.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader, notice } from "../../loading-states.js";
import { horizonName, measureFrom, specOf } from "../../measure.js";
import { numberInput, readNumber } from "../../number-fields.js";
import { problemText } from "../../problems.js";
import { currentRoute, href, saveInUrl, setting } from "../../routes.js";
import * as ui from "../../widgets.js";
import { partialBadge, PARTS } from "../parts.js";
import { AMOUNT } from "../plan/fields.js";
import { filterControls, scopeOf } from "./filters.js";

const SUM = { ...AMOUNT, usual: 100_000 };
const NAMED = 4; // The Plan view has the rest.
const LARGE_SHARE = 0.05; // Of a pool's TVL: enough to mention.

export function adviceCard(pools, ranking) {
  const amount = numberInput(SUM, setting(SUM.name));
  const answer = loader(async () => {
    const dollars = readNumber(SUM, amount.control.value);
    const { boost } = measureFrom(currentRoute().query, pools);
    const scope = { ...scopeOf(pools), boost };
    await ranking.loaded(); // Asked at once, the two would each compute every forecast.
    return adviceFor(dollars, scope).catch(noAdvice);
  }, "Working out where to put it…");
  function ask() {
    saveInUrl({ [SUM.name]: amount.control.value.trim() });
    answer.refresh();
  }
  function filter() {
    ranking.refresh();
    answer.refresh();
  }
  amount.addEventListener("change", ask);
  const controls = h("div.filters", amount, filterControls(pools, filter));
  const element = h("section.card.advice", { "aria-label": "Advice" }, controls, answer);
  return Object.assign(element, { refresh: answer.refresh });
}

async function adviceFor(dollars, scope) {
  const plan = await get("plan", { ...scope, amount_usd: dollars });
  const { denomination } = plan;
  const ranked = await get("forecasts", { ...scope, ...specOf(plan), denomination });
  return advice(plan, ranked, { ...scope, denomination, amount_usd: dollars });
}

/** That no pool can take the money is an answer, and no mistake of the reader's. */
function noAdvice(error) {
  if (error.status !== 422) throw error;
  return notice(problemText(error));
}

function advice(plan, ranked, question) {
  const { allocations } = plan;
  const measure = { ...specOf(plan), boost: question.boost };
  const picks = allocations.slice(0, NAMED).map((each) => pick(each, plan, ranked, measure));
  const rest = allocations.length - picks.length;
  const full = h("a", { href: href("plan", question) }, "Open the full plan");
  const risk = question.include_flagged
    ? "It includes flagged pools, and weighs no risk. "
    : "It weighs no risk beyond the flags. ";
  const verdict = h(
    "div.stack.compact",
    h("h2", headline(plan)),
    allocations.length > 0 && income(plan),
    h("p.muted", risk, full, " to add holdings, gas or limits."),
  );
  const reasons = h(
    "div.stack.compact",
    picks.length ? h("ol.picks", picks) : h("p", plan.explanation),
    rest > 0 && h("p.muted", `The full plan has ${format.plural(rest, "more pool")}.`),
    picks.length > 0 && h("p", why(plan, ranked), keptOut(plan)),
  );
  return h("div.columns.sidebar", verdict, reasons);
}

function headline({ allocations, amount_usd: amount, cash_usd: cash }) {
  if (!allocations.length) return `No pool for ${format.money(amount)}`;
  const placed = format.money(Math.round(amount - cash));
  return allocations.length > 1
    ? `Split ${placed} between ${allocations.length} pools`
    : `Put ${placed} in ${allocations[0].name}`;
}

function income({ expected_gain_usd: gain, horizon_hours: hours, costs, cash_usd: cash }) {
  return h(
    "p.income",
    h("strong", format.money(gain)),
    ` expected in ${horizonName(hours)}, after ${format.money(costs.total_usd)} of costs.`,
    cash >= 1 && ` ${format.money(cash)} would earn too little, and stays in cash.`,
  );
}

function among({ denomination }, pools) {
  return format.plural(pools.length, denomination ? `${denomination} pool` : "pool");
}

/** `open` are the ranked pools that the plan could use. */
function reason(plan, open) {
  if (plan.allocations.length > 1) {
    return "A deposit dilutes a pool's yield, so this split should earn more than any one pool.";
  }
  if (open.length === 1) return "No other pool here can take the money.";
  return `Of ${among(plan, open)} that can take this sum, it should earn most, after dilution ` +
    "and costs.";
}

function why(plan, ranked) {
  const leftOut = new Map(plan.left_out.map((each) => [each.name, each]));
  const open = ranked.items.filter(({ name }) => !leftOut.has(name));
  const rival = ranked.items.find(({ name }) => plan.allocations.every((own) => own.name !== name));
  return [
    h("strong", "Why: "),
    reason(plan, open),
    rival && ` The highest APY among the rest is ${rival.name}'s ` +
      `${format.percent(rival.expected_apy_pct)}, before any deposit.`,
    leftOut.has(rival?.name) && [" It is left out. ", problemText(leftOut.get(rival.name))],
    ` The data runs to ${format.day(plan.as_of)}.`,
  ];
}

/** The pools that a reader of the ranking would most expect to see here. */
function keptOut({ left_out: pools }) {
  const inRun = (pool) => pool.flags.some(ui.isRun);
  return [
    ["Kept out for a possible run", inRun],
    ["Kept out while money is leaving", (pool) => pool.flags.includes("outflow") && !inRun(pool)],
    ["Kept out for an unknown denomination", (pool) => pool.remedy?.action === "set_denomination"],
  ].map(([label, applies]) => {
    const names = pools.filter(applies).map((pool) => pool.name);
    return names.length > 0 && ` ${label}: ${format.list(names, NAMED)}.`;
  });
}

function pick(allocation, plan, ranked, measure) {
  const forecast = ranked.items.find((each) => each.name === allocation.name);
  const stale = allocation.flags.includes("stale") && ui.eventBadge("stale");
  const marks = [ui.simulatedBadge(plan), partialBadge(allocation), stale];
  const { tvl_share: share } = allocation;
  return h(
    "li",
    ui.flaggedPoolLink(allocation, measure, marks),
    h("strong", format.money(allocation.amount_usd)),
    h("strong", `${format.percent(allocation.expected_apy_pct)} APY`),
    h(
      "small",
      forecast && standing(forecast, among(plan, ranked.items)),
      share >= LARGE_SHARE && `You would hold ${format.level(share)} of the pool. `,
      `Your APY is ${format.level(plan.level)} likely to be ${format.apyInterval(allocation)}.`,
    ),
  );
}

function standing({ rank, expected_apy_pct: apy, parts, fall_chance: chance }, rivals) {
  const [largest] = Object.keys(PARTS).sort((a, b) => parts[b] - parts[a]);
  const source = `${PARTS[largest].toLowerCase()} ${format.percent(parts[largest])}`;
  return `No. ${rank} of ${rivals}, at ${format.percent(apy)} before your deposit (${source}). ` +
    `Fall risk ${format.chance(chance)}. `;
}
