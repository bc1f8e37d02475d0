// The flight log: every message, newest first.

import { call, inProject } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { correspondents, messageTags } from "./message.js";
import { Pager } from "./pager.js";
import { link } from "./router.js";
import { noMail } from "./view-mail.js";
import { loading, panel } from "./widgets.js";
import { baseName, clock, day, firstWords, headline, instant } from "./words.js";

let log = null;
let logged = null;

export default {
  id: "log",
  title: "Flight log",

  enter({ scope }) {
    if (logged === scope) return; // the pages that were loaded stay, and so does the reader's place
    logged = scope;
    log = new Pager(async (before) => {
      const { messages, more } = await call("mail.list", { ...inProject(scope), before, limit: 60, preview: 240 });
      return { items: messages, more };
    });
  },

  load: () => log.refresh(),

  draw() {
    if (!log.items) return loading();
    if (log.items.length === 0) return h("div.card", noMail());
    return h("div.stack.loose",
      [...Map.groupBy(log.items, (m) => day(m.ts))].map(([title, messages]) => panel({ key: title, title }, h("ol.rows", messages.map(row)))),
      log.button("Show older messages"));
  },
};

function row(m) {
  return h("li.row.entry", { key: m.id },
    h("time.sub", { datetime: m.ts, title: instant(m.ts) }, clock(m.ts)),
    correspondents(m),
    h("div.gist",
      h("a.cover.clip.plain", { href: link("mail", m.id), "data-row": true, dir: "auto" }, headline(m), m.subject && m.body && h("span.sub", " · ", firstWords(m.body))),
      m.attachments?.length > 0 && h("span.sub", { role: "img", "aria-label": "Has attachments" }, icon("file")),
      messageTags(m)),
    h("span.sub.clip", baseName(m.project)));
}
