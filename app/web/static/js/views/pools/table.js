// The table of pools or coins, with its columns and filters.

import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { empty } from "../../loading-states.js";
import { sparkline } from "../../mini-charts.js";
import { saveInUrl } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";

const TVL_MINIMUMS = [1e5, 1e6, 1e7, 1e8];

// On a phone, these columns also show the content of the hidden ones.
const NAME = {
  key: "name",
  text: true,
  cell: (row) => [
    h(
      "div.row.tight",
      ui.seriesLink(row),
      row.denomination && h("small.desktop-only", row.denomination),
      ui.simulatedBadge(row),
      ui.flagBadges(row),
    ),
    h("small.phone-only", freshness(row)),
  ],
};
const TREND = {
  title: "30 days",
  cell: (row) => [
    sparkline(row.sparkline),
    row.rank && h("div.phone-only", ui.verdictBadge(row.verdict)),
  ],
};
const FRESHNESS = { title: "Updated", key: "last", cell: freshness, desktop: true };
const COIN_COLUMNS = [
  { ...NAME, title: "Coin" },
  { title: "Price", key: "last_value", as: format.price },
  TREND,
  { title: "Observations", key: "observations", as: format.count, desktop: true },
  FRESHNESS,
];

export const coinTable = (coins, filters) => filteredTable(coins, COIN_COLUMNS, filters);
export const poolTable = (pools, filters) => filteredTable(pools, poolColumns(pools), filters);

function poolColumns(rows) {
  return [
    { title: "#", key: "rank", text: true, desktop: true },
    { ...NAME, title: "Pool" },
    {
      title: "Expected APY",
      key: "expected_apy_pct",
      cell: expectedApyCell,
      hint: "The mean, which counts bursts of yield",
    },
    { title: "90% interval", key: "apy_lower_pct", cell: intervalCell, desktop: true },
    {
      title: "24 h APY",
      key: "trailing_apy_pct",
      as: format.percent,
      hint: "Trailing 24 hours",
      desktop: true,
    },
    {
      title: "7 d APY",
      key: "trailing_7d_apy_pct",
      as: format.percent,
      hint: "Trailing 7 days",
      desktop: true,
    },
    rows.some((row) => row.tvl != null) &&
    { title: "TVL", key: "tvl", as: format.dollars, desktop: true },
    TREND,
    {
      title: "Against baseline",
      key: "skill",
      cell: skillCell,
      hint: "The model's skill against repeating the last 24 hours",
      desktop: true,
    },
    FRESHNESS,
  ];
}

const intervalCell = (row) =>
  h("span.muted", format.range(row.apy_lower_pct, row.apy_upper_pct, format.percent));

function expectedApyCell(row) {
  if (!row.rank) return h("span", { title: row.reason }, "–");
  const apy = h("strong", format.percent(row.expected_apy_pct));
  return [apy, h("small.phone-only", intervalCell(row))];
}

function skillCell(row) {
  if (!row.rank) return "–";
  return h(
    "div.row.tight",
    row.skill != null && h("small", format.skill(row.skill)),
    ui.verdictBadge(row.verdict),
  );
}

function freshness(row) {
  const text = [row.stale ? "Stale, " : "", format.ago(row.last)];
  const tone = row.stale ? "warn" : "good";
  return h(`span.status-dot.${tone}`, { title: format.minute(row.last) }, text);
}

function filteredTable(rows, columns, filters) {
  const grid = table("Pools and coins", columns, []);
  const notes = h("div.output");
  const rowCount = h("span.muted.row-count", { role: "status" });
  function filter(change = {}) {
    const { search, denomination, tvl } = Object.assign(filters, change);
    const candidates = rows.filter(
      (row) =>
        row.name.includes(search.trim().toLowerCase()) &&
        (!denomination || (row.denomination ?? denomination) === denomination) &&
        (row.tvl ?? Infinity) >= Number(tvl),
    );
    const unknown = (row) => (denomination && !row.denomination) || (tvl && row.tvl == null);
    const kept = candidates.filter((row) => !unknown(row));
    const hidden = candidates.filter(unknown).map((row) => row.name);
    grid.show(kept);
    fill(rowCount, `${format.count(kept.length)} of ${format.count(rows.length)}`);
    fill(
      notes,
      !kept.length && empty("Nothing matches", "Shorten the search, or loosen a filter."),
      hidden.length > 0 &&
        h("p.muted", `Hidden, since the filtered value is not known: ${format.list(hidden)}.`),
    );
  }
  const setter = (name) => (value) => {
    filter({ [name]: value });
    saveInUrl({ [name]: value });
  };

  const denominations = [...new Set(rows.map((row) => row.denomination).filter(Boolean))].sort();
  const minimums = TVL_MINIMUMS.map((minimum) => [minimum, `${format.dollars(minimum)} or more`]);
  const controls = h(
    "div.filters",
    ui.input("Search", {
      type: "search",
      placeholder: "Name",
      value: filters.search,
      oninput: (event) => setter("search")(event.target.value),
    }),
    ui.select("Denomination", [["", "All"], ...denominations], {
      value: filters.denomination,
      onpick: setter("denomination"),
    }),
    columns !== COIN_COLUMNS &&
      ui.select("TVL", [["", "Any"], ...minimums], { value: filters.tvl, onpick: setter("tvl") }),
    rowCount,
  );
  function show(others) {
    rows = others;
    filter();
  }
  filter();
  return Object.assign(h("section.card", controls, grid, notes), { show });
}
