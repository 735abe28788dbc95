// Requests and event streams. Addresses are relative, so a proxy may put the page under a path.

import { parse } from "./json.js";
import { askForToken, token } from "./token.js";

const RECONNECT_MS = 1000;

export class Refusal extends Error {
  /** @param {{ error: string, code?: string }} reply */
  constructor({ error, code }) {
    super(error);
    this.code = code;
  }
}

/** @param {string} path @param {RequestInit} init @returns {Promise<Response>} */
async function send(path, init) {
  const sent = token;
  const headers = { authorization: `Bearer ${sent}`, "content-type": "application/json" };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status !== 401) {
    throw new Refusal(await response.json().catch(() => ({ error: `The reply was ${response.status}.` })));
  }
  if (sent === token) await askForToken();
  return send(path, init);
}

/** A GET or, with a body, a POST.
 * @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function call(path, body) {
  const response = await send(path, body ? { method: "POST", body: JSON.stringify(body) } : {});
  return parse(await response.text());
}

/** @param {Graph} graph @param {string} id */
export function threadPath(graph, id) {
  // A browser resolves these as folders, however they are encoded.
  if (id === "." || id === "..") {
    throw new Refusal({ error: `A browser cannot open "${id}". Use the command line.`, code: "not_found" });
  }
  return `${graph.api}/threads/${encodeURIComponent(id)}`;
}

/** @param {Response} response @param {(name: string, data: any) => void} onEvent */
async function readEvents(response, onEvent) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: ?(\w+)\n(?:id:[^\n]*\n)?data: ?([^\n]*)/.exec(event) ?? [];
      if (name && data) onEvent(name, parse(data));
    }
  }
}

/**
 * Follows a stream, and reconnects, until `signal` aborts. Its own events are `connected`, and
 * `lost` with the error. A hidden tab lets go, since all tabs share six connections to a server.
 * @param {() => string} path @param {AbortSignal} signal
 * @param {(name: string, data: any) => void} onEvent
 */
export async function follow(path, signal, onEvent) {
  while (!signal.aborted) {
    const attempt = new AbortController();
    const either = AbortSignal.any([signal, attempt.signal]);
    const hiddenOrShown = new Promise((resolve) => {
      document.addEventListener("visibilitychange", () => resolve(attempt.abort()), { signal: either });
    });
    if (document.hidden) {
      await hiddenOrShown;
      continue;
    }
    try {
      const response = await send(path(), { signal: either });
      onEvent("connected", null);
      await readEvents(response, onEvent);
    } catch (error) {
      if (!either.aborted) onEvent("lost", error);
    }
    if (!either.aborted) await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    attempt.abort();
  }
}
