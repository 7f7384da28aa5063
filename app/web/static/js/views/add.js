// Add data: from a file, from the catalogue, or by address.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { sync } from "../jobs.js";
import { seriesPath } from "../routes.js";
import { empty, notice } from "../states.js";
import { table } from "../table.js";
import * as ui from "../widgets.js";
import { uploadCard } from "./add-file.js";

export async function addView({ query }) {
  const [catalogue, pools, coins] = await Promise.all([
    get("catalogue"),
    get("pools"),
    get("coins"),
  ]);
  const held = new Set(
    [...pools.items, ...coins.items].filter((each) => each.observations).map(seriesPath),
  );
  return [
    ui.heading("Add data", {
      about: "Bring a file of your own, or sync a history from Curve or Binance.",
    }),
    h(
      "div.columns",
      h("div.stack", uploadCard(query), addressCard()),
      catalogueCard(catalogue.items, held),
    ),
  ];
}

async function syncAndOffer(series, source, output) {
  const { added } = await sync(series, source, output);
  fill(
    output,
    notice(
      [ui.seriesLink(series), `: ${plural(added, "observation")} added.`],
      ui.benchmarkButton(series, "plain"),
    ),
  );
}

function catalogueCard(listings, held) {
  const outputs = h("div.stack.output", { "aria-live": "polite" });
  // Made once, so that a search does not lose a sync that is under way.
  const rows = listings.map((listing) => {
    const output = h("div.output");
    const button = ui.action(held.has(seriesPath(listing)) ? "Update" : "Add", output, async () => {
      outputs.prepend(output);
      await syncAndOffer(listing, {}, output);
      button.textContent = "Update";
    });
    button.ariaDescription = listing.name;
    const tokens = listing.symbol ?? listing.coins.map((coin) => coin.symbol).join(" · ");
    return { ...listing, tokens, button };
  });
  const columns = [
    {
      title: "Name",
      key: "name",
      text: true,
      cell: (row) => [h("strong", row.name), " ", h("small", row.kind)],
    },
    { title: "Tokens", text: true, cell: (row) => h("p.muted.wrap", row.tokens) },
    { title: "Sync", cell: (row) => row.button },
  ];
  const grid = table("Catalogue", columns, rows, { page: 12 });
  const nothing = h("div.output");
  function oninput({ target }) {
    const kept = rows.filter((row) =>
      `${row.name} ${row.tokens}`.toLowerCase().includes(target.value.trim().toLowerCase())
    );
    grid.show(kept);
    fill(
      nothing,
      !kept.length && empty("Not in the catalogue", "Any Curve pool can be added by its address."),
    );
  }
  const search = ui.input("Search the catalogue", {
    type: "search",
    placeholder: "Name or token",
    oninput,
  });
  return ui.card(
    "From the catalogue",
    { about: "Pools and coins that sync by name alone." },
    search,
    outputs,
    grid,
    nothing,
  );
}

function addressCard() {
  const output = h("div.output");
  function add(values) {
    const [given, name, chain] = ["given", "name", "chain"].map((each) => values.get(each).trim());
    const [kind, source] = /^0x/i.test(given)
      ? ["pool", { address: given, chain }]
      : ["coin", { symbol: given }];
    return syncAndOffer({ kind, name: name.replaceAll("/", "-") || given }, source, output);
  }
  return ui.card(
    "By address",
    { about: "Any Curve pool by its address, or any coin by its Binance pair." },
    ui.form(
      "Sync it",
      add,
      ui.input("Address or pair", {
        name: "given",
        required: true,
        placeholder: "0x… or SOLUSDT",
        spellcheck: "false",
      }),
      h(
        "div.fields",
        ui.input("Call it", { name: "name", placeholder: "optional" }),
        ui.input("Chain", { name: "chain", value: "ethereum", required: true }),
      ),
    ),
    output,
  );
}
