// The rows of what is held now. The address and the API have them as POOL:USD, with commas.

import { h } from "../../dom.js";
import { numberInput, readNumber } from "../../number-fields.js";
import { mistake } from "../../problems.js";
import { select } from "../../widgets.js";
import { HELD } from "./fields.js";

const AFTER_A_SUM = /(?<=:[^:,]*),/; // A name may have a comma of its own.
const LAST_COLON = /:(?!.*:)/;

export function holdingRows(pools, hold) {
  const add = h("button", { type: "button", onclick: addRow }, "Add a holding");
  const names = pools.map((each) => each.name).sort();

  function row(name = "", dollars) {
    function onclick() {
      element.remove();
      add.focus();
    }
    const element = h(
      "div.holding",
      select("Pool", [["", "Choose a pool"], ...names], { name: "pool", value: name }),
      numberInput(HELD, dollars),
      h("button", { type: "button", onclick }, "Remove"),
    );
    return element;
  }

  function addRow() {
    const added = row();
    add.before(added);
    added.querySelector("select").focus();
  }

  const rows = (hold ?? "").split(AFTER_A_SUM).filter(Boolean)
    .map((each) => row(...each.split(LAST_COLON)));
  const title = "Held now";
  const attributes = { role: "group", "aria-label": title, "data-name": "hold" };
  return h("div.group", attributes, h("h3", title), rows, add);
}

/** A row that is wholly blank is passed over. */
export function readHoldings(values) {
  const sums = values.getAll(HELD.name);
  return values.getAll("pool").flatMap((name, at) => {
    const dollars = readNumber({ ...HELD, label: name ? `Held in ${name}` : "Held" }, sums[at]);
    if (!name && dollars == null) return [];
    if (!name) throw mistake(`Under “Held now”, choose the pool that holds ${sums[at]}.`);
    if (dollars == null) throw mistake(`Under “Held now”, say how many dollars are in ${name}.`);
    return `${name}:${dollars}`;
  }).join();
}
