// The Alerts view: where messages go, the watched pools, and the record of messages.

import { get, post } from "../../api.js";
import { fill, h, keepFocus, passFocus } from "../../dom.js";
import * as format from "../../format.js";
import { follow } from "../../jobs.js";
import { empty, loader } from "../../loading-states.js";
import { table } from "../../table.js";
import * as ui from "../../widgets.js";
import { WARNING_LIGHT } from "../flags.js";
import { deliveryList, messageTable } from "./messages.js";
import { stopWatching } from "./watch.js";

const ABOUT = `A message when a watched pool is flagged, and when that ends. ${WARNING_LIGHT}`;
const MESSAGES = 200;
const MESSAGES_PATH = `alerts?limit=${MESSAGES}`;
const REFRESH_MS = 5000;

export async function alertsView() {
  const alerts = await get(MESSAGES_PATH);
  const { destinations } = alerts;
  const messages = messagesCard(alerts);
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
  function stopButton({ pool }) {
    const button = ui.actionButton("Stop", output, async () => {
      await stopWatching(pool);
      passFocus(button, card); // Or another pool's button would take it, and the next Enter.
      await content.refresh();
    });
    return Object.assign(button, { ariaDescription: pool });
  }
  const columns = [
    { title: "Pool", key: "pool", text: true, cell: poolCell },
    { title: "7 d APY", key: "apy_pct", cell: apyCell },
    { title: "Watch", cell: stopButton },
  ];
  const content = loader(async () => {
    const { items } = await get("watches");
    if (items.length) return table("Watched pools", columns, items, { page: 20 });
    const pools = ui.linkButton("See the pools", "pools", {}, "secondary");
    return empty("No pool is watched", "Open a pool, and press “Watch this pool”.", pools);
  });
  const card = Object.assign(ui.card("Watched pools", {}, output, content), { tabIndex: -1 });
  return card;
}

function poolCell(watch) {
  const { pool: name, flags, target } = watch;
  const stale = flags.includes("stale") && ui.eventBadge("stale");
  return ui.flaggedPoolLink({ name, flags }, { target }, stale, ui.simulatedBadge(watch));
}

function apyCell({ apy_pct: apy, min_apy_pct: level }) {
  const alert = level != null && h("div", h("small", `alert at ${format.percent(level)}`));
  return [format.percent(apy), alert];
}

function messagesCard(first) {
  const content = h("div");
  const none = empty("No messages yet", "Only new data sends one: old history does not.");
  let shown;
  function show({ items }) {
    if (JSON.stringify(items) === shown) return; // Drawing again would undo “Show more”.
    shown = JSON.stringify(items);
    keepFocus(content, () => fill(content, items.length ? messageTable(items) : none));
  }
  const update = follow(MESSAGES_PATH, show, { isGoing: () => true, pauseMs: REFRESH_MS });
  update(first);
  const about = `The newest ${MESSAGES} at most, and whether each arrived.`;
  const refresh = () => get(MESSAGES_PATH).then(update);
  return Object.assign(ui.card("Messages", { about }, content), { refresh });
}
