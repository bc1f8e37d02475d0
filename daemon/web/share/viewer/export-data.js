// The mail of an export. It comes as scripts, since a page opened from disk cannot fetch.

/* global document, window */

const policy = window.trustedTypes?.createPolicy("data", { createScriptURL: (url) => url });
const arrived = new Map();
const loads = new Map();

window.mailData = (name, value) => arrived.set(name, value);

function load(name) {
  if (!loads.has(name)) {
    loads.set(name, new Promise((resolve, reject) => {
      const script = document.createElement("script");
      const url = `data/${name}.js`;
      script.onload = script.onerror = () => {
        script.remove();
        if (arrived.has(name)) return resolve(arrived.get(name));
        loads.delete(name);
        reject(new Error(`This copy is incomplete: ${url} did not load.`));
      };
      script.src = policy?.createScriptURL(url) ?? url;
      document.head.append(script);
    }));
  }
  return loads.get(name);
}

const loadAll = (kind, parts) => Promise.all(Array.from({ length: parts }, (_, part) => load(`${kind}-${part}`)));

/** Loads what the lists need. Messages and threads come newest first, and a thread's messages oldest first. */
export async function openMailbox() {
  const about = await load("about");
  const messages = (await loadAll("list", about.parts))
    .flatMap((heads, part) => heads.map((head, index) => Object.assign(head, { part, index })))
    .sort((a, b) => (a.ts === b.ts ? b.id - a.id : a.ts < b.ts ? 1 : -1));
  const threads = Map.groupBy(messages, (m) => m.thread);
  for (const thread of threads.values()) thread.reverse();
  const projects = [...new Set(messages.flatMap((m) => [m.project, m.from_project ?? m.project]))].sort();
  return { about, messages, threads, projects, omitted: Map.groupBy(about.removed.attachments ?? [], (file) => file.message) };
}

/** Gives messages their html, receipts and original text. */
export const loadDetails = (messages) => Promise.all(messages.map(async (m) => {
  const [details, texts] = await Promise.all([load(`mail-${m.part}`), load(`text-${m.part}`)]);
  return Object.assign(m, details[m.index], { original: texts[m.index] });
}));

/** A query's words and "quoted phrases", as patterns. Those that follow NOT are marked as unwanted. */
export function termsOf(query) {
  return [...query.replace(/[“”„«»]/g, '"').matchAll(/(NOT\s+)?(?:"([^"]*)"?|(\S+))/g)]
    .map(([, not, phrase, word]) => [(phrase ?? word).trim(), Boolean(not)])
    .filter(([term]) => term)
    .map(([term, unwanted]) => Object.assign(new RegExp(term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+"), "iu"), { unwanted }));
}

/** The messages in which every term appears, each given its whole text. */
export async function search({ about }, messages, terms) {
  const texts = await loadAll("text", about.parts);
  return messages.filter((m) => {
    m.text ??= texts[m.part][m.index];
    m.labels ??= [m.subject, m.from, m.to, m.cc, m.audit_to, m.thread_name, m.type, m.attachments?.map((file) => file.name)].join("\0");
    return terms.every((term) => (term.test(m.labels) || term.test(m.text) || term.source === `#${m.id}`) !== term.unwanted);
  });
}
