// Plotly charts in the page's colours. The library takes a second or two to start, so it loads on
// first use, and a plain SVG sketch of each chart is shown meanwhile.

import { sleep } from "./api.js";
import { fill, h } from "./dom.js";
import { errorNotice, loading } from "./loading-states.js";
import { sketch, unbrokenRuns } from "./mini-charts.js";
import { unanswered } from "./problems.js";
import { saver, setting } from "./routes.js";
import { pastSpikes } from "./spikes.js";
import { checkbox } from "./widgets.js";

export const PRICE_AXIS = { hoverformat: ",.7~r", tickformat: ",.7~r" };
export const PERCENT_AXIS = { ticksuffix: "%", hoverformat: ",.2f" };
const CONFIG = { displayModeBar: false, showTips: false };
const COLOURS = "accent forecast muted line text card base staking rewards".split(" ");
let library;

function loadPlotly() {
  library ??= new Promise((resolve, reject) => {
    function onerror() {
      library = null;
      reject(unanswered("The chart library did not load."));
    }
    document.head.append(
      h("script", { src: "static/plotly/plotly.min.js", onload: resolve, onerror }),
    );
  });
  return library;
}

/** Plotly interprets HTML tags in labels and hover text, so every name must be escaped. */
export const escapeHtml = (text) => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

/**
 * `figure(colours)` gives {traces, layout}, and is called again when the theme changes. If it also
 * says `spiky`, the chart heeds `spikesCheckbox`.
 */
export function chart(label, figure) {
  const element = h("plotly-chart", { role: "img", "aria-label": label }, loading());
  return Object.assign(element, { figure });
}

export function titledChart(title, figure) {
  return h("figure", h("figcaption", title), chart(title, figure));
}

export function redraw(within) {
  for (const each of within.querySelectorAll("plotly-chart")) each.draw();
}

/** It is ticked unless the address says otherwise, and holds for the whole view. */
export function spikesCheckbox() {
  const save = saver("spikes", () => redraw(document));
  const onchange = ({ target }) => save(target.checked ? null : "shown");
  return checkbox("Zoom past spikes", { checked: !setting("spikes"), onchange });
}

export function line(name, x, y, color, { width = 1.6, dash, ...rest } = {}) {
  return { name: escapeHtml(name), x, y, mode: "lines", line: { color, width, dash }, ...rest };
}

/** A line that breaks at each null. A value between two nulls has no line, so it gets a dot. */
export function brokenLine(name, x, y, color, options) {
  const alone = (_, at) => y[at] != null && y[at - 1] == null && y[at + 1] == null;
  const shared = { legendgroup: name };
  const dots = { x: x.filter(alone), y: y.filter(alone), marker: { color, size: 4 } };
  return [
    line(name, x, y, color, { ...shared, ...options }),
    { ...shared, ...dots, mode: "markers", showlegend: false, hoverinfo: "skip" },
  ];
}

/** Pairs of traces, which shade the area between `lower` and `upper`. It breaks at each null. */
export function band(name, x, lower, upper, color) {
  const style = { mode: "lines", line: { width: 0, color }, legendgroup: name, hoverinfo: "skip" };
  const shade = { name, fill: "tonexty", fillcolor: translucent(color) };
  return unbrokenRuns(upper).map((run, at) => {
    const edge = (y) => ({ ...style, x: x.slice(...run), y: y.slice(...run), showlegend: false });
    return [edge(lower), { ...edge(upper), ...shade, showlegend: at === 0 }];
  });
}

export const translucent = (hex) => `${hex}2e`;

function layoutFor(colours, { xaxis, yaxis, ...rest }) {
  const axis = {
    gridcolor: colours.line,
    zerolinecolor: colours.line,
    automargin: true,
    ticklabelstandoff: 6,
  };
  // On a touch screen, dragging should scroll the page.
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  return {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colours.muted },
    paper_bgcolor: colours.card,
    plot_bgcolor: colours.card,
    margin: { l: 8, r: 8, t: 8, b: 8 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    hovermode: "x unified",
    hoverlabel: {
      bgcolor: colours.card,
      bordercolor: colours.line,
      font: { color: colours.text },
      namelength: -1,
    },
    dragmode,
    xaxis: { ...axis, showgrid: false, spikethickness: 1, spikecolor: colours.muted, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    ...rest,
  };
}

class Chart extends HTMLElement {
  #plot = h("div");
  #width = 0;
  #drawCount = 0;
  #resizes = new ResizeObserver(() => this.clientWidth !== this.#width && this.draw());

  connectedCallback() {
    this.#resizes.observe(this); // It also reports the first size.
    addEventListener("themechange", this.draw);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    removeEventListener("themechange", this.draw);
    window.Plotly?.purge(this.#plot);
  }

  draw = async () => {
    const thisDraw = ++this.#drawCount;
    this.#width = this.clientWidth;
    if (!window.Plotly) fill(this, sketch(this.#figure().traces) ?? loading());
    try {
      await loadPlotly();
    } catch (error) {
      return fill(this, errorNotice(error, { retry: this.draw }));
    }
    await sleep(0); // One chart at a time, so that the page stays responsive.
    if (!this.isConnected || thisDraw !== this.#drawCount) return;
    const { traces, layout } = this.#figure();
    fill(this, this.#plot);
    Plotly.react(this.#plot, traces, layout, CONFIG);
  };

  #figure() {
    const style = getComputedStyle(this);
    const colours = Object.fromEntries(
      COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]),
    );
    const figure = this.figure(colours);
    const size = { width: this.clientWidth, height: this.clientHeight };
    const traces = figure.traces.flat(Infinity);
    const layout = layoutFor(colours, { ...figure.layout, ...size });
    const zoomed = figure.spiky && !setting("spikes");
    return { traces, layout: zoomed ? pastSpikes(traces, layout) : layout };
  }
}

customElements.define("plotly-chart", Chart);
