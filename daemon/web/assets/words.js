// How values are put into words. It follows the command line's, in daemon/api/render.

export const OVERSEER = "Overseer";
export const POSTMASTER = "agent-mail";

const numbers = new Intl.NumberFormat();
const clocks = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const instants = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const percents = new Intl.NumberFormat(undefined, { style: "percent", maximumFractionDigits: 1 });

export const percent = (fraction) => percents.format(fraction);
export const number = (n) => numbers.format(n);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const clock = (time) => clocks.format(new Date(time));
export const day = (time) => days.format(new Date(time));
export const instant = (time) => instants.format(new Date(time));

/** The time between two instants, in its largest useful unit: 40s, 12m, 26h, 3d. */
export function span(from, to) {
  const seconds = Math.max(0, Math.floor((Date.parse(to) - Date.parse(from)) / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86400)}d`;
}

/** A length of time in its two largest units: 40s, 12m 5s, 1d 2h. */
export function duration(seconds) {
  const whole = Math.round(seconds);
  const parts = [[whole / 86400, "d"], [(whole / 3600) % 24, "h"], [(whole / 60) % 60, "m"], [whole % 60, "s"]].map(([n, unit]) => [Math.floor(n), unit]);
  const first = parts.findIndex(([n]) => n > 0);
  return first < 0 ? "0s" : parts.slice(first, first + 2).filter(([n]) => n > 0).map((part) => part.join("")).join(" ");
}

export function ago(time, now) {
  const age = span(time, now);
  return age.endsWith("s") ? "just now" : `${age} ago`;
}

export function size(bytes) {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 1 << 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

/** Lists the first few of many names. */
export function some(names, most = 3) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** Makes a sentence of an error's message. */
export const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?!]$/, "$&.");

export const baseName = (path) => path.split("/").findLast(Boolean) ?? path;

/** The start of a body as one line, without the loudest of Markdown's marks. */
export const firstWords = (body) => body.slice(0, 400).replace(/^```.*|^#+ |`/gm, "").replace(/(^|\s)\*\*([\p{L}\p{N}][^*\n]*)\*\*/gu, "$1$2").replace(/\s+/g, " ").trim();

/** A message's subject, or else its first words. */
export const headline = (m) => m.subject || firstWords(m.body) || some((m.attachments ?? []).map((file) => file.name));

export function audience(m) {
  if (m.broadcast) return `everyone in ${baseName(m.project)}`;
  return m.audit_to || some([...(m.to ?? []), ...(m.cc ?? []), ...(m.bcc ?? [])]);
}

export function presence({ state, since, unverifiable }, now) {
  const age = span(since, now);
  const tag = {
    idle: `idle ${age}`, offline: `offline ${age}`, stale: `idle ${age}, stale?`,
    approval: `waiting for approval ${age}`, error: "stopped by an error", limit: "stopped by a usage limit",
  }[state] ?? state;
  return unverifiable ? `${tag}, unverifiable` : tag;
}

/** What a claim is on. */
export function claimSubject(claim) {
  if (claim.kind === "path-claim") return some((claim.paths ?? []).map((p) => p.path));
  return { work: `${claim.type}:${claim.key}`, "build-slot": `slot ${claim.key}` }[claim.kind] ?? claim.key;
}

const OUTLOOKS = {
  seen: "has fetched it",
  waking: "is waking now",
  stuck: "is stuck, and will be told once you have got it going again",
  "after-tool": "is busy, and will be told after its current tool call",
  "turn-end": "is busy, and will be told at the end of its turn",
  "next-prompt": "will be told at its next prompt",
  "budget-spent": "has been woken too often, and will be told at its next prompt",
  "no-hook": "has run no hook, and sees it when it checks its inbox",
  "no-session": "has no session, and sees it when it checks its inbox",
  unattended: "is a one-shot run or off screen, and is not woken",
  queued: "is on another machine, and gets it once the link is up",
  "machine-silent": "gets it once its machine is back",
  "on-its-way": "is on another machine, and it is on its way there",
  muted: "is muted, and sees it when it checks its inbox or is unmuted",
  offline: "is offline; the message waits until that session is resumed",
  held: "is holding its mail, until it accepts mail again",
  "awaiting-contact": "will get it once the sender is approved as a contact",
};

/** How soon a recipient will see a message. */
export const outlook = (r) => `${r.name} ${OUTLOOKS[r.outlook] ?? `will not see it (${r.disposition})`}.`;
