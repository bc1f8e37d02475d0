package roster

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// An Actor is who a caller turned out to be: an agent, the person, or a script.
type Actor struct {
	// Agent is nil for the person and for a script.
	Agent  *Agent
	Person bool
	// IDs are the agents whose mail is the actor's: itself and, for a session,
	// every identity that it owns. A script has none.
	IDs []int64
	// InSession is true if Agent was found through its session, not by name.
	InSession bool

	// subagent is nil until [Call.SubagentOf] has been asked.
	subagent *int64
}

func person() *Actor { return &Actor{Person: true, IDs: []int64{OverseerID}} }

// Is reports whether an agent is one of the actor's identities.
func (a *Actor) Is(agent int64) bool { return slices.Contains(a.IDs, agent) }

// Name is what the actor is called.
func (a *Actor) Name() string {
	switch {
	case a.Agent != nil:
		return a.Agent.Name
	case a.Person:
		return api.Overseer
	}
	return api.Anonymous
}

// Actor decides who is calling, making an agent for a session that has none.
func (c *Call) Actor() (*Actor, error) {
	if c.actor != nil {
		return c.actor, nil
	}
	actor, err := c.identify(true)
	if err != nil {
		return nil, err
	}
	return c.act(actor), nil
}

// Follow is [Call.Actor] for a hook that reports what its window shows now.
func (c *Call) Follow(fork bool) (*Actor, error) {
	s := c.Caller.Session
	if s == nil || !s.Window || s.ID == "" || c.Caller.As != "" || c.Caller.Place.Fault != "" {
		return c.Actor()
	}
	return c.act(c.inSession(c.move(*s, fork))), nil
}

// Recognize is [Call.Actor] for a caller that only looks: it makes no agent,
// and is no sign of life.
func (c *Call) Recognize() (*Actor, error) {
	actor, err := c.identify(false)
	c.actor = actor
	return actor, err
}

// Presume is [Call.Follow] for a caller that only looks. A session that has no
// agent yet is given one that is not stored, and owns nothing.
func (c *Call) Presume() (*Actor, error) {
	s := c.Caller.Session
	if s == nil || c.Caller.As != "" {
		return c.Recognize()
	}
	var shown, next *Agent
	switch {
	case !s.Window:
		next = c.byConversation(s.ID)
	case s.ID == "":
		next = c.windowAgent(*s)
	default:
		shown, next = c.destination(*s, false)
	}
	c.actor = &Actor{Agent: &Agent{}, InSession: true}
	if next != nil {
		c.actor = c.inSession(next)
	}
	if shown != nil && shown != next {
		c.actor.IDs = append(c.actor.IDs, c.Identities(shown)...) // it is about to be merged or ended
	}
	return c.actor, nil
}

func (c *Call) act(actor *Actor) *Actor {
	if actor.Agent != nil {
		c.touch(actor.Agent)
	}
	c.actor = actor
	return actor
}

func (c *Call) identify(join bool) (*Actor, error) {
	s := c.Caller.Session
	switch {
	case c.Caller.Place.Fault != "":
		return nil, unreadable(c.Caller.Place)
	case c.Caller.As != "":
		return c.named(c.Caller.As)
	case c.Caller.Via == api.ViaDashboard || c.Caller.Via == api.ViaSlack:
		return person(), nil
	case s != nil && !join:
		return c.inSession(c.sessionAgent(*s)), nil
	case s != nil:
		return c.inSession(c.join(*s)), nil
	case c.Caller.Shell != nil:
		return c.fromShell(*c.Caller.Shell, join), nil
	}
	return &Actor{}, nil
}

func (c *Call) named(name string) (*Actor, error) {
	near := c.ProjectAt(c.Caller.Place)
	a, err := c.FindHere(near, name)
	if c.Caller.AsLocal && (api.Is(err, api.AmbiguousName) || (err == nil && a.ID != OverseerID && a.Project.ID != near.ID)) {
		err = api.Errorf(api.AgentNotRegistered, "no agent named %q in %s, only in another project; register it here, or give that project", name, near.Key)
	}
	if err != nil {
		return nil, err
	}
	if a.ID != OverseerID {
		return &Actor{Agent: a, IDs: []int64{a.ID}}, nil
	}
	if shell := c.Caller.Shell; shell != nil {
		if actor := c.fromShell(*shell, false); actor.Person {
			return actor, nil
		}
	}
	return nil, api.Errorf(api.Forbidden, "only a person at a terminal, outside any session, can act as %s; use an agent's name", api.Overseer)
}

func (c *Call) inSession(a *Agent) *Actor {
	if a == nil {
		return &Actor{}
	}
	return &Actor{Agent: a, InSession: true, IDs: c.Identities(a)}
}

// Identities lists an agent and the further ones that its session owns.
func (c *Call) Identities(a *Agent) []int64 { return append([]int64{a.ID}, c.owned(a)...) }

