// The pools that a ranking, a plan or a backtest leaves out, and why.

import { h } from "../dom.js";
import { problemText } from "../problems.js";
import { table } from "../table.js";
import { flaggedPoolLink } from "../widgets.js";

export function leftOutTable(label, pools, measure) {
  const reason = (pool) => h("p.reason", problemText(pool));
  const poolCell = (pool) => [flaggedPoolLink(pool, measure), h("div.phone-only", reason(pool))];
  const columns = [
    { title: "Pool", text: true, cell: poolCell },
    { title: "Reason", text: true, cell: reason, desktop: true },
  ];
  return table(label, columns, pools, { page: 5 });
}
