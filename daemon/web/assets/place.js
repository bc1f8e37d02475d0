// Keeps the person's place, by scroll position and focus, as the page is redrawn.

/** How near its end a list counts as scrolled to it, in pixels. */
const NEAR = 24;

/** Whether the address names an item that has yet to be shown. */
let seeking = false;
let changedView = false;
/** How far down the page was when the person left this entry of the history, until it is back there. */
let returning = 0;

history.scrollRestoration = "manual";
for (const leaving of ["click", "keydown"]) {
  addEventListener(leaving, () => window.scrollY !== (history.state?.y ?? 0) && history.replaceState({ y: window.scrollY }, ""), { capture: true });
}

/** Notes that the address has changed. */
export function arrive(route, previous) {
  seeking = route.id !== "" && (route.id !== previous?.id || route.view !== previous.view);
  changedView = Boolean(previous) && (route.view !== previous.view || (route.view === "agents" && route.id !== previous.id));
  returning = history.state?.y ?? 0;
}

const followed = () => document.querySelector("[data-follow]");

/** Goes to the end of the open thread, and so to whatever comes next. */
export const scrollToEnd = () => followed()?.scrollTo(0, followed().scrollHeight);

/** Runs a redraw. */
export function keepingPlace(redraw) {
  const focused = document.activeElement;
  const list = followed();
  const length = list?.scrollHeight;
  const last = list?.querySelector(".message:last-child");
  const atEnd = list && length - list.scrollTop - list.clientHeight < NEAR;
  const first = list?.querySelector(".message");
  const top = first?.getBoundingClientRect().top;

  redraw();

  if (first?.isConnected && first.previousSibling) {
    list.scrollTop += first.getBoundingClientRect().top - top; // earlier messages were put above it
  } else if (atEnd && last?.nextSibling && getSelection().type !== "Range") {
    last.nextSibling.scrollIntoView({ block: "nearest" }); // someone at the end of a thread follows it
  }
  if (changedView) scrollTo(0, 0);
  if (returning && document.documentElement.scrollHeight >= returning + window.innerHeight - 1) {
    scrollTo(0, returning);
    returning = 0;
  }
  if (changedView || !focused.isConnected || (focused !== document.body && !focused.checkVisibility())) {
    document.getElementById("content")?.focus({ preventScroll: true });
  }
  changedView = false;

  const sought = seeking && document.querySelector("[data-current]");
  if (sought) {
    seeking = false;
    sought.scrollIntoView({ block: sought.matches(".message") ? "start" : "center" });
  }
}
