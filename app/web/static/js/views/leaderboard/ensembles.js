// The leaderboard's ensembles card.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { table } from "../../table.js";
import { card, checkbox, details, simulatedBadge } from "../../widgets.js";

const TICKED_BY_DEFAULT = 8;

export function ensemblesCard(board) {
  const models = board.rows.filter((row) => !row.baseline).map((row) => row.model);
  const boxes = models.map((model, at) =>
    checkbox(model, { value: model, checked: at < TICKED_BY_DEFAULT })
  );
  const picker = h("div.chips", {
    role: "group",
    "aria-label": "Models to average",
    onchange: () => content.refresh(),
  }, boxes);
  const content = loader(async () => {
    const chosen = [...picker.querySelectorAll(":checked")].map((box) => box.value);
    if (chosen.length < 2) {
      const advice = "Tick or benchmark at least two besides the baselines.";
      return empty("An ensemble needs two models", advice);
    }
    const reply = await get(`benchmarks/${board.benchmark}/ensembles`, {
      models: chosen.join(),
      series: board.series,
      kind: board.kind,
    });
    const columns = [
      { title: "#", key: "rank", text: true },
      { title: "Average of", text: true, cell: (row) => h("p.wrap", row.models.join(" + ")) },
      { title: "MAE", key: "mae", as: format.metric },
      { title: "RMSE", key: "rmse", as: format.metric },
    ];
    const gains = [
      { title: "Model", key: "model", text: true },
      { title: "RMSE with", key: "rmse_with", as: format.metric },
      { title: "Without", key: "rmse_without", as: format.metric },
      { title: "Gain", key: "improvement_pct", as: format.change },
    ];
    const referenceMae = format.metric(reply.reference.mae);
    return [
      table("Ensembles", columns, reply.rows, { page: 5 }),
      h("p.muted", `The reference's MAE is ${referenceMae}. ${reply.caution}`),
      details("What each model adds", table("Contributions", gains, reply.contributions)),
    ];
  });
  const about = "Plain averages of the ticked models.";
  return card("Ensembles", { about, actions: simulatedBadge(board) }, picker, content);
}
