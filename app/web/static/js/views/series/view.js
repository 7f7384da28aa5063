// One pool or coin.

import { downloadCsv, get, isActive, remove } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { sync, watchSync } from "../../jobs.js";
import { empty, loader, notice, runAction } from "../../loading-states.js";
import { measureControls, measureFrom, specOf, TARGET_NAMES, USUAL_HOURS } from "../../measure.js";
import { navigate, reload, saveInUrl, seriesPath } from "../../routes.js";
import * as ui from "../../widgets.js";
import { watchCard } from "../alerts/watch.js";
import { healthCard, trackRecordCard } from "./details.js";
import { editCard } from "./edit.js";
import { eventsCard, runWarning } from "./events.js";
import { explanationCard, forecastTiles } from "./forecast.js";
import { historyCard } from "./history.js";
import { horizonsCard } from "./horizons.js";
import { chooseModel, getForecast, modelChoices } from "./models.js";
import { predictionsCard } from "./predictions.js";

export async function seriesView(kind, encodedName, query) {
  const series = await get(seriesPath({ kind, name: decodeURIComponent(encodedName) }));
  const output = h("div.output");
  if (!series.observations) {
    const advice = series.last_error ?? "Its history appears here when the sync ends.";
    const upload = ui.linkButton("Upload a file", "add", {}, "secondary");
    const placeholder = h("div.card", empty("No observations yet", advice, upload));
    return [heading(series, output, ui.benchmarkButton(series)), output, placeholder];
  }

  const targets = Object.keys(TARGET_NAMES).filter((each) => series.targets.includes(each));
  const horizons = series.trained.map((each) => each.horizon_hours)
    .concat(kind === "pool" ? USUAL_HOURS : 24);
  let view = { measure: measureFrom(query, [series], targets), model: query.get("model") };
  const history = historyCard(series, view.measure.target, query.get("days"));
  const record = trackRecordCard(series, () => view.measure);
  const summary = loader(async () => {
    const requested = view;
    history.showForecast(null);
    const { forecast, reason } = await getForecast(series, view.measure, view.model);
    if (requested !== view) return null;
    if (!forecast) return notice(reason);
    history.showForecast(forecast);
    record.refresh(); // Serving it added to the record.
    const beside = kind === "pool" && horizonsCard(series, view.measure, view.model, forecast);
    const words = explanationCard(forecast);
    return [forecastTiles(forecast), beside ? h("div.columns.sidebar", words, beside) : words];
  }, "Computing the forecast…");
  const predictions = loader(() => {
    const choice = chooseModel(series, view.measure, view.model);
    return choice.benchmark && predictionsCard(series, choice);
  });
  const [modelField, actions] = [h("div"), h("div.row")];

  function drawControls() {
    const { measure, model } = view;
    const options = modelChoices(series, measure).map(({ id, label }) => [id, label]);
    const value = chooseModel(series, measure, model).id;
    fill(modelField, ui.select("Model", options, { value, onpick: (id) => show({ model: id }) }));
    const download = () =>
      downloadCsv(`${seriesPath(series)}/observations`, { target: measure.target });
    const benchmark = ui.benchmarkButton(series, specOf(measure));
    fill(actions, benchmark, ui.actionButton("CSV", output, download));
  }
  function show(change) {
    view = { ...view, ...change };
    saveInUrl({ ...view.measure, model: view.model });
    if (change.measure) drawControls();
    history.showTarget(view.measure.target);
    for (const each of [summary, predictions, record]) each.refresh();
  }
  drawControls();

  const pickers = measureControls(view.measure, (measure) => show({ measure }), targets, horizons);
  const details = h("div.columns", record, healthCard(series));
  const watch = kind === "pool" && watchCard(series);
  const cards = [watch, eventsCard(series), history, predictions, details, editCard(series)];
  const controls = h("div.filters", pickers, modelField);
  return [heading(series, output, actions), output, runWarning(series), controls, summary, cards];
}

function heading(series, output, actions) {
  const path = seriesPath(series);
  const syncNow = () => sync(series, {}, output).then(reload);
  const syncButton = ui.actionButton("Sync now", output, syncNow);
  if (series.sync && isActive(series.sync)) {
    runAction(syncButton, output, () => watchSync(series, series.sync, output).then(reload));
  }
  async function deleteSeries() {
    if (!confirm(`Delete ${series.name}, with its observations, models and track record?`)) return;
    await remove(path);
    navigate("pools");
  }
  return ui.heading(series.name, {
    badges: [
      ui.badge([series.denomination, series.kind].filter(Boolean).join(" ")),
      ui.simulatedBadge(series),
      ui.flagBadges(series),
      series.stale && series.last && ui.badge(`Stale: ends ${format.day(series.last)}`, "warn"),
    ],
    actions: [
      series.listing && syncButton,
      actions,
      ui.actionButton("Delete", output, deleteSeries),
    ],
  });
}
