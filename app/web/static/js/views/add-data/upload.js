// Uploading files, and showing how each was read.

import { upload } from "../../api.js";
import { fill, h } from "../../dom.js";
import * as format from "../../format.js";
import { errorNotice, notice, runAction } from "../../loading-states.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";

const DATE_ORDERS = { dmy: "day first", mdy: "month first", ymd: "year first" };
const RATES = { percent: "Percent: 5 is 5%", fraction: "Fractions: 0.05 is 5%" };
const DETECT = ["", "detect"];
const SUFFIX = /\.(csv|tsv|jsonl?|parquet|xlsx)\.(gz|zip)$|\.\w+$/i;

/** With `replace` and `kind` in the URL, the first upload replaces that series' history. */
export function uploadCard(query) {
  let replaced = query.get("replace");
  let pending = []; // Each file with its row of the form, until it is stored.
  const queue = h("div.stack");
  const results = h("div.stack.output", { "aria-live": "polite" });
  const form = ui.form("Upload", send, queue, optionFields());
  form.hidden = true;
  if (replaced) {
    form.elements.kind.value = query.get("kind") ?? "pool";
    form.elements.simulated.checked = query.has("simulated");
    form.elements.replace.checked = true;
  }

  function choose(files) {
    pending = [...files].map((file) => fileRow(file, replaced));
    fill(queue, pending.map(({ row }) => row));
    form.hidden = !pending.length;
    queue.querySelector("input")?.focus();
  }

  /** A refused file stays in the form with its reason, to be retried with other options. */
  async function send(values, files = pending) {
    const { kind, many, ...params } = Object.fromEntries(values);
    const names = new Set(pending.map(({ name }) => name.value.trim().toLowerCase()));
    if (params.replace && !many && names.size < pending.length) {
      throw new Error("Each file would replace the one before it. Send one, then add the rest.");
    }
    for (const each of files) {
      const name = each.name.value.replaceAll("/", "-");
      const path = many ? `${kind}s` : seriesPath({ kind, name });
      try {
        const reply = await upload(`${path}/observations`, params, each.file);
        results.prepend(report(each.file, kind, reply));
        each.row.remove();
        pending = pending.filter((other) => other !== each);
      } catch (error) {
        fill(each.output, refusal(error, (rates) => sendWithRates(each, rates)));
      }
    }
    form.hidden = !pending.length;
    if (pending.length) return;
    form.reset(); // So that options such as overwrite do not carry over to the next file.
    replaced = null;
    results.firstChild.focus();
  }

  /** One file alone. It runs as the Upload button does, so that no file is sent twice at once. */
  function sendWithRates(each, rates) {
    if (!form.reportValidity()) return;
    const values = new FormData(form);
    values.set("rates", rates);
    runAction(form.querySelector("button.primary"), each.output, () => send(values, [each]));
  }

  const about = replaced
    ? `Choose the file that is to replace the history of ${replaced}.`
    : "It needs a time, and a virtual price, a base APY or a close. The rest is worked out.";
  return ui.card("From a file", { about }, dropZone(choose), form, results);
}

function dropZone(choose) {
  function onchange({ target }) {
    choose(target.files);
    target.value = ""; // So that the same file can be chosen again.
  }
  const dragging = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("dragging", over);
    if (event.type === "drop") choose(event.dataTransfer.files);
  };
  const zone = h(
    "label.drop-zone",
    { ondragover: dragging(true), ondragleave: dragging(false), ondrop: dragging(false) },
    h("input.visually-hidden", { type: "file", multiple: true, onchange }),
    h("strong", "Drop files here, or choose them"),
    h("span.muted", "CSV, JSON, Parquet or Excel, also as .zip or .gz"),
  );
  return zone;
}

function fileRow(file, initialName) {
  const name = h("input", {
    value: initialName ?? file.name.replace(SUFFIX, ""),
    required: true,
    pattern: ".*[^.\\s].*",
  });
  const output = h("div.output");
  const row = h("div.stack", ui.field(`Name for ${file.name}`, name), output);
  return { file, name, output, row };
}

/** If the server asks what a file's rates are in, buttons give `answer` the unit. */
function refusal(error, answer) {
  if (!error.message.includes("rates=percent")) return errorNotice(error);
  const buttons = Object.entries(RATES)
    .map(([rates, text]) => h("button", { type: "button", onclick: () => answer(rates) }, text));
  return notice(h("p", { role: "alert" }, error.message), h("div.row", buttons));
}

function optionFields() {
  const detected = (label, name) => ui.input(label, { name, placeholder: "detect" });
  return [
    h(
      "div.fields",
      ui.select("Kind", [["pool", "Pool"], ["coin", "Coin"]], { name: "kind" }),
      ui.input("Denomination", { name: "denomination", placeholder: "USD, ETH, BTC…" }),
    ),
    ui.checkbox("The data is simulated", { name: "simulated", value: "true" }),
    ui.checkbox("One table of many series", { name: "many" }),
    ui.checkbox("Overwrite stored values that differ", { name: "overwrite", value: "true" }),
    ui.checkbox("Replace the whole stored history", { name: "replace", value: "true" }),
    ui.details(
      "Say how to read it",
      h(
        "div.fields",
        detected("Time column", "time_column"),
        detected("Value column", "value_column"),
        detected("Series column", "series_column"),
        ui.select("Date order", [DETECT, ...Object.entries(DATE_ORDERS)], { name: "date_order" }),
        ui.select("Decimal mark", [DETECT, [".", "point"], [",", "comma"]], { name: "decimal" }),
        ui.select("Rates", [DETECT, ...Object.entries(RATES)], { name: "rates" }),
        detected("Divide values by", "scale"),
        detected("Excel sheet", "sheet"),
        ui.input("Time zone", { name: "timezone", placeholder: "UTC, Europe/Paris…" }),
      ),
    ),
  ];
}

function report(file, kind, reply) {
  const { read } = reply;
  const stored = (reply.items ?? [reply]).map((each) => ({ ...each, kind }));
  const counts = ["Added", "Updated", "Unchanged", "Skipped"];
  if (stored.some((each) => each.removed)) counts.push("Removed");
  const columns = [
    { title: "Stored as", text: true, cell: ui.seriesLink },
    ...counts.map((title) => ({ title, cell: (row) => format.count(row[title.toLowerCase()]) })),
  ];
  const extras = Object.entries(read.extra_columns)
    .map(([name, column]) => (name === column ? name : `${column} as ${name}`));
  const names = stored.map((each) => each.name);
  const next = names.length > 1 ? "Benchmark them" : "Benchmark it";
  const title = `How ${file.name} was read`;
  return h(
    "section.report.stack",
    { "aria-label": title, tabindex: -1 },
    h("div.row", h("h3", title), ui.simulatedBadge(reply)),
    table("Stored series", columns, stored, { page: 5 }),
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
      Ignored: read.ignored_columns.join(", ") || null,
    }),
    h("p.muted.output", read.notes.join(" ") || null),
    h("div.row", ui.linkButton(next, "benchmarks", { [kind]: names })),
  );
}
