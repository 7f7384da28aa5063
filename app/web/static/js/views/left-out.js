// The pools that a ranking, a plan or a backtest leaves out, and why.

import { h } from "../dom.js";
import { inPageWords } from "../page-words.js";
import { table } from "../table.js";
import { flaggedPoolLink } from "../widgets.js";

export function leftOutTable(label, pools, measure) {
  const columns = [
    { title: "Pool", text: true, cell: (pool) => flaggedPoolLink(pool, measure) },
    { title: "Reason", text: true, cell: ({ reason }) => h("p.reason", inPageWords(reason)) },
  ];
  return table(label, columns, pools, { page: 5 });
}
