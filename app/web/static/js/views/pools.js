// Every pool, ranked by expected APY, and the list of coins.

import { get, isActive, pause } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { sparkline } from "../glyphs.js";
import { benchmarkNotice } from "../jobs.js";
import { remember } from "../routes.js";
import { empty, notice, slot } from "../states.js";
import { table } from "../table.js";
import * as ui from "../widgets.js";

const TVL_FLOORS = [1e5, 1e6, 1e7, 1e8];
const ABOUT =
  "Pools are ranked by the base yield expected over the next 24 hours, without token rewards.";
const PATIENCE_MS = 300;

// On a phone, the narrow columns carry what the hidden ones say.
const NAME = {
  key: "name",
  text: true,
  cell: (row) => [
    h(
      "div.row.tight",
      ui.seriesLink(row),
      row.denomination && h("small.wide", row.denomination),
      ui.simulatedBadge(row),
      ui.flagBadges(row),
    ),
    h("small.phone", freshness(row)),
  ],
};
const TREND = {
  title: "30 days",
  cell: (
    row,
  ) => [sparkline(row.sparkline), row.rank && h("div.phone", ui.verdictBadge(row.verdict))],
};
const FRESHNESS = { title: "Updated", key: "last", cell: freshness, wide: true };
const COIN_COLUMNS = [
  { ...NAME, title: "Coin" },
  { title: "Price", key: "last_value", as: format.price },
  TREND,
  { title: "Observations", key: "observations", as: format.count, wide: true },
  FRESHNESS,
];

export async function poolsView(query) {
  const [{ items: pools }, { items: coins }] = await Promise.all([get("pools"), get("coins")]);
  const actions = ui.linkButton("Add data", "add", {}, "plain");
  const head = ui.heading("Pools", { about: ABOUT, actions });
  const groups = [
    { id: "real", title: "Real", members: pools.filter((each) => !each.simulated) },
    { id: "simulated", title: "Simulated", members: pools.filter((each) => each.simulated) },
    { id: "coins", title: "Coins", members: coins },
  ].filter(({ members }) => members.length);
  if (!groups.length) {
    const advice = "Pick one from Curve's catalogue, paste an address, or drop a file of your own.";
    return [head, h("div.card", empty("No pools yet", advice, ui.linkButton("Add a pool", "add")))];
  }

  const filters = Object.fromEntries(
    ["search", "denomination", "tvl"].map((name) => [name, query.get(name) ?? ""]),
  );
  let group = groups.find(({ id }) => id === query.get("show")) ?? groups[0];
  const content = slot(
    () => (group.id === "coins" ? list(coins, COIN_COLUMNS, filters) : ranked(group, filters)),
  );
  function show(id) {
    group = groups.find((each) => each.id === id);
    remember(Object.assign(filters, { denomination: "", tvl: "" }));
    remember({ show: id });
    content.refresh();
  }
  const options = groups.map((
    { id, title, members },
  ) => [id, [title, h("small", format.count(members.length))]]);
  if (groups.length > 1) actions.before(ui.segments("Show", options, group.id, show));
  return [head, content];
}

/** The list does not wait long for forecasts: after new data they take time to compute. */
async function ranked({ id, members }, filters) {
  const grid = list(members, poolColumns(members), filters);
  const listed = new Map(members.map((pool) => [pool.name, pool]));
  const top = slot(async () => {
    const [newest, ranking] = await Promise.all([
      get("benchmarks", { limit: 3 }),
      get("forecasts", { simulated: id === "simulated" }),
    ]);
    const running = newest.items.find((each) =>
      isActive(each) && each.pools.some((name) => listed.has(name))
    );
    const outlooks = [...ranking.items, ...ranking.unranked].filter(({ name }) => listed.has(name));
    // A forecast's `last` is a price, and a pool's is a time: the pool's fields win.
    grid.show(outlooks.map((outlook) => ({ ...outlook, ...listed.get(outlook.name) })));
    return [
      ranking.items.length > 0 && summary(ranking, members),
      ranking.unranked.length > 0 && unranked(ranking),
      running ? benchmarkNotice(running, top.refresh) : untested(ranking),
    ];
  }, "Computing forecasts…");
  await Promise.race([top.loaded, pause(PATIENCE_MS)]);
  return [top, grid];
}

function summary({ items }, members) {
  const [best] = items;
  const tested = items.filter((each) => each.verdict);
  const better = tested.filter((each) => each.verdict === "better");
  const fresh = members.filter((each) => !each.stale);
  const observations = members.reduce((sum, each) => sum + each.observations, 0);
  const outOf = (part, whole) => `${format.count(part.length)} of ${format.count(whole.length)}`;
  return ui.tiles(
    ui.tile("Best expected APY", format.percent(best.expected_apy_pct), [
      ui.seriesLink(best),
      best.stale && ` as of ${format.day(best.as_of)}`,
    ]),
    ui.tile(
      best.simulated ? "Simulated pools" : "Pools",
      format.count(members.length),
      format.plural(observations, "observation"),
    ),
    ui.tile("Model beats baseline", outOf(better, tested), "on test rows, beyond chance"),
    ui.tile(
      "Up to date",
      outOf(fresh, members),
      fresh.length < members.length ? "sync or upload to refresh" : "no pool is stale",
    ),
  );
}

