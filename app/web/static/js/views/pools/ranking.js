// The ranking of the pools that pass the filters, by the chosen measure.

import { downloadCsv, get, sleep } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { measureControls, measureFrom, specOf } from "../../measure.js";
import { currentRoute, href, saveInUrl } from "../../routes.js";
import * as ui from "../../widgets.js";
import { runningBenchmark } from "../benchmarks/progress.js";
import { WARNING_LIGHT } from "../flags.js";
import { leftOutTable } from "../left-out.js";
import { scopeOf } from "./filters.js";
import { poolTable, searchField } from "./table.js";

const FORECAST_WAIT_MS = 300;
const NAMED = 3; // The most pools that a note names.
const NO_RATES = { trailing_apy_pct: null, trailing_7d_apy_pct: null, sparkline: [] };

/** Its `loaded()` waits for the forecasts. `onchange` is called when they may have changed. */
export function rankingCard(pools, onchange) {
  const measure = () => measureFrom(currentRoute().query, pools);
  const query = () => ({ ...measure(), ...scopeOf(pools) });
  let grid, overview;
  // The table waits only briefly for forecasts, which are slow to compute after new data.
  const content = loader(async () => {
    const own = grid = poolTable(withRatesOf(measure(), pools), measure());
    const shown = overview = loader(() => rank(pools, measure(), own), "Computing forecasts…");
    await Promise.race([shown.loaded, sleep(FORECAST_WAIT_MS)]);
    return [shown, own];
  });
  function refresh() {
    content.refresh();
    onchange();
  }
  function pick(other) {
    saveInUrl(other);
    refresh();
  }
  const output = h("div.output");
  const controls = h(
    "div.filters",
    h("h2", "Ranking"),
    measureControls(measure(), pick),
    searchField(() => grid.search()),
    ui.actionButton("CSV", output, () => downloadCsv("forecasts", query())),
  );
  const element = h(
    "section.card.ranking",
    { "aria-label": "Ranking" },
    [controls, output, runningBenchmark(pools, refresh), content, h("p.muted", WARNING_LIGHT)],
  );
  const loaded = () => content.loaded.then(() => overview.loaded);
  return Object.assign(element, { refresh: content.refresh, loaded });
}

/** A pool's own rates are those of its first target, which is base yield if it has a price. */
function withRatesOf({ target }, pools) {
  return pools.map((pool) =>
    pool.has_quotes && pool.targets[0] !== target ? { ...pool, ...NO_RATES } : pool
  );
}

/** Fills `grid` with the ranking, and gives what stands above it. */
async function rank(pools, measure, grid) {
  const ranked = await get("forecasts", { ...measure, ...scopeOf(pools) });
  const others = new Map(withRatesOf(measure, pools).map((pool) => [pool.name, pool]));
  const rows = [...ranked.items, ...ranked.unranked].flatMap((forecast) => {
    const pool = others.get(forecast.name);
    others.delete(forecast.name);
    // The API's `last` is a price in a forecast but a time in a pool. The table needs the time.
    return pool ? { ...pool, ...forecast, last: forecast.as_of ?? pool.last } : [];
  });
  grid.show(rows);
  return h(
    "div.stack.compact",
    ranked.items.length > 0 && summary(ranked, rows, measure),
    others.size > 0 && h("div.muted", "Left out by the filters: ", ui.nameList([...others.keys()])),
    ranked.unranked.length > 0 && unrankedNote(ranked, measure),
    untestedNote(ranked),
  );
}

function summary({ items }, rows, measure) {
  const [best] = items;
  return ui.tiles(
    ui.tile("Best expected APY", format.percent(best.expected_apy_pct), [
      ui.seriesLink(best, measure),
      best.stale && ` as of ${format.day(best.as_of)}`,
    ]),
    ui.tile("Up to date", outOf(rows.filter((each) => !each.stale), rows)),
    ui.tile("Beats the baseline", ...testSummary(items.map((each) => each.verdict))),
  );
}

/** A tile's value and its note. */
function testSummary(verdicts) {
  const tested = verdicts.filter(Boolean);
  if (!tested.length) return ["–", "no pool is tested yet"];
  if (tested.every((each) => each === "too short to tell")) return ["–", "tests too short to tell"];
  return [outOf(tested.filter((each) => each === "better"), tested), "beyond chance"];
}

const outOf = (part, whole) => `${format.count(part.length)} of ${format.count(whole.length)}`;

function unrankedNote({ unranked: pools }, measure) {
  const names = format.list(pools.map((each) => each.name), NAMED);
  return ui.details(`Why not ranked: ${names}`, leftOutTable("Pools not ranked", pools, measure));
}

function untestedNote(ranked) {
  const names = ranked.items.filter((each) => each.borrowed).map((each) => each.name);
  const query = { ...specOf(ranked), simulated: ranked.simulated || null };
  return names.length > 0 && h(
    "p.muted",
    `Forecast, but not yet tested against the baseline: ${format.list(names, NAMED)}. `,
    h("a", { href: href("benchmarks", query) }, "Run a benchmark"),
  );
}
