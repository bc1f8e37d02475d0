// The views, in the order of the menu. A view is an object with:
//
//   id, title              its address and icon, and its name
//   draw(overview, route)  describes it
//   enter(route, previous) optional: the address has changed
//   load(route)            optional: fetches what the overview lacks, at every refresh
//   badge(overview)        optional: a count for the menu
//   fills                  optional: it fills the window, and scrolls its own parts

import agents from "./view-agents.js";
import changes from "./view-changes.js";
import claims from "./view-claims.js";
import log from "./view-log.js";
import mail from "./view-mail.js";
import overview from "./view-overview.js";
import stats from "./view-stats.js";
import traffic from "./view-traffic.js";

export const VIEWS = [overview, mail, agents, claims, changes, traffic, log, stats];

export const viewOf = (route) => VIEWS.find((view) => view.id === route.view) ?? overview;
