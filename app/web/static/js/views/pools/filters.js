// The controls that choose which pools are ranked. Their values live in the address.

import * as format from "../../format.js";
import { currentRoute, saver, setting } from "../../routes.js";
import * as ui from "../../widgets.js";
import { includeFlaggedCheckbox } from "../flags.js";

const TVL_MINIMUMS = [1e5, 1e6, 1e7, 1e8];

/** The filters as the API takes them. `pools` are all real, or all simulated. */
export const scopeOf = (pools) => ({
  simulated: pools[0].simulated,
  denomination: setting("denomination"),
  min_tvl: setting("tvl"),
  include_flagged: setting("include_flagged"),
});

export function filterControls(pools, onchange) {
  const choice = (label, key, options, name = key) =>
    ui.select(label, options, { name, value: setting(key), onpick: saver(key, onchange) });
  const units = new Set(pools.map((each) => each.denomination).filter(Boolean).sort());
  const minimums = TVL_MINIMUMS.map((minimum) => [minimum, `${format.dollars(minimum)} or more`]);
  const saveFlagged = saver("include_flagged", onchange);
  return [
    choice("Denomination", "denomination", [["", "All"], ...units]),
    choice("TVL", "tvl", [["", "Any"], ...minimums], "min_tvl"),
    includeFlaggedCheckbox(currentRoute().query, {
      onchange: ({ target }) => saveFlagged(target.checked || null),
    }),
  ];
}
