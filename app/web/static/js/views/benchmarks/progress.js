// A benchmark's progress and failures, wherever they are shown.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import { follow, isActive } from "../../jobs.js";
import { notice, quietLoader } from "../../loading-states.js";
import { href } from "../../routes.js";
import { table } from "../../table.js";
import { nameCell } from "../../widgets.js";

/** Its `show(benchmark)` updates it. */
export function progressBar() {
  const bar = h("progress", { "aria-label": "Tasks ended" });
  bar.show = ({ progress }) =>
    Object.assign(bar, { max: progress.total || 1, value: progress.done + progress.failed });
  return bar;
}

/** Nothing unless a benchmark of one of `pools` is under way. It calls `onEnd` after that. */
export function runningBenchmark(pools, onEnd) {
  const content = quietLoader(async () => {
    const { items } = await get("benchmarks", { limit: 5 });
    const running = items.find((each) =>
      isActive(each) && pools.some(({ name }) => each.pools.includes(name))
    );
    if (!running) return null;
    const bar = progressBar();
    function end() {
      content.refresh();
      onEnd();
    }
    const show = (latest) => (isActive(latest) ? bar.show(latest) : end());
    follow(`benchmarks/${running.id}`, show, { onGone: end })(running);
    const link = h("a", { href: href("benchmarks") }, `Benchmark ${running.id}`);
    return notice([link, " is under way. Its results appear here when it ends."], bar);
  });
  return content;
}

/** Models that failed on a series for the same reason share a row. */
export function failureTable(failures) {
  const groups = Map.groupBy(failures, ({ series, reason }) => `${series}/${reason}`);
  const rows = [...groups.values()].map((group) => ({
    ...group[0],
    models: group.map((each) => each.model),
  }));
  const reason = (row) => h("p.reason", row.reason);
  const failed = (row) => [
    nameCell(h("span.name", row.series ?? "All series"), h("small.wrap", row.models.join(", "))),
    h("div.phone-only", reason(row)),
  ];
  const columns = [
    { title: "Series and models", text: true, cell: failed },
    { title: "Reason", text: true, cell: reason, desktop: true },
  ];
  return table("Failures", columns, rows, { page: 10 });
}
