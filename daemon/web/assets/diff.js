// The lines of files, which are always shown as text.

import { call } from "./api.js";
import { h } from "./dom.js";
import { draw } from "./state.js";
import { agentNames, hueOf, when } from "./widgets.js";
import { baseName, sentence } from "./words.js";

/** The diffs that are open, by their requests. One that has yet to load is null. */
const opened = new Map();

async function load(request) {
  const diff = await call("changes.diff", JSON.parse(request)).catch((failure) => ({ lines: [], lacking: sentence(failure.message) }));
  if (opened.has(request)) opened.set(request, diff);
  draw();
}

/** Loads again those that are still on the page. */
export function refreshDiffs() {
  const onPage = new Set([...document.querySelectorAll(".file[open]")].map((file) => file.dataset.request));
  for (const request of opened.keys()) if (!onPage.has(request)) opened.delete(request);
  return Promise.all([...opened.keys()].map(load));
}

/** A row that opens into one change's lines or, with no id, all that is uncommitted in its file. */
export function diffOf({ checkout, path }, id, local, summary) {
  const request = JSON.stringify({ checkout, path, id });
  if (!local) return h("div.file", { key: request }, h("div.cluster.file-head", summary));
  const ontoggle = ({ target }) => {
    if (!target.open) return opened.delete(request);
    opened.set(request, null);
    load(request);
  };
  const diff = opened.get(request);
  return h("details.file", { key: request, ontoggle, "data-request": request },
    h("summary.cluster.file-head", { "data-row": true }, summary),
    diff && [
      diff.lines.length > 0 && h("div.diff", { tabindex: 0, role: "group", "aria-label": `Changes to ${path}` }, diff.lines.map((line, i) => diffLine(line, diff.lines[i - 1]))),
      diff.lacking && h("p.more.sub", diff.lacking),
    ]);
}

function diffLine({ kind, number, text, agent, gap }, above) {
  const look = [{ "+": "added", "-": "removed" }[kind], gap && above && "gap"].filter(Boolean).join(" ");
  return h("div.line", { class: look, vars: agent && { hue: hueOf(agent) }, title: agent },
    h("span.author.clip", agent !== above?.agent && agent), h("span.number", number), h("span.sign", kind === "=" ? " " : kind), h("span.text", text));
}

/** An api.MergeConflict, with its two sides next to each other. */
export function conflictRow({ path, project, authors, branches, checkouts, did, since, hunks = [] }, now) {
  const side = (i) => h("p.sub", authors[i].length > 0 && [agentNames(authors[i].join(" or "), project, true), " "],
    `${did[i]} it on ${branches[i] || "no branch"}`, checkouts[i] && `, in ${baseName(checkouts[i])}`);
  return h("li.merge", { key: [path, ...checkouts].join() },
    h("div.spread", h("code", path), when(since, now)),
    h("div.sides", side(0), side(1), hunks.map((hunk) => hunk.sides.map((text, i) =>
      h("pre", { tabindex: 0, title: i === 0 && `Near line ${hunk.line}` }, text || "(nothing)")))));
}
