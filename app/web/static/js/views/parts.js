// The parts of total yield. One that is not known is never drawn as zero.

import { h } from "../dom.js";
import * as format from "../format.js";
import { badge, unknown } from "../widgets.js";

/** Each key is also the name of the part's colour in the style sheets. */
export const PARTS = { base: "Base", staking: "Staking", rewards: "Rewards" };
const eachPart = (draw) => Object.keys(PARTS).map(draw);

export const partName = (part) => h(`span.status-dot.${part}`, PARTS[part]);
export const partValue = (apy) => (apy == null ? unknown() : format.percent(apy));
export const partsLegend = () => h("div.parts", eachPart(partName));

export const partialBadge = ({ partial }) =>
  partial && badge("Partial", "neutral", "A part of its yield is unknown, and so not counted");

/** The parts' numbers, under a bar of their shares. */
export function partsBar({ parts }) {
  if (!parts) return "–";
  const positive = (part) => Math.max(parts[part] ?? 0, 0);
  const total = eachPart(positive).reduce((sum, apy) => sum + apy);
  const share = (part) =>
    h(`span.${part}`, { style: { width: `${(100 * positive(part)) / total || 0}%` } });
  return h(
    "div.parts",
    h("div.stacked-bar", eachPart(share)),
    eachPart((part) => h("span", { title: PARTS[part] }, partValue(parts[part]))),
  );
}
