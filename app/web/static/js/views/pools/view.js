// The Pools view: its tabs, summary tiles and notices. The table is in table.js.

import { get, isActive, sleep } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { benchmarkNotice } from "../../jobs.js";
import { empty, loader, notice } from "../../loading-states.js";
import { saveInUrl } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { coinTable, poolTable } from "./table.js";

const ABOUT =
  "Pools are ranked by the base yield expected over the next 24 hours, without token rewards.";
const FORECAST_WAIT_MS = 300;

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
    const advice = "Pick one from Curve's catalogue, paste an address, or drop a file of your own.";
    return [head, h("div.card", empty("No pools yet", advice, ui.linkButton("Add a pool", "add")))];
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

/** The table waits only briefly for forecasts, which are slow to compute after new data. */
async function rankedPools({ id, listed }, filters) {
  const grid = poolTable(listed, filters);
  const byName = new Map(listed.map((pool) => [pool.name, pool]));
  const overview = loader(async () => {
    const [newest, ranking] = await Promise.all([
      get("benchmarks", { limit: 3 }),
      get("forecasts", { simulated: id === "simulated" }),
    ]);
    const running = newest.items.find((each) =>
      isActive(each) && each.pools.some((name) => byName.has(name))
    );
    const forecasts = [...ranking.items, ...ranking.unranked]
      .filter(({ name }) => byName.has(name));
    // The API's `last` is a price in a forecast but a time in a pool. The table needs the time.
    grid.show(forecasts.map((forecast) => ({ ...forecast, ...byName.get(forecast.name) })));
    return [
      ranking.items.length > 0 && summaryTiles(ranking, listed),
      ranking.unranked.length > 0 && unrankedNotice(ranking),
      running ? benchmarkNotice(running, overview.refresh) : untestedNotice(ranking),
    ];
  }, "Computing forecasts…");
  await Promise.race([overview.loaded, sleep(FORECAST_WAIT_MS)]);
  return [overview, grid];
}

function summaryTiles({ items }, listed) {
  const [best] = items;
  const tested = items.filter((each) => each.verdict);
  const better = tested.filter((each) => each.verdict === "better");
  const fresh = listed.filter((each) => !each.stale);
  const observations = listed.reduce((sum, each) => sum + each.observations, 0);
  const outOf = (part, whole) => `${format.count(part.length)} of ${format.count(whole.length)}`;
  return ui.tiles(
    ui.tile("Best expected APY", format.percent(best.expected_apy_pct), [
      ui.seriesLink(best),
      best.stale && ` as of ${format.day(best.as_of)}`,
    ]),
    ui.tile(
      best.simulated ? "Simulated pools" : "Pools",
      format.count(listed.length),
      format.plural(observations, "observation"),
    ),
    ui.tile("Model beats baseline", outOf(better, tested), "on test rows, beyond chance"),
    ui.tile(
      "Up to date",
      outOf(fresh, listed),
      fresh.length < listed.length ? "sync or upload to refresh" : "no pool is stale",
    ),
  );
}

function unrankedNotice({ unranked: pools }) {
  const columns = [
    { title: "Pool", text: true, cell: ({ name }) => ui.seriesLink({ kind: "pool", name }) },
    { title: "Reason", text: true, cell: ({ reason }) => h("p.reason", reason) },
  ];
  const why = table("Pools that are not ranked", columns, pools, { page: 5 });
  const text = `Not ranked: ${format.list(pools.map((each) => each.name))}.`;
  return notice([text, ui.details("Why", why)]);
}

function untestedNotice({ items, simulated }) {
  const names = items.filter((each) => each.borrowed).map((each) => each.name);
  return names.length > 0 && notice(
    `Forecast, but not yet tested against the baseline: ${format.list(names)}.`,
    ui.linkButton("Run a benchmark", "benchmarks", { simulated: simulated || null }, "secondary"),
  );
}
