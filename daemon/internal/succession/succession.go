// Package succession looks after the agents that are at work when a restore or a
// reset replaces the store. It imports changes, and what that imports.
//
// Mail and claims go back, since that is what was asked for, and may be the very
// thing to undo. Sessions cannot: they keep their agents, and are told what changed.
package succession

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/changes"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// A succession is the passing from one store to the next. Agents' ids are the old store's unless said otherwise.
type succession struct {
	old, next *roster.Call
	// heirs has the id in the next store of each agent that is there, and elders is the reverse.
	heirs, elders map[int64]int64
	// news has the sentences for each agent.
	news map[int64][]string
	// losers are the agents that lose a claim, or mail that they sent.
	losers map[int64]bool
}

func callIn(tx *store.Tx) *roster.Call {
	return &roster.Call{Tx: tx, Settings: new(configs.Defaults()), Keeper: roster.Keepers{}, World: roster.World{
		Check:      func(p api.Process) local.Liveness { return local.Check(local.Process(p)) },
		HasStarted: local.HasStarted,
		Profile:    func(string, string) (api.Profile, bool) { return api.Profile{}, false },
	}}
}

// An Event is what has happened to the store, as its agents are told.
type Event string

const (
	Restore Event = "put back as a backup had it"
	Reset   Event = "reset"
)

// Hand prepares next to replace old, which it only reads, and returns the names of the agents that it has told.
// If old cannot be read, it is nil.
func Hand(old, next *store.Tx, event Event) (told []string) {
	s := &succession{
		next: callIn(next), heirs: map[int64]int64{}, elders: map[int64]int64{}, news: map[int64][]string{}, losers: map[int64]bool{},
	}
	tell := func(a *roster.Agent, news string) {
		mail.Notify(s.next, a, a.Project, fmt.Sprintf("The mail store was %s. You are %q. %s", event, a.Name, news), false)
		told = append(told, a.Name)
	}
	// A store with no agent and no past may have been made afresh, after its file was deleted or set aside.
	if old == nil || store.Value[int](old, "SELECT count(*) FROM agents WHERE project_id IS NOT NULL") == 0 &&
		store.Value[bool](old, "SELECT replaced_at = 0 FROM upkeep") {
		for _, a := range running(s.next) {
			tell(a, "Your newer claims and mail may be gone, and older ones back. Check your claims, and send again what was not answered.")
		}
		return told
	}

	s.old = callIn(old)
	s.pair()
	for _, a := range running(s.old) {
		s.carry(a)
	}
	if event == Restore {
		changes.Carry(old, next, s.heirs)
	}
	s.compareClaims()
	s.compareMail()
	for _, id := range slices.Sorted(maps.Keys(s.news)) {
		a := s.old.Agent(id)
		if a == nil || a.Project.ID == 0 || a.IsMirror() {
			continue
		}
		// With no running session, an agent is kept only to hear of what it still counts on.
		if s.heirs[id] == 0 && s.losers[id] && s.old.Presence(a).Here() {
			s.carry(a)
		}
		if heir := s.heirs[id]; heir != 0 {
			tell(s.next.Agent(heir), strings.Join(s.news[id], " "))
		}
	}
	return told
}

// running returns this machine's agents whose session is running, each before those that it owns.
func running(c *roster.Call) (agents []*roster.Agent) {
	for _, id := range store.Column[int64](c.Tx, `SELECT a.id FROM agents a JOIN sessions s ON s.agent_id = coalesce(a.owner_id, a.id)
		WHERE s.ended_at = 0 AND a.machine = '' ORDER BY a.owner_id IS NOT NULL, a.id`) {
		if a := c.Agent(id); c.Liveness(a) == local.Alive || c.Presence(a).Here() {
			agents = append(agents, a)
		}
	}
	return agents
}
