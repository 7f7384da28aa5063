// How good the chances of a fall were, in a benchmark of total yield.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { table } from "../../table.js";
import { boardCard } from "./board-card.js";

const COLUMNS = [
  { title: "Model", key: "model", text: true },
  { title: "Against a fixed chance", key: "brier_skill", text: true, as: inWords },
  {
    title: "Brier score",
    key: "brier",
    as: format.metric,
    hint: "The mean squared error of the chance: lower is better",
    desktop: true,
  },
];

/** Nothing for a board that scores no chances. */
export function fallCard(board) {
  const rows = board.rows.filter((row) => row.brier != null);
  if (!rows.length) return null;
  const rate = format.fraction(rows[0].fall_rate);
  const about = `In ${rate} of the tests, the yield came out more than 20% below the rate at the ` +
    `start. Each model's chances of such a fall are compared with always saying ${rate}.`;
  return boardCard(board, "Chance of a fall", about, table("Chance of a fall", COLUMNS, rows));
}

function inWords(skill) {
  if (skill == null) return h("span.muted", "no comparison");
  const [direction, tone] = skill >= 0 ? ["less", "good"] : ["more", "bad"];
  return h(`span.status-dot.${tone}`, `${format.fraction(Math.abs(skill))} ${direction} error`);
}
