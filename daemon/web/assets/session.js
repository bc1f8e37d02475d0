// Signing in and out. The sign-in page itself is in index.html.

import { call, sessionKey } from "./api.js";
import { submitting } from "./dialog.js";
import { forgetDrafts, signedOut } from "./draft.js";
import { sentence } from "./words.js";

const LINK = "#signin=";
const changes = new EventTarget();

export const signedIn = () => sessionKey.get() !== null;

function announce(problem = "") {
  document.documentElement.toggleAttribute("data-signed-in", signedIn());
  document.getElementById("signin-problem").textContent = problem;
  changes.dispatchEvent(new Event("change"));
}

async function signIn(secret, ifRefused) {
  try {
    sessionKey.set((await call("signin", { secret })).key);
    announce();
  } catch (failure) {
    announce(failure.status === 401 ? ifRefused : sentence(failure.message)); // a browser that was signed in stays so
  }
}

/** Signs in with the code in the address, if there is one, and takes it out of the history. */
function followLink() {
  if (!location.hash.startsWith(LINK)) return false;
  const code = location.hash.slice(LINK.length);
  history.replaceState(null, "", location.pathname);
  signIn(code, "That link has been used or has expired. Each one works once.");
  return true;
}

/** Calls onChange once it is known whether the browser is signed in, and whenever that may have changed. */
export function watchSession(onChange) {
  changes.addEventListener("change", onChange);
  addEventListener("hashchange", followLink);
  addEventListener("storage", (event) => event.key === signedOut.key && leave());
  addEventListener("storage", (event) => (event.key === null || event.key === sessionKey.key) && announce());
  document.getElementById("signin-form").addEventListener("submit", submitting((form) => {
    signIn(form.elements.secret.value.trim(), "That is not this daemon's token.");
    form.reset();
  }));
  if (!followLink()) announce();
}

/** For a key that the daemon has refused. Drafts are kept for the next sign-in. */
export function expire(key) {
  if (key !== sessionKey.get()) return; // it has been replaced since
  sessionKey.set(null);
  announce("This browser is no longer signed in.");
}

export function signOut() {
  sessionKey.set(null);
  signedOut.set(String(Date.now()));
  leave();
}

function leave() {
  forgetDrafts();
  history.replaceState(null, "", "/");
  location.reload(); // which also drops the mail that is in memory
}
