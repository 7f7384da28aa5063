// A series' events: losses, jumps, bad readings and other problems.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import { card, eventBadge } from "../../widgets.js";

const ABOUT = "Losses, jumps and bad readings are not yield: no APY or score here includes them.";
const COLUMNS = [
  { title: "Event", text: true, cell: ({ kind }) => eventBadge(kind) },
  { title: "What happened", text: true, cell: ({ message }) => h("p.reason", message) },
  { title: "Known from", key: "start", as: format.minute, desktop: true },
  { title: "Until", desktop: true, cell: ({ end }) => (end ? format.day(end) : "in force") },
];

/** Nothing for a healthy series, or for one that is only stale, since the heading shows that. */
export function eventsCard(series) {
  return loader(async () => {
    const { items } = await get(`${seriesPath(series)}/events`);
    const about = series.kind === "pool" && ABOUT;
    return items.some(({ kind }) => kind !== "stale") &&
      card("Events", { about }, table("Events", COLUMNS, items.toReversed(), { page: 5 }));
  });
}