function unranked({ unranked: pools }) {
  const columns = [
    { title: "Pool", text: true, cell: ({ name }) => ui.seriesLink({ kind: "pool", name }) },
    { title: "Reason", text: true, cell: ({ reason }) => h("p.reason", reason) },
  ];
  const why = table("Pools that are not ranked", columns, pools, { page: 5 });
  const text = `Not ranked: ${format.some(pools.map((each) => each.name))}.`;
  return notice([text, h("details", h("summary", "Why"), why)]);
}

function untested({ items, simulated }) {
  const names = items.filter((each) => each.borrowed).map((each) => each.name);
  return names.length > 0 && notice(
    `Forecast, but not yet tested against the baseline: ${format.some(names)}.`,
    ui.linkButton("Run a benchmark", "benchmarks", { simulated: simulated || null }, "plain"),
  );
}

function poolColumns(rows) {
  return [
    { title: "#", key: "rank", text: true, wide: true },
    { ...NAME, title: "Pool" },
    {
      title: "Expected APY",
      key: "expected_apy_pct",
      cell: expected,
      hint: "The mean, which counts bursts of yield",
    },
    { title: "90% interval", key: "apy_lower_pct", cell: interval, wide: true },
    {
      title: "24 h APY",
      key: "trailing_apy_pct",
      as: format.percent,
      hint: "Trailing 24 hours",
      wide: true,
    },
    {
      title: "7 d APY",
      key: "trailing_7d_apy_pct",
      as: format.percent,
      hint: "Trailing 7 days",
      wide: true,
    },
    rows.some((row) => row.tvl != null) &&
    { title: "TVL", key: "tvl", as: format.dollars, wide: true },
    TREND,
    {
      title: "Against baseline",
      key: "skill",
      cell: evidence,
      hint: "The model's skill against repeating the last 24 hours",
      wide: true,
    },
    FRESHNESS,
  ];
}

const interval = (row) =>
  h("span.muted", format.range(row.apy_lower_pct, row.apy_upper_pct, format.percent));

function expected(row) {
  if (!row.rank) return h("span", { title: row.reason }, "–");
  return [h("strong", format.percent(row.expected_apy_pct)), h("small.phone", interval(row))];
}

function evidence(row) {
  if (!row.rank) return "–";
  return h(
    "div.row.tight",
    row.skill != null && h("small", format.skill(row.skill)),
    ui.verdictBadge(row.verdict),
  );
}

function freshness(row) {
  const text = [row.stale ? "Stale, " : "", format.ago(row.last)];
  return h(`span.dot.${row.stale ? "warn" : "good"}`, { title: format.minute(row.last) }, text);
}

function list(rows, columns, filters) {
  const grid = table("Pools and coins", columns, []);
  const nothing = h("div.output");
  const tally = h("span.muted.tally", { role: "status" });
  function filter(change = {}) {
    const { search, denomination, tvl } = Object.assign(filters, change);
    const possible = rows.filter(
      (row) =>
        row.name.includes(search.trim().toLowerCase()) &&
        (!denomination || (row.denomination ?? denomination) === denomination) &&
        (row.tvl ?? Infinity) >= Number(tvl),
    );
    const unknown = (row) => (denomination && !row.denomination) || (tvl && row.tvl == null);
    const kept = possible.filter((row) => !unknown(row));
    const hidden = possible.filter(unknown).map((row) => row.name);
    grid.show(kept);
    fill(tally, `${format.count(kept.length)} of ${format.count(rows.length)}`);
    fill(
      nothing,
      !kept.length && empty("Nothing matches", "Shorten the search, or loosen a filter."),
      hidden.length > 0 &&
        h("p.muted", `Hidden, since the filtered value is not known: ${format.some(hidden)}.`),
    );
  }
  const setter = (name) => (value) => {
    filter({ [name]: value });
    remember({ [name]: value });
  };

  const units = [...new Set(rows.map((row) => row.denomination).filter(Boolean))].sort();
  const floors = TVL_FLOORS.map((floor) => [floor, `${format.dollars(floor)} or more`]);
  const controls = h(
    "div.filters",
    ui.input("Search", {
      type: "search",
      placeholder: "Name",
      value: filters.search,
      oninput: (event) => setter("search")(event.target.value),
    }),
    ui.select("Denomination", [["", "All"], ...units], {
      value: filters.denomination,
      onpick: setter("denomination"),
    }),
    columns !== COIN_COLUMNS &&
      ui.select("TVL", [["", "Any"], ...floors], { value: filters.tvl, onpick: setter("tvl") }),
    tally,
  );
  function show(others) {
    rows = others;
    filter();
  }
  filter();
  return Object.assign(h("section.card", controls, grid, nothing), { show });
}
