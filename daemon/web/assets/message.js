// Draws messages and threads. Nothing here reaches the network or knows the page around it.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { agentName, avatar, name, pages, tag, when } from "./widgets.js";
import { audience, clock, headline, instant, OVERSEER, size, some } from "./words.js";

/** Whatever sets a message apart from a plain note. */
export function messageTags(m) {
  return [
    m.importance !== "normal" && tag(m.importance, { urgent: "bad", high: "warn" }[m.importance]),
    m.disposition && tag(m.disposition, "warn", "It has not got through"),
    m.type && tag(m.type, null, "The type that its sender gave it"),
    m.ack_required && ackTag(m),
    m.audit_to && tag("sent natively", null, "The harness carried this message itself, and this is a record of it"),
  ];
}

function ackTag({ acknowledged, acks = 0, acks_wanted: wanted }) {
  if (acknowledged) return tag("acknowledged", "good");
  return tag(acks > 0 ? `${acks} of ${wanted} acknowledged` : "ack required", "info");
}

const MOST_NAMED = 3;

function addressees(m) {
  const all = [...(m.to ?? []), ...(m.cc ?? []), ...(m.bcc ?? [])];
  if (m.broadcast || m.audit_to || !pages.ofAgent) return h("bdi", audience(m));
  return [all.slice(0, MOST_NAMED).map((agent, i) => [i > 0 && ", ", agentName(agent, m.project)]), all.length > MOST_NAMED && ` and ${all.length - MOST_NAMED} more`];
}

/** Who wrote a message, and to whom. */
export const correspondents = (m) => h("span.who",
  m.unverified ? name(m.from, true) : agentName(m.from, m.from_project ?? m.project), h("span.to", " to ", addressees(m)));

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
  const original = m.original ?? m.body;
  const kind = m.to_you ? "to-you" : m.from === OVERSEER && !m.unverified && "from-you";
  return h("article.message", { key: m.id, class: kind, "data-current": m.id === current, "aria-label": `Message ${m.id} from ${m.from}` },
    h("header",
      avatar(m.unverified ? "?" : m.from),
      h("div.cluster.grow", correspondents(m), messageTags(m), m.replaces && tag(`replaces #${m.replaces}`)),
      h("span.sub", `#${m.id} · `, when(m.ts, thread.now))),
    ownSubject && h("h3", { dir: "auto" }, m.subject),
    h("div.markdown", { markdown: m.html ?? "", dir: "auto" }),
    m.attachments?.length > 0 && h("ul.attachments.cluster", m.attachments.map((file) => h("li", attachment(m, file, save)))),
    original && h("details.original", h("summary.sub", "Original text"), h("pre", { dir: "auto" }, original)),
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
  return { spooled: "stored", notified: "told of it", unseen: UNSEEN }[receipt.status] ?? receipt.status;
}

/** How far a message has got with each recipient, which opens into every step on the way. */
function receipts(m) {
  if (!m.receipts?.length && !m.recipients?.length) return h("span");
  const all = m.recipients ?? [];
  const groups = [...Map.groupBy(all, step)];
  const summary = groups.map(([status, some]) => `${all.length > 2 ? `${some.length} of ${all.length}` : some.map((r) => r.agent).join(", ")}: ${status}`);
  return h("details.receipts",
    h("summary", summary.join(" · ") || (m.audit_to ? "recorded" : UNSEEN)),
    all.length > 2 && h("ul", all.map((r) => h("li", agentName(r.agent, m.project), `: ${step(r)}`))),
    h("ol", m.receipts?.map((receipt) => h("li",
      h("time", { datetime: receipt.ts, title: instant(receipt.ts) }, clock(receipt.ts)),
      receipt.agent && `${receipt.agent}: `,
      step(receipt),
      receipt.detail && step(receipt) !== "fetched" && ` (${receipt.detail})`))));
}
