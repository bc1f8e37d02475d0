package roster

import (
	"cmp"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// A Session is a row of the sessions table: where an agent runs, or last ran.
type Session struct {
	AgentID      int64
	Harness      string
	Client       string
	Conversation string
	Window       bool
	Host         api.Process
	Checkout     string
	ProfileFile  string
	Hooked       bool
	MidTurn      bool
	WakeAddress  string
	Channel      api.Channel
	NativePeer   bool
	Tools        string
	// Unattended is true if its last hook said that nobody can see it.
	Unattended bool
	Turn
	Prompted   bool
	Introduced bool
	// Forgot is true while the model has lost its context, and has yet to be reminded.
	Forgot  bool
	Started api.Time
	Ended   api.Time
}

// A Turn is where a session stands between its prompts, notices and wakes.
type Turn struct {
	// Began is when the present turn did, or zero between turns.
	Began api.Time
	// Noticed is when a hook last spoke of mail.
	Noticed api.Time
	// Woken is when the outstanding wake was sent, and Rung is true once the
	// harness has taken it up.
	Woken api.Time
	Rung  bool
	// Missed counts the wakes in a row that failed or lapsed.
	Missed int
	// Stuck is why a hook last said that it cannot go on, and StuckAt when.
	Stuck   api.State
	StuckAt api.Time
}

const sessionColumns = `agent_id, harness, client, conversation, is_window, pid, pid_start, boot, namespace,
	checkout, profile_file, hooked, prompted, introduced, started_at, ended_at,
	mid_turn, wake_address, channel, native_peer, tools, busy_at, noticed_at, wake_at, rung, missed, unattended, stuck, stuck_at, forgot`

const selectSession = "SELECT " + sessionColumns + " FROM sessions "

// fields lists the session's fields in the order of sessionColumns.
func (s *Session) fields() []any {
	return []any{
		&s.AgentID, &s.Harness, &s.Client, &s.Conversation, &s.Window, &s.Host.PID, &s.Host.Start, &s.Host.Boot, &s.Host.Namespace,
		&s.Checkout, &s.ProfileFile, &s.Hooked, &s.Prompted, &s.Introduced, &s.Started, &s.Ended,
		&s.MidTurn, &s.WakeAddress, &s.Channel, &s.NativePeer, &s.Tools, &s.Began, &s.Noticed, &s.Woken, &s.Rung, &s.Missed,
		&s.Unattended, &s.Stuck, &s.StuckAt, &s.Forgot,
	}
}

func scanSession(row store.Row) *Session {
	var s Session
	row.Scan(s.fields()...)
	return &s
}

func (c *Call) sessionOf(agent int64) *Session {
	return store.First(c.Tx, scanSession, selectSession+"WHERE agent_id = ?", agent)
}

// SetSession stores s as the agent's session, unless nothing has changed.
func (c *Call) SetSession(a *Agent, s Session) {
	if a.Session == nil || *a.Session != s {
		fields := s.fields()
		c.Exec("REPLACE INTO sessions ("+sessionColumns+") VALUES (?"+strings.Repeat(", ?", len(fields)-1)+")", fields...)
		a.Session = &s
	}
}

// hosted returns the open sessions of one process.
func (c *Call) hosted(p api.Process) []*Session {
	return store.All(c.Tx, scanSession,
		selectSession+"INDEXED BY sessions_open WHERE ended_at = 0 AND pid = ? AND pid_start = ? AND boot = ? AND namespace = ?",
		p.PID, p.Start, p.Boot, p.Namespace)
}

// windowAgent returns the agent that a window shows now, or nil.
func (c *Call) windowAgent(s api.Session) *Agent {
	for _, open := range c.hosted(s.Host) {
		if open.Window && open.Harness == s.Harness {
			return c.Agent(open.AgentID)
		}
	}
	return nil
}

// byConversation returns the agent that has had this session id, or nil.
func (c *Call) byConversation(id string) *Agent {
	return first(c.agents("WHERE a.id = (SELECT agent_id FROM conversations WHERE id = ?)", id))
}

// join returns the session's agent, making or reviving one if need be. It
// leaves a window pointing where it did. With neither a window nor an id there
// is no session to speak of, and no agent.
func (c *Call) join(s api.Session) *Agent {
	if s.Window {
		s.ID = ""
		return c.attach(c.windowAgent(s), s)
	}
	if s.ID == "" {
		return nil
	}
	a := c.byConversation(s.ID)
	if a != nil && c.inWindow(a) {
		return a // the id leaked from that window's environment
	}
	return c.attach(a, s)
}

// Disinherit ends the forwarding of an agent's mail, since it is at work again.
func (c *Call) Disinherit(a *Agent) {
	if c.Heir(a).ID != a.ID {
		c.Exec("UPDATE agents SET heir_id = 0 WHERE id = ?1 OR owner_id = ?1", a.ID)
	}
}

// IsAttached reports whether the caller's conversation is on record as running where it says.
func (c *Call) IsAttached() bool {
	s := c.Caller.Session
	if s == nil {
		return false
	}
	a := c.sessionAgent(*s)
	return a != nil && a.Session != nil && a.Session.Ended == 0 && a.Session.Host == s.Host && a.Session.Conversation == s.ID
}

// Displace takes the other conversations in an agent's process to have left the screen.
func (c *Call) Displace(by *Agent) {
	for _, other := range c.hosted(by.Session.Host) {
		if other.AgentID != by.ID && other.Harness == by.Session.Harness {
			left := *other
			left.Unattended = true
			c.SetSession(c.Agent(other.AgentID), left)
		}
	}
}

// IsAtRest reports whether an agent's hooks show it to be between turns, with no subagent at work.
func (c *Call) IsAtRest(a *Agent) bool {
	s := a.Session
	return s != nil && s.Hooked && s.Ended == 0 && (s.Began == 0 || c.Interrupted(a)) && len(c.Subagents(a)) == 0
}

// IsLeftFor reports whether the person has left one conversation for another in the same process.
func (c *Call) IsLeftFor(old, next *Agent) bool {
	return c.IsAtRest(old) && old.Session.Unattended && next.Session != nil && !next.Session.Unattended && next.Session.Host == old.Session.Host
}

// inWindow reports whether a running window shows the agent.
func (c *Call) inWindow(a *Agent) bool {
	return a.Owner == 0 && a.Session != nil && a.Session.Window && c.Liveness(a) == local.Alive
}

// isStandIn reports whether an agent belongs to a window that has had no prompt.
// Someone may have written to it, but it has no history of its own to protect.
func isStandIn(a *Agent) bool { return a != nil && !a.Session.Prompted && !a.Registered }

// destination returns the agent that a window shows, and the one that it would
// show in the conversation s.ID, which is nil if that is to be a new one.
func (c *Call) destination(s api.Session, fork bool) (shown, next *Agent) {
	shown = c.windowAgent(s)
	if shown != nil && shown.Session.Conversation == s.ID {
		return shown, shown
	}
	switch known := c.byConversation(s.ID); {
	case shown != nil && known != nil && known.ID == shown.ID:
		return shown, shown
	case known != nil && !c.inWindow(known):
		return shown, known // resumed
	case isStandIn(shown), known == nil && !fork:
		return shown, shown // the window's first conversation, or a cleared one
	}
	return shown, nil
}

// move points a window at the conversation s.ID, and returns its agent.
func (c *Call) move(s api.Session, fork bool) *Agent {
	shown, next := c.destination(s, fork)
	if shown != nil && next != shown {
		// What was learnt of the window holds for whichever agent it shows.
		was := shown.Session
		s.Client, s.Channel, s.NativePeer, s.WakeAddress = was.Client, was.Channel, was.NativePeer, cmp.Or(s.WakeAddress, was.WakeAddress)
		s.Tools = was.Tools
		if isStandIn(shown) {
			c.merge(shown, next)
		} else {
			c.end(shown, c.Now)
		}
	}
	return c.attach(next, s)
}

// attach records that an agent, or a new one if a is nil, runs in s. It
// returns nil if there is no project to make the new one in.
func (c *Call) attach(a *Agent, s api.Session) *Agent {
	if a == nil {
		if c.Caller.Place.Project == "" {
			return nil
		}
		a = c.create(c.ProjectAt(c.Caller.Place), "", s.Inbound)
	}
	if a.Owner != 0 {
		a.Owner, a.Session = 0, c.sessionOf(a.ID)
		c.Update(a)
	}
	next := Session{AgentID: a.ID}
	if a.Session != nil {
		next = *a.Session
	}
	returning := a.Session != nil
	starting := !returning || next.Ended != 0 || next.Host != s.Host
	if starting {
		c.SetBudget(a, Budget{})
		next = Session{
			AgentID: a.ID, Harness: s.Harness, Window: s.Window, Host: s.Host, Checkout: c.Caller.Place.Checkout, Started: c.Now,
			Conversation: next.Conversation, Prompted: returning, Introduced: next.Introduced,
		}
	}
	next.Client, next.ProfileFile = cmp.Or(s.Client, next.Client), cmp.Or(s.ProfileFile, next.ProfileFile)
	next.WakeAddress, next.Channel = cmp.Or(s.WakeAddress, next.WakeAddress), cmp.Or(s.Channel, next.Channel)
	next.Tools = cmp.Or(s.Tools, next.Tools)
	next.MidTurn, next.NativePeer = s.MidTurn || next.MidTurn, s.NativePeer || next.NativePeer
	if s.ID != "" && s.ID != next.Conversation {
		next.Conversation = s.ID
		if c.Exec("INSERT OR IGNORE INTO conversations VALUES (?, ?, 0)", s.ID, a.ID) > 0 {
			next.Introduced, next.Forgot = false, next.Prompted // a new conversation has heard nothing
		}
	}
	if s.Alias != "" && c.byConversation(s.Alias) == nil {
		c.Exec("INSERT OR IGNORE INTO conversations VALUES (?, ?, 1)", s.Alias, a.ID)
	}
	c.SetSession(a, next)
	if starting {
		c.Emit(api.SessionStarted, a.About())
		if returning {
			c.Disinherit(a)
			c.arrived(a)
		}
	}
	return a
}

func (c *Call) end(a *Agent, at api.Time) {
	ended := *a.Session
	ended.Ended, ended.Turn = at, Turn{}
	c.SetSession(a, ended)
	c.SetBudget(a, Budget{})
	c.Emit(api.SessionEnded, a.About())
	c.EndSubagents(a, 0)
	for _, id := range c.Identities(a) {
		c.Keeper.Left(c, id)
	}
}

// Leave handles a harness's word that a conversation is over. A window is not
// over until its process dies, since it may go on to another conversation.
func (c *Call) Leave() {
	s := c.Caller.Session
	if s == nil {
		return
	}
	a := c.byConversation(s.ID)
	// The conversation may have been resumed elsewhere since.
	if a == nil || a.Owner != 0 || a.Session == nil || a.Session.Ended != 0 || a.Session.Host != s.Host || a.Session.Conversation != s.ID {
		return
	}
	if !s.Window {
		c.end(a, c.Now)
		return
	}
	idle := *a.Session
	idle.Began = 0
	c.SetSession(a, idle)
}

// Exit ends the session of a window whose process we cannot watch.
func (c *Call) Exit() {
	if s := c.Caller.Session; s != nil && s.Window && c.World.Check(s.Host) == local.Unverifiable {
		if a := c.windowAgent(*s); a != nil {
			c.end(a, c.Now)
		}
	}
}
