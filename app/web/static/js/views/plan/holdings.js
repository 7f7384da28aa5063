// The rows of what is held now. The address and the API have them as POOL:USD, with commas.

import { h } from "../../dom.js";
import { mistake, numberInput, readNumber } from "../../number-fields.js";
import { select } from "../../widgets.js";
import { HELD } from "./fields.js";

const LAST_COLON = /:(?!.*:)/;

export function holdingRows(pools, hold) {
  const add = h("button", { type: "button", onclick: addRow }, "Add a holding");
  const names = pools.map((each) => each.name).sort();

  function row(name = "", dollars) {
    // A bookmark may hold a pool that has since been deleted.
    const options = [["", "Choose a pool"], ...new Set([...names, name].filter(Boolean))];
    function onclick() {
      element.remove();
      add.focus();
    }
    const element = h(
      "div.holding",
      select("Pool", options, { name: "pool", value: name }),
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

  const rows = (hold?.match(/[^,]+/g) ?? []).map((each) => row(...each.split(LAST_COLON)));
  const title = "Held now";
  return h("div.group", { role: "group", "aria-label": title }, h("h3", title), rows, add);
}

/** A row that is wholly blank is passed over. */
export function readHoldings(values) {
  const sums = values.getAll(HELD.name);
  return values.getAll("pool").flatMap((name, at) => {
    const dollars = readNumber({ ...HELD, label: name ? `Held in ${name}` : "Held" }, sums[at]);
    if (!name && dollars == null) return [];
    if (!name) throw mistake(`Under “Held now”, choose the pool that holds ${sums[at]}.`);
    if (name.includes(",")) throw mistake(`“Held now” cannot take ${name}: its name has a comma.`);
    if (dollars == null) throw mistake(`Under “Held now”, say how many dollars are in ${name}.`);
    return `${name}:${dollars}`;
  }).join();
}
