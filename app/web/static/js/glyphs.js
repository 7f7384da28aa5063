// Pictures small enough for a table cell. They need no chart library.

import { h } from "./dom.js";

export function sparkline(values) {
  if (values.length < 2) return "–";
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const height = (value) => (high > low ? (value - low) / (high - low) : 0.5);
  const points = values
    .map((value, at) =>
      `${((100 * at) / (values.length - 1)).toFixed(1)},${(26 - 24 * height(value)).toFixed(1)}`
    )
    .join(" ");
  const label = `From ${values[0]} to ${values.at(-1)}, between ${low} and ${high}`;
  return h(
    "svg.sparkline",
    { viewBox: "0 0 100 28", preserveAspectRatio: "none", role: "img", "aria-label": label },
    h("polygon", { points: `0,28 ${points} 100,28` }),
    h("polyline", { points }),
  );
}

/** A value and its interval around a line at zero. The edges are `reach` from it, and clip. */
export function whisker(value, low, high, reach, tone) {
  const x = (each) => `${50 + 47 * Math.max(-1, Math.min(1, each / reach))}%`;
  return h(
    `svg.whisker.${tone}`,
    { "aria-hidden": "true" },
    h("line.zero", { x1: "50%", x2: "50%", y1: 0, y2: "100%" }),
    low != null && h("line.span", { x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
    h("circle", { cx: x(value), cy: "50%", r: 4 }),
  );
}

/** A bar from the left edge; `fraction` runs from 0 to 1. */
export function bar(fraction, tone = "info") {
  return h(`span.bar.${tone}`, { style: { "--filled": `${100 * fraction}%` } });
}
