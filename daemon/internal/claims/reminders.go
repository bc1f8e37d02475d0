package claims

import (
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// These are for hooks, and so quote only what their hearer has itself named.

func (k *claim) brief(c *roster.Call) string {
	noun := map[bool]string{true: "lease", false: "claim"}[k.Kind == api.WorkLease]
	if k.inherited {
		return fmt.Sprint(noun, " ", k.ID)
	}
	return fmt.Sprintf("%s %d (%q)", noun, k.ID, render.Shorten(k.subject(c), 80))
}

func heldBy(c *roster.Call, a *roster.Agent) []*claim {
	return load(c, "WHERE owner_id IN (SELECT value FROM json_each(?)) AND ended_at = 0 AND pid = 0 ORDER BY id", store.List(c.Identities(a)))
}

// Recap lists what an agent holds, or is empty.
func Recap(c *roster.Call, a *roster.Agent) string {
	const most = 5
	held := heldBy(c, a)
	briefs := render.Each(held[:min(len(held), most)], func(k *claim) string { return k.brief(c) })
	if more := len(held) - most; more > 0 {
		briefs = append(briefs, fmt.Sprint("and ", more, " more"))
	}
	return strings.Join(briefs, ", ")
}

// Awaited tells an agent, once for each, of the peers that are waiting for its claims.
func Awaited(c *roster.Call, a *roster.Agent) (news []string) {
	const most = 3
	for _, k := range load(c, "WHERE id IN (SELECT claim_id FROM claim_waiters) AND +ended_at = 0 AND +owner_id IN (SELECT value FROM json_each(?))", store.List(c.Identities(a))) {
		for _, waiter := range k.waiters(c) {
			if about := fmt.Sprint("awaited ", k.ID, " ", waiter.ID); len(news) < most && cautioned(c, a.ID, about) == 0 {
				caution(c, a.ID, about)
				advice := "release it if you have finished with it"
				if k.Kind == api.WorkLease {
					advice = "if the task is finished, end it with 'agent-mail work done'"
				}
				news = append(news, fmt.Sprintf("%q is waiting for your %s; %s.", waiter.Name, k.brief(c), advice))
			}
		}
	}
	return news
}

// LeftBehind tells a new session, once, of the agents that last ended in its checkout with claims or leases unfinished.
func LeftBehind(c *roster.Call, a *roster.Agent) (news []string) {
	const most = 3
	for _, id := range store.Column[int64](c.Tx, `SELECT owner_id FROM claims INDEXED BY claims_active
		WHERE project_id = ? AND ended_at = 0 AND pid = 0 AND machine = '' AND owner_id != ? GROUP BY owner_id ORDER BY max(updated_at) DESC`, a.Project.ID, a.ID) {
		gone, about := c.Agent(id), fmt.Sprint("left behind ", id)
		if c.Liveness(gone) != local.Dead || gone.Session.Checkout != a.Session.Checkout {
			continue
		}
		if len(news) == most || cautioned(c, a.ID, about) != 0 {
			break
		}
		caution(c, a.ID, about)
		news = append(news, fmt.Sprintf("%q ended here %s ago with %s unfinished. If you are to carry on its work, run: agent-mail takeover %[1]q",
			gone.Name, render.Age(c.Now.Sub(c.Presence(gone).Since)), render.Count(len(heldBy(c, gone)), "claim")))
	}
	return news
}

// Bequeath gives one agent's claims and leases to another, with their notes.
func Bequeath(c *roster.Call, from, to *roster.Agent) []api.Claim {
	held := heldBy(c, from)
	for _, k := range held {
		k.ownerID, k.subagentID, k.inherited = to.ID, 0, true
		k.revise(c)
	}
	c.Exec("UPDATE OR IGNORE claim_waiters SET agent_id = ? WHERE agent_id = ?", to.ID, from.ID)
	return describeAll(c, held).Claims
}
