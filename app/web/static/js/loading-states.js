// The loading, empty and error states of a part of the page.

import { fill, h, keepFocus } from "./dom.js";
import { canRetry, problemText, remedyButtons } from "./problems.js";

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export function empty(title, advice, ...actions) {
  return h("div.empty", h("h3", title), h("p", advice), h("div.row", actions));
}

export const notice = (text, ...actions) => h("div.notice", h("div", text), actions);

/**
 * Shows a problem after any `lead`. It offers `retry` only if that can help, and the answers to a
 * question about `form` as buttons. Null for a request that was aborted by leaving the view.
 */
export function errorNotice(problem, { lead, retry, form } = {}) {
  if (problem.name === "AbortError") return null;
  const again = retry && canRetry(problem) &&
    h("button", { type: "button", onclick: () => retry() }, "Try again");
  const text = h("p", lead, problemText(problem, form));
  const buttons = h("div.row", again, form && remedyButtons(problem, form));
  return h("div.notice.bad", { role: "alert" }, text, buttons);
}

/** Shows the result of `load`. On `refresh()` the old content stays until the newest call ends. */
export function loader(load, loadingText) {
  const element = h("div.loader", loading(loadingText));
  let newest = 0;
  element.refresh = () => (element.loaded = draw());
  async function draw() {
    const call = ++newest;
    element.ariaBusy = "true";
    const content = await Promise.resolve()
      .then(load)
      .catch((error) => errorNotice(error, { retry: element.refresh }));
    if (call !== newest) return;
    keepFocus(element, () => fill(element, content));
    element.ariaBusy = null;
  }
  element.refresh();
  return element;
}

/** For what is usually not there, so that no spinner moves the page. */
export const quietLoader = (load) => fill(loader(load));

/** Runs a button's `work`, ignoring clicks meanwhile, and shows any error in `output`. */
export async function runAction(button, output, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true"; // Not `disabled`, which would drop the keyboard's focus.
  fill(output);
  try {
    await work();
  } catch (error) {
    fill(output, errorNotice(error, { form: button.form }));
  } finally {
    button.ariaDisabled = null;
  }
}
