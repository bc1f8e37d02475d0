// The two pictures of traffic.

import { h } from "./dom.js";
import { setting } from "./state.js";
import { agentName, name } from "./widgets.js";
import { clock, count, number } from "./words.js";

const total = (items) => items.reduce((sum, item) => sum + item.count, 0);

/** A bar for each api.Hour. */
export function volumeChart(hours) {
  const most = Math.max(1, ...hours.map((hour) => hour.count));
  return h("figure.volume",
    h("ol.bars", hours.map(({ hour, count: n }, i) => {
      const label = `${clock(hour)}: ${count(n, "message")}`;
      return h("li", { key: hour, title: label, "aria-label": label, vars: { share: n / most } },
        h("span.bar", { "data-count": n > 0 && number(n), class: n === most && "peak" }),
        (hours.length - 1 - i) % 6 === 0 && h("span.hour", { "aria-hidden": true }, clock(hour)));
    })),
    h("figcaption.sub", `${count(total(hours), "message")} in the last ${hours.length} hours`));
}

export const recipientOf = (route) => (route.broadcast ? `everyone in ${route.to}` : route.to);

export const senderName = (route) => (route.unverified ? name(route.from, true) : agentName(route.from, "", route.from_uid));
export const recipientName = (route) => (route.to_uid ? agentName(route.to, "", route.to_uid) : name(recipientOf(route)));

/** An end of a route. A label is not the agent that goes by the same name. */
const ENDS = {
  from: (route) => `from ${Boolean(route.unverified)} ${route.from}`,
  to: (route) => `to ${recipientOf(route)}`,
};

const MOST_ENDS = 12;
const THICKEST = 18;
const picked = { end: null };

/** The busiest senders or recipients, each with its routes. */
function busiest(routes, end) {
  return [...Map.groupBy(routes, end)].sort(([, a], [, b]) => total(b) - total(a)).slice(0, MOST_ENDS);
}

/** Senders on the left and recipients on the right, joined by lines as thick as their traffic. */
export function routeChart(routes) {
  const [senders, recipients] = [busiest(routes, ENDS.from), busiest(routes, ENDS.to)];
  const rows = Math.max(senders.length, recipients.length);
  const height = new Map([senders, recipients].flatMap((side) => side.map(([end], i) => [end, i + 0.5 + (rows - side.length) / 2])));
  const drawn = routes.filter((route) => height.has(ENDS.from(route)) && height.has(ENDS.to(route)));
  const most = Math.max(4, ...drawn.map((route) => route.count));
  const active = height.has(picked.end) ? picked.end : null;

  const line = (route) => {
    const ends = [ENDS.from(route), ENDS.to(route)];
    const [left, right] = ends.map((end) => height.get(end));
    return h("path", {
      key: ends.join(),
      class: active && (ends.includes(active) ? "picked" : "faded"),
      d: `M0 ${left}C.5 ${left} .5 ${right} 1 ${right}`,
      "stroke-width": Math.max(1.5, (THICKEST * route.count) / most),
    }, h("title", `${route.from} to ${recipientOf(route)}: ${count(route.count, "message")}`));
  };
  const side = (title, ends, label, figure) => h("ul.ends", { "aria-label": title }, ends.map(([end, own]) => {
    const [pick, drop] = [setting(picked, { end }), setting(picked, { end: null })];
    return h("li", { key: end, tabindex: 0, onpointerenter: pick, onfocus: pick, onpointerleave: drop, onblur: drop },
      h("span.clip", label(own[0])), h("span.total", number(figure(own))));
  }));

  return h("figure.routes", { vars: { rows } },
    side("Senders", senders, senderName, (own) => own[0].sent),
    h("svg", { viewBox: `0 0 1 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true }, drawn.map(line)),
    side("Recipients", recipients, recipientName, total),
    drawn.length < routes.length && h("figcaption.sub", `The busiest senders and recipients: ${number(drawn.length)} of ${count(routes.length, "route")}.`));
}
