// One chosen file, with options of its own, until it is stored or removed.

import { upload } from "../../api.js";
import { h } from "../../dom.js";
import { mistake } from "../../problems.js";
import { seriesPath } from "../../routes.js";
import * as ui from "../../widgets.js";
import { DATE_ORDERS, RATES, uploadReport } from "./report.js";

const DETECT = ["", "detect"];
const SUFFIX = /\.(csv|tsv|jsonl?|parquet|xlsx)\.(gz|zip)$|\.\w+$/i;

/** `replaced` is the series, if any, whose history the file is to replace. */
export function fileForm(file, replaced, { onStored, onRemove }) {
  async function send(values) {
    const { name, kind, many, ...options } = Object.fromEntries(values);
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw mistake(`${file.name} has changed or moved since you chose it. Choose it again.`);
    });
    const path = many ? `${kind}s` : seriesPath({ kind, name: name.replaceAll("/", "-") });
    const reply = await upload(`${path}/observations`, options, file);
    onStored(uploadReport(file, kind, reply));
  }
  const name = ui.input("Name", {
    name: "name",
    value: replaced?.name ?? file.name.replace(SUFFIX, ""),
    required: true,
    pattern: ".*[^.\\s].*",
  });
  const kinds = [["pool", "Pool"], ["coin", "Coin"]];
  const kind = ui.select("Kind", kinds, { name: "kind", value: replaced?.kind });
  const form = ui.form("Upload", send, h("h3", file.name), h("div.fields", name, kind));
  form.append(options(replaced)); // Last, so that opening it moves no error out of sight.
  form.button.after(h("button", { type: "button", onclick: onRemove }, "Remove"));
  form.classList.add("file");
  return Object.assign(form, { ariaLabel: file.name, file, replaced });
}

function options(replaced) {
  const detected = (label, name) => ui.input(label, { name, placeholder: "detect" });
  const box = (label, name, checked) => ui.checkbox(label, { name, value: "true", checked });
  const element = ui.details(
    "Options",
    h(
      "div.stack.compact",
      box("The data is simulated", "simulated", replaced?.simulated),
      box("One table of many series", "many"),
      box("Overwrite stored values that differ", "overwrite"),
      box("Replace the whole stored history", "replace", Boolean(replaced)),
      h(
        "div.fields",
        ui.input("Denomination", { name: "denomination", placeholder: "USD, ETH, BTC…" }),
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
  );
  return Object.assign(element, { open: Boolean(replaced) });
}
