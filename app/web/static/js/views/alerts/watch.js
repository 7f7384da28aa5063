// Watching a pool, from its page.

import { get, put, remove } from "../../api.js";
import { fill, h, passFocus } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { numberInput, readNumbers } from "../../number-fields.js";
import { href, seriesPath } from "../../routes.js";
import * as ui from "../../widgets.js";

const LEVEL = {
  name: "min_apy_pct",
  label: "Also alert below an APY of",
  unit: "%",
  least: -100,
  most: 10_000,
  blank: "optional",
};

const watchPath = (name) => `${seriesPath({ kind: "pool", name })}/watch`;
export const stopWatching = (name) => remove(watchPath(name));

export function watchCard({ name }) {
  return loader(async () => {
    const [{ items }, { destinations }] =
      await Promise.all([get("watches"), get("alerts", { limit: 1 })]);
    const watch = items.find((each) => each.pool === name);
    const [about, output] = [h("span", { role: "status" }), h("div.output")];
    const save = async (values) => show(await put(watchPath(name), readNumbers([LEVEL], values)));
    const form = ui.form("", save, numberInput(LEVEL, watch?.min_apy_pct));
    const submit = form.button;
    const stop = ui.actionButton("Stop watching", output, async () => {
      await stopWatching(name);
      passFocus(stop, submit);
      show(null);
    });
    submit.after(stop);
    form.classList.add("inline");

    // The controls are made once, so that they keep the keyboard's focus.
    function show(current) {
      fill(submit, current ? "Save the level" : "Watch this pool");
      stop.hidden = !current;
      const record = destinations.length ? "See the messages" : "No destination is set yet";
      fill(about, describe(current), " ", h("a", { href: href("alerts") }, record), ".");
    }
    show(watch);
    return ui.card("Alerts", { about, actions: form }, output);
  });
}

function describe(watch) {
  if (!watch) return "Get a message when this pool is flagged, and when that ends.";
  const [level, now] = [watch.min_apy_pct, watch.apy_pct].map(format.percent);
  const low = watch.min_apy_pct == null ? "" : `, and for a 7-day APY below ${level} (now ${now})`;
  return `Watched for flags${low}.`;
}
