// Requests to the ResourceManager, and the session that they carry.

import {setClock} from "./format.js";

const sessionKey = "bobbin.session";

/** How long an answer may take to begin. A stopped server would otherwise look alive for ever. */
const patience = 15_000;

/** A request that failed. Its status is 0 if no answer came. */
class RequestError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether asking again would get the same answer. */
  get final() {
    return this.status >= 400 && this.status < 500 && this.status !== 429;
  }
}

/** Returns {user, session}, or null. */
export const session = () => JSON.parse(localStorage.getItem(sessionKey));

export async function signIn(code) {
  const response = await request("POST", "/api/sessions", {body: {code}});
  localStorage.setItem(sessionKey, await response.text());
}

export function signOut(reason) {
  localStorage.removeItem(sessionKey);
  dispatchEvent(new CustomEvent("signedout", {detail: reason}));
}

/** Returns a Response that is a success, or a 304 if `etag` was given, or else throws a RequestError. */
export async function request(method, path, {body, signal, etag} = {}) {
  const headers = {}, bearer = path !== "/api/sessions" && session()?.session;
  if (bearer) headers.Authorization = `Bearer ${bearer}`;
  if (etag) headers["If-None-Match"] = etag;
  if (body) headers["Content-Type"] = "application/json";
  const late = new AbortController(), timer = setTimeout(() => late.abort(), patience);
  let response;
  try {
    response = await fetch("." + path, {
      method, headers, body: body && JSON.stringify(body), redirect: "manual",
      signal: AbortSignal.any([late.signal, signal ?? late.signal]),
    });
  } catch {
    throw new RequestError(0, "The ResourceManager does not answer.");
  } finally {
    clearTimeout(timer);
  }
  if (response.type === "opaqueredirect") throw new RequestError(307, "This ResourceManager is now a standby. Reload to go to the active one.");
  setClock(response.headers.get("Date"));
  if (response.ok || response.status === 304) return response;
  const refusal = await response.json().catch(() => null);
  const error = new RequestError(response.status, refusal?.RemoteException?.message ?? `${response.status} ${response.statusText}`);
  if (error.status === 401 && bearer) signOut(error.message);
  throw error;
}

/** Waits for a time, and then for as long as the tab is hidden. The signal ends the wait. */
export async function pause(ms, signal) {
  const until = start => new Promise(resolve => {
    const done = new AbortController(), finish = () => resolve(done.abort());
    signal.addEventListener("abort", finish, {signal: done.signal});
    start(finish, done.signal);
  });
  if (!signal.aborted) await until(finish => ms < Infinity && setTimeout(finish, ms));
  if (!signal.aborted && document.hidden) await until((finish, signal) => document.addEventListener("visibilitychange", finish, {signal}));
}
