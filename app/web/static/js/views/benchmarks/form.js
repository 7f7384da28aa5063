// The form that starts a benchmark.

import { post } from "../../api.js";
import { h } from "../../dom.js";
import { empty } from "../../loading-states.js";
import { isTotal, MAX_HOURS, measureFrom } from "../../measure.js";
import { mistake } from "../../problems.js";
import { card, checkbox, details, form, input, linkButton, select } from "../../widgets.js";

const TITLE = "New benchmark";
const NUMBER_FIELDS = ["horizon_hours", "folds", "seed", "repeats"];
const TARGETS = [["total_yield", "Total yield"], ["", "Base yield, or a coin's price"]];

const number = (label, name, limits) => input(label, { name, type: "number", ...limits });

/** `query` may name a measure, and the series to tick: `pool=`, `coin=`, or `simulated=true`. */
export function benchmarkForm(series, { items: models, protocols }, query, onStart) {
  if (!series.length) {
    const add = linkButton("Add data", "add");
    return card(TITLE, {}, empty("Nothing to benchmark", "Add a pool or a coin first.", add));
  }
  async function start(values) {
    const numbers = NUMBER_FIELDS.filter((name) => values.get(name))
      .map((name) => [name, Number(values.get(name))]);
    const [pools, coins, chosen] = ["pool", "coin", "model"].map((name) => values.getAll(name));
    if (!pools.length && !coins.length) throw mistake("Tick at least one pool or coin.");
    const baselines = models.filter((each) => each.baseline).map((each) => each.name);
    const request = {
      pools,
      coins,
      models: chosen.length ? chosen : baselines,
      protocol: values.get("protocol"),
      target: values.get("target") || null,
      test_share: values.get("test_share") / 100 || null,
    };
    const sender = document.activeElement;
    onStart(await post("benchmarks", { ...request, ...Object.fromEntries(numbers) }), sender);
  }
  const modelBoxes = models.filter((each) => !each.baseline).map(modelBox);
  const groups = seriesGroups(series);
  const ticked = tickedSeries(groups, query);
  const measure = measureFrom(query, ticked);
  const question = h(
    "div.fields",
    select("Target", TARGETS, { name: "target", value: isTotal(measure) ? measure.target : "" }),
    number("Horizon, hours", "horizon_hours", {
      min: 1,
      max: MAX_HOURS,
      value: measure.horizon_hours,
      required: true,
    }),
  );
  const settings = h(
    "div.fields",
    select("Protocol", protocols, { name: "protocol" }),
    number("Test share, %", "test_share", { min: 5, max: 90, placeholder: 20 }),
    number("Folds", "folds", { min: 1, placeholder: "the protocol's" }),
    number("Seed", "seed", { min: 0, placeholder: 0 }),
    number("Repeats", "repeats", { min: 1, placeholder: 1 }),
  );
  return card(
    TITLE,
    {},
    form(
      "Start benchmark",
      start,
      question,
      seriesBoxes(groups, new Set(ticked)),
      checkboxGroup("Models", modelBoxes),
      h("p.muted", "The baselines always run, and so does whatever auto is made of."),
      details("Protocol and settings", settings),
    ),
  );
}

function modelBox({ name, summary, installed, default: checked }) {
  const box = checkbox(name, { name: "model", value: name, checked, disabled: !installed });
  return Object.assign(box, { title: installed ? summary : `${summary}. It is not installed.` });
}

function seriesGroups(series) {
  const titleOf = ({ kind, simulated }) =>
    simulated ? `Simulated ${kind}s` : kind === "pool" ? "Pools" : "Coins";
  return Map.groupBy(series.toSorted((a, b) => a.simulated - b.simulated), titleOf);
}

function tickedSeries(groups, query) {
  const lists = [...groups.values()];
  const named = lists.flat().filter(({ kind, name }) => query.getAll(kind).includes(name));
  const defaults = (query.has("simulated") && groups.get("Simulated pools")) || lists[0];
  const hasTarget = ({ targets }) => !query.has("target") || targets.includes(query.get("target"));
  return named.length ? named : defaults.filter((each) => each.observations && hasTarget(each));
}

function seriesBoxes(groups, ticked) {
  const box = (each) =>
    checkbox(each.name, { name: each.kind, value: each.name, checked: ticked.has(each) });
  return [...groups].map(([title, listed]) => checkboxGroup(title, listed.map(box)));
}

function checkboxGroup(title, boxes) {
  const chips = h("div.chips", boxes);
  function tickAll(text, checked) {
    const onclick = () =>
      chips.querySelectorAll("input:enabled").forEach((box) => (box.checked = checked));
    const label = `${text} of the ${title.toLowerCase()}`;
    return h("button.link", { type: "button", onclick, "aria-label": label }, text);
  }
  return h(
    "div.group",
    { role: "group", "aria-label": title },
    h("div.row", h("h3", title), tickAll("All", true), tickAll("None", false)),
    chips,
  );
}
