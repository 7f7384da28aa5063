// Add data: from a file, by rule, by coin, from the catalogue, or by address.

import { get, getAllSeries } from "../../api.js";
import { fill, h } from "../../dom.js";
import { empty } from "../../loading-states.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { followCard } from "./follow.js";
import { searchCard } from "./search.js";
import { syncAndReport, syncButton } from "./sync.js";
import { uploadCard } from "./upload.js";

export async function addDataView({ query }) {
  const [catalogue, series] = await Promise.all([get("catalogue"), getAllSeries()]);
  const stored = new Set(series.filter((each) => each.observations).map(seriesPath));
  const about = "Bring a file of your own, or sync a history from Curve or Binance.";
  const forms = h("div.stack", uploadCard(query), followCard(), addressCard());
  const lists = h("div.stack", searchCard(), catalogueCard(catalogue.items, stored));
  return [ui.heading("Add data", { about }), h("div.columns", forms, lists)];
}

function catalogueCard(listings, stored) {
  const outputs = h("div.stack.output", { "aria-live": "polite" });
  // Made once, so that a search does not lose a sync that is under way.
  const rows = listings.map((listing) => {
    const button = syncButton(listing, {}, stored.has(seriesPath(listing)), outputs);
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
  const noMatches = h("div.output");
  function oninput({ target }) {
    const text = target.value.trim().toLowerCase();
    const matches = rows.filter((row) => `${row.name} ${row.tokens}`.toLowerCase().includes(text));
    const advice = "Any Curve pool can be added by its address.";
    grid.show(matches);
    fill(noMatches, !matches.length && empty("Not in the catalogue", advice));
  }
  const search = ui.input("Search the catalogue", {
    type: "search",
    placeholder: "Name or token",
    oninput,
  });
  const about = "Pools and coins that sync by name alone.";
  return ui.card("From the catalogue", { about }, search, outputs, grid, noMatches);
}

function addressCard() {
  const output = h("div.output");
  function add(values) {
    const [id, name, chain] = ["source", "name", "chain"].map((each) => values.get(each).trim());
    const [kind, source] = /^0x/i.test(id)
      ? ["pool", { address: id, chain }]
      : ["coin", { symbol: id }];
    return syncAndReport({ kind, name: name.replaceAll("/", "-") || id }, source, output);
  }
  return ui.card(
    "By address",
    { about: "Any Curve pool by its address, or any coin by its Binance pair." },
    ui.form(
      "Sync it",
      add,
      ui.input("Address or pair", {
        name: "source",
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
