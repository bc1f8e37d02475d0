// The frame around every view: the menu, the heading, and the state of the connection.

import { compose } from "./compose.js";
import { dialog } from "./dialog.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keys.js";
import { notices } from "./notices.js";
import { go, link, scopeOf } from "./router.js";
import { signOut } from "./session.js";
import { canWrite, refresh, state } from "./state.js";
import { themeButton } from "./theme.js";
import { viewOf, VIEWS } from "./views.js";
import { iconButton, loading, tag } from "./widgets.js";
import { baseName, clock, sentence } from "./words.js";

export function shell(route) {
  const view = viewOf(route);
  const ready = state.overview && state.scope === route.scope;
  return h("div.shell", { class: view.fills && "fills" },
    h("button.button.skip", { onclick: () => document.getElementById("content").focus() }, "Skip to content"),
    h("header.side",
      h("a.brand", { href: link("overview") }, h("img", { src: "/assets/icon.svg", alt: "", width: 28, height: 28 }), "agent-mail"),
      h("nav", { "aria-label": "Views" }, VIEWS.map((each) => menuItem(each, each === view))),
      h("div.side-foot", connection(), themeButton(), h("span.desk-only", iconButton("keys", "Keyboard shortcuts", showShortcuts)), iconButton("leave", "Sign out", signOut))),
    h("main.page",
      h("div.page-top",
        h("div.page-head",
          h("h1", view.title),
          state.about?.read_only && tag("read-only", null, "dashboard_read_only is set"),
          h("div.scopes", productPicker(route), projectPicker(route)),
          canWrite() && h("button.button.primary", { onclick: () => compose(), "aria-label": "New message" }, icon("write"), h("span.desk-only", "New message"))),
        h("div", { role: "alert" }, trouble()),
        notices()),
      h("div.content", { key: view.id, id: "content", tabindex: -1 }, ready ? view.draw(state.overview, route) : !state.outage && loading())),
    state.overview && dialog());
}

function menuItem(view, current) {
  const badge = state.overview && view.badge?.(state.overview);
  return h("a", { href: link(view.id), "aria-current": current && "page" },
    icon(view.id), h("span", view.title), badge > 0 && h("span.badge", badge > 99 ? "99+" : badge));
}

/** Makes the listener of a menu of projects or of products. Choosing from one clears the other. */
const narrowing = (route, kind) => (event) => go(link(route.view, "", { scope: scopeOf({ [kind]: event.target.value }), q: route.q }));

function productPicker(route) {
  const products = state.overview?.products ?? [];
  return products.length > 0 && h("select.products", { "aria-label": "Product", value: route.product, onchange: narrowing(route, "product") },
    h("option", { value: "" }, "All products"),
    route.product && !products.some(({ key }) => key === route.product) && h("option", { value: route.product }, route.product),
    products.map(({ key, name }) => h("option", { key, value: key }, name)));
}

function projectPicker(route) {
  const projects = (state.overview?.projects ?? []).toSorted((a, b) => a.label.localeCompare(b.label));
  return h("select.projects", { "aria-label": "Project", value: route.project, onchange: narrowing(route, "project") },
    h("option", { value: "" }, "All projects"),
    route.project && !projects.some(({ key }) => key === route.project) && h("option", { value: route.project }, baseName(route.project)),
    projects.map(({ key, label }) => h("option", { key, value: key, title: key }, label)));
}

function connection() {
  const [look, text] = state.outage ? ["lost", "Disconnected"] : state.streaming ? ["busy", "Live"] : ["idle", "Connecting"];
  return h("span.connection", h("span.dot", { class: look }), text);
}

function remedy({ code }) {
  if (state.about?.alone) return ["The command that served this page is not answering. ", h("code", "agent-mail dashboard --open"), " serves it again."];
  if (code === "TIMEOUT") return ["The daemon is not answering, and may be hung. ", h("code", "agent-mail restart"), " restarts it."];
  return ["The daemon is not answering. ", h("code", "agent-mail start"), " starts it."];
}

function trouble() {
  const { outage, viewFailure, overview } = state;
  if (!outage && !viewFailure) return null;
  let text = sentence((outage ?? viewFailure).message);
  if (outage?.status === 0) text = remedy(outage);
  if (outage?.status === 404) text = ["The dashboard has been turned off. ", h("code", "agent-mail dashboard --open"), " turns it on."];
  return h("div.banner", icon("alert"),
    h("p.grow", text, outage && overview && ` This is how things stood at ${clock(overview.now)}.`),
    h("button.button.small", { onclick: refresh }, "Try again"));
}
