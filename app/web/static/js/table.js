// A table that sorts, and draws a page of rows at a time.

import { fill, h, keepFocus } from "./dom.js";
import { count } from "./format.js";
import { saveInUrl, setting } from "./routes.js";

/**
 * A column has a `title`, and a `key` to sort by, a `cell(row)` to draw, or both. With a key alone,
 * `as` formats the value. `text` aligns it left, `desktop` hides it on a phone, and `hint` is its
 * tooltip. A row's `below` is shown across the table, under it. The table's `show(rows)` replaces
 * the rows. Its order is kept in the address, by the label's first word: `sort.pools=-tvl`.
 */
export function table(label, allColumns, rows, { page = 100 } = {}) {
  const columns = allColumns.filter(Boolean);
  const body = h("tbody");
  const more = h("button.more", { type: "button", onclick: showMore });
  const heads = columns.map(head);
  const sortName = `sort.${label.split(" ")[0].toLowerCase()}`;
  let limit = page;

  function head(column) {
    const title = column.key
      ? h("button", { type: "button", onclick: () => sortBy(column) }, column.title)
      : column.title;
    return h(`th${classes(column)}`, { scope: "col", title: column.hint }, title);
  }

  function sortBy({ key, text }) {
    const [first, second] = text ? [key, `-${key}`] : [`-${key}`, key];
    saveInUrl({ [sortName]: setting(sortName) === first ? second : first });
    draw();
  }

  function showMore() {
    limit += 5 * page;
    draw();
  }

  function draw() {
    const [, minus, key] = setting(sortName)?.match(/(-?)(.*)/) ?? [];
    const sorted = columns.find((column) => key && column.key === key);
    const direction = minus ? "descending" : "ascending";
    heads.forEach((each, at) => (each.ariaSort = columns[at] === sorted ? direction : null));
    const shown = (sorted ? rows.toSorted(comparing(key, minus ? -1 : 1)) : rows).slice(0, limit);
    keepFocus(body, () => fill(body, shown.map((row) => tableRow(columns, row))));
    more.hidden = shown.length === rows.length;
    more.textContent = `Show more (${count(shown.length)} of ${count(rows.length)})`;
  }

  draw();
  const grid = h("table", { "aria-label": label }, h("thead", h("tr", heads)), body);
  const element = h("div.table", scroller(grid), more);
  element.show = (others) => {
    rows = others;
    draw();
  };
  return element;
}

/** A table that is too wide scrolls sideways, and says so. */
function scroller(grid) {
  const frame = h("div.scroll", grid);
  const hint = h("small.scroll-hint", { hidden: true }, "Scroll sideways for more columns →");
  const sizes = new ResizeObserver(() => (hint.hidden = frame.scrollWidth <= frame.clientWidth));
  for (const each of [frame, grid]) sizes.observe(each);
  return [hint, frame];
}

function tableRow(columns, row) {
  const below = row.below && h("tr.below", h("td.text", { colspan: columns.length }, row.below));
  return [h("tr", columns.map((column) => cell(column, row))), below];
}

const classes = ({ text, desktop }) => (text ? ".text" : "") + (desktop ? ".desktop-only" : "");

function cell(column, row) {
  const { key, as = (value) => value ?? "–" } = column;
  return h(`td${classes(column)}`, column.cell ? column.cell(row) : as(row[key]));
}

/** Blanks come last either way. */
function comparing(key, sign) {
  return ({ [key]: a }, { [key]: b }) => {
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? a.localeCompare(b) : a - b);
  };
}
