// The Alerts view: where messages go, the watched pools, and the record of messages.

import { get, post, repeat } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { empty, loader } from "../../loading-states.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { WARNING_LIGHT } from "../flags.js";
import { deliveryList, isUnsent, messageTable } from "./messages.js";
import { stopWatching } from "./watch.js";

const ABOUT = `A message when a watched pool is flagged, and when that ends. ${WARNING_LIGHT}`;
const MESSAGES = 200;
const REFRESH_MS = 3000;

export async function alertsView() {
  const { destinations } = await get("alerts", { limit: 1 });
  const messages = messagesCard();
  const columns = h("div.columns.sidebar", destinationsCard(destinations, messages), watchesCard());
  return [ui.heading("Alerts", { about: ABOUT }), columns, messages];
}

function destinationsCard(destinations, messages) {
  const title = "Where messages go";
  const output = h("div.output", { role: "status" });
  async function sendTest() {
    output.append(deliveryList((await post("alerts/test")).deliveries));
    await messages.refresh();
  }
  const test = h("div.row", ui.actionButton("Send a test", output, sendTest));
  if (destinations.length) {
    const about = "Only the server's operator can change these.";
    return ui.card(title, { about }, h("p", destinations.join(", ")), test, output);
  }
  const advice = h(
    "p",
    "Messages are only recorded here. To send them to Slack, Discord, Telegram, email or a ",
    "webhook, the server's operator puts their URLs in ",
    h("code", "CURVECAST_ALERT_URLS"),
    " and restarts it.",
  );
  return ui.card(title, { about: "No destination is set." }, advice, test, output);
}

function watchesCard() {
  const output = h("div.output");
  const stopButton = ({ pool }) =>
    ui.actionButton("Stop", output, () => stopWatching(pool).then(content.refresh));
  const poolCell = (row) =>
    ui.flaggedPoolLink({ ...row, name: row.pool }, { target: row.target }, ui.simulatedBadge(row));
  const columns = [
    { title: "Pool", key: "pool", text: true, cell: poolCell },
    { title: "7 d APY", key: "apy_pct", as: format.percent },
    { title: "Alert below", key: "min_apy_pct", as: format.percent },
    { title: "Watch", cell: stopButton },
  ];
  const content = loader(async () => {
    const { items } = await get("watches");
    if (items.length) return table("Watched pools", columns, items, { page: 20 });
    const pools = ui.linkButton("See the pools", "pools", {}, "secondary");
    return empty("No pool is watched", "Open a pool, and press “Watch this pool”.", pools);
  });
  return ui.card("Watched pools", {}, output, content);
}

/** It is read again for as long as a message is on its way. */
function messagesCard() {
  let waiting = false;
  const content = loader(async () => {
    const { items } = await get("alerts", { limit: MESSAGES });
    waiting = items.some(isUnsent);
    if (items.length) return messageTable(items);
    return empty("No messages yet", "What happened before a pool was watched sends none.");
  });
  repeat(() => waiting && content.refresh(), REFRESH_MS);
  const about = `The newest ${MESSAGES} at most, and whether each arrived.`;
  return Object.assign(ui.card("Messages", { about }, content), { refresh: content.refresh });
}
