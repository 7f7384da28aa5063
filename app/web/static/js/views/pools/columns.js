// The columns of the table of pools or coins. A phone shows fewer, which hold the others' content.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { isTotal } from "../../measure.js";
import { sparkline } from "../../mini-charts.js";
import * as ui from "../../widgets.js";
import { partialBadge, partsBar, partsLegend } from "../parts.js";

const FRESHNESS = { title: "Updated", key: "last", cell: freshness, desktop: true };
const TREND = { title: "Last 30 days", cell: (row) => sparkline(row.sparkline) };
const FALL = {
  title: "Fall risk",
  key: "fall_chance",
  as: format.chance,
  hint: "The chance that the yield over the horizon is more than 20% below today's",
  desktop: true,
};

export const COIN_COLUMNS = [
  { title: "Coin", key: "name", text: true, cell: nameCell },
  { title: "Price", key: "last_value", as: format.price },
  TREND,
  { title: "Observations", key: "observations", as: format.count, desktop: true },
  FRESHNESS,
];

export function poolColumns(pools, measure) {
  const total = isTotal(measure);
  const poolCell = (row) => [
    nameCell(row, measure),
    row.rank && h("div.phone-only", total ? partsBar(row) : sparkline(row.sparkline)),
  ];
  return [
    { title: "#", key: "rank", text: true, desktop: true },
    { title: "Pool", key: "name", text: true, cell: poolCell },
    {
      title: "Expected APY",
      key: "expected_apy_pct",
      cell: expectedApyCell,
      hint: "The mean, which counts bursts of yield, above its 90% interval",
    },
    total && { title: partsLegend(), cell: partsBar, desktop: true },
    {
      title: "Today",
      key: "trailing_apy_pct",
      as: format.percent,
      hint: total ? "The APY of the last 24 hours and the newest quotes" : "Trailing 24 hours",
      desktop: true,
    },
    total ? FALL : {
      title: "7 d APY",
      key: "trailing_7d_apy_pct",
      as: format.percent,
      hint: "Trailing 7 days",
      desktop: true,
    },
    pools.some((pool) => pool.tvl != null) &&
    { title: "TVL", key: "tvl", as: format.dollars, desktop: true },
    { ...TREND, desktop: true },
    {
      title: "Against baseline",
      key: "skill",
      cell: skillCell,
      hint: "The model's skill against repeating the last day or, from a week ahead, the last week",
      desktop: true,
    },
    FRESHNESS,
  ];
}

function nameCell(row, measure) {
  const marks = [ui.simulatedBadge(row), ui.flagBadges(row), partialBadge(row)];
  const denomination = row.denomination && h("small", row.denomination);
  return h(
    "div.name-cell",
    ui.seriesLink(row, measure),
    h("div.row.tight", denomination, marks),
    h("div.phone-only", freshness(row)),
  );
}

function expectedApyCell(row) {
  if (!row.rank) return h("span", { title: row.cause }, "–");
  return [
    h("strong", format.percent(row.expected_apy_pct)),
    h("div", h("small", format.apyInterval(row))),
    h(
      "small.phone-only",
      h("div", `today ${format.percent(row.trailing_apy_pct)}`),
      row.fall_chance != null && h("div", `fall risk ${format.chance(row.fall_chance)}`),
      ui.verdictBadge(row.verdict),
    ),
  ];
}

function skillCell(row) {
  if (!row.rank) return "–";
  return [row.skill != null && h("div", format.skill(row.skill)), ui.verdictBadge(row.verdict)];
}

function freshness(row) {
  const text = [row.stale ? "Stale, " : "", format.ago(row.last)];
  const tone = row.stale ? "warn" : "good";
  return h(`small.status-dot.${tone}`, { title: format.minute(row.last) }, text);
}
