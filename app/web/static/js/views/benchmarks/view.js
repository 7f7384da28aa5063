// Start benchmarks, watch them, cancel them, and read why a task failed.

import { get, getAllSeries, post, remove } from "../../api.js";
import { fill, h, passFocus } from "../../dom.js";
import * as format from "../../format.js";
import { follow, hasResults, isActive } from "../../jobs.js";
import { empty, errorNotice } from "../../loading-states.js";
import { measureName, withCovariates } from "../../measure.js";
import * as ui from "../../widgets.js";
import { benchmarkForm } from "./form.js";
import { failureTable, progressBar } from "./progress.js";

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
  function started(benchmark, sender) {
    const element = benchmarkCard(benchmark);
    placeholder.remove();
    cards.prepend(element);
    passFocus(sender, element); // So that a second Enter starts no second benchmark.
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
  const [error, output] = [h("div.output"), h("div.output")];
  const [failureCount, reasons] = [h("summary"), h("div")];
  const failures = h("details", failureCount, reasons);
  const query = { benchmark: benchmark.id };
  const results = ui.linkButton("See the leaderboard", "leaderboard", query, "secondary");
  const cancel = ui.actionButton("Cancel", output, () => post(`${path}/cancel`).then(update));
  const title = `Benchmark ${benchmark.id}`;
  const onGone = () => fill(element, h("p.muted", { role: "status" }, `${title} is deleted.`));
  const deletion = ui.actionButton("Delete", output, async () => {
    if (!confirm(`Delete ${title.toLowerCase()}, with its leaderboard and its models?`)) return;
    await remove(path);
    passFocus(deletion, element);
    onGone();
  });
  let shown = null;

  function show(latest) {
    if (latest.status !== shown?.status) fill(status, ui.statusBadge(latest.status));
    if (latest.failures.length !== shown?.failures.length) {
      fill(failureCount, `Why ${format.plural(latest.progress.failed, "task")} failed`);
      fill(reasons, failureTable(latest.failures));
    }
    progress.show(latest);
    fill(summary, progressText(latest));
    fill(error, latest.error && errorNotice({ cause: latest.error }));
    progress.hidden = cancel.hidden = !isActive(latest);
    results.hidden = !hasResults(latest);
    failures.hidden = !latest.failures.length;
    shown = latest;
  }
  const update = follow(path, show, { onGone });
  update(benchmark);

  const { protocol, test_share: share, folds, seed, scheduled } = benchmark;
  const tested = share && `${format.level(share)} tested`;
  const settings = [protocol, tested, format.plural(folds, "fold"), `seed ${seed}`];
  const badges = [status, ui.simulatedBadge(benchmark), scheduled && ui.badge("scheduled")];
  const heading = h("div", h("div.row", h("h2", title), badges), summary);
  const element = h(
    "section.card.benchmark",
    { "aria-label": title, tabindex: -1 },
    h("header", heading, h("div.row", cancel, results, deletion)),
    progress,
    ui.facts({
      Date: format.minute(benchmark.created),
      Target: measureName(benchmark) + withCovariates(benchmark),
      Protocol: settings.filter(Boolean).join(", "),
      Series: ui.nameList([...benchmark.pools, ...benchmark.coins]),
      Models: ui.nameList(benchmark.models.toReversed()),
    }),
    error,
    output,
    failures,
  );
  return element;
}

function progressText({ progress, waiting_for_sync: waiting, started, finished }) {
  const { done, failed, total } = progress;
  const took = started && finished &&
    format.duration((Date.parse(finished) - Date.parse(started)) / 1000);
  return [
    waiting
      ? "Waiting for its data to sync"
      : `${format.count(done)} of ${format.plural(total, "task")} done`,
    failed && `${format.count(failed)} failed`,
    took && `took ${took}`,
  ].filter(Boolean).join(" · ");
}
