// The leaderboard's ensembles card.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { saveInUrl, setting } from "../../routes.js";
import { table } from "../../table.js";
import { checkbox, details } from "../../widgets.js";
import { boardCard, keepsBaseline } from "./board-card.js";
import { paperColumns } from "./ranking.js";

const TICKED_BY_DEFAULT = 8;
const DIGITS = [3, 4, 5, 6, 7];

export function ensemblesCard(board) {
  const models = board.rows.filter((row) => !row.baseline).map((row) => row.model);
  const ticked = setting("ensemble")?.split(",") ?? models.slice(0, TICKED_BY_DEFAULT);
  const boxes = models
    .map((model) => checkbox(model, { value: model, checked: ticked.includes(model) }));
  const checked = () => [...picker.querySelectorAll(":checked")].map((box) => box.value);
  function onchange() {
    saveInUrl({ benchmark: board.benchmark, ensemble: checked().join() || "none" });
    content.refresh();
  }
  const attributes = { role: "group", "aria-label": "Models to average", "data-name": "models" };
  const picker = h("div.chips", { ...attributes, onchange }, boxes);
  const content = loader(async () => {
    const chosen = checked();
    if (chosen.length < 2) {
      const advice = "Tick or benchmark at least two besides the baselines.";
      return empty("An ensemble needs two models", advice);
    }
    const reply = await get(`benchmarks/${board.benchmark}/ensembles`, {
      models: chosen.join(),
      series: board.series,
      kind: board.kind,
    });
    return ensembles(reply, board.sort === "skill" ? "mae" : "rmse");
  });
  const about = "Plain averages of the ticked models." + keepsBaseline();
  return boardCard(board, "Ensembles", about, picker, content);
}

function ensembles({ rows, contributions, reference, unit, caution }, measure) {
  const error = format.significant(digitsToTellApart(rows.map((row) => row[measure])));
  const columns = [
    { title: "#", key: "rank", text: true },
    { title: "Average of", text: true, cell: (row) => h("p.wrap", row.models.join(" + ")) },
    { title: "MAE", key: "mae", as: error },
    { title: "RMSE", key: "rmse", as: error },
    ...paperColumns(rows),
  ];
  const gains = [
    { title: "Model", key: "model", text: true },
    { title: "RMSE with", key: "rmse_with", as: error },
    { title: "Without", key: "rmse_without", as: error },
    { title: "Gain", key: "improvement_pct", as: format.change },
  ];
  const note = `Ranked by ${measure.toUpperCase()}, in ${unit}. ` +
    `The baseline's is ${error(reference[measure])}. ${caution}`;
  return [
    table("Ensembles", columns, rows, { page: 5 }),
    h("p.muted", note),
    details("What each model adds", table("Contributions", gains, contributions)),
  ];
}

/** The fewest significant digits at which unequal values also look unequal. */
function digitsToTellApart(values) {
  const distinct = (digits) => new Set(values.map((each) => each.toPrecision(digits))).size;
  return DIGITS.find((digits) => distinct(digits) === distinct(DIGITS.at(-1)));
}
