package claims

import (
	"fmt"
	"path"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// The guards only read, so that a store that is locked or read-only still gives
// a verdict. They leave their records to [roster.Call.Afterwards].

// holdsOn returns the live claims of others on each of some files.
func holdsOn(c *roster.Call, actor *roster.Actor, targets []api.Target) []meeting {
	s, projects := newSearch(c, len(targets)), map[api.Place]int64{}
	for _, t := range targets {
		// Each file has an effort of its own, and is reported even if its claim has been.
		s.matcher = pattern.Matcher{}
		clear(s.seen)
		if _, known := projects[t.Place]; !known {
			projects[t.Place] = c.ProjectAt(t.Place).ID
		}
		at := site{projects[t.Place], t.Place.Checkout}
		if relative, ok := within(t.Place.Checkout, t.Path); ok {
			s.add(at, t.Written, pattern.File(relative))
		} else if t.Path == "" {
			anything, _ := pattern.Compile(api.Path{Path: ".", Kind: api.DirectoryPath}) // it is a plain path
			s.add(at, t.Written, anything)
		}
	}
	standing := newStanding(c)
	return slices.DeleteFunc(meet(c, s.found), func(m meeting) bool { return m.serves(c, actor) || !standing.inForce(m.claim) })
}

func (m meeting) blocks() bool { return !m.Shared && !m.elsewhere }

// obstacles describes some meetings.
func obstacles(c *roster.Call, found []meeting) (all []api.Obstacle) {
	owners := map[int64]api.Owner{}
	for _, m := range found {
		if _, known := owners[m.ownerID]; !known {
			owners[m.ownerID] = ownerOf(c, m.ownerID)
		}
		owner := m.heldBy(c, owners[m.ownerID])
		all = append(all, api.Obstacle{
			Written: m.path, Claim: m.ID, Holder: owner.Name, Presence: owner.Presence, Expires: m.Expires, Shared: m.Shared, Elsewhere: m.elsewhere,
		})
	}
	return all
}

func cautioned(c *roster.Call, agent int64, about string) api.Time {
	return store.Value[api.Time](c.Tx, "SELECT created_at FROM cautions WHERE agent_id = ? AND about = ?", agent, about)
}

func caution(c *roster.Call, agent int64, about string) {
	c.Exec("REPLACE INTO cautions VALUES (?, ?, ?)", agent, about, c.Now)
}

func (m meeting) topic() string { return fmt.Sprint("claim ", m.ID, " ", m.path) }

// guarded returns the agent that a guard hook runs for, or nil if there is none or the guard is off.
func guarded(c *roster.Call) (*roster.Actor, error) {
	if c.Settings.EditGuard == "off" {
		return nil, nil
	}
	actor, err := c.Presume()
	if err != nil || actor.Agent == nil {
		return nil, err
	}
	return actor, nil
}

// record has the hook's session seen, and then runs fn for its agent.
func record(c *roster.Call, fn func(*roster.Call, *roster.Actor)) {
	c.Afterwards = func(c *roster.Call) error {
		actor, err := c.Follow(false)
		if err == nil && actor.Agent != nil {
			fn(c, actor)
		}
		return err
	}
}

// awaitAll has an agent told when the claims that turned it away are over, which some may be already.
func awaitAll(c *roster.Call, actor *roster.Actor, found []meeting) {
	var ids []int64
	for _, m := range found {
		if m.blocks() && len(ids) < api.MaxConflicts && !slices.Contains(ids, m.ID) {
			ids = append(ids, m.ID)
		}
	}
	for _, k := range load(c, "WHERE id IN (SELECT value FROM json_each(?))", store.List(ids)) {
		k.await(c, actor, found[slices.IndexFunc(found, func(m meeting) bool { return m.ID == k.ID })].path)
		if k.end.Time != 0 {
			k.callWaiters(c, "is over ("+k.end.How+")")
		}
	}
}

// GuardEdit implements [api.GuardEdit].
func GuardEdit(c *roster.Call, req api.GuardRequest) (api.Verdict, error) {
	v := api.Verdict{Now: c.Now}
	actor, err := guarded(c)
	if actor == nil {
		return v, err
	}
	var forgotten []int64
	found := slices.DeleteFunc(holdsOn(c, actor, req.Targets), func(m meeting) bool {
		if m.blocks() && !slices.Contains(forgotten, m.ID) && m.givesWay(c, actor) {
			forgotten = append(forgotten, m.ID)
		}
		return m.blocks() && slices.Contains(forgotten, m.ID)
	})
	v.Deny = c.Settings.EditGuard == "deny" && slices.ContainsFunc(found, meeting.blocks)
	switch {
	case v.Deny:
		found = slices.DeleteFunc(found, func(m meeting) bool { return !m.blocks() })
		if !req.Provisional {
			record(c, func(c *roster.Call, actor *roster.Actor) { awaitAll(c, actor, found) })
		}
	case req.Provisional:
		return v, nil
	default:
		found = slices.DeleteFunc(found, func(m meeting) bool { return cautioned(c, actor.Agent.ID, m.topic()) != 0 })
		if len(found)+len(forgotten) > 0 {
			record(c, func(c *roster.Call, actor *roster.Actor) {
				for _, k := range load(c, "WHERE id IN (SELECT value FROM json_each(?)) AND +ended_at = 0", store.List(forgotten)) {
					k.finish(c, api.ClaimEnd{How: yielded, By: actor.Name()})
				}
				for _, m := range found {
					caution(c, actor.Agent.ID, m.topic())
				}
			})
		}
	}
	v.Obstacles = obstacles(c, found)
	return v, nil
}

// GuardCommit implements [api.GuardCommit].
func GuardCommit(c *roster.Call, req api.GuardRequest) (api.Verdict, error) {
	actor, err := c.Recognize()
	if err != nil {
		return api.Verdict{}, err
	}
	found := holdsOn(c, actor, req.Targets)
	deny := actor.Agent != nil && slices.ContainsFunc(found, meeting.blocks)
	if deny {
		c.Afterwards = func(c *roster.Call) error {
			awaitAll(c, actor, found)
			return nil
		}
	}
	return api.Verdict{Deny: deny, Obstacles: obstacles(c, found), Now: c.Now}, nil
}

// A Breach is a claim that some changes have got past.
type Breach struct {
	Claim  int64
	Holder *roster.Agent
	// Subagent is the one that holds it, or zero, and Name is the holder's as others see it.
	Subagent int64
	Name     string
	Files    []api.FileName
}

// Breaches finds the claims that should have kept an actor from changing some files.
func Breaches(c *roster.Call, actor *roster.Actor, at api.Place, files []api.FileName) (all []Breach) {
	targets := render.Each(files, func(f api.FileName) api.Target {
		return api.Target{Written: string(f), Path: path.Join(at.Checkout, string(f)), Place: at}
	})
	for _, m := range holdsOn(c, actor, targets) {
		if !m.blocks() || m.isMirror() {
			continue
		}
		if len(all) == 0 || all[len(all)-1].Claim != m.ID {
			subagent, _ := m.subagent(c)
			all = append(all, Breach{Claim: m.ID, Holder: c.Agent(m.ownerID), Subagent: subagent.ID, Name: m.owner(c).Name})
		}
		last := &all[len(all)-1]
		last.Files = append(last.Files, api.FileName(m.path))
	}
	return all
}
