// The share and the price of each coin in a pool, over time.

import { brokenLine, PERCENT_AXIS, titledChart } from "../../charts.js";
import { h } from "../../dom.js";
import { empty } from "../../loading-states.js";
import { usualValues } from "../../spikes.js";

const COLOURS = ["accent", "forecast", "rewards", "staking", "text", "muted"];
const WIDE_RATIO = 100; // Between prices. Past it, a plain axis would flatten the cheaper coin.

/** Nothing for a series with no balances. */
export function coinCharts(coins) {
  if (!coins.length) return null;
  const [shares, prices] = ["share", "price"].map((key) =>
    coins.flatMap((coin) => usualValues(coin[key].values))
  );
  const isWide = Math.max(...prices) > WIDE_RATIO * Math.min(...prices);
  const priceAxis = { type: isWide ? "log" : "linear", tickformat: ",.5~r", hoverformat: ",.5~r" };
  const shareAxis = { ...PERCENT_AXIS, range: [0, 100] };
  return h(
    "div.columns.uneven",
    shares.length > 0
      ? coinChart("Each coin's share of the pool", coins, "share", shareAxis)
      : empty("No shares to show", "Coins that differ in value need prices to be compared."),
    prices.length > 0
      ? coinChart("Each coin's price", coins, "price", priceAxis)
      : empty("No coin prices", "Upload them beside the balances, as price_0 or dai_price."),
  );
}

function coinChart(title, coins, key, yaxis) {
  return titledChart(title, (colours) => ({
    traces: coins.map(({ name, [key]: { times, values } }, at) =>
      brokenLine(coinName(name), times, values, colours[COLOURS[at % COLOURS.length]])
    ),
    layout: { yaxis, showlegend: true },
    spiky: key === "price", // Shares have a fixed axis.
  }));
}

/** A file may number its coins, and not name them. */
const coinName = (name) => (/^\d+$/.test(name) ? `Coin ${name}` : name);
