package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// The kinds of address. When several agents share one, the lowest kind wins.
const (
	currentName = iota
	titleName
	formerName
	// mirrorName is any name of an agent on another machine.
	mirrorName
)

func (c *Call) addAddress(a *Agent, name string, kind int) {
	if key := Fold(name); key != "" {
		c.Exec("INSERT OR IGNORE INTO addresses VALUES (?, ?, ?)", key, a.ID, kind)
	}
}

// fullName is the project's label and the agent's name: app-quiet-lantern.
func (c *Call) fullName(a *Agent) string {
	if a.ID == OverseerID {
		return a.Name
	}
	return strings.ToLower(strings.ReplaceAll(c.shortLabel(a.Project)+"-"+a.Name, " ", "-"))
}

// Find returns the agent that an address means to someone in project near.
func (c *Call) Find(near Project, address string) (*Agent, error) { return c.find(near, address, true) }

// FindHere is [Call.Find] for an agent to act as or on, which must be on this machine.
func (c *Call) FindHere(near Project, address string) (*Agent, error) {
	a, err := c.find(near, address, false)
	if api.Is(err, api.AgentNotRegistered) {
		if mirrors := c.matching(near, address, true); len(mirrors) > 0 {
			err = api.Errorf(api.AgentNotRegistered, "%s is on another machine; do this there, or name an agent of this one", mirrors[0].Name)
		}
	}
	return a, err
}

func (c *Call) find(near Project, address string, mirrors bool) (*Agent, error) {
	address = strings.TrimSpace(address)
	if name, machine, ok := strings.Cut(address, "@"); ok && strings.EqualFold(machine, c.Settings.Machine()) {
		address, mirrors = name, false
	}
	if parent, ok := parentsName(address); ok && len(c.matching(near, parent, mirrors)) > 0 {
		address = parent
	}
	if len(address) > api.MaxLabel {
		return nil, api.Errorf(api.LimitExceeded, "an agent's name cannot be longer than %d bytes", api.MaxLabel)
	}
	// An agent may have had one of the person's other names since before they were reserved.
	if Fold(address) == Fold(api.Overseer) || (meansThePerson(address) && c.namedIn(near, address) == nil) {
		return c.Agent(OverseerID), nil
	}
	matches := c.matching(near, address, mirrors)
	if len(matches) == 0 {
		// A session may have been given this title since we last looked.
		for _, a := range c.agents("JOIN sessions s INDEXED BY sessions_open ON s.agent_id = a.id WHERE s.ended_at = 0 AND s.profile_file != ''") {
			c.syncProfile(a)
		}
		matches = c.matching(near, address, mirrors)
	}
	if len(matches) > 1 && c.actor != nil {
		// Of several namesakes elsewhere, the one that the caller has dealings with is meant.
		known := slices.DeleteFunc(slices.Clone(matches), func(a *Agent) bool {
			return !store.Value[bool](c.Tx, `SELECT 1 FROM json_each(?1) me, contacts
				WHERE (from_id = me.value AND to_id = ?2) OR (from_id = ?2 AND to_id = me.value) LIMIT 1`, store.List(c.actor.IDs), a.ID)
		})
		if len(known) > 0 {
			matches = known
		}
	}
	if len(matches) > 1 {
		running := slices.DeleteFunc(slices.Clone(matches), func(a *Agent) bool { return c.Liveness(a) == local.Dead })
		if len(running) > 0 {
			matches = running
		}
	}
	switch len(matches) {
	case 0:
		return nil, api.Errorf(api.AgentNotRegistered, "no agent named %q%s; %s", address, c.suggest(near, address), c.howToList())
	case 1:
		return matches[0], nil
	}
	return nil, api.Errorf(api.AmbiguousName, "%q is ambiguous; use one of: %s", address,
		listSome(matches, func(a *Agent) string { return fmt.Sprintf("%s (in %s; id %s)", c.fullName(a), a.Project.Key, a.UID) }))
}

func (c *Call) howToList() string {
	if c.Caller.JSON {
		return "register it first, or see who is there in resource://agents/{project_key}"
	}
	if c.Caller.Via == api.ViaMCP {
		return "list_sessions shows who is there"
	}
	return "'agent-mail who' lists agents, and 'agent-mail agents register --id NAME' makes one"
}

