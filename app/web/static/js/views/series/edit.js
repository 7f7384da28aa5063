// Correcting a series' history without losing its track record.

import { patch, remove, whileInView } from "../../api.js";
import { h } from "../../dom.js";
import { mistake } from "../../problems.js";
import { reload, seriesPath } from "../../routes.js";
import * as ui from "../../widgets.js";
import { syncPanel } from "../syncs.js";

export function editCard(series, onSynced) {
  const replaceForms = [!series.simulated && sourceForm(series, onSynced), fileLink(series)];
  return ui.card(
    "Correct the history",
    { about: "The track record is kept. Benchmark again afterwards, to retrain the models." },
    h(
      "div.columns",
      h("div.stack", h("h3", "Delete rows"), deleteForm(series), denominationForm(series)),
      h("div.stack", h("h3", "Replace every row"), replaceForms),
    ),
  );
}

function deleteForm(series) {
  const redraw = whileInView(reload);
  async function send(values) {
    const [start, end] = ["start", "end"].map((each) => values.get(each).trim());
    if (!start && !end) throw mistake("Fill in From, To or both, to say which rows to delete.");
    const range = `from ${start || "the first"} to ${end || "the last"}`;
    if (!confirm(`Delete the rows of ${series.name} ${range}?`)) return;
    const reply = await remove(`${seriesPath(series)}/observations`, { start, end });
    if (!(await reply.json()).removed) throw mistake(`There are no rows ${range}.`);
    redraw();
  }
  return ui.form(
    "Delete these rows",
    send,
    h(
      "div.fields",
      ui.input("From (UTC)", { name: "start", placeholder: "2024-05-01" }),
      ui.input("To (UTC)", { name: "end", placeholder: "2024-05-03 12:00" }),
    ),
    h("p.muted", "Both ends are included, and one may be blank. Syncs leave deleted rows out."),
  );
}

function denominationForm(series) {
  const redraw = whileInView(reload);
  async function send(values) {
    await patch(seriesPath(series), { denomination: values.get("denomination").trim() || null });
    redraw();
  }
  const attributes = { name: "denomination", value: series.denomination, placeholder: "USD" };
  const field = ui.input("What its coins are counted in", attributes);
  return [h("h3", "Denomination"), ui.form("Save", send, h("div.fields", field))];
}

function sourceForm(series, onSynced) {
  const sync = syncPanel(series, onSynced);
  const field = (label, name) =>
    ui.input(label, {
      name,
      value: series.listing?.[name],
      placeholder: name === "chain" ? "ethereum" : "blank for a catalogue name",
      spellcheck: "false",
    });
  const fields = series.kind === "pool"
    ? [field("Address", "address"), field("Chain", "chain")]
    : field("Binance pair", "symbol");
  async function send(values) {
    if (!confirm(`Replace every row of ${series.name} with the source's history?`)) return;
    const entries = [...values].map(([name, text]) => [name, text.trim() || null]);
    await sync.start({ ...Object.fromEntries(entries), replace: true });
  }
  return [ui.form("Replace from the source", send, h("div.fields", fields)), sync];
}

function fileLink({ name, kind, simulated }) {
  const query = { replace: name, kind, simulated: simulated || null };
  return h("div.row", ui.linkButton("Replace from a file", "add", query, "secondary"));
}
