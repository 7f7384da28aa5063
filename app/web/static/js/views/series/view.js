// One pool or coin.

import { downloadCsv, get, remove, whileInView } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader, notice } from "../../loading-states.js";
import { measureControls, measureFrom, specOf, TARGET_NAMES, USUAL_HOURS } from "../../measure.js";
import { problemText } from "../../problems.js";
import { currentRoute, navigate, saveInUrl, seriesPath } from "../../routes.js";
import * as ui from "../../widgets.js";
import { watchCard } from "../alerts/watch.js";
import { syncPanel } from "../syncs.js";
import { healthCard, trackRecordCard } from "./details.js";
import { editCard } from "./edit.js";
import { eventsCard, runWarning } from "./events.js";
import { explanationCard, forecastSummary } from "./forecast.js";
import { historyCard } from "./history.js";
import { horizonsCard } from "./horizons.js";
import { chooseModel, getForecast, modelChoices } from "./models.js";
import { predictionsCard } from "./predictions.js";

const hasTyping = (card) =>
  [...card.querySelectorAll("input")].some((each) => each.value !== each.defaultValue);

/** It is drawn again when a sync ends, but for any card in which something has been typed. */
export async function seriesView(kind, encodedName) {
  const path = seriesPath({ kind, name: decodeURIComponent(encodedName) });
  const first = await get(path);
  const onSynced = () => content.refresh();
  const sync = syncPanel(first, onSynced);
  if (["queued", "running", "failed"].includes(first.sync?.status)) sync.resume(first.sync);
  let edit, watch;
  const content = loader(async () => {
    const series = edit ? await get(path) : first;
    if (!edit || !hasTyping(edit)) edit = editCard(series, onSynced);
    if (!watch || !hasTyping(watch)) watch = kind === "pool" && watchCard(series);
    return seriesPage(series, { sync, edit, watch });
  });
  return content;
}

function seriesPage(series, { sync, edit, watch }) {
  const { kind } = series;
  const { query } = currentRoute();
  const output = h("div.output");
  const top = (actions) => [heading(series, sync, output, actions), output, sync];
  if (!series.observations) {
    const advice = "Its history appears here after a sync or an upload.";
    const upload = ui.linkButton("Upload a file", "add", {}, "secondary");
    const placeholder = h("div.card", empty("No observations yet", advice, upload));
    return [top(ui.benchmarkButton(series)), placeholder, edit];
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
    const { forecast, problem } = await getForecast(series, view.measure, view.model);
    if (requested !== view) return null;
    if (!forecast) return notice(problemText(problem));
    history.showForecast(forecast);
    record.refresh(); // Serving it added to the record.
    const beside = kind === "pool" && horizonsCard(series, view.measure, view.model, forecast);
    const words = explanationCard(forecast);
    return [forecastSummary(forecast), beside ? h("div.columns.sidebar", words, beside) : words];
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
  const cards = [history, eventsCard(series), watch, predictions, details, edit];
  const controls = h("div.filters", pickers, modelField);
  return [top(actions), runWarning(series), controls, summary, cards];
}

function heading(series, sync, output, actions) {
  const leave = whileInView(() => navigate("pools"));
  async function deleteSeries() {
    if (!confirm(`Delete ${series.name}, with its observations, models and track record?`)) return;
    await remove(seriesPath(series));
    leave();
  }
  return ui.heading(series.name, {
    badges: [
      ui.badge([series.denomination, series.kind].filter(Boolean).join(" ")),
      ui.simulatedBadge(series),
      ui.flagBadges(series),
      series.stale && series.last && ui.badge(`Stale: ends ${format.day(series.last)}`, "warn"),
    ],
    actions: [
      series.listing && ui.actionButton("Sync now", output, () => sync.start({})),
      actions,
      ui.actionButton("Delete", output, deleteSeries),
    ],
  });
}
