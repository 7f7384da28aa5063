// The numbers that the plan and its backtest are asked with.

const dollars = { unit: "$", least: 0, most: 1e11 };
const limit = { unit: "%", share: true, least: 0.0001, most: 100, blank: "no limit" };

export const AMOUNT = { ...dollars, name: "amount_usd", label: "Amount", least: 1 };
export const HELD = { ...dollars, name: "held", label: "Held" };
export const LEAST_TVL = { ...dollars, name: "min_tvl", label: "Least TVL", blank: "10,000" };
export const COST = { name: "cost_bps", label: "Cost of moving", unit: "bp", least: 0, most: 1000 };
export const TERMS = [
  { ...COST, usual: 5 },
  { ...dollars, name: "gas_usd", label: "Gas for each move", most: 1e5, blank: "0" },
  { ...limit, name: "max_share", label: "Most in one pool" },
  { ...limit, name: "max_tvl_share", label: "Most of a pool's TVL" },
];
