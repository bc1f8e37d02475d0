// Mail that is being written. It is kept for as long as the tab, through reloads and outages.

import { call } from "./api.js";
import { h } from "./dom.js";
import { notify } from "./notices.js";
import { draw, refresh } from "./state.js";
import { stored } from "./storage.js";
import { checkbox } from "./widgets.js";
import { outlook, sentence } from "./words.js";

const BLANK = { subject: "", body: "", importance: "normal", ack: false };
const MOST_OUTLOOKS = 5;

const saved = stored("sessionStorage", "drafts");
/** When any tab last signed out. Drafts from before that are dropped. */
export const signedOut = stored("localStorage", "signed-out");
const kept = JSON.parse(saved.get() ?? "{}");
const texts = new Map(kept.after === signedOut.get() ? kept.texts : []);
const drafts = new Map();

const save = () => saved.set(JSON.stringify({ after: signedOut.get(), texts: [...texts] }));
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function forgetDrafts() {
  texts.clear();
  saved.set(null);
}

/** The draft of that name, which is blank at first. */
export function draftOf(name) {
  if (!drafts.has(name)) drafts.set(name, new Draft(name));
  return drafts.get(name);
}

class Draft {
  sending = false;
  problem = "";

  constructor(name) {
    this.name = name;
  }

  get fields() {
    return texts.get(this.name) ?? BLANK;
  }

  /** Changes fields. The key changes too: a retry is stored once, but an edited one is new mail. */
  edit(changes) {
    texts.set(this.name, { ...this.fields, ...changes, key: newKey() });
    save();
    draw();
  }

  /** Sends it with the given addressing, and returns the result if it went. */
  async send(address) {
    if (this.sending) return null;
    const { subject, body, importance, ack, key } = this.fields;
    Object.assign(this, { sending: true, problem: "" });
    draw();
    try {
      const sent = await call("mail.send", { ...address, subject, body, importance, ack_required: ack, idempotency_key: key });
      texts.delete(this.name);
      save();
      report(sent);
      refresh();
      return sent;
    } catch (failure) {
      this.problem = `${sentence(failure.message)} Your text is kept${failure.status ? "" : ", and sending it again cannot make a second copy"}.`;
      return null;
    } finally {
      this.sending = false;
      draw();
    }
  }

  /** The box for the body. Whatever is in alsoSet is fixed by the first keystroke. */
  editor(props, alsoSet = {}) {
    return h("textarea", {
      name: "body",
      required: true,
      readonly: this.sending,
      value: this.fields.body,
      oninput: (event) => this.edit({ ...alsoSet, body: event.target.value }),
      onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit(),
      ...props,
    });
  }

  /** The options and the button that end a form. */
  controls(...further) {
    return [
      h("p.problem", { role: "alert" }, this.problem),
      h("div.cluster.draft-controls",
        h("select", { "aria-label": "Importance", value: this.fields.importance, onchange: (event) => this.edit({ importance: event.target.value }) },
          ["Low", "Normal", "High", "Urgent"].map((label) => h("option", { value: label.toLowerCase() }, label))),
        checkbox("Ask for an ack", this.fields.ack, (event) => this.edit({ ack: event.target.checked })),
        further,
        h("button.button.primary", { "aria-busy": this.sending, title: "Ctrl+Enter" }, "Send")),
    ];
  }
}

function report(sent) {
  const recipients = sent.recipients ?? [];
  const lines = recipients.slice(0, MOST_OUTLOOKS).map(outlook);
  if (recipients.length > MOST_OUTLOOKS) lines.push(`Its receipts list the other ${recipients.length - MOST_OUTLOOKS}.`);
  if (recipients.length === 0) lines.push(`Nobody is listening in ${sent.project.label} yet, so it waits for the next session.`);
  if (recipients.length > 0 && recipients.every((r) => r.outlook === "never")) return notify(`Not delivered: nobody accepts #${sent.id}.`, { lines, failed: true });
  notify(`${sent.duplicate ? "Already sent" : "Sent"} as #${sent.id}.`, { lines });
}
