// Mail: threads or search results, beside the open conversation.

import { call, inProject, inScope } from "./api.js";
import { Conversation } from "./conversation.js";
import { submitting } from "./dialog.js";
import { h } from "./dom.js";
import { correspondents, messageTags } from "./message.js";
import { Pager } from "./pager.js";
import { go, link } from "./router.js";
import { draw, refresh } from "./state.js";
import { stored } from "./storage.js";
import { empty, loading, searchBox, tag, when } from "./widgets.js";
import { count, firstWords, headline, number } from "./words.js";

let list = null;
/** The scope, search and status that the list is for. */
let listed = "";
let conversation = null;
/** What is in the search box, which is not yet what was searched for. */
let typed = "";
/** Which threads are listed: active, resolved, or "" for both. */
const savedStatus = stored("sessionStorage", "threads");
let shown = savedStatus.get() ?? "";

export default {
  id: "mail",
  title: "Mail",
  fills: true,

  enter({ scope, q, id }) {
    relist(scope, q);
    if (conversation?.id !== Number(id)) conversation = id ? new Conversation(Number(id)) : null;
  },

  async load() {
    await Promise.all([list.refresh(), conversation?.refresh()]);
    // A refresh reads only the top of the list, and the open thread may be further down.
    const head = conversation?.thread && list.items?.find((item) => item.last && (conversation.has(item.last.id) || conversation.has(item.first_unread)));
    if (!head) return;
    const unread = Math.max(conversation.unread().length, head.unread - conversation.marked);
    Object.assign(head, { status: conversation.thread.status, unread, first_unread: unread && head.first_unread });
    conversation.marked = 0;
  },

  draw({ now }, route) {
    const search = (q) => go(link("mail", route.id, { q }));
    const oninput = (event) => {
      typed = event.target.value;
      if (!typed) search("");
    };
    const onchange = (event) => {
      shown = event.target.value;
      savedStatus.set(shown);
      relist(route.scope, route.q);
      draw();
      refresh();
    };
    return h("div.mail", { class: conversation && "reading" },
      h("section.mail-list", { "aria-label": route.q ? "Search results" : "Threads" },
        h("form", { role: "search", onsubmit: submitting(() => search(typed.trim())) },
          searchBox("Search mail", { value: typed, oninput }),
          !route.q && h("select", { "aria-label": "Threads to list", value: shown, onchange },
            h("option", { value: "" }, "All"), h("option", { value: "active" }, "Active"), h("option", { value: "resolved" }, "Resolved"))),
        h("div.scroller", { key: listed }, listing(now, route))),
      conversation?.draw(link("mail", "", { q: route.q })) ??
        h("div.conversation.unopened", list.items?.length > 0 && empty("mail", "Choose a thread", "J and K move through the list, and Enter opens one.")));
  },
};

export const noMail = () => empty("mail", "No mail yet", "What agents write to each other shows here as it is sent. To try it:", 'agent-mail send "Hello, everyone"');

function relist(scope, q) {
  const wanted = JSON.stringify([scope, q, shown]);
  if (listed !== wanted) [listed, list, typed] = [wanted, q ? hits(scope, q) : threads(scope, shown), q];
}

function threads(scope, status) {
  const page = async (before) => {
    const { threads: items, more } = await call("thread.list", { ...inProject(scope), status, before, limit: 40 });
    return { items, more };
  };
  return new Pager(page, { position: (head) => head.last.id, key: (head) => head.first.id });
}

function hits(scope, query) {
  return new Pager(async (before) => {
    if (!/[\p{L}\p{N}]/u.test(query)) return { items: [], more: false }; // only words are indexed
    const { messages, more } = await call("mail.search", { ...inScope(scope), query, before, limit: 30 });
    return { items: messages ?? [], more };
  });
}

function listing(now, { q }) {
  if (!list.items) return loading();
  if (list.items.length === 0 && shown && !q) return empty("mail", `No ${shown} threads`);
  if (list.items.length === 0) return q ? empty("search", "No message matches", 'Try fewer words. "A phrase", OR, NOT and a trailing * all work.') : noMail();
  return [h("ul.rows", list.items.map((item) => (q ? hitRow(item, now, q) : threadRow(item, now)))), list.button(q ? "Show older results" : "Show older threads")];
}

function threadRow({ first, last, unread, first_unread: firstUnread, status, count: length }, now) {
  const open = Boolean(conversation?.has(first.id) || conversation?.has(last.id));
  return h("li.row.thread", { key: first.id, class: unread > 0 && "unread" },
    h("div.grow",
      h("div.spread", correspondents(last), when(last.ts, now)),
      h("div.spread",
        h("a.cover.clip", { href: link("mail", firstUnread || last.id), "data-row": true, "aria-current": open, dir: "auto" }, headline(first)),
        length > 1 && h("span.total", { title: count(length, "message") }, number(length))),
      (length > 1 || first.subject) && h("p.sub.clip", { dir: "auto" }, firstWords(last.body)),
      h("div.cluster", unread > 0 && tag(`${number(unread)} for you`, "info"), status === "resolved" && tag("resolved", "good"), messageTags(last))));
}

function hitRow(m, now, q) {
  const words = (q.replace(/\bNOT\s+("[^"]*"|\S+)/g, "").match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !["AND", "OR", "NOT"].includes(word));
  const pattern = new RegExp(`(${words.join("|") || "$^"})`, "iu");
  const marked = (text) => text.split(pattern).map((part, i) => (i % 2 ? h("mark", part) : part));
  const start = Math.max(0, m.body.search(pattern) - 40);
  const excerpt = (start > 0 ? "…" : "") + firstWords(m.body.slice(start));
  return h("li.row.thread", { key: m.id },
    h("div.grow",
      h("div.spread", correspondents(m), when(m.ts, now)),
      h("a.cover.clip", { href: link("mail", m.id, { q }), "data-row": true, "aria-current": conversation?.id === m.id, dir: "auto" }, marked(m.subject || excerpt || headline(m))),
      m.subject && h("p.sub.clip", { dir: "auto" }, marked(excerpt))));
}
