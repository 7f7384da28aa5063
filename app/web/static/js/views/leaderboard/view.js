// One benchmark's results.

import { downloadCsv, get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { hasResults } from "../../jobs.js";
import { empty, loader, notice } from "../../loading-states.js";
import { measureName, withCovariates } from "../../measure.js";
import { navigate, saveInUrl, setting } from "../../routes.js";
import * as ui from "../../widgets.js";
import { failureTable } from "../benchmarks/progress.js";
import { backtestCard } from "./backtest.js";
import { ensemblesCard } from "./ensembles.js";
import { fallCard } from "./fall.js";
import { heatMap } from "./heat-map.js";
import { rankingCard } from "./ranking.js";
import { stationarityCard } from "./stationarity.js";
import { trainingTimeCard } from "./training-time.js";

const ABOUT = "Every model on the same unseen rows, beside the naive baselines.";
const NAMED = 3; // The most series that a benchmark's label names.

export async function leaderboardView() {
  const finished = (await get("benchmarks")).items.filter(hasResults);
  if (!finished.length && !setting("benchmark")) {
    const start = ui.linkButton("Go to benchmarks", "benchmarks");
    const advice = "Start one, and its models are ranked here.";
    const placeholder = empty("No benchmark has finished yet", advice, start);
    return [ui.heading("Leaderboard", { about: ABOUT }), h("div.card", placeholder)];
  }
  const id = setting("benchmark") ?? (await get("leaderboard")).benchmark;
  const benchmark = await get(`benchmarks/${encodeURIComponent(id)}`);
  const question = () => ({
    benchmark: id,
    series: setting("series"),
    kind: setting("series") ? null : setting("kind"),
    reference: setting("reference"),
  });
  const content = loader(async () => {
    const board = await get("leaderboard", question());
    reference.offer(board.rows.map((row) => row.model));
    return results(benchmark, board);
  });
  function choice(label, name, options) {
    function onpick(value) {
      saveInUrl({ benchmark: id, [name]: value });
      content.refresh();
    }
    return ui.select(label, options, { name, value: setting(name), onpick });
  }

  const output = h("div.output");
  const runs = finished.some((each) => each.id === benchmark.id)
    ? finished
    : [...finished, benchmark];
  const reference = choice("Compare with", "reference", [["", "Baseline"]]);
  const controls = h(
    "div.filters.runs",
    ui.select("Benchmark", runs.map((each) => [each.id, benchmarkLabel(each)]), {
      value: benchmark.id,
      onpick: (other) => navigate("leaderboard", { benchmark: other }),
    }),
    benchmark.pools.length > 0 && benchmark.coins.length > 0 &&
      choice("Board", "kind", [["pool", "Pools"], ["coin", "Coins"]]),
    choice("Series", "series", [["", "All"], ...seriesOf(benchmark)]),
    reference,
    ui.actionButton("CSV", output, () => downloadCsv("leaderboard", question())),
  );
  const head = ui.heading("Leaderboard", { about: ABOUT, badges: ui.simulatedBadge(benchmark) });
  const backtest = hasResults(benchmark) && benchmark.pools.length > 0 && backtestCard(benchmark);
  return [head, controls, output, content, backtest];
}

const seriesOf = ({ pools, coins }) => [...pools, ...coins];

function benchmarkLabel(each) {
  const series = format.list(seriesOf(each), NAMED) + (each.simulated ? " (simulated)" : "");
  const protocol = each.protocol !== "standard" && each.protocol;
  const measure = measureName(each) + withCovariates(each);
  return [`#${each.id}`, format.day(each.created), measure, protocol, series]
    .filter(Boolean).join(" · ");
}

function results(benchmark, board) {
  const about = "These results are missing from the ranking. Nothing stands in for them.";
  return [
    board.caution && notice(board.caution),
    rankingCard(board),
    fallCard(board),
    stationarityCard(board),
    board.failures.length > 0 && ui.card("Failures", { about }, failureTable(board.failures)),
    heatMap(benchmark, board),
    h("div.columns", trainingTimeCard(board), ensemblesCard(board)),
  ];
}
