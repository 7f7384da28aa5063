// The table of pools or coins, and the search of it.

import { h } from "../../dom.js";
import { empty } from "../../loading-states.js";
import { isTotal } from "../../measure.js";
import { saver, setting } from "../../routes.js";
import { table } from "../../table.js";
import { input } from "../../widgets.js";
import { partsLegend } from "../parts.js";
import { COIN_COLUMNS, poolColumns } from "./columns.js";

export function coinsCard(coins) {
  const grid = searchedTable(coins, COIN_COLUMNS);
  return h("section.card", h("div.filters", searchField(grid.search)), grid);
}

export function poolTable(pools, measure) {
  const legend = isTotal(measure) && h("small.phone-only", partsLegend());
  return searchedTable(pools, poolColumns(pools, measure), legend);
}

export function searchField(onchange) {
  const save = saver("search", onchange);
  const oninput = ({ target }) => save(target.value);
  const value = setting("search");
  return input("Search", { type: "search", placeholder: "Name", value, oninput });
}

/** Whether `text` has every word of a search such as crvUSD/USDT, in any order. */
export const matches = (text, search) =>
  search.toLowerCase().split(/[\s/]+/).every((word) => text.toLowerCase().includes(word));

/** Its `show(rows)` replaces the rows, and `search()` applies the address's search anew. */
function searchedTable(rows, columns, legend) {
  const grid = table("Pools and coins", columns, []);
  const nothing = empty("Nothing matches", "Shorten the search, or loosen a filter.");
  function search() {
    const kept = rows.filter((row) => matches(row.name, setting("search") ?? ""));
    grid.show(kept);
    nothing.hidden = kept.length > 0;
  }
  function show(others) {
    rows = others;
    search();
  }
  search();
  return Object.assign(h("div", legend, grid, nothing), { show, search });
}
