// Asks for the API key.

import { key } from "../api.js";
import { h } from "../dom.js";
import { errorNotice } from "../loading-states.js";
import { mistake } from "../problems.js";
import { card, form, input } from "../widgets.js";

export function apiKeyView(refused, onUnlock) {
  function unlock(values) {
    key.set(values.get("key").trim());
    onUnlock();
  }
  const about =
    "It is the server's CURVECAST_API_KEY, or its read-only key. Only this tab keeps it.";
  const attributes = { name: "key", type: "password", required: true, autofocus: true };
  const content = [
    refused && errorNotice(mistake("The server refused that key. Check it and try again.")),
    form("Unlock", unlock, input("API key", attributes)),
  ];
  return h("div.narrow", card("This server needs a key", { about }, content));
}
