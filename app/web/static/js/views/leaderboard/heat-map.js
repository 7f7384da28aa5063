// Each model's skill on each series.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { specOf } from "../../measure.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { modelId } from "../series/models.js";
import { boardCard, keepsBaseline } from "./board-card.js";

const FULL_COLOUR = 0.5; // The skill at which a cell is darkest.

export function heatMap(benchmark, board) {
  const content = loader(async () => {
    const { items } = await get(`benchmarks/${benchmark.id}/scores`);
    const flags = new Map(Object.entries(benchmark.flags)); // A pool may be called "constructor".
    const kindOf = (name) => (benchmark.coins.includes(name) ? "coin" : "pool");
    const shown = items.filter((each) => !board.kind || kindOf(each.series) === board.kind);
    const rows = [...Map.groupBy(shown, (each) => each.series)].map(([name, scores]) => ({
      name,
      kind: kindOf(name),
      flags: flags.get(name) ?? [],
      ...Object.fromEntries(scores.map((each) => [`skill ${each.model}`, each.skill])),
    }));
    const columns = board.rows
      .map(({ model }) => ({ title: model, key: `skill ${model}`, as: heatCell }));
    const nameCell = (row) =>
      ui.nameCell(ui.seriesLink(row, tested(board)), ui.eventBadges(row.flags));
    const nameColumn = { title: "Series", key: "name", text: true, cell: nameCell };
    const grid = table("Skill by series and model", [nameColumn, ...columns], rows, { page: 30 });
    return h("div.heat-map", grid);
  });
  const about = "Blue beats the naive baseline, and orange trails it." + keepsBaseline();
  return boardCard(board, "Skill on each series", about, content);
}

/** The settings that open a series' page at a model of this board: `auto`, or else the best. */
function tested(board) {
  const own = board.rows.filter((row) => !row.outside).map((row) => row.model);
  const model = own.includes("auto") ? "auto" : own[0];
  return { ...specOf(board), model: modelId({ ...board, model }) };
}

function heatCell(skill) {
  if (skill == null) return h("span.cell.muted", "failed");
  const strength = `${55 * Math.min(Math.abs(skill) / FULL_COLOUR, 1)}%`;
  const style = { "--strength": strength };
  return h(`span.cell.${skill < 0 ? "worse" : "better"}`, { style }, format.skill(skill));
}
