// A series' events: runs, losses, bad readings and other problems.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as format from "../../format.js";
import { loader } from "../../loading-states.js";
import { seriesPath } from "../../routes.js";
import { table } from "../../table.js";
import { card, eventBadge, isRun } from "../../widgets.js";
import { runNotice, WARNING_LIGHT } from "../flags.js";

const ABOUT = "Losses, jumps and bad readings are not yield: no APY or score here includes them. " +
  WARNING_LIGHT;
const RUN_ADVICE = "Its yield does not count what its coins may lose, so it is out of the " +
  "ranking and the plan unless you include flagged pools.";
const until = ({ end }) => (end ? format.day(end) : "in force");
const message = (event) => h("p.reason", event.message);
const kindCell = (event) => [
  eventBadge(event.kind),
  h("div.phone-only", message(event), h("small", event.end && "until ", until(event))),
];
const COLUMNS = [
  { title: "Event", text: true, cell: kindCell },
  { title: "What happened", text: true, cell: message, desktop: true },
  { title: "Known from", key: "start", as: format.minute, desktop: true },
  { title: "Until", desktop: true, cell: until },
];

const getEvents = async (series) => (await get(`${seriesPath(series)}/events`)).items;

export function runWarning(series) {
  return series.flags.some(isRun) && loader(async () => {
    const signs = (await getEvents(series)).filter(({ kind, end }) => isRun(kind) && !end);
    const lines = [...signs.map((each) => each.message), `${RUN_ADVICE} ${WARNING_LIGHT}`];
    return runNotice("This pool may be in a run", lines.map((line) => h("p", line)));
  });
}

/** Nothing for a healthy series, or for one that is only stale, since the heading shows that. */
export function eventsCard(series) {
  return loader(async () => {
    const items = await getEvents(series);
    const about = series.kind === "pool" && ABOUT;
    return items.some(({ kind }) => kind !== "stale") &&
      card("Events", { about }, table("Events", COLUMNS, items.toReversed(), { page: 5 }));
  });
}
