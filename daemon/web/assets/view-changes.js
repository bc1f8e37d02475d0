// Uncommitted work by checkout and author, what was lost, and where worktrees conflict.

import { action, change } from "./actions.js";
import { call, inProject } from "./api.js";
import { conflictRow, diffOf, refreshDiffs } from "./diff.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { draw, refresh } from "./state.js";
import { stored } from "./storage.js";
import { agentNames, checkbox, empty, loading, panel, tag, when } from "./widgets.js";
import { baseName, count, instant } from "./words.js";

const MOST_FILES = 200;
const lastLook = stored("localStorage", "changes-seen");
/** When the person last looked before this visit. It outlasts a reload. */
const earlierLook = stored("sessionStorage", "changes-before");
const onlyNew = stored("sessionStorage", "changes-only-new");

let view = null;

export default {
  id: "changes",
  title: "Changes",

  enter(_, previous) {
    if (previous ? previous.view !== "changes" : !earlierLook.get()) earlierLook.set(lastLook.get());
  },

  async load({ scope }) {
    const since = onlyNew.get() && earlierLook.get();
    const [present, history] = await Promise.all([
      call("changes.view", inProject(scope)),
      since && call("changes.view", { ...inProject(scope), since: Math.max(1, Date.now() - Date.parse(since) + 60_000) * 1e6 }),
      refreshDiffs(),
    ]);
    view = { ...present, scope, history: history && history.changes.filter((c) => c.ts > since && !c.by) };
    if (!document.hidden) lastLook.set(present.now);
  },

  draw(_, { scope }) {
    if (view?.scope !== scope) return loading();
    const toggle = (event) => {
      onlyNew.set(event.target.checked ? "yes" : null);
      draw();
      refresh();
    };
    const { conflicts, history, changes, now } = view;
    const work = history || changes.filter((c) => !c.by);
    return h("div.stack.loose",
      earlierLook.get() && h("div.cluster.tools", checkbox(`Only since I last looked (${instant(earlierLook.get())})`, Boolean(onlyNew.get()), toggle)),
      lossesPanel(changes, view),
      conflicts.length > 0 && panel({ title: "Merge conflicts", total: conflicts.length }, h("ul.rows", conflicts.map((c) => conflictRow(c, now)))),
      work.length > 0 ? workPanels(work, view, Boolean(history)) : h("div.card", nothing(view)));
  },
};

function nothing({ off, history }) {
  if (off) return empty("changes", "No record is being kept", "To see who has changed what, and to get lost work back:", "agent-mail config set keep_changes true");
  return empty("changes", history ? "Nothing has changed since" : "Nothing is uncommitted", "What agents write shows here after each of their tool calls.");
}

const lines = ({ added, removed }) => h("span.counts", h("span.plus", `+${added}`), " ", h("span.minus", `−${removed}`));

const isNew = (c) => earlierLook.get() && c.ts > earlierLook.get();

/** One row for each agent that took another's work in a checkout, or nothing. */
export function lossesPanel(changes, shown) {
  const blows = [...Map.groupBy(changes.filter((c) => c.state === "lost"), (c) => JSON.stringify([c.checkout, c.agent, c.by]))];
  return blows.length > 0 && panel({ key: "lost", title: "Lost work", total: blows.length, class: "airmail" },
    h("ul.rows", blows.map(([key, losses]) => lossRow(key, losses, shown))));
}

function lossRow(key, losses, { now, local }) {
  const { agent, by, checkout, project, ts } = losses.at(-1);
  const ids = (some) => [...new Set(some.map((c) => c.id))];
  const kept = losses.filter((c) => !c.no_copy);
  const files = count(new Set(losses.map((c) => c.path)).size, "file");
  const context = `${agent}'s work in ${files}`;
  const recovered = (replaced) => `Recovered ${context}.` +
    (replaced > 0 ? ` It replaced ${count(replaced, "line")} that could not stand beside it, which 'agent-mail changes --since 1h' lists.` : "");
  return h("li.loss", { key },
    h("div.row",
      h("span.symbol.bad", icon("alert")),
      h("div.grow",
        h("p", agentNames(by, project), " took away work of ", agentNames(agent, project), ` in ${files}`),
        h("p.sub", `${baseName(checkout)} · `, when(ts, now))),
      h("div.buttons",
        kept.length > 0 && action("Recover", () => change("changes.recover", { checkout, agent, ids: ids(kept) }, recovered), { context }),
        action("Dismiss", () => change("changes.dismiss", { agent, ids: ids(losses) }, "Dismissed. The copies stay for a week."), { context }))),
    losses.slice(0, MOST_FILES).map((c) => diffOf(c, c.id, local, [h("code", c.path), h("span.counts.minus", `${count(c.added + c.removed, "changed line")} lost`), c.no_copy && tag("no copy", "bad", "It cannot be recovered")])));
}

/** A panel for each checkout. Singly shows each change by itself, where otherwise a file's authors share a row. */
export function workPanels(changes, { now, local }, singly = false) {
  return [...Map.groupBy(changes, (c) => c.checkout)].map(([checkout, own]) => {
    const files = [...Map.groupBy(own, (c) => (singly ? c.id : c.path)).values()].sort((a, b) => b[0].ts.localeCompare(a[0].ts));
    const row = (shares) => diffOf(shares[0], singly ? shares[0].id : 0, local, [
      h("code", shares[0].path),
      shares.map((c) => h("span.share", agentNames(c.agent, c.project, true), " ", lines(c))),
      singly ? tag(shares[0].state) : shares.some(isNew) && tag("new", "info", "It has changed since you last looked"),
      when(shares.map((c) => c.ts).sort().at(-1), now),
    ]);
    return panel({ key: checkout, title: baseName(checkout), total: files.length, aside: h("span.sub.clip", checkout) },
      files.slice(0, MOST_FILES).map(row),
      files.length > MOST_FILES && h("p.more.sub", `'agent-mail changes' lists the other ${files.length - MOST_FILES}.`));
  });
}
