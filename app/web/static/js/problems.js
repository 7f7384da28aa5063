// A problem has a `cause` in plain words and perhaps a `remedy`, as the API gives them. Here a
// remedy is put in terms of the page: its links, and the labels of the controls that it has.

import { h } from "./dom.js";
import { href, seriesPath } from "./routes.js";

const link = (text, path, query) => h("a", { href: href(path, query) }, text);
const pageOf = ({ kind = "pool", name }, text) => link(text, seriesPath({ kind, name }));

/** By action. `about(option, words)` is null unless the page has a control for that option. */
const STEPS = {
  add_series: ({ kind }) => [`Add a ${kind} under `, link("Add data", "add"), "."],
  choose_backtest: (_, about) => about("model", (it) => `Try another ${it}, or “Among”.`),
  correct_option: ({ option }, about) => about(option, (it) => `Correct ${it}.`),
  drop_option: ({ option }, about) => about(option, (it) => `Clear or change ${it}.`),
  look_up: ({ subject }) =>
    subject === "benchmarks" && ["See ", link("Benchmarks", "benchmarks"), "."],
  overwrite: (_, about) => about("overwrite", (it) => `If the file is right, tick ${it}.`),
  replace: ({ or_overwrite: both }, about) => [
    about("replace", (it) => `If the stored history is wrong, tick ${it}.`),
    both && about("overwrite", (it) => ` If both are right, tick ${it}.`),
  ],
  run_benchmark: () => ["Start one under ", link("Benchmarks", "benchmarks"), "."],
  set_denomination: (pool) => ["Set it on ", pageOf(pool, "its page"), ", under “Denomination”."],
  set_kind: ({ kind, column }, about) =>
    column && about("value_column", (it) => `If it is not a ${kind}'s, name it in ${it}.`),
  set_option: ({ option }, about) => about(option, (it) => `Set ${it}.`),
  store_all: (_, about) => about("many", (it) => `Or tick ${it}.`),
  sync: (series) => series.replace &&
    ["To swap it, press “Replace from the source” on ", pageOf(series, "its page"), "."],
  use_key: () => "Press “Forget key”, and enter that one.",
};

const raised = (cause, remedy) => Object.assign(new Error(cause, { cause }), { remedy });

/** What the page itself refuses. */
export const mistake = (cause) => raised(cause, null);
export const unanswered = (cause) =>
  raised(`${cause} Check that it is running, then try again.`, { action: "retry" });

export const canRetry = ({ remedy }) => remedy?.action === "retry";

/** The cause, and then the remedy. It names controls of `form`, or else of the whole view. */
export function problemText(problem, form) {
  const { cause, message, remedy } = problem;
  const hasButtons = form && remedyButtons(problem, form).length > 0;
  function about(option, words) {
    const name = CSS.escape(option);
    const control = (form ?? document).querySelector(`[name=${name}], [data-name=${name}]`);
    if (!control) return null;
    if (!hasButtons) control.closest("details")?.setAttribute("open", "");
    const label = control.ariaLabel ?? control.labels[0].textContent;
    return words(`“${label.split(",")[0]}”`); // A unit follows the comma.
  }
  const step = STEPS[remedy?.action]?.(remedy, about);
  return [cause ?? message, step && [" ", step]];
}

/** If the remedy is a choice in one of the form's lists, a button for each. It sends the form. */
export function remedyButtons({ remedy }, form) {
  const asksKind = remedy?.action === "set_kind";
  const list = form.elements[asksKind ? "kind" : remedy?.option];
  const choices = asksKind ? [remedy.kind] : remedy?.choices ?? [];
  return [...list?.options ?? []].filter(({ value }) => choices.includes(value)).map((option) => {
    function onclick() {
      option.selected = true;
      form.button.focus(); // This button goes with the error.
      form.send();
    }
    const text = asksKind ? `Upload it as a ${option.value}` : option.text;
    return h("button", { type: "button", onclick }, text);
  });
}
