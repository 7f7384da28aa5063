// The Pools view: its tabs for real pools, simulated pools and coins.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { saveInUrl } from "../../routes.js";
import * as ui from "../../widgets.js";
import { followCard } from "../add-data/follow.js";
import { rankedPools } from "./ranking.js";
import { coinTable } from "./table.js";

const ABOUT = "Ranked by the yield that each is expected to earn.";

export async function poolsView(query) {
  const [{ items: pools }, { items: coins }] = await Promise.all([get("pools"), get("coins")]);
  const actions = ui.linkButton("Add data", "add", {}, "secondary");
  const head = ui.heading("Pools", { about: ABOUT, actions });
  const groups = [
    { id: "real", title: "Real", listed: pools.filter((each) => !each.simulated) },
    { id: "simulated", title: "Simulated", listed: pools.filter((each) => each.simulated) },
    { id: "coins", title: "Coins", listed: coins },
  ].filter(({ listed }) => listed.length);
  if (!groups.length) {
    const advice = "Follow Curve's largest pools, pick one yourself, or drop a file of your own.";
    const add = ui.linkButton("Add a pool", "add", {}, "secondary");
    const placeholder = h("div.card", empty("No pools yet", advice, add));
    return [head, h("div.columns", placeholder, followCard())];
  }

  const filters = Object.fromEntries(
    ["search", "denomination", "tvl"].map((name) => [name, query.get(name) ?? ""]),
  );
  let group = groups.find(({ id }) => id === query.get("show")) ?? groups[0];
  const content = loader(() =>
    group.id === "coins" ? coinTable(coins, filters) : rankedPools(group, filters)
  );
  function show(id) {
    group = groups.find((each) => each.id === id);
    saveInUrl(Object.assign(filters, { denomination: "", tvl: "" }));
    saveInUrl({ show: id });
    content.refresh();
  }
  const options = groups
    .map(({ id, title, listed }) => [id, [title, h("small", format.count(listed.length))]]);
  if (groups.length > 1) actions.before(ui.segments("Show", options, group.id, show));
  return [head, content];
}
