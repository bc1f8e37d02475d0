// The panel of what is stuck, or waits for the person.

import { contactButtons, holdButton, releaseButton } from "./actions.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { link } from "./router.js";
import { setting } from "./state.js";
import { agentName, panel, when } from "./widgets.js";
import { firstWords, number } from "./words.js";

/** How each kind of need looks, and the buttons that settle it. Any other kind is shown by its text. */
const KINDS = {
  lost: { label: "Lost work", symbol: "alert", tone: "bad" },
  approval: { label: "Approval", symbol: "pause", tone: "bad" },
  error: { label: "Stopped by an error", symbol: "alert", tone: "bad" },
  stopped: { label: "Stopped loop", symbol: "loop", tone: "bad" },
  overseer: { label: "Mail for you", symbol: "mail", tone: "info" },
  contact: { label: "Contact request", symbol: "agents", tone: "info", buttons: contactButtons },
  conflict: {
    label: "Conflict",
    symbol: "claims",
    tone: "bad",
    buttons: (need, overview) => overview.claims.filter((claim) => claim.id === need.claim).map(releaseButton),
  },
  "merge-conflict": { label: "Merge conflict", symbol: "alert", tone: "warn" },
  "overdue-ack": { label: "Overdue ack", symbol: "clock", tone: "warn" },
  unseen: { label: "Unseen mail", symbol: "clock", tone: "warn" },
  held: {
    label: "Held mail",
    symbol: "pause",
    buttons: (need) => holdButton({ uid: need.agent_uid, name: need.agent, inbound_policy: "hold" }),
  },
};

const AT_FIRST = 6;
const shown = { all: false };

export function needsPanel(overview) {
  const { needs, totals } = overview;
  if (needs.length === 0) {
    return h("section.card.all-clear.wide", { key: "clear" },
      h("span.symbol.good", icon("check")),
      h("div", h("h2", "Nothing needs you"), h("p.sub", "Approvals, lost work, mail for you and conflicts will show here first.")));
  }
  const listed = shown.all ? needs : needs.slice(0, AT_FIRST);
  return panel({ key: "needs", title: "Needs you", total: totals.needs, class: "needs airmail wide" },
    h("ul.rows", listed.map((need) => row(need, overview))),
    needs.length > AT_FIRST && h("div.more",
      shown.all && totals.needs > needs.length && h("span.sub", `${number(totals.needs - needs.length)} more will show as these are settled.`),
      h("button.button.small", { onclick: setting(shown, { all: !shown.all }), "aria-expanded": shown.all },
        shown.all ? "Show fewer" : `Show ${needs.length - AT_FIRST} more`)));
}

function destination(need) {
  if (need.kind === "lost" || need.kind === "merge-conflict") return link("changes");
  if (need.message) return link("mail", need.message);
  return need.claim ? link("claims", need.claim) : link("agents", need.agent_uid);
}

function row(need, overview) {
  const { label = need.kind, symbol = "alert", tone, buttons } = KINDS[need.kind] ?? {};
  return h("li.row.need", { key: [need.kind, need.agent_uid, need.peer_uid, need.message, need.claim, need.change, need.kind === "merge-conflict" && need.text].join() },
    h("span.symbol", { class: tone }, icon(symbol)),
    h("div.grow",
      h("a.cover", { href: destination(need), "data-row": true }, need.text),
      need.preview && h("p.sub.clip", { dir: "auto" }, firstWords(need.preview))),
    h("div.buttons", buttons?.(need, overview)),
    h("div.about.sub", h("p", label), h("p", need.agent_uid && [agentName(need.agent, "", need.agent_uid), " · "], need.project.label && `${need.project.label} · `, when(need.since, overview.now))));
}
