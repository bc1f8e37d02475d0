// Calls to the daemon.

import { stored } from "./storage.js";

/** What a signed-in browser shows. It is no cookie, since every port of localhost would get that. */
export const sessionKey = stored("localStorage", "key");

const TIMEOUT = 30_000;

/** A failed call. Its status is 0 if the daemon did not answer. */
export class Failure extends Error {
  constructor(message, status = 0, code = "") {
    super(message);
    Object.assign(this, { status, code });
  }
}

export function authorization() {
  const key = sessionKey.get();
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** Runs an operation and returns its result, or throws a Failure. */
export async function call(op, request = {}, patience = TIMEOUT) {
  let response, text;
  try {
    response = await fetch(`/api/dashboard/${op}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...authorization() },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(patience),
    });
    text = await response.text();
  } catch (error) {
    throw new Failure("the daemon did not answer; 'agent-mail status' says whether it is running", 0, error.name === "TimeoutError" ? "TIMEOUT" : "");
  }
  const answer = parse(text);
  if (response.ok && answer !== null) return answer;
  throw new Failure(answer?.error ?? `the server answered with status ${response.status} and no result`, response.status, answer?.code);
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // a proxy's error page
  }
}

/** The part of a request that names the project or product of a route's scope. */
export function inProject(scope) {
  const { project: name, product } = Object.fromEntries(new URLSearchParams(scope));
  return scope ? { project: { name, product } } : {};
}

/** The same, for operations to which no project would mean the caller's own. */
export const inScope = (scope) => (scope ? inProject(scope) : { all_projects: true });
