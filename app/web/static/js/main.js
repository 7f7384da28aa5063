// The entry point: draws the view that the URL names.

import { abortReads, get, key } from "./api.js";
import { fill } from "./dom.js";
import { empty, loader } from "./loading-states.js";
import { currentRoute } from "./routes.js";
import { addDataView } from "./views/add-data/view.js";
import { alertsView } from "./views/alerts/view.js";
import { apiKeyView } from "./views/api-key.js";
import { benchmarksView } from "./views/benchmarks/view.js";
import { leaderboardView } from "./views/leaderboard/view.js";
import { planView } from "./views/plan/view.js";
import { poolsView } from "./views/pools/view.js";
import { seriesView } from "./views/series/view.js";
import { linkButton } from "./widgets.js";

const VIEWS = new Map([
  ["pools", ({ name }) => (name ? seriesView("pool", name) : poolsView())],
  ["coins", ({ name }) => (name ? seriesView("coin", name) : notFound())],
  ["plan", ({ query }) => planView(query)],
  ["alerts", alertsView],
  ["leaderboard", leaderboardView],
  ["benchmarks", ({ query }) => benchmarksView(query)],
  ["add", addDataView],
]);
const main = document.querySelector("main");
const forget = document.getElementById("forget");
const readOnly = document.getElementById("read-only");
let view = null; // The loader of what is shown, unless that asks for the key.

function notFound(advice = "Check the address.") {
  return empty("There is nothing here", advice, linkButton("See the pools", "pools"));
}

async function content(route) {
  try {
    return VIEWS.has(route.view) ? await VIEWS.get(route.view)(route) : notFound();
  } catch (error) {
    if (error.status === 404) return notFound(error.cause);
    if (error instanceof URIError) return notFound();
    throw error;
  }
}

function draw({ refused = false } = {}) {
  abortReads();
  const route = currentRoute();
  const section = route.view === "coins" ? "pools" : route.view;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
  forget.hidden = !key.get();
  markKey();
  const locked = refused || (document.documentElement.dataset.access === "key" && !key.get());
  view = locked ? null : loader(() => content(currentRoute()));
  fill(main, view ?? apiKeyView(refused, unlocked));
  main.querySelector("[autofocus]")?.focus();
}

function unlocked() {
  draw();
  main.focus();
}

/** Asked with each view, so that one missed answer does not leave the key unmarked. */
async function markKey() {
  const access = key.get() && await get("access").catch(() => null);
  readOnly.hidden = !access?.read_only;
}

addEventListener("reload", () => {
  abortReads();
  view?.refresh();
});
addEventListener("hashchange", () => {
  main.focus();
  scrollTo(0, 0);
  draw();
});
addEventListener("keyrefused", () => {
  key.forget();
  draw({ refused: true });
});
forget.addEventListener("click", () => {
  key.forget();
  draw();
});
document.getElementById("skip").addEventListener("click", () => main.focus());
draw();
