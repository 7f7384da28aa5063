// The progress and failures of background jobs: syncs and benchmarks.

import { poll, post } from "./api.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { notice } from "./loading-states.js";
import { href, seriesPath } from "./routes.js";
import { table } from "./table.js";
import { actionButton } from "./widgets.js";

/** Starts a sync, and shows it in `output` until it ends. Throws the reason unless it succeeds. */
export async function sync(series, source, output) {
  return watchSync(series, await post(`${seriesPath(series)}/sync`, source), output);
}

export async function watchSync(series, started, output) {
  const path = `${seriesPath(series)}/sync`;
  const [text, cancelError] = [h("span"), h("div.output")];
  const progress = h("progress", { "aria-label": "Sync" });
  // Made once, so that the button keeps the keyboard's focus from one poll to the next.
  const cancel = actionButton("Cancel", cancelError, () => post(`${path}/cancel`));
  fill(output, notice([text, cancelError], progress, cancel));
  const added = (job) => `${plural(job.added, "observation")} added.`;
  const ended = await poll(path, started, (job) => {
    text.textContent = `Sync of ${series.name} ${job.status}, with ${added(job)}`;
    if (job.progress) progress.value = job.progress;
  }).finally(() => fill(output));
  if (ended.status === "succeeded") return ended;
  const ending = ended.status === "failed"
    ? `failed. ${ended.error}`
    : `was cancelled, with ${added(ended)}`;
  throw new Error(`The sync of ${series.name} ${ending}`);
}

/** A benchmark's progress bar, which `show(benchmark)` updates. */
export function progressBar() {
  const bar = h("progress", { "aria-label": "Tasks ended" });
  bar.show = ({ progress }) =>
    Object.assign(bar, { max: progress.total || 1, value: progress.done + progress.failed });
  return bar;
}

/** Shows a benchmark's progress, and calls `onEnd` once it has ended or polling fails. */
export function benchmarkNotice(benchmark, onEnd) {
  const bar = progressBar();
  poll(`benchmarks/${benchmark.id}`, benchmark, bar.show)
    .then(onEnd, (error) => error.name === "AbortError" || onEnd());
  const link = h("a", { href: href("benchmarks") }, `Benchmark ${benchmark.id}`);
  return notice([link, " is under way. Its forecasts appear here when it ends."], bar);
}

/** Models that failed on a series for the same reason share a row. */
export function failureTable(failures) {
  const groups = Map.groupBy(failures, ({ series, reason }) => `${series}/${reason}`);
  const rows = [...groups.values()].map((group) => ({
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
