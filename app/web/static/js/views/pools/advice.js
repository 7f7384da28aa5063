// Where to put a sum, and why: the plan for cash, among the pools that pass the filters.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { horizonName, measureFrom, specOf } from "../../measure.js";
import { numberInput, readNumber } from "../../number-fields.js";
import { currentRoute, href, saveInUrl, setting } from "../../routes.js";
import * as ui from "../../widgets.js";
import { partialBadge, PARTS } from "../parts.js";
import { AMOUNT } from "../plan/fields.js";
import { filterControls, scopeOf } from "./filters.js";

const SUM = { ...AMOUNT, usual: 100_000 };
const NAMED = 4; // The Plan view has the rest.

export function adviceCard(pools, ranking) {
  const amount = numberInput(SUM, setting(SUM.name));
  const answer = loader(async () => {
    const dollars = readNumber(SUM, amount.control.value);
    const { boost } = measureFrom(currentRoute().query, pools);
    const scope = { ...scopeOf(pools), boost };
    await ranking.loaded(); // Asked at once, the two would each compute every forecast.
    const plan = await get("plan", { ...scope, amount_usd: dollars });
    const { denomination } = plan;
    const ranked = await get("forecasts", { ...scope, ...specOf(plan), denomination });
    return advice(plan, ranked, { ...scope, denomination, amount_usd: dollars });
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

function advice(plan, ranked, question) {
  const { allocations } = plan;
  const measure = { ...specOf(plan), boost: question.boost };
  const picks = allocations.slice(0, NAMED).map((each) => pick(each, plan, ranked, measure));
  const rest = allocations.length - picks.length;
  const full = h("a", { href: href("plan", question) }, "Open the full plan");
  return h(
    "div.columns.sidebar",
    h(
      "div.stack.compact",
      h("div.row", h("h2", headline(plan)), ui.simulatedBadge(plan)),
      allocations.length > 0 && income(plan),
      h("p", why(plan, ranked)),
      h("p.muted", full, " to add what you hold now, gas, or a limit on each pool."),
    ),
    h(
      "div.stack.compact",
      picks.length ? h("ol.picks", picks) : h("p.prose", plan.explanation),
      rest > 0 && h("p.muted", `The full plan has ${format.plural(rest, "more pool")}.`),
    ),
  );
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

function why(plan, { items }) {
  const { allocations, denomination, left_out: leftOut } = plan;
  const among = format.plural(items.length, denomination ? `${denomination} pool` : "pool");
  const flagged = leftOut.filter((each) => each.flags.some(ui.isRun)).map((each) => each.name);
  const reason = allocations.length > 1
    ? `Your deposit dilutes a pool's yield, so this split earns more than any one of the ${among}.`
    : `Of ${among}, it should earn most on this sum.`;
  return [
    allocations.length ? reason : "The ranking below says why a pool is left out.",
    flagged.length > 0 && ` Kept out for a possible run: ${format.list(flagged, NAMED)}.`,
    plan.as_of && ` The data runs to ${format.day(plan.as_of)}.`,
  ];
}

function pick(allocation, plan, { items }, measure) {
  const forecast = items.find((each) => each.name === allocation.name);
  const stale = allocation.flags.includes("stale") && ui.eventBadge("stale");
  const interval = `${format.level(plan.level)} likely: ${format.apyInterval(allocation)}`;
  return h(
    "li",
    ui.flaggedPoolLink(allocation, measure, partialBadge(allocation), stale),
    h("strong", format.money(allocation.amount_usd)),
    h("strong", `${format.percent(allocation.expected_apy_pct)} APY`),
    h("small", forecast && grounds(forecast), share(allocation), interval, "."),
  );
}

function grounds({ rank, expected_apy_pct: apy, parts, fall_chance: chance }) {
  const [largest] = Object.keys(PARTS).sort((a, b) => parts[b] - parts[a]);
  const source = `${format.percent(parts[largest])} of it from ${PARTS[largest].toLowerCase()}`;
  const risk = chance == null ? "" : `Fall risk ${format.chance(chance)}. `;
  return `Ranks ${rank} at ${format.percent(apy)} before your deposit, ${source}. ${risk}`;
}

const share = ({ tvl_share: share }) =>
  share >= 0.05 && `You would hold ${format.level(share)} of the pool. `;
