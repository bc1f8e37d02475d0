// Agents by project.

import { action, holdButton, muteButton } from "./actions.js";
import { agentPanels, loadAgent } from "./agent.js";
import { call, inScope } from "./api.js";
import { compose } from "./compose.js";
import { h } from "./dom.js";
import { Listing } from "./listing.js";
import { link } from "./router.js";
import { agentName, avatar, empty, loading, tag } from "./widgets.js";
import { baseName, number, presence, sentence } from "./words.js";

const CONTACT_POLICIES = { auto: "colleagues only", contacts_only: "contacts only", block_all: "blocking agents" };

const listing = new Listing({
  noun: "agent",
  gone: "offline",
  texts: (a) => [a.name, a.display_name, a.project.label, a.role, a.capabilities, a.status, declines(a), agentTask(a), a.presence.state, a.session?.harness, a.program, a.model],
});
/** A scope's agents, with those that have lately ended, or with all that have. */
let everyone = null;
/** The one whose page is open. */
let single = null;

export default {
  id: "agents",
  title: "Agents",

  async load(route) {
    const { id, scope } = route;
    if (id) single = await loadAgent(route);
    else everyone = { scope, ...(await call("agents.list", { ...inScope(scope), offline: listing.withGone, lately: true })) };
  },

  draw(overview, route) {
    if (route.id) return h("div.stack.loose", h("a", { href: link("agents") }, "All agents"), page(overview, route));
    const agents = everyone?.scope === route.scope ? everyone.agents : overview.agents;
    return h("div.stack.loose", listing.tools(), listing.panels(agents, { row: (agent) => row(agent, overview), isCurrent: () => false, none: noAgents() }));
  },
};

function page(overview, { id, near }) {
  if (single?.id !== id || single.near !== near) return loading();
  if (!single.agent) return h("div.card", empty("agents", "There is no such agent", sentence(single.problem)));
  return [h("ul.card.rows", row(single.agent, overview, true)), agentPanels(single, overview.now)];
}

export const noAgents = () => empty("agents", "No agent is online", "Set up your coding tools once, then start a session in any project.", "agent-mail install");

export const agentTask = (agent) => agent.task || (agent.work?.length ? `Working on ${agent.work.join(", ")}` : "");

/** What mail an agent declines, in words, or "" if none. */
function declines({ preferences: p = {} }) {
  const kinds = [p.declines_direct && "direct mail", p.declines_broadcasts && "broadcasts", ...(p.declines_importances ?? [])].filter(Boolean);
  return kinds.length > 0 ? `declines ${kinds.join(", ")}` : "";
}

/** Whatever keeps an agent from its mail, and how much of that there is. */
export function agentFlags(agent, { unread }) {
  return [
    agent.session?.stopped && tag("stopped", "bad", "Mail has woken it too often, and no longer does until you prompt it"),
    agent.muted && tag("muted", "warn"),
    agent.inbound_policy !== "accept" && tag(agent.inbound_policy === "hold" ? "holding mail" : "refusing mail", "warn"),
    agent.contact_policy !== "open" && tag(CONTACT_POLICIES[agent.contact_policy], "warn", `Its contact policy is ${agent.contact_policy}`),
    declines(agent) && tag(declines(agent), "warn", "Its senders are told. Your own mail gets through"),
    unread[agent.uid] > 0 && tag(`${number(unread[agent.uid])} unread`, "info"),
  ];
}

function delivery({ session }) {
  if (!session) return "no session: asks for its mail";
  return { push: "push: woken by mail", pull: "pull: not woken when idle" }[session.delivery] ?? "may be woken by mail";
}

function row(agent, overview, current) {
  const { session, project } = agent;
  const facts = [
    agent.display_name !== agent.name && agent.name,
    agent.role,
    agent.capabilities?.length > 0 && `can ${agent.capabilities.join(", ")}`,
    agent.preferences?.auto_respond && "auto-respond",
    agent.program || session?.harness || session?.client,
    agent.model,
    agent.branch && `on ${agent.branch}`,
    session?.checkout && session.checkout !== project.key && `in ${baseName(session.checkout)}`,
    agent.task && agent.work?.join(", "),
  ];
  return h("li.row.agent", { key: agent.uid, tabindex: -1, "data-row": true, "data-current": current },
    avatar(agent.name, agent.presence.state),
    h("div.grow",
      h("div.cluster", agentName(agent.display_name, "", agent.uid), agent.status && tag(agent.status, null, "The status that it has declared"), agentFlags(agent, overview)),
      h("p", { dir: "auto" }, agentTask(agent)),
      h("p.sub", facts.filter(Boolean).join(" · ")),
      agent.changed?.length > 0 && h("p.sub.clip", `Last changed ${agent.changed.join(", ")}`)),
    h("div.standing",
      h("p.presence", { class: agent.presence.state }, presence(agent.presence, overview.now)),
      h("p.sub", agent.presence.state !== "offline" && delivery(agent))),
    h("div.buttons", action("Write", () => compose(agent), { context: agent.name }), !agent.machine && [muteButton(agent), holdButton(agent)]));
}
