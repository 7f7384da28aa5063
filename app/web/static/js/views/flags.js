// What the page says about flags, and about a pool that may be in a run.

import { h } from "../dom.js";
import { checkbox } from "../widgets.js";

export const WARNING_LIGHT =
  "Flags are a warning light: they cannot see a contract exploit coming.";

export function runNotice(title, ...content) {
  return h("section.notice.bad.run", { "aria-label": "Possible run" }, h("h2", title), content);
}

export function includeFlaggedCheckbox(query, attributes) {
  return checkbox("Include flagged pools", {
    name: "include_flagged",
    value: "true",
    checked: query.get("include_flagged") === "true",
    ...attributes,
  });
}
