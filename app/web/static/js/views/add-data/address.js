// Syncing a pool by its address or its link, or a coin by its Binance pair.

import { get } from "../../api.js";
import { h } from "../../dom.js";
import * as ui from "../../widgets.js";
import { syncPanel } from "../syncs.js";

const ABOUT = "Any Curve pool by its link or address, or any coin by its Binance pair. " +
  "To find a pool by the coins that it holds, use “By coin”.";
const POOL = /^0x[0-9a-f]*$|\.\w+[/#]/i; // An address or a link. The rest are pairs.

export function addressCard() {
  const syncs = h("div.stack.output");
  async function add(values) {
    const [id, name, chain] = ["source", "name", "chain"].map((each) => values.get(each).trim());
    const [kind, source] = POOL.test(id)
      ? ["pool", { address: id, chain }]
      : ["coin", { symbol: id }];
    const called = name || (kind === "pool" ? await poolName(id, chain) : id);
    const sync = syncPanel({ kind, name: called.replaceAll("/", "-") });
    await sync.start(source);
    syncs.prepend(sync);
  }
  const form = ui.form(
    "Sync it",
    add,
    ui.input("Pool or pair", {
      name: "source",
      "data-name": "address",
      required: true,
      placeholder: "A Curve link, 0x… or SOL/USDT",
      spellcheck: "false",
    }),
    h(
      "div.fields",
      ui.input("Call it", { name: "name", placeholder: "optional" }),
      ui.input("Chain", { name: "chain", value: "ethereum", required: true }),
    ),
  );
  return ui.card("By link or address", { about: ABOUT }, form, syncs);
}

/** After its coins if Curve lists it, and else after its address. The sync reports any fault. */
async function poolName(id, chain) {
  const found = await get("catalogue/search", { coin: id, chain }).catch(() => null);
  return found?.items[0]?.name ?? id.match(/0x[0-9a-f]+/i)?.[0] ?? "pool";
}
