// A series' forecast: its main figures, and what it says in words.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { horizonName, isTotal, TARGET_NAMES, withCovariates } from "../../measure.js";
import { bar } from "../../mini-charts.js";
import { href } from "../../routes.js";
import * as ui from "../../widgets.js";
import { partialBadge } from "../parts.js";

const EVIDENCE = {
  better: "which is more than chance explains",
  worse: "which is more than chance explains",
  "not distinguishable": "which could be chance",
  "too short to tell": "in too short a test to rule out chance",
};

export function forecastSummary(forecast) {
  const tiles = forecast.kind === "pool" ? poolTiles(forecast) : coinTiles(forecast);
  return h(
    "section.stack",
    { "aria-label": "Forecast" },
    h("p.lead", h("strong", claim(forecast)), record(forecast)),
    ui.tiles(tiles, skillTile(forecast)),
  );
}

function claim({ expected_apy_pct: apy, return_pct: change, horizon_hours: hours, target }) {
  const figure = apy == null
    ? `a change of ${format.change(change)}`
    : `a ${TARGET_NAMES[target].toLowerCase()} of ${format.percent(apy)} a year`;
  return `Over ${horizonName(hours)}, the forecast is ${figure}`;
}

function record({ kind, skill, verdict }) {
  const guess = kind === "pool" ? "that recent yield repeats" : "no change";
  const baseline = `the baseline, which assumes ${guess}`;
  if (verdict === "reference") return `; this model is itself ${baseline}.`;
  if (verdict === "erratic data") return `; its data is too erratic to test against ${baseline}.`;
  if (skill == null) return `; no test has compared it with ${baseline}.`;
  const error = `${format.level(Math.abs(skill))} ${skill < 0 ? "more" : "less"} error`;
  return `; against ${baseline}, it has had ${error}, ${EVIDENCE[verdict]}.`;
}

function poolTiles(forecast) {
  return [
    ui.tile(
      `Expected APY over ${horizonName(forecast.horizon_hours)}`,
      h("div.row.tight", format.percent(forecast.expected_apy_pct), partialBadge(forecast)),
      `today: ${format.percent(forecast.trailing_apy_pct)}`,
    ),
    ui.tile(
      "Median APY",
      format.percent(forecast.apy_pct),
      `${format.level(forecast.level)}: ${format.apyInterval(forecast)}`,
    ),
    isTotal(forecast) ? fallTile(forecast) : priceTile("Virtual price", forecast),
  ];
}

function fallTile({ fall_chance: chance }) {
  return ui.tile("Fall risk", format.chance(chance), "of a yield over 20% below today's");
}

function coinTiles(forecast) {
  const horizon = horizonName(forecast.horizon_hours);
  return [
    ui.tile("Last price", format.price(forecast.last), format.minute(forecast.as_of)),
    priceTile("Price", forecast),
    ui.tile("Forecast return", format.change(forecast.return_pct), `over ${horizon}`),
  ];
}

function priceTile(name, { forecast, lower, upper, level, horizon_hours: hours }) {
  const interval = `${format.level(level)}: ${format.range(lower, upper, format.price)}`;
  return ui.tile(`${name} in ${horizonName(hours)}`, format.price(forecast), interval);
}

function skillTile({ name, skill, verdict, borrowed, benchmark }) {
  const board = href("leaderboard", { benchmark, series: name });
  return ui.tile(
    "Skill against the baseline",
    h("div.row.tight", format.skill(skill), ui.verdictBadge(verdict)),
    borrowed ? "benchmark it to find out" : h("a", { href: board }, `benchmark ${benchmark}`),
  );
}

const weightRow = ([name, weight]) =>
  [h("span", name), bar(weight), h("span.number", format.fraction(weight))];

export function explanationCard(forecast) {
  const { model, components } = forecast;
  const maker = model + withCovariates(forecast);
  const [target, asOf] = [forecast.target_time, forecast.as_of].map(format.minute);
  const weights = Object.entries(components)
    .sort(([, a], [, b]) => b - a)
    .map(weightRow);
  return ui.card(
    "In words",
    { about: forecast.meaning },
    h("p.prose", forecast.explanation),
    h("p.muted", `Forecast by ${maker} for ${target}, from data up to ${asOf}.`),
    !(model in components) && ui.details(`What ${model} is made of`, h("div.bars", weights)),
  );
}
