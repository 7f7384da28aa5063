// The models of a leaderboard, in order.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { measureName, withCovariates } from "../../measure.js";
import { errorBar } from "../../mini-charts.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { boardCard, outsideBadge } from "./board-card.js";

const TONES = { better: "good", worse: "bad", reference: "info" };
const MEASURES = { rmse: "RMSE", directional_accuracy: "direction" };

/** Only the crypto paper's protocol has these two, on the scaled price. */
export const paperColumns = (rows) => [
  { title: "MAPE, %", key: "mape", as: format.metric, hint: "Mean absolute percentage error" },
  { title: "R²", key: "r2", as: format.significant(4), hint: "The share of variance explained" },
].filter(({ key }) => rows.some((row) => row[key] != null));

export function rankingCard(board) {
  const { rows } = board;
  // A model far behind is clipped at the edge, or it would squeeze the others together.
  const extents = rows.flatMap((row) => [row.skill, row.skill_lower ?? 0, row.skill_upper ?? 0]);
  const limit = Math.min(Math.max(0.01, ...extents.map(Math.abs)), 1);
  const errorBarCell = (row) =>
    errorBar(row.skill, row.skill_lower, row.skill_upper, limit, TONES[row.verdict] ?? "neutral");
  const interval = (row) =>
    h("span.muted", format.range(row.skill_lower, row.skill_upper, format.skill));
  const axis = h("div.axis", h("span", "worse"), h("span", "better"));
  const isBaseline = rows.find((row) => row.model === board.reference)?.baseline;
  const verdict = (row) => ui.verdictBadge(row.verdict, isBaseline ? "baseline" : "reference");
  const modelCell = (row) => ui.nameCell(
    h("span.name", row.model, " ", row.baseline && h("small", "baseline")),
    outsideBadge(row),
    h("span.phone-only", verdict(row)),
  );
  const skillCell = (row) =>
    [h("strong", format.skill(row.skill)), h("small.phone-only", interval(row))];
  const columns = [
    { title: "#", key: "rank", text: true, desktop: true },
    { title: "Model", key: "model", text: true, cell: modelCell },
    { title: "Skill", key: "skill", cell: skillCell },
    { title: axis, cell: errorBarCell, desktop: true },
    { title: "95% interval", cell: interval, desktop: true },
    { title: "Verdict", key: "verdict", cell: verdict, desktop: true },
    { title: "MAE", key: "mae", as: format.metric },
    board.sort !== "skill" && { title: "RMSE", key: "rmse", as: format.metric },
    ...paperColumns(rows),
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
    board.kind !== "coin" && {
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
  const about = `Forecasts of ${measureName(board)}${withCovariates(board)}, ranked by ` +
    `${MEASURES[board.sort] ?? board.sort}. Errors are in ${board.unit}.`;
  const caption = `Skill is 1 less the ratio of a model's MAE to ${board.reference}'s, as a ` +
    "geometric mean over series. Each series counts alike there, so skill can be positive " +
    "beside a worse mean MAE, which the series with the largest errors dominate.";
  const grid = table("Leaderboard", columns, rows);
  return boardCard(board, `Skill against ${board.reference}`, about, grid, h("p.muted", caption));
}
