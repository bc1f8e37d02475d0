// The open thread: loading it, marking it read, and acting on it.

import { action, change, saveAttachment } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { threadMessages, threadTitle } from "./message.js";
import { Pager } from "./pager.js";
import { scrollToEnd } from "./place.js";
import { replyButton, replyForm, usualTarget } from "./reply.js";
import { go, link, route } from "./router.js";
import { canWrite, refresh } from "./state.js";
import { empty, loading } from "./widgets.js";

const PAGE = 50;
const SHORT = 3;

export class Conversation {
  #head = null;
  /** How many messages it has marked read, since the list last took that into account. */
  marked = 0;
  #missing = false;
  #pager = new Pager((before) => this.#page(before));
  /** The thread's newest message, if the one that was asked for lies too far back to show both. */
  #newest = 0;
  /** Whom the form answers. Mail that arrives meanwhile does not change it. */
  #target = null;

  /** Opens the thread of the message with that id. */
  constructor(id) {
    this.id = id;
  }

  /** The api.Thread with every message that is loaded, or null. */
  get thread() {
    return this.#pager.items && { ...this.#head, more: this.#pager.more, messages: this.#pager.items.toReversed() };
  }

  has(id) {
    return id === this.id || Boolean(this.#pager.items?.some((m) => m.id === id));
  }

  unread() {
    return this.#pager.items.filter((m) => m.to_you && !m.read);
  }

  async #page(before) {
    const thread = await call("thread.view", { of: this.id, limit: PAGE, before: before || (this.#newest && this.id + 1) });
    if (!this.#head && !this.#newest && thread.messages[0].id > this.id) {
      this.#newest = thread.messages.at(-1).id;
      return this.#page(0);
    }
    this.#head = thread;
    return { items: thread.messages.toReversed(), more: thread.more };
  }

  async refresh() {
    this.#missing ||= !(Number.isSafeInteger(this.id) && this.id > 0);
    if (this.#missing) return;
    try {
      await this.#pager.refresh();
    } catch (failure) {
      this.#missing = failure.code === "NOT_FOUND" && !this.#head;
      if (this.#missing) return;
      throw failure;
    }
    // What lies above the message that the page has landed on has not been seen, unless the thread is short.
    const unread = this.unread().filter((m) => m.id >= this.id || (!this.#pager.more && this.#pager.items.length <= SHORT));
    if (unread.length === 0 || !canWrite() || document.hidden) return;
    const { marked } = await call("mail.mark", { ids: unread.map((m) => m.id) });
    for (const m of unread) m.read = true;
    this.marked += marked;
    if (marked > 0) refresh();
  }

  /** back is the address of the list, which a narrow screen has no room for beside it. */
  draw(back) {
    const { thread } = this;
    const backLink = h("a.button.quiet.square.back", { href: back, "aria-label": "Back to the list" }, icon("back"));
    const pane = (...content) => h("section.conversation", { key: thread?.id ?? "", "aria-label": "Conversation" }, content);
    if (this.#missing) return pane(h("header", backLink), empty("search", "There is no such message", "It may have been pruned, or the link may be wrong."));
    if (!thread) return pane(h("header", backLink), loading());

    const show = (id) => go(link("mail", id, { q: route().q }));
    this.#target ??= usualTarget(thread, this.id);
    const onSent = (sent, target) => {
      this.#target = target;
      if (this.#newest) show(sent.id);
      else scrollToEnd();
    };
    const actions = (m) => [
      m.to_you && m.ack_required && !m.acknowledged && action("Acknowledge", () => change("mail.mark", { ids: [m.id], ack: true }, `Acknowledged #${m.id}.`)),
      replyButton(thread, m),
    ];
    return pane(
      h("header", backLink, threadTitle(thread),
        thread.status !== "resolved" && action("Resolve", () => change("thread.resolve", { of: this.id }, "Resolved, until someone writes in it again."))),
      h("div.scroller", { tabindex: 0, role: "group", "aria-label": "Messages", "data-follow": true },
        this.#pager.button("Show earlier messages"),
        threadMessages(thread, { current: this.id, save: saveAttachment, actions }),
        this.#newest > 0 && h("div.more", h("button.button", { onclick: () => show(this.#newest) }, "Skip to the newest messages"))),
      canWrite() && replyForm(thread, this.#target, onSent));
  }
}
