// Building elements. A string only ever becomes a text node, so users' text is never markup.

const SVG_TAGS = new Set(["svg", "line", "circle", "polyline", "polygon"]);

/** `h("a.button", {href, onclick}, ...children)`. The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") {
      for (const each of Object.entries(value)) element.style.setProperty(...each);
    } else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Arrays are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

/** Runs `redraw`. If that removes the control that has the focus, its new copy takes it. */
export function keepFocus(within, redraw) {
  const focused = document.activeElement;
  const wasInside = within.contains(focused);
  redraw();
  if (!wasInside || document.activeElement === focused) return;
  const identity = (each) => each.ariaLabel ?? (each.name || each.textContent);
  [focused, ...within.querySelectorAll(focused.tagName)]
    .find((each) => each.isConnected && identity(each) === identity(focused))
    ?.focus({ preventScroll: true });
}

/** Moves the focus only if it is still in `from`: a reply may come after the user has moved on. */
export function passFocus(from, to) {
  if (from.contains(document.activeElement)) to.focus();
}

function present(value) {
  return value != null && value !== false;
}
