// Brief reports of what an action did.

import { h } from "./dom.js";
import { draw } from "./state.js";
import { iconButton } from "./widgets.js";
import { sentence } from "./words.js";

const SHOWN_FOR = 8000;
const MOST = 3;

let shown = [];
let nextID = 0;

function dismiss(id) {
  shown = shown.filter((notice) => notice.id !== id);
  draw();
}

/** Reports something. A failure stays until it is dismissed, or something next succeeds. */
export function notify(title, { lines = [], failed = false } = {}) {
  const id = nextID++;
  shown = [...shown.filter((notice) => notice.title !== title && (failed || !notice.failed)), { id, title, lines, failed }].slice(-MOST);
  if (!failed) setTimeout(() => dismiss(id), SHOWN_FOR + 2000 * lines.length);
  draw();
}

export function clearFailures() {
  shown = shown.filter((notice) => !notice.failed);
}

/** Does something that the person asked for, and reports its failure. */
export async function attempt(action) {
  try {
    await action();
  } catch (failure) {
    notify(sentence(failure.message), { failed: true });
  }
}

export function notices() {
  return h("div.notices", { "aria-live": "polite" }, shown.map(({ id, title, lines, failed }) =>
    h("div.notice", { key: id, class: failed && "failed" },
      h("div.grow", h("p.name", title), lines.map((line) => h("p.sub", line))),
      iconButton("close", "Dismiss", () => dismiss(id)))));
}
