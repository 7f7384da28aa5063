// Badges, cards, buttons and form controls that several views share.

import { fill, h } from "./dom.js";
import { runAction } from "./loading-states.js";
import { href, seriesPath } from "./routes.js";

const VERDICTS = {
  better: ["Beats", "good"],
  worse: ["Trails", "bad"],
  "not distinguishable": ["No clear edge", "neutral"],
  "too short to tell": ["Too short to tell", "neutral"],
  "erratic data": ["Erratic data", "warn"],
  reference: ["Reference", "info"],
};
const EVENTS = {
  loss: ["Loss", "bad"],
  jump: ["Jump", "warn"],
  bad_reading: ["Bad reading", "neutral"],
  erratic: ["Erratic", "bad"],
  imbalance: ["Out of balance", "bad"],
  off_peg: ["Off peg", "bad"],
  outflow: ["Money leaving", "warn"],
  yield_drop: ["Yield fell", "warn"],
  no_fees: ["No fees", "warn"],
  stale: ["Stale", "warn"],
  sync_failed: ["Sync failed", "bad"],
  // Only alerts have these.
  low_yield: ["Low yield", "warn"],
  deleted: ["Deleted", "neutral"],
  test: ["Test", "info"],
};
const RUN_KINDS = ["imbalance", "off_peg"];
const STATUS_TONES = { succeeded: "good", partial: "warn", failed: "bad", running: "info" };

export const badge = (text, tone = "neutral", title) => h(`span.badge.${tone}`, { title }, text);
export const statusBadge = (status) => badge(status, STATUS_TONES[status]);

export function verdictBadge(verdict, rival = "baseline") {
  const [text, tone] = VERDICTS[verdict] ?? ["Not tested"];
  return badge(["better", "worse"].includes(verdict) ? `${text} ${rival}` : text, tone);
}

export const eventName = (kind) => EVENTS[kind]?.[0] ?? kind;
export const eventBadge = (kind) => badge(eventName(kind), EVENTS[kind]?.[1]);
export const isRun = (kind) => RUN_KINDS.includes(kind);

/** Leaves out "stale", because every view shows freshness separately. */
export const eventBadges = (kinds) => kinds.filter((kind) => kind !== "stale").map(eventBadge);

/** For the events in force now. */
export function flagBadges({ flags = [] }) {
  const run = badge("Possible run", "alarm", "Holders may be fleeing one of its coins");
  return [flags.some(isRun) && run, eventBadges(flags)];
}

export function simulatedBadge({ simulated }) {
  return simulated &&
    badge("Simulated", "simulated", "Made-up data: it says nothing of real pools");
}

/** A view's header. It also sets the browser tab's title. */
export function heading(title, { badges, about, actions }) {
  document.title = `${title} · Curvecast`;
  const text = h("div", h("div.row", h("h1", title), badges), h("p.muted", about));
  return h("header.heading", text, h("div.row", actions));
}

export function card(title, { about, actions }, ...content) {
  const head = h(
    "header",
    h("div", h("h2", title), about && h("p.muted", about)),
    actions && h("div.row", actions),
  );
  return h("section.card", { "aria-label": title }, head, content);
}

export const tiles = (...each) => h("dl.tiles", each);

export function tile(label, value, note) {
  return h("div", h("dt", label), h("dd.value", value), h("dd.muted", note));
}

/** Labelled values; those that are null or false are left out. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value != null && value !== false);
  return h("dl.facts", known.map(([label, value]) => h("div", h("dt", label), h("dd", value))));
}

export const unknown = () => h("em.muted", "unknown");
export const details = (summary, ...content) => h("details", h("summary", summary), content);

/** A long list opens to show the rest. */
export function nameList(names, most = 6) {
  const [first, rest] = [names.slice(0, most), names.slice(most)].map((each) => each.join(", "));
  return [first, rest && details(`and ${names.length - most} more`, rest)];
}

export function seriesLink(series, query) {
  return h("a.name", { href: href(seriesPath(series), query) }, series.name);
}

/** A table's cell: a name, above any `marks`. */
export const nameCell = (name, ...marks) => h("div.name-cell", name, h("div.row.tight", marks));

export function flaggedPoolLink(pool, query, ...marks) {
  return nameCell(seriesLink({ kind: "pool", name: pool.name }, query), flagBadges(pool), marks);
}

export function linkButton(text, path, query, style = "primary") {
  return h(`a.button.${style}`, { href: href(path, query) }, text);
}

export const benchmarkButton = (series, query) =>
  linkButton("Benchmark it", "benchmarks", { [series.kind]: series.name, ...query }, "secondary");

/** To the tab of the first screen that lists such a series. */
export function rankingButton({ kind, simulated }) {
  if (kind === "coin") return linkButton("See the coins", "pools", { show: "coins" });
  return linkButton("See the ranking", "pools", { show: simulated ? "simulated" : null });
}

/** A quick reply can end before a double click does. */
const isSecondClick = (event) => event.detail > 1;

/** A button whose failure appears in `output`. */
export function actionButton(text, output, work) {
  const onclick = (event) => isSecondClick(event) || runAction(event.currentTarget, output, work);
  return h("button", { type: "button", onclick }, text);
}

/** A form whose `button`, or `send()`, gives its values to `work`. Any failure shows below it. */
export function form(submitText, work, ...content) {
  const onclick = (event) => isSecondClick(event) && event.preventDefault();
  const button = h("button.primary", { onclick }, submitText);
  const output = h("div.output");
  const send = () =>
    element.reportValidity() && runAction(button, output, () => work(new FormData(element)));
  function onsubmit(event) {
    event.preventDefault();
    send();
  }
  const element = h("form.stack", { onsubmit }, content, h("div.row", button), output);
  return Object.assign(element, { button, send });
}

export const field = (label, control) => h("label.field", h("span", label), control);
export const input = (label, attributes) => field(label, h("input", attributes));

export function checkbox(label, attributes) {
  return h("label.checkbox", h("input", { type: "checkbox", ...attributes }), label);
}

/**
 * `options` are values, or [value, text] pairs. A `value` that is none of them is added, so that
 * the list shows what a bookmark asks for. `offer(others)` replaces all but the first option.
 */
export function select(label, options, { value, onpick, ...attributes } = {}) {
  const onchange = (event) => onpick?.(event.target.value);
  const list = h("select", { "aria-label": label, ...attributes, onchange });
  function draw(all, chosen) {
    const pairs = all.map((option) => [option].flat());
    if (chosen && !pairs.some(([each]) => String(each) === String(chosen))) pairs.push([chosen]);
    fill(list, pairs.map(([each, text = each]) =>
      h("option", { value: each, selected: String(each) === String(chosen) }, text)
    ));
  }
  draw(options, value);
  const offer = (others) => draw([options[0], ...others], list.value);
  return Object.assign(field(label, list), { offer });
}

/** A segmented control. `options` are [value, text] pairs. */
export function segments(label, options, value, onpick, name) {
  const buttons = options.map(([each, text]) => {
    function onclick({ currentTarget }) {
      for (const button of buttons) button.ariaPressed = String(button === currentTarget);
      onpick(each);
    }
    return h("button", { type: "button", "aria-pressed": String(each === value), onclick }, text);
  });
  return h("div.segments", { role: "group", "aria-label": label, "data-name": name }, buttons);
}
