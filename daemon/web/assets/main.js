// Wires the dashboard together: the session, the address, loading and drawing.

import { ignoreRepeatedClick } from "./actions.js";
import { call, inProject, sessionKey } from "./api.js";
import { closeDialog, showDialog } from "./dialog.js";
import { render } from "./dom.js";
import { onKey } from "./keys.js";
import { keepFresh } from "./live.js";
import { clearFailures, notify } from "./notices.js";
import { arrive, keepingPlace } from "./place.js";
import { link, route } from "./router.js";
import { expire, signedIn, watchSession } from "./session.js";
import { shell } from "./shell.js";
import { draw, requests, state } from "./state.js";
import { viewOf } from "./views.js";
import { pages } from "./widgets.js";

/** The address that the view was last told of. */
let current = null;
const live = keepFresh(load, checkPulse);

pages.ofAgent = (address, near) => link("agents", encodeURIComponent(address), { near });

async function load() {
  const [at, key] = [current, sessionKey.get()];
  // The view is drawn as soon as it has its own part, which is the quicker.
  const [summary, own] = await Promise.allSettled([loadSummary(at.scope), viewOf(at).load?.(at).then(draw)]);
  const failure = summary.reason;
  if (failure?.status === 401) return expire(key);
  if (at !== current) return; // another load follows
  if (at.scope && failure?.code === (at.product ? "NOT_FOUND" : "PROJECT_NOT_FOUND")) {
    notify(`That ${at.product ? "product" : "project"} is not known here, so all are shown.`);
    return location.replace(link(at.view, at.id, { scope: "" }));
  }
  if (state.outage && !failure) clearFailures();
  Object.assign(state, { outage: failure, viewFailure: own.reason });
  draw();
}

/** Notices a daemon that hangs, long before a load would time out. */
async function checkPulse() {
  try {
    await call("about", {}, 5000);
    if (state.outage?.status === 0) live.now();
  } catch (failure) {
    if (failure.status !== 0) return;
    state.outage = failure;
    draw();
  }
}

async function loadSummary(scope) {
  // Settings can be reloaded at any time, so read_only is asked for again too.
  const [about, overview] = await Promise.all([call("about"), call("watch.overview", inProject(scope))]);
  for (const list of ["agents", "claims", "transfers", "routes", "log"]) overview[list] ??= [];
  Object.assign(state, { about, overview, scope });
}

function navigate() {
  const previous = current;
  current = route();
  arrive(current, previous);
  state.viewFailure = null;
  viewOf(current).enter?.(current, previous);
  draw();
  live.now();
}

/** A browser allows a host only six connections, so a hidden tab gives up its stream. */
function connect() {
  if (signedIn() && !document.hidden) live.start();
  else live.stop();
}

requests.addEventListener("refresh", live.now);
requests.addEventListener("draw", () => {
  keepingPlace(() => render(document.getElementById("app"), signedIn() && shell(current)));
  showDialog();
  const needs = state.overview?.totals.needs;
  document.title = signedIn() ? `${needs ? `(${needs}) ` : ""}${viewOf(current).title} · agent-mail` : "Sign in · agent-mail";
});

watchSession(() => {
  if (!signedIn()) {
    closeDialog();
    state.overview = null;
  }
  live.stop(); // its stream was opened with the old key
  navigate();
  connect();
});
addEventListener("hashchange", navigate);
addEventListener("keydown", onKey);
addEventListener("click", ignoreRepeatedClick, { capture: true });
document.addEventListener("visibilitychange", () => current && connect());
