// Start benchmarks, watch them, cancel them, and read why a task failed.

import { get, getAllSeries, hasResults, isActive, poll, post } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { failureTable, progressBar } from "../../jobs.js";
import { empty, errorNotice } from "../../loading-states.js";
import { measureName } from "../../measure.js";
import * as ui from "../../widgets.js";
import { benchmarkForm } from "./form.js";

const PAGE_SIZE = 20;

export async function benchmarksView(query) {
  const [page, series, models] = await Promise.all([
    get("benchmarks", { limit: PAGE_SIZE }),
    getAllSeries(),
    get("models"),
  ]);
  const advice = "Start one: the defaults suit a first run.";
  const placeholder = h("div.card", empty("No benchmarks yet", advice));
  const cards = h("div.stack", page.items.length ? cardsOf(page) : placeholder);
  function started(benchmark) {
    const element = benchmarkCard(benchmark);
    placeholder.remove();
    cards.prepend(element);
    element.focus();
  }
  const about = "A benchmark trains models on the past, and tests them on what came after.";
  const form = benchmarkForm(series, models, query, started);
  return [ui.heading("Benchmarks", { about }), h("div.columns.sidebar", form, cards)];
}

function cardsOf({ items, next }) {
  const output = h("div.output");
  const older = ui.actionButton("Show older benchmarks", output, async () => {
    older.replaceWith(h("div.stack", cardsOf(await get(next.slice(1)))));
  });
  return [items.map(benchmarkCard), next && [older, output]];
}

/** Its parts are updated in place, so that polling moves no focus and closes nothing. */
function benchmarkCard(benchmark) {
  const path = `benchmarks/${benchmark.id}`;
  const status = h("span", { role: "status" });
  const progress = progressBar();
  const summary = h("p.muted");
  const output = h("div.output");
  const [failureCount, reasons] = [h("summary"), h("div")];
  const failures = h("details", failureCount, reasons);
  const query = { benchmark: benchmark.id };
  const results = ui.linkButton("See the leaderboard", "leaderboard", query, "secondary");
  const cancel = ui.actionButton("Cancel", output, async () => show(await post(`${path}/cancel`)));
  let shown = null;

  function show(latest) {
    if (shown && !isActive(shown)) return; // A slow poll must not undo a cancel.
    if (latest.status !== shown?.status) fill(status, ui.statusBadge(latest.status));
    if (latest.failures.length !== shown?.failures.length) {
      fill(failureCount, `Why ${format.plural(latest.progress.failed, "task")} failed`);
      fill(reasons, failureTable(latest.failures));
    }
    progress.show(latest);
    fill(summary, progressText(latest));
    fill(output, latest.error && errorNotice(new Error(latest.error)));
    progress.hidden = cancel.hidden = !isActive(latest);
    results.hidden = !hasResults(latest);
    failures.hidden = !latest.failures.length;
    shown = latest;
  }
  function watch() {
    poll(path, shown ?? benchmark, show).catch((error) => fill(output, errorNotice(error, watch)));
  }
  watch();

  const title = `Benchmark ${benchmark.id}`;
  const { protocol, test_share: share, folds, seed, scheduled } = benchmark;
  const tested = share && `${format.level(share)} tested`;
  const settings = [protocol, tested, format.plural(folds, "fold"), `seed ${seed}`];
  const badges = [status, ui.simulatedBadge(benchmark), scheduled && ui.badge("scheduled")];
  const heading = h("div", h("div.row", h("h2", title), badges), summary);
  return h(
    "section.card.benchmark",
    { "aria-label": title, tabindex: -1 },
    h("header", heading, h("div.row", cancel, results)),
    progress,
    ui.facts({
      Target: measureName(benchmark),
      Protocol: settings.filter(Boolean).join(", "),
      Series: format.list([...benchmark.pools, ...benchmark.coins]),
      Models: format.list(benchmark.models.toReversed()),
    }),
    output,
    failures,
  );
}

function progressText({ progress, waiting_for_sync: waiting, created, started, finished }) {
  const { done, failed, total } = progress;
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
