// Following every Curve pool that passes a rule, and the progress of their first syncs.

import { get, put, remove } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { follow } from "../../jobs.js";
import { loader, notice, quietLoader } from "../../loading-states.js";
import { numberInput, readNumbers } from "../../number-fields.js";
import { currentRoute, navigate, reload } from "../../routes.js";
import * as ui from "../../widgets.js";
import { LEAST_TVL } from "../plan/fields.js";
import { notFollowedLists } from "./not-followed.js";

const ABOUT = "Sync every Curve pool that holds at least this much (its TVL), and keep it current.";
const MINIMUM = { ...LEAST_TVL, label: "Minimum TVL", usual: 1_000_000, blank: null };
const POLL_MS = 1500;

const isFetching = ({ status }) => ["listing", "recent", "history"].includes(status);
const isUnsettled = (state) => isFetching(state) || state.status === "failed";

export function followCard(title) {
  const content = loader(async () => {
    const state = await get("follow");
    const progress = followProgress(state);
    async function start(values) {
      const chains = values.get("chains").toLowerCase().split(/[\s,]+/).filter(Boolean);
      progress.update(await put("follow", { ...readNumbers([MINIMUM], values), chains }));
    }
    const { min_tvl, chains } = state.rule ?? { chains: ["ethereum"] };
    const fields = h(
      "div.fields",
      numberInput(MINIMUM, min_tvl),
      ui.input("Chains, with commas", { name: "chains", value: chains.join(", "), required: true }),
    );
    return [ui.form("Follow pools", start, fields), progress];
  });
  return ui.card(title, { about: ABOUT }, content);
}

/** Nothing unless pools are still arriving, or their list could not be read. */
export function followNotice() {
  return quietLoader(async () => {
    const state = await get("follow");
    return isUnsettled(state) && followProgress(state);
  });
}

/** Its parts are updated in place, so that polling moves no focus and closes nothing. */
function followProgress(first) {
  const [rule, status] = [h("strong"), h("p", { role: "status" })];
  const bar = h("progress", { "aria-label": "Pools fetched" });
  const [exceptions, stopError] = [notFollowedLists(), h("div.output")];
  const stop = ui.actionButton("Stop following", stopError, async () => {
    update(await (await remove("follow")).json());
  });
  const onPools = currentRoute().view === "pools";
  const onclick = onPools ? reload : () => navigate("pools");
  const ranking = h("button.primary", { type: "button", onclick }, "Show the newest ranking");
  const element = notice(
    h("div.stack.compact", rule, status, bar, exceptions, stopError),
    h("div.row", ranking, stop),
  );

  function show(state) {
    element.hidden &&= !state.rule; // Once seen, it stays to say that following has stopped.
    element.classList.toggle("bad", state.status === "failed");
    fill(rule, ruleText(state));
    if (status.textContent !== statusText(state)) fill(status, statusText(state));
    bar.max = state.pools || 1;
    bar.value = state.status === "history" ? state.complete : state.ready;
    bar.hidden = !isFetching(state);
    for (const each of exceptions) each.show(state);
    ranking.hidden = !state.ready;
    stop.hidden = !state.rule;
  }
  const update = follow("follow", show, { isGoing: isUnsettled, pauseMs: POLL_MS });
  element.hidden = true;
  update(first);
  return Object.assign(element, { update });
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
