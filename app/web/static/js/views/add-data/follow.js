// Following every Curve pool that passes a rule, and the progress of their first syncs.

import { get, put, remove, repeat } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { errorNotice, loader, notice } from "../../loading-states.js";
import { currentRoute, navigate, reload } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";

const ABOUT = "Sync every Curve pool above a size, and keep that set current.";
const USUAL_RULE = { min_tvl: 1_000_000, chains: ["ethereum"] };
const POLL_MS = 1500;
const FAILURE_COLUMNS = [
  { title: "Pool", text: true, cell: ({ name }) => ui.seriesLink({ kind: "pool", name }) },
  { title: "Reason", text: true, cell: ({ error }) => h("p", error) },
];

const isFetching = ({ status }) => ["listing", "recent", "history"].includes(status);
const isUnsettled = (state) => isFetching(state) || state.status === "failed";

export function followCard() {
  const content = loader(async () => {
    const state = await get("follow");
    const progress = followProgress(state);
    async function start(values) {
      const chains = values.get("chains").toLowerCase().split(/[\s,]+/).filter(Boolean);
      progress.show(await put("follow", { min_tvl: Number(values.get("min_tvl")), chains }));
    }
    const { min_tvl, chains } = state.rule ?? USUAL_RULE;
    const number = { type: "number", min: 0, step: "any", required: true };
    const fields = h(
      "div.fields",
      ui.input("Minimum TVL, USD", { ...number, name: "min_tvl", value: min_tvl }),
      ui.input("Chains, with commas", { name: "chains", value: chains.join(", "), required: true }),
    );
    return [ui.form("Follow pools", start, fields), progress];
  });
  return ui.card("Follow by rule", { about: ABOUT }, content);
}

/** Nothing unless pools are still arriving, or their list could not be read. */
export function followNotice() {
  const element = loader(async () => {
    const state = await get("follow");
    return isUnsettled(state) && followProgress(state);
  });
  return fill(element); // Usually there is nothing to wait for, so no spinner moves the page.
}

/** Its parts are updated in place, so that polling moves no focus and closes nothing. */
function followProgress(first) {
  const [rule, status] = [h("strong"), h("p", { role: "status" })];
  const bar = h("progress", { "aria-label": "Pools fetched" });
  const [failureCount, reasons] = [h("summary"), table("Failed pools", FAILURE_COLUMNS, [])];
  const failures = h("details", failureCount, reasons);
  const [stopError, pollError] = [h("div.output"), h("div.output")];
  const stop = ui.actionButton("Stop following", stopError, async () => {
    show(await (await remove("follow")).json());
  });
  const onPools = currentRoute().view === "pools";
  const onclick = onPools ? reload : () => navigate("pools");
  const ranking = h("button", { type: "button", onclick }, "Show the newest ranking");
  const element = notice(
    h("div.stack.compact", rule, status, bar, failures, stopError, pollError),
    h("div.row", ranking, stop),
  );
  let shown = null;

  function show(state) {
    element.hidden = !state.rule && !shown;
    element.classList.toggle("bad", state.status === "failed");
    fill(rule, ruleText(state));
    if (status.textContent !== statusText(state)) fill(status, statusText(state));
    bar.max = state.pools || 1;
    bar.value = state.status === "history" ? state.complete : state.ready;
    bar.hidden = !isFetching(state);
    fill(failureCount, `Why ${format.plural(state.failed.length, "pool")} failed`);
    if (JSON.stringify(state.failed) !== JSON.stringify(shown?.failed)) reasons.show(state.failed);
    failures.hidden = !state.failed.length;
    ranking.hidden = !state.ready;
    stop.hidden = !state.rule;
    shown = state;
  }
  async function check() {
    const before = shown;
    if (!isUnsettled(before) || !element.isConnected) return;
    try {
      const latest = await get("follow");
      if (shown === before) show(latest); // A slow poll must not undo a stop, or a new rule.
      fill(pollError);
    } catch (error) {
      if (!pollError.firstChild) fill(pollError, errorNotice(error));
    }
  }
  show(first);
  repeat(check, POLL_MS);
  return Object.assign(element, { show });
}

function ruleText({ rule }) {
  if (!rule) return "Following has stopped";
  return `Following pools of ${format.dollars(rule.min_tvl)} or more on ${rule.chains.join(", ")}`;
}

function statusText({ status, pools, ready, complete, listed, error }) {
  const outOf = (done) => `${format.count(done)} of ${format.plural(pools, "pool")}`;
  return {
    off: "The pools that were fetched are kept.",
    listing: "Reading Curve's list of pools…",
    recent: `Fetching recent history: ${outOf(ready)} ready.`,
    history: `${outOf(ready)} ready. Fetching older history: ${format.count(complete)} complete.`,
    current: pools
      ? `${outOf(complete)} complete. The list was read ${format.ago(listed)}.`
      : "No pool passes this rule. Lower the minimum, or add a chain.",
    failed: error,
  }[status];
}
