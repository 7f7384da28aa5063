// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";
import { unanswered } from "./problems.js";
import { withQuery } from "./routes.js";

let reads = new AbortController();

/** The API key, kept until the tab closes. */
export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (value) => sessionStorage.setItem("key", value),
  forget: () => sessionStorage.removeItem("key"),
};

/** Aborts the current view's reads and polls. Writes are left to finish. */
export function abortReads() {
  reads.abort();
  reads = new AbortController();
}

/** It aborts when the user leaves the current view. */
export const viewSignal = () => reads.signal;

/** `act`, for after a reply: it does nothing if the user has left the view by then. */
export function whileInView(act) {
  const view = viewSignal();
  return () => view.aborted || act();
}

export async function get(path, query, signal = viewSignal()) {
  return (await call(withQuery(path, query), { signal })).json();
}

export async function getAllSeries() {
  const pages = await Promise.all([get("pools"), get("coins")]);
  return pages.flatMap((page) => page.items);
}

export const post = (path, body = {}) => send("POST", path, body);
export const put = (path, body) => send("PUT", path, body);
export const patch = (path, body) => send("PATCH", path, body);
export const remove = (path, query) => call(withQuery(path, query), { method: "DELETE" });

async function send(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method, body: JSON.stringify(body), headers })).json();
}

export async function upload(path, query, file) {
  const headers = { "Content-Type": "application/octet-stream" };
  return (await call(withQuery(path, query), { method: "POST", body: file, headers })).json();
}

export const downloadCsv = (path, query) => download(path, { ...query, format: "csv" });

/** Fetched by script, because a link cannot send the API key. By default the server names it. */
export async function download(path, query, name) {
  const reply = await call(withQuery(path, query));
  name ??= decodeURIComponent(reply.headers.get("Content-Disposition").split("''").pop());
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function call(path, { headers = {}, ...options } = {}) {
  if (key.get()) {
    const bytes = String.fromCharCode(...new TextEncoder().encode(key.get()));
    headers.Authorization = `Bearer ${bytes}`;
  }
  const reply = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : unanswered("The server did not answer.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("keyrefused"));
  const { cause, remedy } = await reply.json().catch(() => ({})); // A proxy's page is not JSON.
  if (!cause) throw unanswered(`The server answered ${reply.status}.`);
  throw Object.assign(new Error(cause, { cause }), { status: reply.status, remedy });
}
