// A table that sorts, and draws a page of rows at a time.

import { fill, h } from "./dom.js";
import { count } from "./format.js";

/**
 * A column has a `title`, and a `key` to sort by, a `cell(row)` to draw, or both. With a key alone,
 * `as` formats the value. `text` aligns it left, `desktop` hides it on a phone, and `hint` is its
 * tooltip. The table's `show(rows)` replaces the rows and keeps the sort order.
 */
export function table(label, allColumns, rows, { page = 100 } = {}) {
  const columns = allColumns.filter(Boolean);
  const body = h("tbody");
  const more = h("button.more", { type: "button", onclick: showMore });
  const heads = columns.map(head);
  let order = null;
  let limit = page;

  function head(column) {
    const title = column.key
      ? h("button", { type: "button", onclick: () => sortBy(column) }, column.title)
      : column.title;
    return h(`th${classes(column)}`, { scope: "col", title: column.hint }, title);
  }

  function sortBy(column) {
    const first = column.text ? 1 : -1;
    order = { key: column.key, sign: order?.key === column.key ? -order.sign : first };
    const direction = order.sign > 0 ? "ascending" : "descending";
    heads.forEach((each, at) => (each.ariaSort = columns[at] === column ? direction : null));
    draw();
  }

  function showMore() {
    limit += 5 * page;
    draw();
  }

  function draw() {
    const shown = (order ? rows.toSorted(comparing(order)) : rows).slice(0, limit);
    fill(body, shown.map((row) => h("tr", columns.map((column) => cell(column, row)))));
    more.hidden = shown.length === rows.length;
    more.textContent = `Show more (${count(shown.length)} of ${count(rows.length)})`;
  }

  draw();
  const grid = h("table", { "aria-label": label }, h("thead", h("tr", heads)), body);
  const element = h("div.table", h("div.scroll", grid), more);
  element.show = (others) => {
    rows = others;
    draw();
  };
  return element;
}

const classes = ({ text, desktop }) => (text ? ".text" : "") + (desktop ? ".desktop-only" : "");

function cell(column, row) {
  const { key, as = (value) => value ?? "–" } = column;
  return h(`td${classes(column)}`, column.cell ? column.cell(row) : as(row[key]));
}

/** Blanks come last either way. */
function comparing({ key, sign }) {
  return ({ [key]: a }, { [key]: b }) => {
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? a.localeCompare(b) : a - b);
  };
}
