// One benchmark's results.

import { downloadCsv, get, hasResults } from "../../api.js";
import { chart, escapeHtml } from "../../charts.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { failureTable } from "../../jobs.js";
import { empty, loader, notice } from "../../loading-states.js";
import { measureName, specOf } from "../../measure.js";
import { errorBar } from "../../mini-charts.js";
import { navigate, saveInUrl } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { backtestCard } from "./backtest.js";
import { ensemblesCard } from "./ensembles.js";
import { fallCard } from "./fall.js";

const ABOUT = "Every model on the same unseen rows, beside the naive baselines.";
const TONES = { better: "good", worse: "bad", reference: "info" };
const FULL_COLOUR = 0.5; // The skill at which a heat map's cell is darkest.

export async function leaderboardView(query) {
  const finished = (await get("benchmarks")).items.filter(hasResults);
  if (!finished.length && !query.has("benchmark")) {
    const start = ui.linkButton("Go to benchmarks", "benchmarks");
    const advice = "Start one, and its models are ranked here.";
    const placeholder = empty("No benchmark has finished yet", advice, start);
    return [ui.heading("Leaderboard", { about: ABOUT }), h("div.card", placeholder)];
  }
  const id = query.get("benchmark") ?? (await get("leaderboard")).benchmark;
  const benchmark = await get(`benchmarks/${encodeURIComponent(id)}`);
  let series = query.get("series") ?? "";
  let kind = query.get("kind");
  const params = () => ({ benchmark: id, series, kind: series ? null : kind });
  const content = loader(async () => results(benchmark, await get("leaderboard", params())));
  function showKind(other) {
    saveInUrl({ benchmark: id, kind: kind = other });
    content.refresh();
  }
  function showSeries(name) {
    saveInUrl({ benchmark: id, series: series = name });
    content.refresh();
  }

  const output = h("div.output");
  const options = finished.some((each) => each.id === benchmark.id)
    ? finished
    : [...finished, benchmark];
  const seriesOptions = [["", "All"], ...seriesOf(benchmark)];
  const actions = [
    ui.select("Benchmark", options.map((each) => [each.id, benchmarkLabel(each)]), {
      value: benchmark.id,
      onpick: (other) => navigate("leaderboard", { benchmark: other }),
    }),
    benchmark.pools.length > 0 && benchmark.coins.length > 0 &&
    ui.select("Board", [["pool", "Pools"], ["coin", "Coins"]], { value: kind, onpick: showKind }),
    ui.select("Series", seriesOptions, { value: series, onpick: showSeries }),
    ui.actionButton("CSV", output, () => downloadCsv("leaderboard", params())),
  ];
  const badges = ui.simulatedBadge(benchmark);
  const head = ui.heading("Leaderboard", { about: ABOUT, badges, actions });
  return [head, output, content, hasResults(benchmark) && backtestCard(benchmark, query)];
}

const seriesOf = ({ pools, coins }) => [...pools, ...coins];

function benchmarkLabel(each) {
  const size = `${format.count(seriesOf(each).length)}${each.simulated ? " simulated" : ""} series`;
  return `#${each.id} · ${measureName(each)} · ${each.protocol} · ${size}`;
}

function results(benchmark, board) {
  const about = "These results are missing from the ranking. Nothing stands in for them.";
  return [
    board.caution && notice(board.caution),
    rankingCard(board),
    fallCard(board),
    board.failures.length > 0 && ui.card("Failures", { about }, failureTable(board.failures)),
    heatMap(benchmark, board),
    h("div.columns", trainingTimeCard(board), ensemblesCard(board)),
  ];
}

const boardCard = (board, title, about, content) =>
  ui.card(title, { about, actions: ui.simulatedBadge(board) }, content);

