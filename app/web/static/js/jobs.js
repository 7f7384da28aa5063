// How background work is shown: its progress, and its failures.

import { follow, post } from "./api.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { href, seriesPath } from "./routes.js";
import { notice } from "./states.js";
import { table } from "./table.js";
import { action } from "./widgets.js";

/** Starts a sync, and shows it in `output` until it ends. Throws the reason unless it succeeds. */
export async function sync(series, source, output) {
  return watchSync(series, await post(`${seriesPath(series)}/sync`, source), output);
}

export async function watchSync(series, started, output) {
  const path = `${seriesPath(series)}/sync`;
  const [text, refusal] = [h("span"), h("div.output")];
  const progress = h("progress", { "aria-label": "Sync" });
  // Made once, so that the button keeps the keyboard's focus from one poll to the next.
  const cancel = action("Cancel", refusal, () => post(`${path}/cancel`));
  fill(output, notice([text, refusal], progress, cancel));
  const added = (job) => `${plural(job.added, "observation")} added.`;
  const ended = await follow(path, started, (job) => {
    text.textContent = `Sync of ${series.name} ${job.status}, with ${added(job)}`;
    if (job.progress) progress.value = job.progress;
  }).finally(() => fill(output));
  if (ended.status === "succeeded") return ended;
  const ending = ended.status === "failed"
    ? `failed. ${ended.error}`
    : `was cancelled, with ${added(ended)}`;
  throw new Error(`The sync of ${series.name} ${ending}`);
}

/** A notice that follows a benchmark, and calls `then` once it has ended or cannot be followed. */
export function benchmarkNotice(benchmark, then) {
  const bar = h("progress", { "aria-label": "Tasks ended" });
  const show = ({ progress }) =>
    Object.assign(bar, { max: progress.total || 1, value: progress.done + progress.failed });
  follow(`benchmarks/${benchmark.id}`, benchmark, show).then(
    then,
    (error) => error.name === "AbortError" || then(),
  );
  const link = h("a", { href: href("benchmarks") }, `Benchmark ${benchmark.id}`);
  return notice([link, " is under way. Its forecasts appear here when it ends."], bar);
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
