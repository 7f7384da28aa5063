// Fitting a chart's axis to its usual values, so that a spike does not flatten them.

import { checkbox } from "../../widgets.js";

export const zoomCheckbox = (onpick) =>
  checkbox("Zoom past spikes", { onchange: (event) => onpick(event.target.checked) });

/** An axis range for the middle 90% of `values` and all of `kept`. */
export function trimmedRange(values, kept) {
  const sorted = values.filter((each) => each != null).sort((a, b) => a - b);
  const tail = Math.floor(sorted.length / 20);
  const shown = [0, sorted[tail], sorted.at(-1 - tail), ...kept];
  return [1.15 * Math.min(...shown), 1.15 * Math.max(...shown)];
}
