package roster

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

const (
	// seenEvery spares a write on most calls: the time of the last one is kept
	// no more exactly than this.
	seenEvery = 30 * time.Second
	// forgetAfter is how long an agent that left no trace outlasts its session.
	forgetAfter = 24 * time.Hour
	// abandonAfter ends a session whose process cannot be seen and never calls.
	abandonAfter = 30 * 24 * time.Hour
	// turnLapse ends a turn that has gone silent. Some harnesses run no hook when
	// one fails or is interrupted.
	turnLapse    = 5 * time.Minute
	longestTitle = 64
)

// notEnded is a condition on an agent a. Its process may still turn out dead.
const notEnded = "NOT EXISTS (SELECT 1 FROM sessions s WHERE s.agent_id = coalesce(a.owner_id, a.id) AND s.ended_at > 0)"

// Liveness says whether the agent's session is running. An agent with no
// process is unverifiable.
func (c *Call) Liveness(a *Agent) local.Liveness {
	switch {
	case a.Session == nil:
		return local.Unverifiable
	case a.Session.Ended != 0:
		return local.Dead
	case a.IsMirror():
		return c.mirrorLiveness(a)
	}
	return c.World.Check(a.Session.Host)
}

// Presence says whether the agent is there, and how recently it did anything.
func (c *Call) Presence(a *Agent) api.Presence {
	p := api.Presence{Since: a.Seen}
	liveness, s := c.Liveness(a), a.Session
	if liveness == local.Dead {
		p.State, p.Since = api.Offline, max(a.Seen, s.Ended)
		return p
	}
	busy := c.turnHolds(a)
	if a.IsMirror() {
		busy, p.Unverifiable = s.Began != 0 && liveness == local.Alive, liveness == local.Unverifiable
	}
	if profile, ok := c.syncProfile(a); ok {
		p.Since = min(c.Now, max(p.Since, profile.Updated))
		if profile.Busy != nil {
			busy = *profile.Busy
		}
	}
	silent := c.Now.Sub(p.Since)
	switch state, since := c.stuck(a); {
	case silent >= api.StaleAfter:
		p.State = api.Stale
	case state != "":
		p.State, p.Since = state, since
	case busy:
		p.State = api.Busy
	case silent < api.IdleAfter:
		p.State = api.Active
	default:
		p.State = api.Idle
	}
	if s != nil && s.Host.PID != 0 {
		// A host of many conversations can outlive one without telling us.
		p.Unverifiable = liveness == local.Unverifiable || (!s.Window && p.State == api.Stale)
	}
	return p
}

func (c *Call) turnHolds(a *Agent) bool {
	return a.Session != nil && a.Session.Began != 0 && min(c.Now.Sub(a.Seen).Abs(), c.Now.Sub(a.Session.Began).Abs()) < turnLapse
}

// InTurn reports whether a hook of the agent's is still to run before it goes
// idle. That is so until its turn-end hook has run, whatever its profile says.
func (c *Call) InTurn(a *Agent) bool {
	return (c.turnHolds(a) && !c.Interrupted(a)) || c.isAsking(a)
}

// Interrupted reports whether the harness has recorded, since the agent's turn
// began, that it is no longer at work.
func (c *Call) Interrupted(a *Agent) bool {
	_, interrupted := c.InterruptedAt(a)
	return interrupted
}

// InterruptedAt is [Call.Interrupted], with the time of that record.
func (c *Call) InterruptedAt(a *Agent) (api.Time, bool) {
	profile, ok := c.syncProfile(a)
	return profile.Updated, ok && profile.Busy != nil && !*profile.Busy && !profile.Asking && profile.Updated > a.Session.Began
}

// syncProfile reads the harness's record of a running session, and takes over
// the title that the person gave it.
func (c *Call) syncProfile(a *Agent) (api.Profile, bool) {
	if a.Session == nil || a.Session.ProfileFile == "" || c.Liveness(a) != local.Alive {
		return api.Profile{}, false
	}
	profile, ok := c.World.Profile(a.Session.Harness, a.Session.ProfileFile)
	if title := cleanTitle(profile.Title); ok && !c.Looking && a.Owner == 0 && title != a.Title {
		c.Exec("DELETE FROM addresses WHERE agent_id = ? AND kind = ?", a.ID, titleName)
		c.addAddress(a, title, titleName)
		a.Title = title
		c.Update(a)
	}
	return profile, ok
}

