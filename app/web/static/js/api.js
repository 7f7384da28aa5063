// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

import { h } from "./dom.js";
import { withQuery } from "./routes.js";

const POLL_MS = 700;
const UNREACHABLE = "The server did not answer. Check that it is running, then try again.";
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

export async function get(path, query) {
  return (await call(withQuery(path, query), { signal: reads.signal })).json();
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
export const isActive = (job) => job.status === "queued" || job.status === "running";
export const hasResults = (job) => job.status === "succeeded" || job.status === "partial";

/** Polls a benchmark or a sync, calls `show` with each state, and returns the final one. */
export async function poll(path, job, show) {
  const { signal } = reads;
  show(job);
  while (isActive(job)) {
    await sleep(POLL_MS);
    signal.throwIfAborted();
    show(job = await get(path));
  }
  return job;
}

/** Calls `work` after each pause, until the user leaves the view. */
export async function repeat(work, pauseMs) {
  const { signal } = reads;
  await sleep(pauseMs);
  while (!signal.aborted) {
    await work();
    await sleep(pauseMs);
  }
}

async function call(path, { headers = {}, ...options } = {}) {
  if (key.get()) {
    const bytes = String.fromCharCode(...new TextEncoder().encode(key.get()));
    headers.Authorization = `Bearer ${bytes}`;
  }
  const reply = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("keyrefused"));
  const problem = await reply.json().catch(() => ({})); // A proxy's error page is not JSON.
  const detail = problem.detail ?? `The server answered ${reply.status}. Try again shortly.`;
  throw Object.assign(new Error(detail), { status: reply.status });
}
