// Plotly charts in the page's colours. The library takes a second or two to start, so it loads on
// first use, and a sketch of each chart stands in meanwhile.

import { pause } from "./api.js";
import { fill, h } from "./dom.js";
import { sketch } from "./glyphs.js";
import { failure, loading } from "./states.js";

const CONFIG = { displayModeBar: false, showTips: false };
const COLOURS = ["accent", "forecast", "muted", "line", "text", "card", "good"];
let library;

function loadPlotly() {
  library ??= new Promise((resolve, reject) => {
    function onerror() {
      library = null;
      reject(new Error("The chart library did not load. Check that the server is running."));
    }
    document.head.append(
      h("script", { src: "static/plotly/plotly.min.js", onload: resolve, onerror }),
    );
  });
  return library;
}

/** Plotly reads tags in labels and hover text, so every name goes through this. */
export const plain = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** `figure(colours)` gives {traces, layout}, and is called again when the theme changes. */
export function chart(label, figure) {
  return Object.assign(h("plotly-chart", { role: "img", "aria-label": label }, loading()), {
    figure,
  });
}

export function redraw(within) {
  for (const each of within.querySelectorAll("plotly-chart")) each.draw();
}

export function line(name, x, y, color, { width = 1.6, dash, ...rest } = {}) {
  return { name: plain(name), x, y, mode: "lines", line: { color, width, dash }, ...rest };
}

/** Two traces, which shade the area between them. */
export function band(name, x, lower, upper, color) {
  const edge = {
    x,
    mode: "lines",
    line: { width: 0, color },
    legendgroup: name,
    hoverinfo: "skip",
  };
  return [
    { ...edge, y: lower, showlegend: false },
    { ...edge, y: upper, name, fill: "tonexty", fillcolor: faint(color) },
  ];
}

export const faint = (hex) => `${hex}2e`;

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
  #turn = 0;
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
    const turn = ++this.#turn;
    this.#width = this.clientWidth;
    if (!window.Plotly) fill(this, sketch(this.#figure().traces) ?? loading());
    try {
      await loadPlotly();
    } catch (error) {
      return fill(this, failure(error, this.draw));
    }
    await pause(0); // One chart at a time, so that the page answers in between.
    if (!this.isConnected || turn !== this.#turn) return;
    const { traces, layout } = this.#figure();
    fill(this, this.#plot);
    Plotly.react(this.#plot, traces, layout, CONFIG);
  };

  #figure() {
    const style = getComputedStyle(this);
    const colours = Object.fromEntries(
      COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]),
    );
    const { traces, layout } = this.figure(colours);
    const size = { width: this.clientWidth, height: this.clientHeight };
    return { traces: traces.flat(2), layout: layoutFor(colours, { ...layout, ...size }) };
  }
}

customElements.define("plotly-chart", Chart);
