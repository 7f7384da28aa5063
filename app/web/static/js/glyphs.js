// Pictures that need no chart library.

import { h } from "./dom.js";
import { day } from "./format.js";

export function sparkline(values) {
  if (values.length < 2) return "–";
  const height = scale(values);
  const points = values
    .map((value, at) =>
      `${((100 * at) / (values.length - 1)).toFixed(1)},${(26 - 24 * height(value)).toFixed(1)}`
    )
    .join(" ");
  const label = `From ${values[0]} to ${values.at(-1)}, at most ${Math.max(...values)}`;
  return h(
    "svg.sparkline",
    { viewBox: "0 0 100 28", preserveAspectRatio: "none", role: "img", "aria-label": label },
    h("polygon", { points: `0,28 ${points} 100,28` }),
    h("polyline", { points }),
  );
}

/** A chart's lines over time, with the first and last day. Null if it has no such lines. */
export function sketch(traces) {
  const lines = traces.filter((trace) => trace.mode === "lines");
  if (!lines.length) return null;
  const times = lines.flatMap((trace) => trace.x).map(Date.parse);
  const across = scale(times);
  const up = scale(lines.flatMap((trace) => trace.y));
  const drawn = lines.map(({ x, y, line }) => {
    const points = x.map((time, at) => `${across(Date.parse(time))},${1 - up(y[at])}`).join(" ");
    return h("polyline", { points, stroke: line.color, "stroke-width": line.width || 0.4 });
  });
  const ends = [Math.min(...times), Math.max(...times)].map((time) =>
    h("small", day(new Date(time).toISOString()))
  );
  return h(
    "div.sketch",
    h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, drawn),
    ends,
  );
}

/** Maps the lowest of `values` to 0, and the highest to 1. */
function scale(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => (high > low ? (value - low) / (high - low) : 0.5);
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
