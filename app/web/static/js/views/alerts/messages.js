// The record of messages, and how each one's deliveries went.

import { h } from "../../dom.js";
import * as format from "../../format.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";

const TONES = { sent: "good", failed: "bad", waiting: "warn", sending: "info" };
const COLUMNS = [
  { title: "When", text: true, desktop: true, cell: ({ created }) => format.minute(created) },
  { title: "Message", text: true, cell: messageCell },
  { title: "Delivery", text: true, desktop: true, cell: (row) => deliveryList(row.deliveries) },
];

export const messageTable = (alerts) => table("Messages", COLUMNS, alerts, { page: 20 });

export function deliveryList(deliveries) {
  if (!deliveries.length) return h("p.muted", "Not sent: no destination was set.");
  return h("div", deliveries.map(delivery));
}

function delivery({ destination, status, attempts, error }) {
  const tries = attempts > 1 && ` after ${attempts} tries.`;
  const cause = error && ` ${error}`;
  return h("p", `${destination} `, ui.badge(status, TONES[status]), tries, cause);
}

function messageCell(alert) {
  const { pool, kind, phase, text, created, deliveries } = alert;
  const ended = ui.badge(`Ended: ${ui.eventName(kind).toLowerCase()}`, "good");
  return h(
    "div.name-cell",
    h(
      "div.row.tight",
      phase === "end" ? ended : ui.eventBadge(kind),
      ui.simulatedBadge(alert),
      pool && ui.seriesLink({ kind: "pool", name: pool }),
    ),
    h("p.reason", text),
    h("div.phone-only", h("small", format.minute(created)), deliveryList(deliveries)),
  );
}
