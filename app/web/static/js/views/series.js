// One pool or coin.

import { downloadCsv, get, isActive, remove } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { sync, watchSync } from "../jobs.js";
import { go, href, reload, remember, seriesPath } from "../routes.js";
import { attempt, empty, notice, slot } from "../states.js";
import * as ui from "../widgets.js";
import { historyCard, predictionsCard } from "./series-charts.js";
import { eventsCard } from "./series-events.js";
import { driversCard, healthCard, trackRecordCard } from "./series-facts.js";
import { mendCard } from "./series-mend.js";

const WEEK_MS = 7 * 86_400_000;

export async function seriesView(kind, encodedName, query) {
  const series = await get(seriesPath({ kind, name: decodeURIComponent(encodedName) }));
  const output = h("div.output");
  if (!series.observations) {
    const advice = series.last_error ?? "Its history appears here when the sync ends.";
    return [
      heading(series, output),
      output,
      h(
        "div.card",
        empty("No observations yet", advice, ui.linkButton("Upload a file", "add", {}, "plain")),
      ),
    ];
  }

  const choices = modelChoices(series);
  let choice = choices.find(({ id }) => id === query.get("model")) ?? choices[0];
  const history = historyCard(series, query);
  const drivers = h("div.output.single");
  const outlook = slot(async () => {
    const asked = choice;
    showForecast(null);
    const made = await forecastOf(series, asked);
    if (asked === choice) showForecast(made);
    return outlookTiles(series, made);
  }, "Computing the forecast…");
  const record = trackRecordCard(series);
  const predictions = choice && slot(() => predictionsCard(series, choice));

  function showForecast(made) {
    history.showForecast(made);
    fill(drivers, made && driversCard(made));
    if (made) record.refresh(); // Serving it added to the record.
  }
  function pick(id) {
    choice = choices.find((each) => each.id === id);
    remember({ model: id });
    outlook.refresh();
    predictions.refresh();
  }

  const options = choices.map(({ id, label }) => [id, label]);
  const switcher = choice && ui.select("Model", options, { value: choice.id, onpick: pick });
  const details = h("div.columns", h("div.stack", record, healthCard(series)), drivers);
  const cards = [eventsCard(series), history, predictions, details, mendCard(series)];
  return [heading(series, output, switcher), output, outlook, cards];
}

function heading(series, output, switcher) {
  const path = seriesPath(series);
  const syncButton = ui.action("Sync now", output, () => sync(series, {}, output).then(reload));
  if (series.sync && isActive(series.sync)) {
    attempt(syncButton, output, () => watchSync(series, series.sync, output).then(reload));
  }
  async function destroy() {
    if (!confirm(`Delete ${series.name}, with its observations, models and track record?`)) return;
    await remove(path);
    go("pools");
  }
  return ui.heading(series.name, {
    marks: [
      ui.badge([series.denomination, series.kind].filter(Boolean).join(" ")),
      ui.simulatedBadge(series),
      ui.flagBadges(series),
      series.stale && series.last && ui.badge(`Stale: ends ${format.day(series.last)}`, "warn"),
    ],
    about: series.meaning,
    actions: [
      switcher,
      series.listing && syncButton,
      ui.benchmarkButton(series, "plain"),
      ui.action("CSV", output, () => downloadCsv(`${path}/observations`)),
      ui.action("Delete", output, destroy),
    ],
  });
}

/** The trained models, with the service's default first. */
function modelChoices({ trained }) {
  const choices = trained.map((each) => {
    const usual = each.protocol === "standard" && each.horizon_hours === 24;
    const label = usual ? each.model : `${each.model} (${each.protocol}, ${each.horizon_hours} h)`;
    const id = usual ? each.model : `${each.model}:${each.protocol}:${each.horizon_hours}`;
    return { ...each, id, label, usual };
  });
  const auto = ({ model }) => model === "auto";
  return choices.sort((a, b) =>
    b.usual - a.usual || auto(b) - auto(a) || a.label.localeCompare(b.label)
  );
}

/** Null for a series that is too young. With no trained model, `auto` answers untested. */
async function forecastOf(series, choice) {
  if (Date.parse(series.last) - Date.parse(series.first) < WEEK_MS) return null;
  const benchmark = choice?.usual ? null : choice?.benchmark;
  return get(`${seriesPath(series)}/forecast`, { model: choice?.model, benchmark });
}

function outlookTiles(series, made) {
  if (!made) {
    return notice(`A forecast needs a week of history. Add more to this ${series.kind}.`);
  }
  const hours = `${made.horizon_hours} h`;
  const level = `${Math.round(100 * made.level)}%`;
  const board = href("leaderboard", { benchmark: made.benchmark, series: series.name });
  const price = ui.tile(
    `${series.kind === "pool" ? "Virtual price" : "Price"} in ${hours}`,
    format.price(made.forecast),
    `${level}: ${format.range(made.lower, made.upper, format.price)}`,
  );
  const figures = series.kind === "pool"
    ? [
      ui.tile(
        "Expected APY",
        format.percent(made.expected_apy_pct),
        `trailing 24 h: ${format.percent(made.trailing_apy_pct)}`,
      ),
      ui.tile(
        "Median APY",
        format.percent(made.apy_pct),
        `${level}: ${format.range(made.apy_lower_pct, made.apy_upper_pct, format.percent)}`,
      ),
      price,
    ]
    : [
      ui.tile("Last price", format.price(made.last), format.minute(made.as_of)),
      price,
      ui.tile("Forecast return", format.change(made.return_pct), `over ${hours}`),
    ];
  const evidence = ui.tile(
    "Skill on test rows",
    h("div.row.tight", format.skill(made.skill), ui.verdictBadge(made.verdict)),
    made.borrowed
      ? "benchmark it to find out"
      : h("a", { href: board }, `benchmark ${made.benchmark}`),
  );
  const period = `Forecast by ${made.model} for ${
    format.minute(made.target_time)
  }, from data up to ${format.minute(made.as_of)}.`;
  return h(
    "section.stack",
    { "aria-label": "Forecast" },
    ui.tiles(figures, evidence),
    h("p.muted", period),
  );
}
