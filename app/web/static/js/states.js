// What a part of the page shows while it loads, when it has nothing, and when it fails.

import { fill, h } from "./dom.js";

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export function empty(title, advice, ...actions) {
  return h("div.empty", h("h3", title), h("p", advice), h("div.row", actions));
}

export const notice = (text, ...actions) => h("div.notice", h("div", text), actions);

/** Nothing, if the call was only dropped because its view was left. */
export function failure(error, retry) {
  if (error.name === "AbortError") return null;
  const again = retry && h("button", { type: "button", onclick: () => retry() }, "Try again");
  return h("div.notice.bad", { role: "alert" }, h("p", error.message), again);
}

/** Holds what `load` gives. On `refresh()` the old content stays until the newest call ends. */
export function slot(load, waiting) {
  const element = h("div.slot", loading(waiting));
  let newest = 0;
  element.refresh = async () => {
    const turn = ++newest;
    element.ariaBusy = "true";
    const content = await Promise.resolve()
      .then(load)
      .catch((error) => failure(error, element.refresh));
    if (turn !== newest) return;
    fill(element, content);
    element.ariaBusy = null;
  };
  element.loaded = element.refresh();
  return element;
}

/** Runs a button's `work` once at a time, and shows its failure in `output`. */
export async function attempt(button, output, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true"; // Not `disabled`, which would drop the keyboard's focus.
  fill(output);
  try {
    await work();
  } catch (error) {
    fill(output, failure(error));
  } finally {
    button.ariaDisabled = null;
  }
}
