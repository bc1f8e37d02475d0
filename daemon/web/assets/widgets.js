// Small parts that many views use. Nothing here reaches the network.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { state } from "./state.js";
import { ago, instant, number, OVERSEER, POSTMASTER } from "./words.js";

/** A short status. The tone is info, good, warn or bad, or none for plain. */
export const tag = (text, tone, title) => h("span.tag", { class: tone, title }, text);

/** A name, kept from reordering the text around it, and marked if anyone could have given it. */
export const name = (text, unverified) => [
  // The mark comes first, where a long label cannot push it out of sight.
  unverified && [tag("unverified", "warn", "A label that the sender chose, not an agent's name"), " "],
  h("bdi.name", text),
];

/** Gives the address of an agent's page. An export has none. */
export const pages = { ofAgent: null };

const hues = new Map();

/** The colour of an author's lines. Each is as far as can be from those that have been given out. */
export function hueOf(author) {
  if (!hues.has(author)) hues.set(author, (250 + 137.5 * hues.size) % 360);
  return hues.get(author);
}

/** A name that leads to its agent, which is looked for near a project. Address is its uid, if that is known. */
export function agentName(text, near, address = text) {
  const isAgent = pages.ofAgent && text !== OVERSEER && text !== POSTMASTER;
  return isAgent ? h("a.name.agent-link", { href: pages.ofAgent(address, near) }, h("bdi", text)) : name(text);
}

/** The same for an author, which may be "A or B". Coloured adds the colour of its lines. */
export const agentNames = (author, near, coloured) => [
  coloured && h("span.swatch", { vars: { hue: hueOf(author) } }),
  author.split(" or ").map((one, i) => [i > 0 && " or ", agentName(one, near)]),
];

/** Initials in a colour of the name's own, with a dot for a presence state. */
export function avatar(text, presence) {
  const letters = text.match(/\p{Lu}|(?<![\p{L}\p{N}])[\p{L}\p{N}]/gu) ?? ["?"];
  const hue = [...text].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 3593, 7) % 360;
  return h("span.avatar", { class: text === OVERSEER && "you", vars: { hue }, "aria-hidden": true },
    letters.slice(0, 2).join(""),
    presence && h("span.dot", { class: presence }));
}

export const when = (time, now) => h("time.when", { datetime: time, title: instant(time) }, ago(time, now));

export const iconButton = (symbol, label, onclick) => h("button.button.quiet.square", { type: "button", onclick, title: label, "aria-label": label }, icon(symbol));

/** A titled card. The aside stands at the other end of its heading. */
export function panel({ title, total, aside, ...props }, ...content) {
  return h("section.card", props,
    h("header.card-head", h("h2", title, total > 0 && h("span.total", number(total))), aside),
    content);
}

/** Says why there is nothing to show, and what would change that. */
export function empty(symbol, title, advice, command) {
  return h("div.empty", icon(symbol), h("p.empty-title", title), advice && h("p", advice), command && h("code", command));
}

/** Nothing, once the loading has failed: the banner says why. */
export const loading = () => !state.viewFailure && h("p.loading", { role: "status" }, "Loading…");

export function searchBox(label, props) {
  return h("label.search", icon("search"), h("input", { type: "search", placeholder: label, "aria-label": label, autocomplete: "off", ...props }));
}

export const checkbox = (label, checked, onchange) => h("label.check", h("input", { type: "checkbox", checked, onchange }), label);

/** Groups agents or claims as [project, items], in the order of the projects' labels. */
export function byProject(items) {
  return [...Map.groupBy(items, (item) => item.project.key).values()]
    .map((group) => [group[0].project, group])
    .sort(([a], [b]) => a.label.localeCompare(b.label));
}
