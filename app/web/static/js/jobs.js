// Following work that goes on in the server: syncs, benchmarks and the like.

import { get, viewSignal } from "./api.js";

const PATIENCE_MS = 20_000; // A poll that takes longer counts as missed.
const offline = document.getElementById("offline");

export const isActive = (job) => job.status === "queued" || job.status === "running";
export const hasResults = (job) => job.status === "succeeded" || job.status === "partial";

/**
 * Gives a function that takes a job's state. That calls `show`, as does each poll of `path` while
 * the job `isGoing` and the view is open. A missed poll is tried again, and a deleted job calls
 * `onGone`. To outlast a reload, a view starts from the state that the server has.
 */
export function follow(path, show, { isGoing = isActive, pauseMs = 700, onGone } = {}) {
  const view = viewSignal();
  let shown, timer;

  function update(state) {
    if (view.aborted) return;
    clearTimeout(timer);
    offline.hidden = true;
    show(shown = state);
    if (isGoing(state)) timer = setTimeout(poll, pauseMs);
  }

  async function poll() {
    const before = shown;
    const signal = AbortSignal.any([view, AbortSignal.timeout(PATIENCE_MS)]);
    const { state, error } = await get(path, {}, signal)
      .then((state) => ({ state }), (error) => ({ error }));
    if (view.aborted || shown !== before) return; // A slow poll must not undo a cancel.
    if (state) return update(state);
    offline.hidden = error.status === 404;
    if (error.status === 404) onGone?.();
    else timer = setTimeout(poll, pauseMs);
  }

  view.addEventListener("abort", () => (offline.hidden = true));
  return update;
}
