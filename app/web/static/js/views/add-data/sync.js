// The syncs of the Add data view: a table row's own, and those that the server already has.

import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { isActive } from "../../jobs.js";
import { quietLoader } from "../../loading-states.js";
import * as ui from "../../widgets.js";
import { syncPanel } from "../syncs.js";

const MOST_SHOWN = 10;
const BY_RULE = ["recent", "history"]; // The follow rule's card accounts for these.

/** A row's `button`, and the progress or failure that its table shows `below` it. */
export function rowSync(series, source, isStored) {
  const output = h("div.output");
  const panel = syncPanel(series, () => fill(button, "Update"));
  const button = ui.actionButton(isStored ? "Update" : "Add", output, () => panel.start(source));
  button.ariaDescription = series.name;
  return { button, below: [output, panel] };
}

/** Nothing unless a sync was under way, or had failed, when the view opened. */
export function earlierSyncs() {
  return quietLoader(async () => {
    const items = (await get("syncs")).items.filter(({ purpose }) => !BY_RULE.includes(purpose));
    if (!items.length) return null;
    const shown = items.toSorted((a, b) => isActive(b) - isActive(a)).slice(0, MOST_SHOWN);
    const panels = shown.map((sync) => {
      const panel = syncPanel(sync);
      panel.resume(sync);
      return panel;
    });
    const about = items.length > shown.length &&
      `${shown.length} of the ${items.length} that are under way or failed.`;
    return ui.card("Syncs", { about }, panels);
  });
}
