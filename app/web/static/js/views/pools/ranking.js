// The ranking of pools by the chosen measure, with its summary tiles and notices.

import { downloadCsv, get, isActive, sleep } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { benchmarkNotice } from "../../jobs.js";
import { loader, notice } from "../../loading-states.js";
import { measureControls, measureFrom, sameSpec, specOf } from "../../measure.js";
import { currentRoute, saveInUrl } from "../../routes.js";
import * as ui from "../../widgets.js";
import { followNotice } from "../add-data/follow.js";
import { includeFlaggedCheckbox, runNotice, WARNING_LIGHT } from "../flags.js";
import { leftOutTable } from "../left-out.js";
import { poolTable } from "./table.js";

const FORECAST_WAIT_MS = 300;
const NAMED = 3; // The most pools that a notice names.
const NO_RATES = { trailing_apy_pct: null, trailing_7d_apy_pct: null, sparkline: [] };

export function rankedPools({ id, listed }, filters) {
  const { query } = currentRoute();
  let measure = measureFrom(query, listed);
  const flagged = includeFlaggedCheckbox(query, { onchange: pickFlagged });
  const scope = { simulated: id === "simulated", include_flagged: flagged.control.checked || null };
  const content = loader(() => ranking(listed, measure, scope, filters));
  function pick(other) {
    saveInUrl(measure = other);
    content.refresh();
  }
  function pickFlagged({ target }) {
    scope.include_flagged = target.checked || null;
    saveInUrl({ include_flagged: scope.include_flagged });
    content.refresh();
  }
  const output = h("div.output");
  function download() {
    const { denomination, tvl } = filters;
    return downloadCsv("forecasts", { ...measure, ...scope, denomination, min_tvl: tvl });
  }
  const csv = ui.actionButton("CSV", output, download);
  const controls = h("div.filters", measureControls(measure, pick), flagged, csv);
  const follow = !scope.simulated && followNotice();
  return [runWarning(listed), controls, output, follow, content, h("p.muted", WARNING_LIGHT)];
}

/** It stands above the table, since a pool that is not ranked comes last there. */
function runWarning(pools) {
  const inRun = pools.filter((pool) => pool.flags.some(ui.isRun));
  return inRun.length > 0 && runNotice(
    `${format.plural(inRun.length, "pool")} may be in a run`,
    h("div.row", inRun.map((pool) => ui.seriesLink(pool))),
  );
}

/** The table waits only briefly for forecasts, which are slow to compute after new data. */
async function ranking(listed, measure, scope, filters) {
  // A pool's own rates are those of its first target, which is base yield if it has a price.
  const pools = listed.map((pool) =>
    pool.has_quotes && pool.targets[0] !== measure.target ? { ...pool, ...NO_RATES } : pool
  );
  const grid = poolTable(pools, measure, filters);
  const byName = new Map(pools.map((pool) => [pool.name, pool]));
  const overview = loader(async () => {
    const [newest, ranked] = await Promise.all([
      get("benchmarks", { limit: 5 }),
      get("forecasts", { ...measure, ...scope }),
    ]);
    const running = newest.items.find((each) =>
      isActive(each) && sameSpec(each, measure) && each.pools.some((name) => byName.has(name))
    );
    const rows = [...ranked.items, ...ranked.unranked].flatMap((forecast) => {
      const pool = byName.get(forecast.name);
      // The API's `last` is a price in a forecast but a time in a pool. The table needs the time.
      return pool ? { ...pool, ...forecast, last: forecast.as_of ?? pool.last } : [];
    });
    grid.show(rows);
    return [
      ranked.items.length > 0 && summaryTiles(ranked, rows, measure),
      ranked.unranked.length > 0 && unrankedNotice(ranked, measure),
      running ? benchmarkNotice(running, overview.refresh) : untestedNotice(ranked),
    ];
  }, "Computing forecasts…");
  await Promise.race([overview.loaded, sleep(FORECAST_WAIT_MS)]);
  return [overview, grid];
}

function summaryTiles({ items }, rows, measure) {
  const [best] = items;
  const fresh = rows.filter((each) => !each.stale);
  const observations = rows.reduce((sum, each) => sum + each.observations, 0);
  return ui.tiles(
    ui.tile("Best expected APY", format.percent(best.expected_apy_pct), [
      ui.seriesLink(best, measure),
      best.stale && ` as of ${format.day(best.as_of)}`,
      h("div.row", ui.flagBadges(best)),
    ]),
    ui.tile(
      best.simulated ? "Simulated pools" : "Pools",
      format.count(rows.length),
      format.plural(observations, "observation"),
    ),
    ui.tile("Model beats baseline", ...testSummary(items.map((each) => each.verdict))),
    ui.tile(
      "Up to date",
      outOf(fresh, rows),
      fresh.length < rows.length ? "sync or upload to refresh" : "no pool is stale",
    ),
  );
}

/** A tile's value and its note. */
function testSummary(verdicts) {
  const tested = verdicts.filter(Boolean);
  if (!tested.length) return ["–", "no pool is tested yet"];
  if (tested.every((each) => each === "too short to tell")) return ["–", "tests too short to tell"];
  const better = tested.filter((each) => each === "better");
  return [outOf(better, tested), "on test rows, beyond chance"];
}

const outOf = (part, whole) => `${format.count(part.length)} of ${format.count(whole.length)}`;

function unrankedNotice({ unranked: pools }, measure) {
  const why = leftOutTable("Pools that are not ranked", pools, measure);
  const text = `Not ranked: ${format.list(pools.map((each) => each.name), NAMED)}.`;
  return notice([text, ui.details("Why", why)]);
}

function untestedNotice(ranked) {
  const names = ranked.items.filter((each) => each.borrowed).map((each) => each.name);
  const query = { ...specOf(ranked), simulated: ranked.simulated || null };
  return names.length > 0 && notice(
    `Forecast, but not yet tested against the baseline: ${format.list(names, NAMED)}.`,
    ui.linkButton("Run a benchmark", "benchmarks", query, "secondary"),
  );
}
