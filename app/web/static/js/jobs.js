// How background work is shown: a sync's progress, and a benchmark's failures.

import { follow, isActive, post } from "./api.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { seriesPath } from "./routes.js";
import { table } from "./table.js";

/** Starts a sync, and shows it in `output` until it ends. Throws the reason if it fails. */
export async function sync(series, source, output) {
  return watchSync(series, await post(`${seriesPath(series)}/sync`, source), output);
}

export async function watchSync(series, started, output) {
  const ended = await follow(`${seriesPath(series)}/sync`, started, (job) => {
    const progress = h("progress", { value: job.progress || null, "aria-label": "Sync" });
    const text = `Sync ${job.status}: ${plural(job.added, "observation")} added`;
    fill(output, h("div.notice", h("p", text), isActive(job) && progress));
  });
  if (ended.status === "failed") throw new Error(ended.error);
  return ended;
}

/** Models that failed on a series for the same reason share a row. */
export function failureTable(failures) {
  const alike = Map.groupBy(failures, ({ series, reason }) => `${series}/${reason}`);
  const rows = [...alike.values()].map((group) => ({
    ...group[0],
    models: group.map((each) => each.model),
  }));
  const columns = [
    { title: "Series", key: "series", text: true, as: (name) => name ?? "all" },
    { title: "Models", text: true, cell: ({ models }) => h("p.wrap", models.join(", ")) },
    { title: "Reason", text: true, cell: ({ reason }) => h("p.reason", reason) },
  ];
  return table("Failures", columns, rows, { page: 10 });
}
