// The pools that the follow rule does not simply keep current.

import { fill, h } from "../../dom.js";
import { plural } from "../../format.js";
import { table } from "../../table.js";
import { seriesLink } from "../../widgets.js";

const poolColumn = (cell) => ({ title: "Pool", text: true, cell });
const link = (name) => seriesLink({ kind: "pool", name });
const WITH_REASON = [
  poolColumn(({ name }) => link(name)),
  { title: "Reason", text: true, cell: ({ error }) => h("p.reason", error) },
];
const LISTS = {
  failed: ["that could not be synced", WITH_REASON],
  no_rewards: ["with rewards that could not be read", WITH_REASON],
  dropped: ["no longer in the rule: kept, but not synced", [poolColumn(link)]],
  deleted: ["that you deleted or replaced: left out", [poolColumn((name) => h("span.name", name))]],
};

/** Each list has a `show(state)`, which leaves it open or closed as it was. */
export function notFollowedLists() {
  return Object.entries(LISTS).map(([key, [what, columns]]) => {
    const [summary, grid] = [h("summary"), table(`Pools ${what}`, columns, [], { page: 10 })];
    const element = h("details", summary, grid);
    element.show = ({ [key]: pools }) => {
      element.hidden = !pools.length;
      fill(summary, `${plural(pools.length, "pool")} ${what}`);
      grid.show(pools);
    };
    return element;
  });
}
