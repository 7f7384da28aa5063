// Searching Curve's live list of pools by coin.

import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { empty } from "../../loading-states.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { rowSync } from "./sync.js";

const ABOUT = "Search Curve's live list for the pools that hold a coin.";

/** Its `searchFor(coin)` fills in the form and sends it. */
export function searchCard() {
  const results = h("div.stack.output");
  const earlier = h("div.stack.output");
  async function search(values) {
    // A sync that was started from the last results stays in sight.
    earlier.append(...results.querySelectorAll(".below td > :not(:empty)"));
    const query = Object.fromEntries([...values].map(([name, text]) => [name, text.trim()]));
    fill(results);
    const { items, total } = await get("catalogue/search", query);
    const advice = "Check the symbol, or try another chain or a lower minimum.";
    const rest = `These are the largest ${items.length} of ${format.count(total)}.`;
    fill(
      results,
      total ? resultTable(items) : empty("No pool found", advice),
      total > items.length && h("p.muted", rest),
    );
  }
  const fields = h(
    "div.fields",
    ui.input("Coin", { name: "coin", placeholder: "crvUSD/USDT", spellcheck: "false" }),
    ui.input("On chain", { name: "chain", value: "ethereum" }),
    ui.input("With TVL above, USD", { name: "min_tvl", type: "number", min: 0, step: "any" }),
  );
  const form = ui.form("Search", search, fields);
  function searchFor(coin) {
    form.elements.coin.value = coin;
    form.button.focus();
    form.send();
  }
  const element = ui.card("By coin", { about: ABOUT }, form, earlier, results);
  return Object.assign(element, { searchFor });
}

function resultTable(items) {
  const rows = items.map((item) => {
    const { name, chain, address, stored_as: storedAs } = item;
    return { ...item, ...rowSync({ kind: "pool", name }, { chain, address }, storedAs) };
  });
  const nameCell = ({ name, coins, chain, address }) => ui.nameCell(
    h("span.name", { title: address }, name),
    h("small.wrap", `${coins.join(" · ")} on ${chain}`),
  );
  const columns = [
    { title: "Pool", key: "name", text: true, cell: nameCell },
    { title: "TVL", key: "tvl", as: format.dollars },
    { title: "Sync", cell: (row) => row.button },
  ];
  return table("Pools found", columns, rows, { page: 10 });
}
