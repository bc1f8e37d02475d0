// Who writes to whom, and when.

import { recipientName, routeChart, senderName, volumeChart } from "./charts.js";
import { h } from "./dom.js";
import { noMail } from "./view-mail.js";
import { panel } from "./widgets.js";
import { count, number } from "./words.js";

const MOST_ROUTES = 25;

export default {
  id: "traffic",
  title: "Traffic",
  draw({ routes, volume }) {
    if (routes.length === 0) return h("div.card", noMail());
    const sent = [...new Map(routes.map((route) => [`${route.from_uid} ${route.from}`, route.sent])).values()].reduce((sum, n) => sum + n);
    return h("div.stack.loose",
      panel({ title: "Who writes to whom", aside: h("span.sub", `The last ${count(sent, "message")}, without our notices`) }, routeChart(routes)),
      panel({ title: "Messages by hour", class: "tall" }, volumeChart(volume)),
      panel({ title: "Busiest routes" }, h("table.table",
        h("thead", h("tr", h("th", "From"), h("th", "To"), h("th.numeric", "Messages"))),
        h("tbody", routes.slice(0, MOST_ROUTES).map((route) =>
          h("tr", h("td", senderName(route)), h("td", recipientName(route)), h("td.numeric", number(route.count))))))));
  },
};
