// A series' sync: starting it, and showing its progress or its end.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { follow, isActive } from "../jobs.js";
import { errorNotice, notice } from "../loading-states.js";
import { seriesPath } from "../routes.js";
import * as ui from "../widgets.js";

const added = (sync) => `${plural(sync.added, "observation")} added`;

/** Its `start(source)` begins a sync, and `resume(sync)` takes up one that the server has. */
export function syncPanel(series, onSuccess) {
  const path = `${seriesPath(series)}/sync`;
  const element = h("div.output");
  const [text, cancelError] = [h("span"), h("div.output")];
  const bar = h("progress", { "aria-label": "Sync" });
  const cancel = ui.actionButton("Cancel", cancelError, () => post(`${path}/cancel`).then(resume));
  // Made once, so that a poll takes neither the focus nor an error from Cancel.
  const progress = notice([text, cancelError], cancel, bar);

  function show(sync) {
    fill(text, `Sync of ${series.name} ${sync.status}, with ${added(sync)}.`);
    if (sync.progress) bar.value = sync.progress;
    if (!isActive(sync)) fill(element, ending(series, sync, retry));
    else if (!element.contains(progress)) fill(element, progress);
    if (sync.status === "succeeded") onSuccess?.();
  }
  const resume = follow(path, show, { onGone: () => fill(element) });
  let asked = {}; // After a reload, the server's own record of the source serves.
  const start = (source) => post(path, asked = source).then(resume);
  const retry = () => start(asked).catch((error) => fill(element, errorNotice(error, { retry })));
  return Object.assign(element, { start, resume });
}

function ending(series, sync, retry) {
  const link = ui.seriesLink(series);
  if (sync.status === "failed") {
    return errorNotice(sync, { lead: ["The sync of ", link, " failed. "], retry });
  }
  const element = sync.status === "cancelled"
    ? notice(["The sync of ", link, ` was cancelled, with ${added(sync)}.`])
    : notice([link, `: ${added(sync)}.`], ui.rankingButton(series));
  return Object.assign(element, { role: "status" });
}
