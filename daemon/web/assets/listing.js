// Agents or claims by project, with a filter, and a switch that adds those that are gone.

import { h } from "./dom.js";
import { draw, refresh, setting } from "./state.js";
import { stored } from "./storage.js";
import { byProject, checkbox, empty, panel, searchBox } from "./widgets.js";

const PAGE = 200;

export class Listing {
  most = PAGE;

  /** noun and gone are words, such as "agent" and "offline". texts(item) is what the filter looks in. */
  constructor({ noun, gone, texts }) {
    this.saved = stored("sessionStorage", `${noun}s`);
    Object.assign(this, { noun, gone, texts, filter: "", withGone: false }, JSON.parse(this.saved.get()));
  }

  /** Changes the filter or the switch, which outlast a reload. */
  choose(choice) {
    Object.assign(this, choice);
    this.saved.set(JSON.stringify({ filter: this.filter, withGone: this.withGone }));
    draw();
    refresh();
  }

  matches(item) {
    const text = this.texts(item).join(" ").toLowerCase();
    return item.matching?.length > 0 || this.filter.toLowerCase().split(/\s+/).every((word) => text.includes(word));
  }

  tools() {
    return h("div.cluster.tools",
      searchBox(`Filter ${this.noun}s`, { value: this.filter, oninput: (event) => this.choose({ filter: event.target.value }) }),
      checkbox(`Show ${this.gone}`, this.withGone, (event) => this.choose({ withGone: event.target.checked })));
  }

  /** A panel for each project, or else none. The item that isCurrent is shown however far down it is. */
  panels(items, { row, isCurrent, none }) {
    const found = items.filter((item) => this.matches(item));
    if (found.length === 0) return h("div.card", items.length > 0 ? empty("search", `No ${this.noun} matches`) : none);
    let room = this.most;
    const panels = byProject(found).map(([project, members]) => {
      const listed = members.filter((item) => room-- > 0 || isCurrent(item));
      return listed.length > 0 && panel({ key: project.key, title: project.label, total: members.length, aside: h("span.sub.clip", project.key) }, h("ul.rows", listed.map(row)));
    });
    return [panels, room < 0 && h("div.more", h("button.button", { onclick: setting(this, { most: this.most + PAGE }) }, `Show more ${this.noun}s`))];
  }
}
