package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// A running subagent is an author and a holder of its own. It is no agent:
// mail stays its parent's, and so does whatever it leaves behind.

const (
	// subagentLapse ends one whose harness never said so, as after an interruption.
	subagentLapse = 10 * time.Minute
	// longestCall is how long an open tool call keeps it running.
	longestCall = 2 * time.Hour
	// Unrecorded is the id of a subagent that has no row yet, and so holds nothing.
	Unrecorded = -1
)

// A Subagent is a row of the authors table.
type Subagent struct {
	ID     int64
	Number int
}

// Name shows it under its parent.
func (s Subagent) Name(parent *Agent) string { return fmt.Sprint(parent.Name, "/", s.Number) }

// parentsName returns the name of the agent that an address means, if that is a subagent's.
func parentsName(address string) (string, bool) {
	name, number, found := strings.Cut(address, "/")
	_, err := strconv.ParseUint(number, 10, 31)
	return name, found && err == nil
}

const isRunning = `subagent != '' AND (seen_at > ?2 OR EXISTS (SELECT 1 FROM calls WHERE author_id = authors.id AND ends_at = 0 AND created_at > ?3))`

// Subagents lists those of an agent's session that are running.
func (c *Call) Subagents(a *Agent) []Subagent {
	if a.Session == nil || a.Session.Ended != 0 {
		return nil
	}
	return store.All(c.Tx, func(row store.Row) (s Subagent) {
		row.Scan(&s.ID, &s.Number)
		return s
	}, "SELECT id, number FROM authors WHERE agent_id = ?1 AND subagent > '' AND "+isRunning+" ORDER BY id",
		cmp.Or(a.Owner, a.ID), c.Now.Add(-subagentLapse), c.Now.Add(-longestCall))
}

// Running returns one of an agent's subagents, unless it has ended.
func (c *Call) Running(a *Agent, id int64) (Subagent, bool) {
	if id > 0 {
		all := c.Subagents(a)
		if i := slices.IndexFunc(all, func(s Subagent) bool { return s.ID == id }); i >= 0 {
			return all[i], true
		}
	}
	return Subagent{}, false
}

// SubagentOf returns the id of the subagent that is calling, or zero if the actor itself is.
func (c *Call) SubagentOf(actor *Actor) int64 {
	if actor.subagent == nil {
		actor.subagent = new(c.findSubagent(actor))
	}
	return *actor.subagent
}

func (c *Call) findSubagent(actor *Actor) int64 {
	const noted = "SELECT DISTINCT author_id FROM subagent_calls JOIN authors w ON w.id = author_id WHERE agent_id = ? AND subagent != '' AND "
	var found []int64
	switch caller := c.Caller; {
	case !actor.InSession:
	case caller.Subagent != "":
		return cmp.Or(store.Value[int64](c.Tx, "SELECT id FROM authors WHERE agent_id = ? AND subagent = ?", actor.Agent.ID, caller.Subagent), Unrecorded)
	case caller.ToolCall != "":
		found = store.Column[int64](c.Tx, noted+"subagent_calls.id = ?", actor.Agent.ID, caller.ToolCall)
	case caller.Via == api.ViaCLI:
		found = store.Column[int64](c.Tx, noted+"shell AND created_at > ?", actor.Agent.ID, c.Now.Add(-subagentLapse))
	}
	if len(found) != 1 {
		return 0
	}
	return found[0]
}

// AuthorOf returns the id under which an agent's own changes are on record, or zero.
func (c *Call) AuthorOf(a *Agent) int64 {
	return store.Value[int64](c.Tx, "SELECT coalesce(min(id), 0) FROM authors WHERE agent_id = ? AND subagent = ''", cmp.Or(a.Owner, a.ID))
}

// Enlist returns the caller's id as an author, which it is given if need be, and notes a subagent's sign of life.
func (c *Call) Enlist(actor *Actor) int64 {
	a, id := actor.Agent, c.AuthorOf(actor.Agent)
	if id == 0 {
		id = c.Insert("INSERT INTO authors (agent_id, name) VALUES (?, ?)", cmp.Or(a.Owner, a.ID), a.Name)
	}
	switch subagent := c.SubagentOf(actor); subagent {
	case 0:
		return id
	case Unrecorded:
		id = c.Insert(`INSERT INTO authors (agent_id, name, subagent, number, seen_at)
			SELECT ?1, ?2, ?3, max(number) + 1, ?4 FROM authors WHERE agent_id = ?1`, a.ID, a.Name, c.Caller.Subagent, c.Now)
		actor.subagent = &id
		c.Emit(api.AgentChanged, a.About())
		return id
	default:
		if c.Now.Sub(store.Value[api.Time](c.Tx, "SELECT seen_at FROM authors WHERE id = ?", subagent)).Abs() >= seenEvery {
			c.Exec("UPDATE authors SET seen_at = ? WHERE id = ?", c.Now, subagent)
		}
		return subagent
	}
}

// EndSubagents gives the work and the news of one of an agent's subagents, or with zero of all, to the agent.
func (c *Call) EndSubagents(a *Agent, only int64) {
	for _, id := range store.Column[int64](c.Tx, "SELECT id FROM authors WHERE agent_id = ?1 AND subagent > '' AND ?2 IN (0, id)", a.ID, only) {
		c.Exec("UPDATE authors SET subagent = '' WHERE id = ?", id)
		c.Exec("DELETE FROM subagent_calls WHERE author_id = ?", id)
		c.Exec("DELETE FROM warnings WHERE agent_id = ? AND subagent_id = ? AND of_branch", a.ID, id) // the parent has had its own
		c.Exec("UPDATE warnings SET subagent_id = 0 WHERE agent_id = ? AND subagent_id = ?", a.ID, id)
		c.Emit(api.AgentChanged, a.About())
	}
}

// sweepSubagents ends those that have lapsed.
func (c *Call) sweepSubagents() {
	for _, id := range store.Column[int64](c.Tx, "SELECT id FROM authors INDEXED BY authors_running WHERE subagent != '' AND agent_id NOT NULL") {
		a := c.Agent(store.Value[int64](c.Tx, "SELECT agent_id FROM authors WHERE id = ?", id))
		if _, running := c.Running(a, id); !running {
			c.EndSubagents(a, id)
		}
	}
}

// NoteSubagentCall implements [api.NoteSubagentCall].
func NoteSubagentCall(c *Call, call api.SubagentCall) (api.None, error) {
	actor, err := c.Follow(false)
	switch {
	case err != nil || !actor.InSession || c.SubagentOf(actor) == 0:
	case call.Over:
		c.Exec("DELETE FROM subagent_calls WHERE id = ? AND author_id = ?", call.ID, c.SubagentOf(actor))
	default:
		c.Exec("REPLACE INTO subagent_calls VALUES (?, ?, ?, ?)", call.ID, c.Enlist(actor), call.Shell, c.Now)
	}
	return api.None{}, err
}