// matching returns the agents that fit an address best: by id, then by name in
// the project, by full name, and by name anywhere.
func (c *Call) matching(near Project, address string, mirrors bool) []*Agent {
	if a := c.byConversation(address); a != nil {
		return []*Agent{a}
	}
	if found := c.agents("WHERE a.uid = ? AND a.project_id IS NOT NULL AND (? OR a.machine = '')", address, mirrors); len(found) > 0 {
		return found
	}

	// A full name is a label and a name run together, so any ending may be the name.
	key := Fold(address)
	var endings []string
	for i := range key {
		endings = append(endings, key[i:])
	}
	type entry struct {
		key     string
		agent   int64
		kind    int
		project Project
	}
	entries := store.All(c.Tx, func(row store.Row) (e entry) {
		row.Scan(&e.key, &e.agent, &e.kind, &e.project.ID, &e.project.Label, &e.project.Repository)
		return e
	}, `SELECT n.key, n.agent_id, n.kind, p.id, p.label, p.repository
		FROM addresses n JOIN agents a ON a.id = n.agent_id JOIN projects p ON p.id = a.project_id
		WHERE n.key IN (SELECT value FROM json_each(?)) AND (? OR a.machine = '') ORDER BY n.kind, n.agent_id`, store.List(endings), mirrors)

	isFull := func(e entry) bool {
		return Fold(e.project.Label)+e.key == key || Fold(c.shortLabel(e.project))+e.key == key
	}
	// Another machine chooses its own names, so none of them wins over a full name here.
	isNearMirror := func(e entry) bool {
		return e.kind == mirrorName && (e.project.ID == near.ID || (near.Repository != "" && e.project.Repository == near.Repository))
	}
	for _, fits := range []func(entry) bool{
		func(e entry) bool { return e.kind != mirrorName && e.key == key && e.project.ID == near.ID },
		func(e entry) bool { return e.kind != mirrorName && isFull(e) && e.project.ID == near.ID },
		func(e entry) bool { return e.kind != mirrorName && isFull(e) },
		func(e entry) bool { return isNearMirror(e) && e.key == key },
		func(e entry) bool { return isNearMirror(e) && isFull(e) },
		isFull,
		func(e entry) bool { return e.key == key },
	} {
		var found []*Agent
		var best int
		for _, e := range entries {
			if fits(e) && (len(found) == 0 || e.kind == best) {
				found, best = append(found, c.Agent(e.agent)), e.kind
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// suggest returns a clause with the names nearest to a mistyped one, or "".
func (c *Call) suggest(near Project, address string) string {
	type guess struct {
		name     string
		distance int
	}
	var guesses []guess
	key := Fold(address)
	for _, a := range c.agents("WHERE a.id != ? AND (a.project_id = ? OR "+notEnded+") ORDER BY a.seen_at DESC LIMIT 2000", PostmasterID, near.ID) {
		name, full := Fold(a.Name), Fold(c.fullName(a))
		g := guess{a.Name, min(levenshtein.ComputeDistance(key, name), levenshtein.ComputeDistance(key, full))}
		if a.IsMirror() {
			g.distance = min(g.distance, levenshtein.ComputeDistance(key, Fold(a.Stamp().Name)))
		}
		if len(key) >= 3 && strings.Contains(name, key) {
			g.distance = 1
		}
		if a.Project.ID != near.ID {
			g.name = c.fullName(a)
		}
		if g.distance <= max(2, len(key)/3) {
			guesses = append(guesses, g)
		}
	}
	if len(guesses) == 0 {
		return ""
	}
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(a.distance, b.distance) })
	return " (nearest: " + listSome(guesses[:min(3, len(guesses))], func(g guess) string { return fmt.Sprintf("%q", g.name) }) + ")"
}

// namedIn returns the project's agent that is called name now, or nil.
func (c *Call) namedIn(p Project, name string) *Agent {
	return first(c.agents("JOIN addresses n ON n.agent_id = a.id WHERE n.key = ? AND n.kind = ? AND a.project_id = ?", Fold(name), currentName, p.ID))
}

// Heir returns the agent that gets an agent's mail: itself, unless another has taken its work over.
func (c *Call) Heir(a *Agent) *Agent {
	if id := store.Value[int64](c.Tx, "SELECT heir_id FROM agents WHERE id = ?", a.ID); id != 0 {
		return cmp.Or(c.Agent(id), a)
	}
	return a
}

// SetHeir has one agent's mail, and that of any whose heir it was, go to another until its session is resumed.
func (c *Call) SetHeir(a, heir *Agent) {
	c.Exec("UPDATE agents SET heir_id = iif(id = ?2, 0, ?2) WHERE id IN (?1, ?2) OR owner_id = ?1 OR heir_id = ?1", a.ID, heir.ID)
	c.Exec("UPDATE agents SET kept = 1 WHERE id = ?", a.ID)
	c.Emit(api.AgentChanged, a.About())
}