func cleanTitle(title string) string {
	words := strings.FieldsFunc(title, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	title = string(runes[:min(len(runes), longestTitle)])
	if isReserved(title) {
		return ""
	}
	return title
}

// Online returns the project's agents on this machine that are not offline.
func (c *Call) Online(p Project) []*Agent {
	var online []*Agent
	for _, a := range c.agents("WHERE a.project_id = ? AND a.machine = '' AND "+notEnded+" ORDER BY a.id", p.ID) {
		if c.Liveness(a) != local.Dead {
			online = append(online, a)
		}
	}
	return online
}

// Here returns the ids of the project's agents that are neither offline nor
// stale. Status lines ask this all the time, so it loads no more than it needs.
func (c *Call) Here(p Project) []int64 {
	type candidate struct {
		id   int64
		host api.Process
	}
	candidates := store.All(c.Tx, func(row store.Row) (a candidate) {
		row.Scan(&a.id, &a.host.PID, &a.host.Start, &a.host.Boot, &a.host.Namespace)
		return a
	}, `SELECT a.id, coalesce(s.pid, 0), coalesce(s.pid_start, 0), coalesce(s.boot, ''), coalesce(s.namespace, '')
		FROM agents a LEFT JOIN sessions s ON s.agent_id = coalesce(a.owner_id, a.id)
		WHERE a.project_id = ? AND a.seen_at > ? AND coalesce(s.ended_at, 0) = 0 ORDER BY a.id`,
		p.ID, c.Now.Add(-api.StaleAfter))
	var here []int64
	for _, a := range candidates {
		if c.World.Check(a.host) != local.Dead {
			here = append(here, a.id)
		}
	}
	// A session that makes no calls may still be at work, as its profile shows.
	// The plus signs keep SQLite from walking every agent that the project has had.
	for _, a := range c.agents(`WHERE a.id IN (SELECT agent_id FROM sessions INDEXED BY sessions_open WHERE ended_at = 0 AND profile_file != '')
		AND +a.project_id = ? AND +a.seen_at <= ?`, p.ID, c.Now.Add(-api.StaleAfter)) {
		if c.Presence(a).Here() {
			here = append(here, a.ID)
		}
	}
	for _, clone := range c.Clones(p) {
		here = append(here, store.Column[int64](c.Tx, "SELECT id FROM agents a WHERE project_id = ? AND seen_at > ? AND +machine != '' AND "+notEnded,
			clone, c.Now.Add(-api.StaleAfter))...)
	}
	return here
}

// touch records a sign of life from an agent and the identities that it owns.
func (c *Call) touch(a *Agent) {
	silent := c.Now.Sub(a.Seen)
	if (silent >= 0 && silent < seenEvery) || c.standsInFor(a) {
		return
	}
	c.Exec("UPDATE agents SET seen_at = ?1 WHERE id = ?2 OR owner_id = ?2", c.Now, a.ID)
	a.Seen = c.Now
	if silent >= api.StaleAfter {
		c.arrived(a)
	}
}

// standsInFor reports whether the caller only uses the name of an agent whose session has ended, or runs elsewhere.
func (c *Call) standsInFor(a *Agent) bool {
	if a.Session == nil || (c.Caller.Session != nil && c.Caller.As == "") {
		return false
	}
	shell, host := c.Caller.Shell, a.Session.Host
	outside := c.Caller.As != "" && shell != nil && host.PID != 0 && !slices.Contains(shell.Ancestors, host)
	return outside || c.Liveness(a) == local.Dead
}

func (c *Call) arrived(a *Agent) {
	c.Keeper.Arrived(c, a)
	for _, owned := range c.agents("WHERE a.owner_id = ?", a.ID) {
		c.Keeper.Arrived(c, owned)
	}
}
