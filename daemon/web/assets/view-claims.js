// Claims and leases by project, requests to hand one over, and those that have ended.

import { releaseButton } from "./actions.js";
import { call, inScope } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { Listing } from "./listing.js";
import { agentName, empty, loading, panel, tag, when } from "./widgets.js";
import { baseName, claimSubject, count, instant, presence, span } from "./words.js";

const KINDS = { "path-claim": "Path claim", work: "Work lease", "experiment-claim": "Experiment", "build-slot": "Build slot" };

const CONDITIONS = {
  "owner-offline": ["owner offline", "bad", "It blocks nobody, and anyone may recover it"],
  "owner-unverifiable": ["owner unverifiable", "warn", "Its owner's process cannot be seen from here"],
};

const PATHS_SHOWN = 3;

const listing = new Listing({
  noun: "claim",
  gone: "ended",
  texts: (k) => [claimSubject(k), k.paths?.map((p) => p.path), k.owner.name, k.reason, k.label, k.project.label, k.condition],
});
/** A scope's newest ended claims, once they have been asked for. */
let history = null;
/** The paths by which claims cover the one in the filter, by the claims' ids. */
let covering = { filter: "", paths: new Map() };

export default {
  id: "claims",
  title: "Claims",

  async load({ scope }) {
    const { filter, withGone } = listing;
    const list = (wanted, request) => (wanted ? call("claims.list", { ...inScope(scope), ...request }) : { claims: [] });
    const [over, ...found] = await Promise.all([
      list(withGone, { ended: true }), list(filter.trim(), { covering: filter }), list(withGone && filter.trim(), { covering: filter, ended: true }),
    ]);
    history = withGone ? { scope, ...over } : null;
    covering = { filter, paths: new Map(found.flatMap(({ claims }) => claims.map((claim) => [claim.id, claim.matching]))) };
  },

  enter({ id }) {
    if (id) listing.choose({ filter: "" });
  },

  draw({ claims, transfers, now }, route) {
    const isCurrent = (claim) => String(claim.id) === route.id;
    const row = (claim) => claimRow(claim, now, isCurrent(claim));
    const requests = transfers.filter((transfer) => (transfer.status === "requested" || listing.withGone) && listing.matches(transfer.claim));
    const none = empty("claims", "Nothing is claimed", "When an agent claims files or a piece of work, it shows here, and the others are kept out until it lets go.");
    return h("div.stack.loose",
      listing.tools(),
      requests.length > 0 && panel({ title: "Requests to hand over", total: requests.length },
        h("ul.rows", requests.toReversed().map((transfer) => transferRow(transfer, now)))),
      listing.panels(claims.map(matched), { row, isCurrent, none }),
      listing.withGone && panel({ title: "Lately ended" }, history?.scope === route.scope ? ended(row) : loading()));
  },
};

/** Adds to a claim its paths that cover the one in the filter, or hold its text. */
function matched(claim) {
  const text = listing.filter.trim().toLowerCase();
  const named = text ? (claim.paths ?? []).map((p) => p.path).filter((path) => path.toLowerCase().includes(text)) : [];
  return { ...claim, matching: (covering.filter === listing.filter && covering.paths.get(claim.id)) || named };
}

function ended(row) {
  const claims = (history.claims ?? []).map(matched).filter((claim) => listing.matches(claim)).sort((a, b) => b.end.ts.localeCompare(a.end.ts));
  return claims.length > 0 ? h("ul.rows", claims.map(row)) : empty("clock", "None to show");
}

function subject(claim) {
  if (!claim.paths?.length) return h("code", claimSubject(claim));
  return pathsOf(claim).slice(0, PATHS_SHOWN).map(({ path, kind }) => {
    const text = kind === "directory" ? `${path}/` : path;
    return h("code", claim.matching?.includes(path) ? h("mark", text) : text);
  });
}

/** A claim's paths, with those that match the filter first. */
function pathsOf({ paths = [], matching = [] }) {
  const found = new Set(matching);
  return paths.toSorted((a, b) => found.has(b.path) - found.has(a.path));
}

function timeLeft(claim, now) {
  if (claim.end) return [h("p", claim.end.how, claim.end.by && ` by ${claim.end.by}`), h("p.sub", when(claim.end.ts, now))];
  if (!claim.expires) return h("p.sub", "until it lets go or exits");
  const [from, at, to] = [claim.updated, now, claim.expires].map(Date.parse);
  return [
    h("p", { title: `Until ${instant(claim.expires)}` }, `${span(now, claim.expires)} left`),
    h("div.meter", { vars: { share: Math.min(1, Math.max(0, (to - at) / (to - from))) } }),
  ];
}

export function claimRow(claim, now, current) {
  const { owner, condition, end } = claim;
  const checkout = claim.paths?.[0]?.checkout;
  const further = pathsOf(claim).slice(PATHS_SHOWN);
  const facts = [`${KINDS[claim.kind] ?? claim.kind} #${claim.id}`, checkout && checkout !== claim.project.key && `in ${baseName(checkout)}`, end?.authority && `authority: ${end.authority}`];
  return h("li.row.claim", { key: claim.id, tabindex: -1, "data-row": true, "data-current": current },
    h("span.symbol", icon(claim.kind === "path-claim" ? "file" : "claims")),
    h("div.grow",
      h("div.cluster", subject(claim),
        claim.shared && tag("shared"),
        !end && claim.contested && tag("contested", "warn", "It blocks nobody until an earlier claim on the same files ends"),
        claim.state && tag(claim.state, "info"),
        !end && condition && condition !== "healthy" && tag(...(CONDITIONS[condition] ?? [condition]))),
      further.length > 0 && h("details", h("summary.sub", count(further.length, "more path")), h("pre.sub", further.map((p) => p.path).join("\n"))),
      h("p", { dir: "auto" }, [claim.label, claim.reason, claim.activity].filter(Boolean).join(" · ")),
      claim.waiting?.map(({ name, wanted }) => h("p.waiting", agentName(name, claim.project.key), " is waiting", wanted && [" for ", h("code", wanted)])),
      h("p.sub", facts.filter(Boolean).join(" · "))),
    h("div.standing", h("p", agentName(owner.name, claim.project.key, owner.uid)), !end && h("p.sub", presence(owner.presence, now))),
    h("div.standing", timeLeft(claim, now)),
    h("div.buttons", !end && releaseButton(claim)));
}

function transferRow(transfer, now) {
  const open = transfer.status === "requested";
  return h("li.row", { key: transfer.id },
    h("span.symbol", { class: open && "warn" }, icon("traffic")),
    h("div.grow",
      h("p", agentName(transfer.requester.name, transfer.claim.project.key), open ? " asks " : " asked ", agentName(transfer.holder.name, transfer.claim.project.key), " for ", h("code", claimSubject(transfer.claim))),
      h("p.sub", { dir: "auto" }, [transfer.reason, transfer.response].filter(Boolean).join(" · ")),
      h("p.sub", open ? `Granted in ${span(now, transfer.deadline)} unless it is answered` : [`${transfer.status} `, when(transfer.resolved ?? transfer.created, now)])));
}
