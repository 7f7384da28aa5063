// Fitting a chart to its usual values, so that a wild one does not flatten the rest.

import { brief } from "./format.js";

const SHORTEST = 10; // A line with fewer points has no usual range.
const WILD = 3; // Times the width of the middle nine tenths of a line, beyond their edge.
const MARGIN = 0.06;

/** All but the wild ones. The newest always stays, since it may be the start of a run. */
export function usualValues(line) {
  const values = line.filter((each) => each != null);
  if (values.length < SHORTEST) return values;
  const sorted = values.toSorted((a, b) => a - b);
  const tail = Math.max(1, Math.floor(sorted.length / 20));
  const [low, high] = [sorted[tail], sorted.at(-1 - tail)];
  const reach = WILD * (high - low || Math.abs(high) / 100);
  return [...values.filter((each) => each >= low - reach && each <= high + reach), values.at(-1)];
}

/** The layout, zoomed past any wild values of the traces, with a note of what that leaves out. */
export function pastSpikes(traces, layout) {
  const isLog = layout.yaxis.type === "log";
  const position = isLog ? Math.log10 : (value) => value;
  const lines = traces.filter((trace) => trace.mode === "lines")
    .map((trace) => trace.y.filter((each) => each != null && (each > 0 || !isLog)));
  const [low, high] = extent(lines.flatMap(usualValues));
  const [lowest, highest] = extent(lines.flat());
  const width = position(high) - position(low);
  if (!(position(highest) - position(lowest) > 2 * width)) return layout; // Little to gain.

  const margin = MARGIN * (width || Math.abs(position(high)) || 1);
  const written = (value) => brief(value) + (layout.yaxis.ticksuffix ?? "");
  const beyond = [
    highest > high && `up to ${written(highest)}`,
    lowest < low && `down to ${written(lowest)}`,
  ];
  const note = {
    text: `Off the chart: ${beyond.filter(Boolean).join(", ")}`,
    xref: "paper",
    yref: "paper",
    x: 1,
    y: 1,
    showarrow: false,
    bgcolor: layout.plot_bgcolor,
  };
  const range = [position(low) - margin, position(high) + margin];
  return { ...layout, yaxis: { ...layout.yaxis, range }, annotations: [note] };
}

const extent = (values) => [Math.min(...values), Math.max(...values)];
