// The loading, empty and error states of a part of the page.

import { fill, h } from "./dom.js";
import { inPageWords } from "./page-words.js";

const REFUSALS = [403, 404, 413, 422]; // The same request would get the same answer.

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export function empty(title, advice, ...actions) {
  return h("div.empty", h("h3", title), h("p", advice), h("div.row", actions));
}

export const notice = (text, ...actions) => h("div.notice", h("div", text), actions);

/** Null for a request that was aborted because the user left the view. */
export function errorNotice(error, retry) {
  if (error.name === "AbortError") return null;
  const again = retry && !REFUSALS.includes(error.status) &&
    h("button", { type: "button", onclick: () => retry() }, "Try again");
  return h("div.notice.bad", { role: "alert" }, h("p", inPageWords(error.message)), again);
}

/** Shows the result of `load`. On `refresh()` the old content stays until the newest call ends. */
export function loader(load, loadingText) {
  const element = h("div.loader", loading(loadingText));
  let newest = 0;
  element.refresh = async () => {
    const call = ++newest;
    element.ariaBusy = "true";
    const content = await Promise.resolve()
      .then(load)
      .catch((error) => errorNotice(error, element.refresh));
    if (call !== newest) return;
    fill(element, content);
    element.ariaBusy = null;
  };
  element.loaded = element.refresh();
  return element;
}

/** Runs a button's `work`, ignoring clicks meanwhile, and shows any error in `output`. */
export async function runAction(button, output, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true"; // Not `disabled`, which would drop the keyboard's focus.
  fill(output);
  try {
    await work();
  } catch (error) {
    fill(output, errorNotice(error));
  } finally {
    button.ariaDisabled = null;
  }
}
