// The form under a thread.

import { action } from "./actions.js";
import { submitting } from "./dialog.js";
import { h } from "./dom.js";
import { draftOf } from "./draft.js";
import { checkbox } from "./widgets.js";
import { audience, OVERSEER, POSTMASTER, some } from "./words.js";

const draftFor = (thread) => draftOf(`reply ${thread.id}`);

/** Neither a label nor our own notices have an inbox. */
const answerable = (m) => !m.unverified && m.from !== POSTMASTER;

export const focusReply = () => document.getElementById("reply")?.focus();

/** Whom a reply to a message goes to. A draft keeps all of this, since the message may not be loaded when the draft next is. */
function targetOf(m) {
  const followUp = m.from === OVERSEER;
  const others = followUp ? [] : [...(m.to ?? []), ...(m.cc ?? [])].filter((agent) => agent !== OVERSEER && agent !== m.from);
  return { id: m.id, label: followUp ? audience(m) : m.from, others };
}

/** What a thread's form answers until the person chooses: their own broadcast, the message that they came for, or the latest. */
export function usualTarget(thread, opened) {
  const candidates = thread.messages.filter(answerable);
  const own = candidates.findLast((m) => m.from === OVERSEER);
  const parent = candidates.find((m) => m.id === opened && m.to_you && !own?.broadcast) ?? (own?.broadcast ? own : candidates.findLast((m) => m.from !== OVERSEER)) ?? own;
  return parent && targetOf(parent);
}

/** Makes a message the one that the form answers. */
export function replyButton(thread, m) {
  const choose = () => {
    draftFor(thread).edit({ target: targetOf(m), copy: false });
    focusReply();
  };
  return answerable(m) && action("Reply", choose, { context: `message ${m.id}` });
}

export function replyForm(thread, usual, onSent) {
  const draft = draftFor(thread);
  const target = draft.fields.target ?? usual;
  if (!target) return h("p.reply.sub", "This came from a script or from agent-mail itself, so there is no inbox to reply to.");

  const { others } = target;
  const copy = Boolean(draft.fields.copy);
  const send = async () => {
    const sent = await draft.send({ reply_to: target.id, cc: copy ? others : [] });
    if (sent) onSent(sent, target);
  };
  return h("form.reply.stack", { onsubmit: submitting(send) },
    h("label.field",
      h("span", "Reply to ", h("bdi.name", target.label), ` (#${target.id})`),
      draft.editor({ id: "reply", rows: 2, placeholder: "Sent as Overseer. Markdown works." }, { target })),
    draft.controls(others.length > 0 && checkbox(`Copy ${some(others, 2)}`, copy, (event) => draft.edit({ target, copy: event.target.checked }))));
}
