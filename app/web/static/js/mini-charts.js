// Small charts drawn without Plotly: sparklines, error bars, bars and chart placeholders.

import { h } from "./dom.js";
import { day } from "./format.js";
import { usualValues } from "./spikes.js";

export function sparkline(values) {
  if (values.length < 2) return "–";
  const share = scale(usualValues(values));
  const height = (value) => Math.min(Math.max(share(value), 0), 1); // A spike stops at the edge.
  const x = (at) => ((100 * at) / (values.length - 1)).toFixed(1);
  const y = (value) => (26 - 24 * height(value)).toFixed(1);
  const points = values.map((value, at) => `${x(at)},${y(value)}`).join(" ");
  const label = `From ${values[0]} to ${values.at(-1)}, at most ${Math.max(...values)}`;
  return h(
    "svg.sparkline",
    { viewBox: "0 0 100 28", preserveAspectRatio: "none", role: "img", "aria-label": label },
    h("polygon", { points: `0,28 ${points} 100,28` }),
    h("polyline", { points }),
  );
}

/** A placeholder with a chart's lines and its first and last day. Null if it has no lines. */
export function sketch(traces) {
  const lines = traces.filter((trace) => trace.mode === "lines" && trace.x.length);
  if (!lines.length) return null;
  const times = lines.flatMap((trace) => trace.x).map(Date.parse);
  const scaleX = scale(times);
  const scaleY = scale(lines.flatMap((trace) => trace.y).filter((value) => value != null));
  const polylines = lines.map(({ x, y, line }) => {
    const points = x.map((time, at) => `${scaleX(Date.parse(time))},${1 - scaleY(y[at])}`);
    const style = { stroke: line.color, "stroke-width": line.width || 0.4 };
    return unbrokenRuns(y)
      .map((run) => h("polyline", { ...style, points: points.slice(...run).join(" ") }));
  });
  const svg = h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, polylines);
  const label = (time) => h("small", day(new Date(time).toISOString()));
  return h("div.sketch", svg, label(Math.min(...times)), label(Math.max(...times)));
}

/** The [start, end] of each slice of `values` that has no null. */
export function unbrokenRuns(values) {
  const ends = [...values.keys()].filter((at) => values[at] == null).concat(values.length);
  const runs = ends.map((end, at) => [at ? ends[at - 1] + 1 : 0, end]);
  return runs.filter(([start, end]) => start < end);
}

/** Maps the lowest of `values` to 0, and the highest to 1. */
function scale(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => (high > low ? (value - low) / (high - low) : 0.5);
}

/** A value and its interval, on an axis from -`limit` to `limit`. Anything beyond is clipped. */
export function errorBar(value, low, high, limit, tone) {
  const x = (each) => `${50 + 47 * Math.max(-1, Math.min(1, each / limit))}%`;
  return h(
    `svg.error-bar.${tone}`,
    { "aria-hidden": "true" },
    h("line.zero", { x1: "50%", x2: "50%", y1: 0, y2: "100%" }),
    low != null && h("line.interval", { x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
    h("circle", { cx: x(value), cy: "50%", r: 4 }),
  );
}

/** A bar from the left edge; `fraction` runs from 0 to 1. */
export function bar(fraction) {
  return h("span.bar.info", { style: { "--filled": `${100 * fraction}%` } });
}
