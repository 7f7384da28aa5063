// The first screen: where to put a sum, above the ranking. Simulated pools and coins have tabs.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { reload, saveInUrl, setting } from "../../routes.js";
import * as ui from "../../widgets.js";
import { followCard, followNotice } from "../add-data/follow.js";
import { runNotice } from "../flags.js";
import { adviceCard } from "./advice.js";
import { rankingCard } from "./ranking.js";
import { coinsCard } from "./table.js";

const TITLE = "Where to put your money";
const ABOUT = "Curve pools, by the yield that each is expected to earn.";

export async function poolsView() {
  const [{ items: pools }, { items: coins }] = await Promise.all([get("pools"), get("coins")]);
  const groups = [
    { id: "real", title: "Pools", listed: pools.filter((each) => !each.simulated) },
    { id: "simulated", title: "Simulated", listed: pools.filter((each) => each.simulated) },
    { id: "coins", title: "Coins", listed: coins },
  ].filter(({ listed }) => listed.length);
  if (!groups.length) return welcome();

  const { id, listed } = groups.find((each) => each.id === setting("show")) ?? groups[0];
  const actions = groups.length > 1 && tabs(groups, id);
  if (id === "coins") {
    const about = "Their prices are forecast for research. They earn no yield, and are not ranked.";
    return [ui.heading("Coins", { about, actions }), coinsCard(coins)];
  }
  const ranking = rankingCard(listed, () => advice.refresh());
  const advice = adviceCard(listed, ranking);
  const head = ui.heading(TITLE, { about: ABOUT, actions });
  return [head, runWarning(listed), id === "real" && followNotice(), advice, ranking];
}

function tabs(groups, shown) {
  const options = groups
    .map(({ id, title, listed }) => [id, [title, h("small", format.count(listed.length))]]);
  return ui.segments("Show", options, shown, (show) => {
    saveInUrl({ show, denomination: null, tvl: null });
    reload();
  });
}

/** It stands at the top, since a pool that is not ranked comes last in the table. */
function runWarning(pools) {
  const inRun = pools.filter((pool) => pool.flags.some(ui.isRun));
  return inRun.length > 0 && runNotice(
    `${format.plural(inRun.length, "pool")} may be in a run`,
    h("div.row", inRun.map((pool) => ui.seriesLink(pool))),
  );
}

function welcome() {
  const about = "No pools are stored yet. Fetch some, and this page ranks them and splits a sum.";
  const own = ui.card(
    "Or choose your own",
    { about: "Search for a pool, paste its Curve link, or drop a file of its history." },
    h("div.row", ui.linkButton("Add a pool", "add", {}, "secondary")),
  );
  const follow = followCard("Start with Curve's largest pools");
  return [ui.heading(TITLE, { about }), h("div.columns.uneven.top", follow, own)];
}
