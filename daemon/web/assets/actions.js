// What the person can do to agents, claims and mail, as buttons where they are shared between views.

import { call } from "./api.js";
import { closeDialog, openDialog, submitting } from "./dialog.js";
import { h } from "./dom.js";
import { attempt, notify } from "./notices.js";
import { canWrite, refresh, state } from "./state.js";
import { claimSubject, presence } from "./words.js";

/** Runs a write, says that it is done, and shows its effect. Done may be a function of the result. */
export function change(op, request, done) {
  return attempt(async () => {
    const result = await call(op, request);
    notify(typeof done === "function" ? done(result) : done);
    refresh();
  });
}

let clickedButton = false;

/** Drops the second click of a double click on a button, since by then another may have moved under the pointer. */
export function ignoreRepeatedClick(event) {
  if (event.detail <= 1) {
    clickedButton = Boolean(event.target.closest?.(".button"));
  } else if (clickedButton) {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** A small button, which a read-only dashboard leaves out. The context tells it from its like in other rows. */
export function action(label, onclick, { context, title } = {}) {
  return canWrite() && h("button.button.small", { type: "button", onclick, title, "aria-label": context && `${label}: ${context}` }, label);
}

export function muteButton({ uid, name, muted }) {
  const done = muted ? `${name} is told of its mail again.` : `${name} is muted.`;
  return action(muted ? "Unmute" : "Mute", () => change("agents.attention", { name: uid, muted: !muted }, done),
    { context: name, title: "A muted agent gets its mail, but is neither told of it nor woken" });
}

export function holdButton({ uid, name, inbound_policy: policy }) {
  const [label, inbound, done] = policy === "accept" ? ["Hold", "hold", `Mail to ${name} is held.`] : ["Accept mail", "accept", `${name} accepts mail again.`];
  return action(label, () => change("agents.attention", { name: uid, inbound }, done),
    { context: name, title: "Held mail is kept from the agent until it accepts mail again" });
}

/** Answers a request for contact, for the agent that was asked. */
export function contactButtons({ agent, agent_uid: asked, peer_uid: from, text }) {
  const answer = (label, accept, done) => action(label, () => change("contacts.answer", { for: asked, from, accept }, done), { context: text });
  return [answer("Approve", true, `Approved the contact with ${agent}.`), answer("Deny", false, `Denied the contact with ${agent}.`)];
}

/** Recovers the claim of an owner that is offline, and otherwise asks before forcing it. */
export function releaseButton(claim) {
  const context = claimSubject(claim);
  if (claim.owner.status === "offline") {
    return action("Recover", () => change("claims.release", { ids: [claim.id], recover: true }, `Recovered ${context}.`), { context });
  }
  return action("Release", () => confirmRelease(claim), { context });
}

function confirmRelease(claim) {
  const { owner } = claim;
  const release = (form) => {
    const authority = ["the person, in the dashboard", form.elements.reason.value.trim()].filter(Boolean).join(": ");
    closeDialog();
    change("claims.release", { ids: [claim.id], authority }, `Released ${claimSubject(claim)}.`);
  };
  openDialog("Release this claim?", () => h("form.stack", { onsubmit: submitting(release) },
    h("p", h("strong", owner.name), ` (${presence(owner.presence, state.overview.now)}) holds `, h("code", claimSubject(claim)),
      " and may still be working on it. It will be told, and others will be free to take it."),
    h("label.field", "Reason, for the record (optional)", h("input", { name: "reason", maxlength: 200, autocomplete: "off", autofocus: true })),
    h("div.cluster.end",
      h("button.button", { type: "button", onclick: closeDialog }, "Cancel"),
      h("button.button.danger", "Release claim"))));
}

/** Downloads an attachment. It is typed as plain bytes, so that the browser never runs or shows it. */
export function saveAttachment(m, file) {
  return attempt(async () => {
    const { data } = await call("mail.attachment", { message: m.id, name: file.name });
    const text = atob(data ?? "");
    const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