function rankingCard(board) {
  const { rows } = board;
  // A model far behind is clipped at the edge, or it would squeeze the others together.
  const extents = rows.flatMap((row) => [row.skill, row.skill_lower ?? 0, row.skill_upper ?? 0]);
  const limit = Math.min(Math.max(0.01, ...extents.map(Math.abs)), 1);
  const errorBarCell = (row) =>
    errorBar(row.skill, row.skill_lower, row.skill_upper, limit, TONES[row.verdict] ?? "neutral");
  const interval = (row) =>
    h("span.muted", format.range(row.skill_lower, row.skill_upper, format.skill));
  const columns = [
    { title: "#", key: "rank", text: true, desktop: true },
    {
      title: "Model",
      key: "model",
      text: true,
      cell: ({ model, baseline }) =>
        [h("strong", model), " ", baseline && h("small.desktop-only", "baseline")],
    },
    { title: "Skill", key: "skill", cell: (row) => h("strong", format.skill(row.skill)) },
    { title: h("div.axis", h("span", "worse"), h("span", "better")), cell: errorBarCell },
    { title: "95% interval", cell: interval },
    { title: "Verdict", key: "verdict", as: ui.verdictBadge },
    { title: "MAE", key: "mae", as: format.metric },
    board.sort !== "skill" && { title: "RMSE", key: "rmse", as: format.metric },
    board.kind === "pool" && {
      title: "Bias",
      key: "bias",
      as: format.signed,
      hint: "Expected growth less what happened: above zero, it promised too much",
    },
    // A pool's price nearly always rises, so direction is shown only if the board is sorted by it.
    (board.kind === "coin" || board.sort === "directional_accuracy") && {
      title: "Direction",
      key: "directional_accuracy",
      as: format.fraction,
      hint: "How often the price's direction was right",
    },
    {
      title: "Yield direction",
      key: "yield_direction",
      as: format.fraction,
      hint: "How often it was right that growth would rise, or fall",
    },
    {
      title: "Coverage",
      key: "coverage",
      as: format.fraction,
      hint: "How often the 90% interval held the outcome",
    },
    board.failures.length > 0 &&
    { title: "Series", key: "series_count", hint: "Those on which it finished" },
  ];
  const about = `Forecasts of ${measureName(board)}. ` +
    `Skill is the share of ${board.reference}'s error that a model removes. ` +
    `Ranked by ${board.sort.replace("_", " ")}; errors in ${board.unit}.`;
  return boardCard(board, "Skill against the baseline", about, table("Leaderboard", columns, rows));
}

function heatMap(benchmark, board) {
  const content = loader(async () => {
    const { items } = await get(`benchmarks/${benchmark.id}/scores`);
    const kindOf = (name) => (benchmark.coins.includes(name) ? "coin" : "pool");
    const shown = items.filter((each) => !board.kind || kindOf(each.series) === board.kind);
    const rows = [...Map.groupBy(shown, (each) => each.series)].map(([name, scores]) => ({
      name,
      kind: kindOf(name),
      flags: benchmark.flags[name] ?? [],
      ...Object.fromEntries(scores.map((each) => [`skill ${each.model}`, each.skill])),
    }));
    const columns = board.rows
      .map(({ model }) => ({ title: model, key: `skill ${model}`, as: heatCell }));
    const nameCell = (row) =>
      h("div.row.tight", ui.seriesLink(row, specOf(board)), ui.eventBadges(row.flags));
    const nameColumn = { title: "Series", key: "name", text: true, cell: nameCell };
    const grid = table("Skill by series and model", [nameColumn, ...columns], rows, { page: 30 });
    return h("div.heat-map", grid);
  });
  const about = "Blue beats the reference, and orange trails it.";
  return boardCard(board, "Skill on each series", about, content);
}

function heatCell(skill) {
  if (skill == null) return h("span.cell.muted", "failed");
  const strength = `${55 * Math.min(Math.abs(skill) / FULL_COLOUR, 1)}%`;
  const style = { "--strength": strength };
  return h(`span.cell.${skill < 0 ? "worse" : "better"}`, { style }, format.skill(skill));
}

function trainingTimeCard(board) {
  const trained = board.rows.filter((row) => !row.baseline)
    .sort((a, b) => a.training_seconds - b.training_seconds);
  const reference = board.rows.find((row) => row.verdict === "reference");
  const figure = (colours) => ({
    traces: [
      {
        x: trained.map((row) => Math.max(row.training_seconds, 0.001)), // A log axis has no zero.
        y: trained.map((row) => row.mae),
        text: trained.map((row) => escapeHtml(row.model)),
        mode: "markers+text",
        textposition: trained.map((_, at) => (at % 2 ? "top center" : "bottom center")),
        textfont: { color: colours.text },
        cliponaxis: false,
        marker: { size: 11, color: colours.accent },
        hovertemplate: "%{text}: MAE %{y:.3r} in %{x:.2r} s<extra></extra>",
      },
    ],
    layout: {
      hovermode: "closest",
      margin: { l: 8, r: 36, t: 20, b: 8 },
      xaxis: {
        type: "log",
        dtick: 1,
        showgrid: true,
        ticksuffix: " s",
        title: { text: "Time to train, for one series", font: { size: 12 } },
      },
      yaxis: { title: { text: `MAE, ${board.unit}`, font: { size: 12 }, standoff: 14 } },
      shapes: reference ? [referenceLine(reference, colours)] : [],
    },
  });
  const content = trained.length
    ? chart("Error against training time", figure)
    : empty("Only baselines ran", "Benchmark a trained model to see what its accuracy costs.");
  const about = "Lower and further left is better.";
  return boardCard(board, "Error against training time", about, content);
}

function referenceLine({ mae, model }, colours) {
  const label = { text: escapeHtml(model), textposition: "start", yanchor: "top" };
  const style = { color: colours.muted, width: 1, dash: "dash" };
  return { type: "line", xref: "paper", x0: 0, x1: 1, y0: mae, y1: mae, line: style, label };
}
