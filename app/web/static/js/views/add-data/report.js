// How an uploaded file was read, and what was stored.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { notice } from "../../loading-states.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";

export const DATE_ORDERS = { dmy: "Day first", mdy: "Month first", ymd: "Year first" };
export const RATES = { percent: "Percent: 5 is 5%", fraction: "Fractions: 0.05 is 5%" };

export function uploadReport(file, kind, reply) {
  const { read, simulated } = reply;
  const stored = (reply.items ?? [reply]).map((each) => ({ ...each, kind }));
  const counts = ["Added", "Updated", "Unchanged", "Skipped", "Removed"]
    .filter((title, at) => at === 0 || stored.some((each) => each[title.toLowerCase()]));
  const columns = [
    { title: `Stored as a ${kind}`, text: true, cell: ui.seriesLink },
    ...counts.map((title) => ({ title, cell: (row) => format.count(row[title.toLowerCase()]) })),
  ];
  const extras = Object.entries(read.extra_columns)
    .map(([name, column]) => (name === column ? name : `${column} as ${name}`));
  const names = stored.map((each) => each.name);
  const benchmark = names.length > 1 ? "Benchmark them" : "Benchmark it";
  const title = `How ${file.name} was read`;
  return h(
    "section.report.stack",
    { "aria-label": title, tabindex: -1 },
    h("div.row", h("h3", title), ui.simulatedBadge(reply)),
    table("Stored series", columns, stored, { page: 5 }),
    read.ignored_columns.length > 0 &&
      notice(`These columns were not used: ${read.ignored_columns.join(", ")}.`),
    ui.facts({
      Format: read.format,
      Sheet: read.sheet,
      "Time column": read.time_column,
      "Value column": read.value_column,
      "Series column": read.series_column,
      Dates: DATE_ORDERS[read.date_order] ?? "Unix or typed times",
      Period: reply.first && format.range(reply.first, reply.last, format.day),
      "Decimal mark": read.decimal === "," ? "comma" : "point",
      Rates: RATES[read.rates],
      "Divided by": read.scale !== 1 && read.scale.toExponential(),
      "Also stored": extras.join(", ") || null,
    }),
    h("p.muted.output", read.notes.join(" ") || null),
    h(
      "div.row",
      ui.rankingButton({ kind, simulated }),
      ui.linkButton(benchmark, "benchmarks", { [kind]: names }, "secondary"),
    ),
  );
}
