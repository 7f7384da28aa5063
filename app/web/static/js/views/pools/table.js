// The table of pools or coins, with its filters.

import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { empty } from "../../loading-states.js";
import { isTotal } from "../../measure.js";
import { saveInUrl } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { partsLegend } from "../parts.js";
import { COIN_COLUMNS, poolColumns } from "./columns.js";

const TVL_MINIMUMS = [1e5, 1e6, 1e7, 1e8];

export const coinTable = (coins, filters) => filteredTable(coins, COIN_COLUMNS, filters);

export function poolTable(pools, measure, filters) {
  const legend = isTotal(measure) && h("small.phone-only", partsLegend());
  return filteredTable(pools, poolColumns(pools, measure), filters, legend);
}

function filteredTable(rows, columns, filters, legend) {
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
  return Object.assign(h("section.card", controls, legend, grid, notes), { show });
}
