// Syncing one pool or coin, and saying what came of it.

import { fill, h } from "../../dom.js";
import { plural } from "../../format.js";
import { sync } from "../../jobs.js";
import { notice } from "../../loading-states.js";
import * as ui from "../../widgets.js";

export async function syncAndReport(series, source, output) {
  const { added } = await sync(series, source, output);
  const text = [ui.seriesLink(series), `: ${plural(added, "observation")} added.`];
  fill(output, notice(text, ui.benchmarkButton(series)));
}

/** A table row's button. It reports in `outputs`, so that a search does not lose its progress. */
export function syncButton(series, source, isStored, outputs) {
  const output = h("div.output");
  const button = ui.actionButton(isStored ? "Update" : "Add", output, async () => {
    outputs.prepend(output);
    await syncAndReport(series, source, output);
    button.textContent = "Update";
  });
  button.ariaDescription = series.name;
  return button;
}
