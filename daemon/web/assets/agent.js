// All that is known of one agent.

import { call, inProject } from "./api.js";
import { conflictRow, refreshDiffs } from "./diff.js";
import { h } from "./dom.js";
import { correspondents } from "./message.js";
import { link, scopeOf } from "./router.js";
import { lossesPanel, workPanels } from "./view-changes.js";
import { claimRow } from "./view-claims.js";
import { empty, panel, when } from "./widgets.js";
import { headline, OVERSEER } from "./words.js";

/** Finds an agent by its uid, or by its name near a project. The agent is null if there is none. */
export async function loadAgent({ id, near }) {
  const name = new URLSearchParams(`name=${id}`).get("name");
  let agent;
  try {
    [agent] = (await call("agents.list", { ...inProject(scopeOf({ project: near })), all_projects: true, name })).agents;
  } catch (failure) {
    if (failure.status === 0 || failure.status >= 500) throw failure;
    return { id, near, agent: null, problem: failure.message };
  }
  if (agent.name === OVERSEER) return { id, near, agent: null, problem: "Overseer is you" };
  const [{ claims }, { messages }, work] = await Promise.all([
    call("claims.list", { all_projects: true, owner: agent.uid }),
    call("mail.list", { agent: agent.uid, limit: 20, preview: 240 }),
    !agent.machine && call("changes.view", { agent: agent.uid }),
    refreshDiffs(),
  ]);
  return { id, near, agent, claims, messages, work };
}

export function agentPanels({ agent, claims, messages, work }, now) {
  const mailRow = (m) => h("li.row", { key: m.id },
    h("div.grow",
      h("div.spread", correspondents(m), when(m.ts, now)),
      h("a.cover.clip.plain", { href: link("mail", m.id), "data-row": true, dir: "auto" }, headline(m))));
  const uncommitted = work ? work.changes.filter((c) => !c.by) : [];
  const conflicts = work ? work.conflicts.filter((c) => c.project === agent.project.key && c.agents.includes(agent.name)) : [];
  return [
    conflicts.length > 0 && panel({ title: "Merge conflicts", total: conflicts.length }, h("ul.rows", conflicts.map((c) => conflictRow(c, now)))),
    work && lossesPanel(work.changes, work),
    panel({ title: "Claims", total: claims.length }, claims.length > 0 ? h("ul.rows", claims.map((claim) => claimRow(claim, now))) : empty("claims", "It holds nothing")),
    uncommitted.length > 0 ? workPanels(uncommitted, work) : panel({ title: "Changes" }, empty("changes", "It has nothing uncommitted")),
    panel({ title: "Latest mail" }, messages.length > 0 ? h("ul.rows", messages.map(mailRow)) : empty("mail", "It has had no mail")),
  ];
}
