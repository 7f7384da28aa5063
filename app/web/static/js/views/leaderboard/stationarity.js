// The crypto paper's test of whether prices, and their daily changes, are stationary.

import * as format from "../../format.js";
import { table } from "../../table.js";
import { boardCard } from "./board-card.js";

const ABOUT = "The Augmented Dickey-Fuller test, on prices and on their changes. " +
  "A p-value under 0.05 says that they are stationary.";
const pValue = (value) => (value != null && value < 0.001 ? "<0.001" : format.metric(value));
const COLUMNS = [
  { title: "Series", key: "name", text: true },
  { title: "ADF, prices", key: "statistic_before", as: format.metric, desktop: true },
  { title: "p, prices", key: "p_value_before", as: pValue },
  { title: "ADF, changes", key: "statistic_after", as: format.metric, desktop: true },
  { title: "p, changes", key: "p_value_after", as: pValue },
];

/** Nothing under any other protocol. */
export function stationarityCard(board) {
  const rows = Object.entries(board.stationarity).map(([name, test]) => ({ name, ...test }));
  return rows.length > 0 &&
    boardCard(board, "Stationarity", ABOUT, table("Stationarity", COLUMNS, rows));
}
