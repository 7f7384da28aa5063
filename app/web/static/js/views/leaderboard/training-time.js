// Each model's error against the time that it took to train.

import { chart, escapeHtml } from "../../charts.js";
import { empty } from "../../loading-states.js";
import { boardCard } from "./board-card.js";

export function trainingTimeCard(board) {
  const trained = board.rows.filter((row) => !row.baseline && row.training_seconds != null)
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
    : empty("No model was trained", "Benchmark a trained model to see what its accuracy costs.");
  const about = "Lower and further left is better.";
  return boardCard(board, "Error against training time", about, content);
}

function referenceLine({ mae, model }, colours) {
  const label = { text: escapeHtml(model), textposition: "start", yanchor: "top" };
  const style = { color: colours.muted, width: 1, dash: "dash" };
  return { type: "line", xref: "paper", x0: 0, x1: 1, y0: mae, y1: mae, line: style, label };
}
