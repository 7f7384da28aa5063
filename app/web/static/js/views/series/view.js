// One pool or coin.

import { downloadCsv, get, isActive, remove } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { sync, watchSync } from "../../jobs.js";
import { empty, loader, notice, runAction } from "../../loading-states.js";
import { href, navigate, reload, saveInUrl, seriesPath } from "../../routes.js";
import * as ui from "../../widgets.js";
import { historyCard, predictionsCard } from "./charts.js";
import { driversCard, healthCard, trackRecordCard } from "./details.js";
import { editCard } from "./edit.js";
import { eventsCard } from "./events.js";

const WEEK_MS = 7 * 86_400_000;

export async function seriesView(kind, encodedName, query) {
  const series = await get(seriesPath({ kind, name: decodeURIComponent(encodedName) }));
  const output = h("div.output");
  if (!series.observations) {
    const advice = series.last_error ?? "Its history appears here when the sync ends.";
    const upload = ui.linkButton("Upload a file", "add", {}, "secondary");
    const placeholder = h("div.card", empty("No observations yet", advice, upload));
    return [heading(series, output), output, placeholder];
  }

  const choices = modelChoices(series);
  let choice = choices.find(({ id }) => id === query.get("model")) ?? choices[0];
  const history = historyCard(series, query);
  const drivers = h("div.output.stretch");
  const summary = loader(async () => {
    const requested = choice;
    showForecast(null);
    const forecast = await getForecast(series, requested);
    if (requested === choice) showForecast(forecast);
    return forecastTiles(series, forecast);
  }, "Computing the forecast…");
  const record = trackRecordCard(series);
  const predictions = choice && loader(() => predictionsCard(series, choice));

  function showForecast(forecast) {
    history.showForecast(forecast);
    fill(drivers, forecast && driversCard(forecast));
    if (forecast) record.refresh(); // Serving it added to the record.
  }
  function pick(id) {
    choice = choices.find((each) => each.id === id);
    saveInUrl({ model: id });
    summary.refresh();
    predictions.refresh();
  }

  const options = choices.map(({ id, label }) => [id, label]);
  const modelSelect = choice && ui.select("Model", options, { value: choice.id, onpick: pick });
  const details = h("div.columns", h("div.stack", record, healthCard(series)), drivers);
  const cards = [eventsCard(series), history, predictions, details, editCard(series)];
  return [heading(series, output, modelSelect), output, summary, cards];
}

function heading(series, output, modelSelect) {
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
    about: series.meaning,
    actions: [
      modelSelect,
      series.listing && syncButton,
      ui.benchmarkButton(series),
      ui.actionButton("CSV", output, () => downloadCsv(`${path}/observations`)),
      ui.actionButton("Delete", output, deleteSeries),
    ],
  });
}

/** The trained models, with the service's default first. */
function modelChoices({ trained }) {
  const choices = trained.map((each) => {
    const { model, protocol, horizon_hours: hours } = each;
    const isDefault = protocol === "standard" && hours === 24;
    const label = isDefault ? model : `${model} (${protocol}, ${hours} h)`;
    const id = isDefault ? model : `${model}:${protocol}:${hours}`;
    return { ...each, id, label, isDefault };
  });
  const auto = ({ model }) => model === "auto";
  return choices.sort((a, b) =>
    b.isDefault - a.isDefault || auto(b) - auto(a) || a.label.localeCompare(b.label)
  );
}

/** Null with under a week of history. With no trained model, the service uses `auto` untested. */
async function getForecast(series, choice) {
  if (Date.parse(series.last) - Date.parse(series.first) < WEEK_MS) return null;
  const benchmark = choice?.isDefault ? null : choice?.benchmark;
  return get(`${seriesPath(series)}/forecast`, { model: choice?.model, benchmark });
}

function forecastTiles(series, forecast) {
  if (!forecast) {
    return notice(`A forecast needs a week of history. Add more to this ${series.kind}.`);
  }
  const hours = `${forecast.horizon_hours} h`;
  const level = format.level(forecast.level);
  const board = href("leaderboard", { benchmark: forecast.benchmark, series: series.name });
  const price = ui.tile(
    `${series.kind === "pool" ? "Virtual price" : "Price"} in ${hours}`,
    format.price(forecast.forecast),
    `${level}: ${format.range(forecast.lower, forecast.upper, format.price)}`,
  );
  const tiles = series.kind === "pool"
    ? [
      ui.tile(
        "Expected APY",
        format.percent(forecast.expected_apy_pct),
        `trailing 24 h: ${format.percent(forecast.trailing_apy_pct)}`,
      ),
      ui.tile(
        "Median APY",
        format.percent(forecast.apy_pct),
        `${level}: ${format.range(forecast.apy_lower_pct, forecast.apy_upper_pct, format.percent)}`,
      ),
      price,
    ]
    : [
      ui.tile("Last price", format.price(forecast.last), format.minute(forecast.as_of)),
      price,
      ui.tile("Forecast return", format.change(forecast.return_pct), `over ${hours}`),
    ];
  const skill = ui.tile(
    "Skill on test rows",
    h("div.row.tight", format.skill(forecast.skill), ui.verdictBadge(forecast.verdict)),
    forecast.borrowed
      ? "benchmark it to find out"
      : h("a", { href: board }, `benchmark ${forecast.benchmark}`),
  );
  const [target, asOf] = [forecast.target_time, forecast.as_of].map(format.minute);
  const note = `Forecast by ${forecast.model} for ${target}, from data up to ${asOf}.`;
  const content = [ui.tiles(tiles, skill), h("p.muted", note)];
  return h("section.stack", { "aria-label": "Forecast" }, content);
}
