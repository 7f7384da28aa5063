// Start benchmarks, watch them, cancel them, and read why a task failed.

import { follow, get, hasResults, isActive, post } from "../api.js";
import { fill, h } from "../dom.js";
import * as format from "../format.js";
import { failureTable } from "../jobs.js";
import { empty, failure } from "../states.js";
import * as ui from "../widgets.js";
import { benchmarkForm } from "./benchmarks-form.js";

const PAGE = 20;

export async function benchmarksView(query) {
  const [page, pools, coins, models] = await Promise.all([
    get("benchmarks", { limit: PAGE }),
    get("pools"),
    get("coins"),
    get("models"),
  ]);
  const nothing = h(
    "div.card",
    empty("No benchmarks yet", "Start one: the defaults suit a first run."),
  );
  const runs = h("div.stack", page.items.length ? pageOf(page) : nothing);
  function started(benchmark) {
    const element = run(benchmark);
    nothing.remove();
    runs.prepend(element);
    element.focus();
  }
  const about = "A benchmark trains models on the past, and tests them on what came after.";
  const starter = benchmarkForm([...pools.items, ...coins.items], models.items, query, started);
  return [ui.heading("Benchmarks", { about }), h("div.columns.sidebar", starter, runs)];
}

function pageOf({ items, next }) {
  const output = h("div.output");
  const older = ui.action("Show older benchmarks", output, async () => {
    older.replaceWith(h("div.stack", pageOf(await get(next.slice(1)))));
  });
  return [items.map(run), next && [older, output]];
}

/** Its parts are updated in place, so that polling moves no focus and closes nothing. */
function run(first) {
  const path = `benchmarks/${first.id}`;
  const status = h("span", { role: "status" });
  const progress = h("progress", { "aria-label": "Tasks ended" });
  const [tally, output, reasons, failureCount] = [
    h("p.muted"),
    h("div.output"),
    h("div"),
    h("summary"),
  ];
  const failures = h("details", failureCount, reasons);
  const results = ui.linkButton(
    "See the leaderboard",
    "leaderboard",
    { benchmark: first.id },
    "plain",
  );
  const cancel = ui.action("Cancel", output, async () => show(await post(`${path}/cancel`)));
  let shown = null;

  function show(now) {
    if (shown && !isActive(shown)) return; // A slow poll must not undo a cancel.
    if (now.status !== shown?.status) fill(status, ui.statusBadge(now.status));
    if (now.failures.length !== shown?.failures.length) {
      fill(failureCount, `Why ${format.plural(now.progress.failed, "task")} failed`);
      fill(reasons, failureTable(now.failures));
    }
    const { done, failed, total } = now.progress;
    Object.assign(progress, { max: total || 1, value: done + failed, hidden: !isActive(now) });
    fill(tally, progressText(now));
    fill(output, now.error && failure(new Error(now.error)));
    cancel.hidden = !isActive(now);
    results.hidden = !hasResults(now);
    failures.hidden = !now.failures.length;
    shown = now;
  }
  function watch() {
    follow(path, shown ?? first, show).catch((error) => fill(output, failure(error, watch)));
  }
  watch();

  const title = `Benchmark ${first.id}`;
  const marks = [status, ui.simulatedBadge(first), first.scheduled && ui.badge("scheduled")];
  return h(
    "section.card.run",
    { "aria-label": title, tabindex: -1 },
    h(
      "header",
      h("div", h("div.row", h("h2", title), marks), tally),
      h("div.row", cancel, results),
    ),
    progress,
    ui.facts({
      Series: format.some([...first.pools, ...first.coins]),
      Models: format.some(first.models.toReversed()),
      Protocol: `${first.protocol}, ${first.horizon_hours} h, ${
        format.plural(first.folds, "fold")
      }, seed ${first.seed}`,
    }),
    output,
    failures,
  );
}

function progressText(
  { progress: { done, failed, total }, waiting_for_sync: waiting, created, started, finished },
) {
  const took = started && finished &&
    format.duration((Date.parse(finished) - Date.parse(started)) / 1000);
  return [
    waiting
      ? "Waiting for its data to sync"
      : `${format.count(done)} of ${format.plural(total, "task")} done`,
    failed && `${format.count(failed)} failed`,
    took && `took ${took}`,
    `queued ${format.ago(created)}`,
  ].filter(Boolean).join(" · ");
}
