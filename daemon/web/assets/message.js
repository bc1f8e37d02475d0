// Draws messages and threads. Nothing here reaches the network or knows the page around it.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { avatar, name, tag, when } from "./widgets.js";
import { audience, clock, headline, instant, OVERSEER, size, some } from "./words.js";

/** Whatever sets a message apart from a plain note. */
export function messageTags(m) {
  return [
    m.importance !== "normal" && tag(m.importance, { urgent: "bad", high: "warn" }[m.importance]),
    m.disposition && tag(m.disposition, "warn", "It has not got through"),
    m.type && tag(m.type, null, "The type that its sender gave it"),
    m.ack_required && (m.acknowledged ? tag("acknowledged", "good") : tag("ack required", "info")),
    m.audit_to && tag("sent natively", null, "The harness carried this message itself, and this is a record of it"),
  ];
}

/** Who wrote a message, and to whom. */
export const correspondents = (m) => h("span.who", name(m.from, m.unverified), h("span.to", " to ", h("bdi", audience(m))));

/** The heading of an api.Thread, whose messages are oldest first. */
export function threadTitle(thread) {
  return h("div.thread-title",
    h("h2", { dir: "auto" }, thread.subject || (thread.more ? `Thread ${thread.id}` : headline(thread.messages[0]))),
    h("p.sub.cluster",
      thread.status === "resolved" && tag("resolved", "good"),
      /\D/.test(thread.id) && tag(`thread ${thread.id}`),
      h("span", some(thread.participants, 6))));
}

/**
 * The messages of an api.Thread, each with its html and receipts. The options may all be left out:
 *
 *   current         the id of the message to point out
 *   save(m, file)   downloads an attachment
 *   actions(m)      gives a message's buttons
 */
export function threadMessages(thread, options = {}) {
  return h("div.messages", thread.messages.map((m) => message(m, thread, options)));
}

function message(m, thread, { current, save, actions }) {
  const ownSubject = m.subject && m.subject.replace(/^Re: /, "") !== thread.subject?.replace(/^Re: /, "");
  const kind = m.to_you ? "to-you" : m.from === OVERSEER && !m.unverified && "from-you";
  return h("article.message", { key: m.id, class: kind, "data-current": m.id === current, "aria-label": `Message ${m.id} from ${m.from}` },
    h("header",
      avatar(m.unverified ? "?" : m.from),
      h("div.cluster.grow", correspondents(m), messageTags(m), m.replaces && tag(`replaces #${m.replaces}`)),
      h("span.sub", `#${m.id} · `, when(m.ts, thread.now))),
    ownSubject && h("h3", { dir: "auto" }, m.subject),
    h("div.markdown", { markdown: m.html ?? "", dir: "auto" }),
    m.attachments?.length > 0 && h("ul.attachments.cluster", m.attachments.map((file) => h("li", attachment(m, file, save)))),
    h("footer", receipts(m), h("div.cluster", actions?.(m))));
}

function attachment(m, file, save) {
  const label = [icon("file"), h("bdi", file.name), h("span.sub", size(file.size))];
  return save ? h("button.button.attachment", { onclick: () => save(m, file), title: "Download" }, label) : h("span.attachment", label);
}

const UNSEEN = "not seen yet";

/** A receipt's status in plain words. */
function step(receipt) {
  if (receipt.status === "pushed" && receipt.detail === "inbox pull") return "fetched";
  return { spooled: "stored", notified: "told of it" }[receipt.status] ?? receipt.status;
}

/** How far a message has got with each recipient, which opens into every step on the way. */
function receipts(m) {
  if (!m.receipts?.length) return h("span");
  const latest = new Map([...(m.to ?? []), ...(m.cc ?? []), ...(m.bcc ?? [])].map((agent) => [agent, UNSEEN]));
  for (const receipt of m.receipts) if (receipt.agent) latest.set(receipt.agent, step(receipt));
  const summary = [...Map.groupBy(latest.keys(), (agent) => latest.get(agent))]
    .map(([status, agents]) => `${agents.length > 2 ? `${agents.length} agents` : agents.join(", ")}: ${status}`);
  return h("details.receipts",
    h("summary", summary.join(" · ") || (m.audit_to ? "recorded" : UNSEEN)),
    h("ol", m.receipts.map((receipt) => h("li",
      h("time", { datetime: receipt.ts, title: instant(receipt.ts) }, clock(receipt.ts)),
      receipt.agent && `${receipt.agent}: `,
      step(receipt),
      receipt.detail && step(receipt) !== "fetched" && ` (${receipt.detail})`))));
}
