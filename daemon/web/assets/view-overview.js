// The first page: what needs the person, then everything else at a glance.

import { volumeChart } from "./charts.js";
import { h } from "./dom.js";
import { correspondents } from "./message.js";
import { needsPanel } from "./needs.js";
import { link } from "./router.js";
import { agentFlags, agentTask, noAgents } from "./view-agents.js";
import { noMail } from "./view-mail.js";
import { avatar, name, panel, when } from "./widgets.js";
import { count, headline, number, presence } from "./words.js";

const MOST_AGENTS = 8;
const MOST_MESSAGES = 4;
const LIVELIEST_FIRST = ["approval", "error", "limit", "busy", "active", "idle", "stale"];

/** Each draws one panel from an api.Overview. */
const PANELS = [needsPanel, figures, agentsPanel, mailPanel];

export default {
  id: "overview",
  title: "Overview",
  badge: (overview) => overview.totals.needs,
  draw: (overview) => h("div.panels", PANELS.map((draw) => draw(overview))),
};

function figures({ totals }) {
  const figure = (view, label, value, detail) => h("a.figure", { href: link(view) }, h("span.sub", label), h("strong", number(value)), h("span.sub", detail));
  return h("section.card.figures.wide", { "aria-label": "Totals" },
    figure("agents", "Agents", totals.agents, `in ${count(totals.projects, "project")}`),
    figure("agents", "Busy", totals.busy, "in a turn now"),
    figure("claims", "Claims", totals.claims + totals.work, `with ${count(totals.work, "lease")}`),
    figure("mail", "Messages", totals.messages, `in ${count(totals.threads, "thread")}`));
}

function agentsPanel(overview) {
  const rank = (agent) => LIVELIEST_FIRST.indexOf(agent.presence.state);
  const agents = overview.agents.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_AGENTS);
  const row = (agent) => h("li.row", { key: agent.uid },
    avatar(agent.name, agent.presence.state),
    h("div.grow",
      h("div.cluster",
        h("a.cover", { href: link("agents", agent.uid), "data-row": true }, name(agent.display_name)),
        h("span.sub", agent.project.label),
        agentFlags(agent, overview)),
      h("p.sub.clip", [agentTask(agent), agent.branch && `on ${agent.branch}`].filter(Boolean).join(" · "))),
    h("span.presence", { class: agent.presence.state }, presence(agent.presence, overview.now)));
  return panel({ title: "Who is working on what", aside: h("a", { href: link("agents") }, agents.length < overview.agents.length ? `All ${number(overview.agents.length)} agents` : "Agents") },
    agents.length > 0 ? h("ul.rows", agents.map(row)) : noAgents());
}

function mailPanel({ log, volume, now }) {
  const row = (m) => h("li.row", { key: m.id },
    h("div.grow",
      h("div.spread", correspondents(m), when(m.ts, now)),
      h("a.cover.clip.plain", { href: link("mail", m.id), "data-row": true, dir: "auto" }, headline(m))));
  return panel({ title: "Latest mail", aside: h("a", { href: link("log") }, "Flight log") },
    log.length > 0 ? [h("ul.rows", log.slice(0, MOST_MESSAGES).map(row)), volumeChart(volume)] : noMail());
}