func (c *Call) owned(a *Agent) []int64 {
	return store.Column[int64](c.Tx, "SELECT id FROM agents WHERE owner_id = ? ORDER BY id", a.ID)
}

// sessionAgent finds the agent of a status line, which may run some way below
// its window, and before a hook has told us of the window's new conversation.
func (c *Call) sessionAgent(s api.Session) *Agent {
	if s.Window {
		return c.windowAgent(s)
	}
	var window *Session
	if c.Caller.Shell != nil {
		if host := c.nearestHost(*c.Caller.Shell); host != nil && host.Window && host.Harness == s.Harness {
			window = host
		}
	}
	if window == nil || window.Conversation != s.ID {
		if known := c.byConversation(s.ID); known != nil {
			return known
		}
	}
	if window == nil {
		return c.byLauncher()
	}
	return c.Agent(window.AgentID)
}

// byLauncher finds the agent whose session id was set by whatever started the harness.
func (c *Call) byLauncher() *Agent {
	if c.Caller.Shell == nil {
		return nil
	}
	for _, id := range c.Caller.Shell.IDs {
		if id.Harness == "" {
			return c.byConversation(id.ID)
		}
	}
	return nil
}

// nearestHost returns a session of the closest harness among a shell's ancestors.
func (c *Call) nearestHost(shell api.Shell) *Session {
	for _, p := range shell.Ancestors {
		for _, s := range c.hosted(p) {
			if s.Harness != "" {
				return s
			}
		}
	}
	return nil
}

func (c *Call) fromShell(shell api.Shell, join bool) *Actor {
	ids := shell.IDs
	host := c.nearestHost(shell)
	if host != nil {
		if host.Window {
			return c.inSession(c.Agent(host.AgentID))
		}
		// Any other harness's variables leaked in from the shell that started this one.
		if i := slices.IndexFunc(ids, func(id api.SessionID) bool { return id.Harness == host.Harness }); i >= 0 {
			return c.byID(api.Session{Harness: host.Harness, ID: ids[i].ID, Host: host.Host}, join)
		}
		ids = nil
	}
	if shell.AgentName != "" {
		// Other software sets AGENT_NAME too, so an unknown name is no error.
		if a, err := c.FindHere(c.ProjectAt(c.Caller.Place), shell.AgentName); err == nil && a.ID != OverseerID {
			return &Actor{Agent: a, IDs: []int64{a.ID}}
		}
	}
	if len(ids) > 0 {
		return c.byID(api.Session{Harness: ids[0].Harness, ID: ids[0].ID}, join)
	}
	if shell.Terminal && host == nil {
		return person()
	}
	return &Actor{}
}

// byID is for a shell command, whose id does not prove that its session runs.
func (c *Call) byID(s api.Session, join bool) *Actor {
	a := c.byConversation(s.ID)
	if a == nil && join {
		a = c.attach(nil, s)
	}
	return c.inSession(a)
}

// NeedAgent is [Call.Actor] for an operation that only an agent can do.
func (c *Call) NeedAgent() (*Actor, error) {
	actor, err := c.Actor()
	if err == nil && actor.Agent == nil {
		return nil, api.Errorf(api.AgentNotRegistered, "this shell belongs to no agent; name one with --as ('agent-mail who' lists them)")
	}
	return actor, err
}

// SeesAll reports whether the actor is the user, in person or through a script,
// from whom no mail is held back. A tool call that names no agent is some agent's.
func (c *Call) SeesAll(a *Actor) bool { return a.Agent == nil && c.Caller.Via != api.ViaMCP }

// Is reports whether an agent is one of the caller's identities, once the caller is known.
func (c *Call) Is(agent int64) bool { return c.actor != nil && c.actor.Is(agent) }

// ActAs makes the caller the project's agent for a script's label, which is
// made if there is none.
func (c *Call) ActAs(p Project, label string) (*Actor, error) {
	name := NameFor(label)
	a := c.namedIn(p, name)
	if a == nil {
		if Fold(name) == "" || isReserved(name) {
			return nil, api.Errorf(api.InvalidArgument, "%.64q cannot name an owner; use a word of letters and digits", label)
		}
		a = c.create(p, name, "")
	}
	return c.act(&Actor{Agent: a, IDs: []int64{a.ID}}), nil
}

// ActorFor is an agent, or one of its subagents, as if it were calling.
func (c *Call) ActorFor(a *Agent, subagent int64) *Actor {
	actor := c.inSession(a)
	actor.subagent = &subagent
	return actor
}

// IsPersonHere reports whether the person is calling, whatever agent they act as, by a way that this machine vouches for.
func (c *Call) IsPersonHere() bool {
	switch caller := c.Caller; {
	case caller.Via == api.ViaDashboard || caller.Via == api.ViaSlack:
		return true
	case caller.Via != api.ViaCLI || caller.Remote || caller.Shell == nil:
		return false
	default:
		return len(caller.Shell.IDs) == 0 && caller.Shell.Terminal && c.nearestHost(*caller.Shell) == nil
	}
}
