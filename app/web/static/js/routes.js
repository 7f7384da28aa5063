// Routing. A view and its settings live in the URL's hash, so any screen can be bookmarked.

/** Blank values are left out, and an array repeats its name. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value != null && value !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** A series has the same path in the API and in the hash. */
export const seriesPath = ({ kind, name }) => `${kind}s/${encodeURIComponent(name)}`;

export const href = (path, query) => `#/${withQuery(path, query)}`;

export function navigate(path, query) {
  location.hash = href(path, query);
}

export function currentRoute() {
  const [path, query] = location.hash.slice(2).split(/\?(.*)/);
  const [view, name] = path.split("/");
  return { path, view: view || "pools", name, query: new URLSearchParams(query) };
}

/** One of the view's settings, or null. The address is the only place that keeps them. */
export const setting = (name) => currentRoute().query.get(name) || null;

/** Records settings in the URL without drawing the view again. A blank one is removed. */
export function saveInUrl(choices) {
  const { path, query } = currentRoute();
  const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  history.replaceState(null, "", href(path, { ...kept, ...choices }));
}

/** A control's handler, which records its value as the setting `name` and then calls `redraw`. */
export const saver = (name, redraw) => (value) => {
  saveInUrl({ [name]: value });
  redraw();
};

/** Replaces the settings, as a step that Back undoes. It does not draw the view again. */
export function pushInUrl(choices) {
  const address = href(currentRoute().path, choices);
  if (address !== location.hash) history.pushState(null, "", address);
}

/** Draws the current view again, and leaves the focus and the scroll where they are. */
export function reload() {
  dispatchEvent(new Event("reload"));
}
