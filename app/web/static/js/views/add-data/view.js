// Add data: from a file, by rule, by coin, from the catalogue, or by address.

import { get, getAllSeries } from "../../api.js";
import { fill, h } from "../../dom.js";
import { empty } from "../../loading-states.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { matches } from "../pools/table.js";
import { addressCard } from "./address.js";
import { followCard } from "./follow.js";
import { searchCard } from "./search.js";
import { earlierSyncs, rowSync } from "./sync.js";
import { uploadCard } from "./upload.js";

export async function addDataView() {
  const [catalogue, series] = await Promise.all([get("catalogue"), getAllSeries()]);
  const stored = new Set(series.filter((each) => each.observations).map(seriesPath));
  const about = "Bring a file of your own, or sync a history from Curve or Binance.";
  const forms = h("div.stack", uploadCard(), followCard("Follow by rule"), addressCard());
  const live = searchCard();
  const lists = h("div.stack", live, catalogueCard(catalogue.items, stored, live.searchFor));
  return [ui.heading("Add data", { about }), earlierSyncs(), h("div.columns", forms, lists)];
}

function catalogueCard(listings, stored, searchLive) {
  // Made once, so that a search does not lose a sync that is under way.
  const rows = listings.map((listing) => {
    const tokens = listing.symbol ?? listing.coins.map((coin) => coin.symbol).join(" · ");
    return { ...listing, tokens, ...rowSync(listing, {}, stored.has(seriesPath(listing))) };
  });
  const nameCell = ({ name, kind, tokens }) =>
    ui.nameCell(h("span.name", name), h("small.wrap", `${kind}: ${tokens}`));
  const columns = [
    { title: "Name", key: "name", text: true, cell: nameCell },
    { title: "Sync", cell: (row) => row.button },
  ];
  const grid = table("Catalogue", columns, rows, { page: 12 });
  const noMatches = h("div.output");
  function oninput({ target }) {
    const found = rows.filter((row) => matches(`${row.name} ${row.tokens}`, target.value));
    const onclick = () => searchLive(target.value);
    const live = h("button", { type: "button", onclick }, "Search Curve's live list");
    grid.show(found);
    fill(noMatches, !found.length && empty("Not in the catalogue", "It is a short list.", live));
  }
  const search = ui.input("Search the catalogue", {
    type: "search",
    placeholder: "Name or token",
    oninput,
  });
  const about = "Pools and coins that sync by name alone.";
  return ui.card("From the catalogue", { about }, search, grid, noMatches);
}
