package claims

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// acting returns who a request is from, and in which project.
func acting(c *roster.Call, req api.Acting) (*roster.Actor, roster.Project, error) {
	actor, err := c.Actor()
	if err != nil {
		return nil, roster.Project{}, err
	}
	project, err := c.Project(req.Project)
	if err == nil && req.Owner != "" {
		actor, err = c.ActAs(project, req.Owner)
	}
	return actor, project, err
}

// needOwner returns the agent that a new claim or request would belong to.
func needOwner(actor *roster.Actor) (int64, error) {
	if len(actor.IDs) == 0 {
		return 0, api.Errorf(api.AgentNotRegistered, "this shell belongs to no agent; name one with --as, or give a script a name with --owner")
	}
	return actor.IDs[0], nil
}

// checkNote is [api.CheckLine] with a limit in characters.
func checkNote(what, text string, most int) error {
	if n := utf8.RuneCountInString(text); n > most {
		return api.Errorf(api.LimitExceeded, "%s is %d characters and the limit is %d; shorten it", what, n, most)
	}
	return api.CheckLine(what, text, len(text))
}

func checkTTL(ttl time.Duration) error {
	if ttl < 0 {
		return api.Errorf(api.InvalidArgument, "the time to live cannot be negative")
	}
	return nil
}

// A bid is a claim being asked for.
type bid struct {
	*claim
	actor *roster.Actor
	// rivals are the others' claims in its way, dead owners' included.
	rivals []meeting
	// elsewhere are those in other checkouts.
	elsewhere []meeting
	// same is the caller's own claim on the very same thing, which is refreshed instead.
	same *claim
}

// Acquire implements [api.Acquire].
func Acquire(c *roster.Call, req api.AcquireRequest, survey Survey) (api.Acquired, error) {
	var matches [][]match
	b, err := newBid(c, req)
	if err == nil && req.Kind == api.PathClaim {
		matches, err = survey.current(c, b.projectID, together(req.Paths))
	}
	if err != nil {
		return api.Acquired{}, err
	}
	return b.decide(c, req, slices.Concat(matches...), false)
}

// Reserve implements [api.Reserve].
func Reserve(c *roster.Call, req api.AcquireRequest, survey Survey) (all []api.Acquired, err error) {
	if err := checkCount(req.Paths); err != nil {
		return nil, err
	}
	req.Kind = api.PathClaim
	var matches [][]match
	sets := apart(req.Paths)
	for i, paths := range sets {
		b, err := newBid(c, req)
		if err == nil && matches == nil {
			matches, err = survey.current(c, b.projectID, sets)
		}
		if err != nil {
			return nil, err
		}
		req.Paths = paths
		got, err := b.decide(c, req, matches[i], true)
		if err != nil {
			return nil, err
		}
		all = append(all, got)
	}
	return all, nil
}

// decide grants or refuses a bid. If insistent, a conflict does not refuse it.
func (b *bid) decide(c *roster.Call, req api.AcquireRequest, matches []match, insistent bool) (result api.Acquired, err error) {
	result = api.Acquired{Conflicts: []api.Conflict{}, Now: c.Now}
	switch req.Kind {
	case api.PathClaim:
		b.forPaths(c, req, matches)
	case api.WorkLease:
		err = b.forWork(c, req)
	case api.ExperimentClaim:
		err = b.forExperiment(c, req)
	case api.BuildSlot:
		err = b.forSlot(c, req)
	default:
		err = api.Errorf(api.InvalidArgument, "%q is no kind of claim", req.Kind)
	}
	if err != nil {
		return result, err
	}

	var dead, living []meeting
	blocked, standing := false, newStanding(c)
	for _, rival := range b.rivals {
		if standing.isDead(rival.claim) || rival.givesWay(c, b.actor) {
			dead = append(dead, rival)
			continue
		}
		inForce := !standing.isContested(rival.claim)
		living, blocked = append(living, rival), blocked || inForce
		switch {
		case !insistent && !inForce:
		case len(result.Conflicts) == api.MaxConflicts:
			result.Unlisted++
		default:
			result.Conflicts = append(result.Conflicts, rival.conflict(c))
			if !insistent && !req.Waiting {
				rival.await(c, b.actor, rival.path)
			}
		}
	}
	// A waiter asks over and over, and a holder that asks again is only renewing.
	if b.Kind == api.PathClaim && b.same == nil && (!blocked || !req.Waiting) {
		c.Exec("INSERT INTO attempts VALUES (?, ?, ?)", b.projectID, blocked, c.Now)
	}
	if blocked && !insistent {
		return result, nil
	}
	if !blocked && b.same != nil {
		result.Conflicts, result.Unlisted = result.Conflicts[:0], 0 // those that wait behind a holder are not in its way
	}
	if err := b.asGranted(c).needLease(c, orHereOnly); err != nil {
		return result, err
	}
	b.serial = c.World.Granted.Leases[b.resource(c)]
	for _, rival := range dead {
		rival.finish(c, api.ClaimEnd{How: map[bool]string{true: taken, false: yielded}[standing.isDead(rival.claim)], By: b.actor.Name()})
		result.Taken = append(result.Taken, rival.describe(c))
	}
	for _, other := range b.elsewhere {
		switch {
		case standing.isDead(other.claim):
		case len(result.Overlaps) == api.MaxConflicts:
			result.Unlisted++
		default:
			result.Overlaps = append(result.Overlaps, other.conflict(c))
		}
	}
	result.Claim = new(b.place(c, living, blocked).describe(c))
	return result, nil
}

func newBid(c *roster.Call, req api.AcquireRequest) (*bid, error) {
	if err := cmp.Or(checkNote("the reason", req.Reason, api.MaxNote), checkTTL(req.TTL)); err != nil {
		return nil, err
	}
	actor, project, err := acting(c, req.Acting)
	if err != nil {
		return nil, err
	}
	if actor.Agent != nil {
		c.TakeUp(actor.Agent)
	}
	owner, err := needOwner(actor)
	if err != nil && req.Kind == api.BuildSlot && req.Process != nil {
		owner, err = scriptID, nil
	}
	k := &claim{projectID: c.Save(project).ID, ownerID: owner, remote: c.Caller.Remote, ttl: req.TTL}
	if c.SubagentOf(actor) != 0 {
		k.subagentID = c.Enlist(actor)
	}
	k.Kind, k.Reason, k.Revision, k.Created, k.Updated = req.Kind, req.Reason, 1, c.Now, c.Now
	k.Local = req.Local && project.Repository != "" && (req.Kind == api.WorkLease || req.Kind == api.ExperimentClaim)
	return &bid{claim: k, actor: actor}, err
}

// isSameHolder is false if a subagent asks for what its parent holds, which then becomes a claim of its own.
func (b *bid) isSameHolder(c *roster.Call, k *claim) bool {
	subagent, _ := k.subagent(c)
	return subagent.ID == b.subagentID
}

// asGranted is the claim that granting the bid would leave.
func (b *bid) asGranted(c *roster.Call) *claim {
	k := *b.claim
	k.restart(c)
	if b.same != nil {
		k.serial = b.same.leaseSerial()
	}
	return &k
}

func (b *bid) grant(c *roster.Call) *claim {
	if k := b.same; k != nil {
		if b.Shared && !k.Shared {
			k.callWaiters(c, "is now shared")
		}
		k.Reason, k.Label, k.Source = cmp.Or(b.Reason, k.Reason), cmp.Or(b.Label, k.Label), cmp.Or(b.Source, k.Source)
		k.State, k.Activity, k.Shared, k.ttl = b.State, cmp.Or(b.Activity, k.Activity), b.Shared, b.ttl
		k.Local = k.Local && b.Local // what the server has granted stays granted
		k.revise(c)
		return k
	}
	b.restart(c)
	b.save(c)
	b.savePaths(c)
	return b.claim
}

// meetKey finds the rivals of a claim on a name, in any checkout.
func (b *bid) meetKey(c *roster.Call) {
	projects := []int64{b.projectID}
	if b.Kind == api.WorkLease { // the server has one record for all clones
		projects = append(projects, c.Clones(c.ProjectByID(b.projectID))...)
	}
	for _, k := range load(c, "WHERE ended_at = 0 AND project_id IN (SELECT value FROM json_each(?)) AND kind = ?", store.List(projects), b.Kind) {
		if !k.isOn(b.Type, b.Key) {
			continue
		}
		// Two commands of one owner are rivals, but a command may run under its owner's own claim.
		rivalCommands := k.process.PID != 0 && b.process.PID != 0 && k.process != b.process
		own := (k.serves(c, b.actor) || (k.ownerID == b.ownerID && !b.actor.Is(k.ownerID))) && !rivalCommands
		switch {
		case b.Local && k.isMirror():
			b.elsewhere = append(b.elsewhere, meeting{claim: k, elsewhere: true})
		case own && k.process == b.process:
			b.same = k
		case !own && (!k.Shared || !b.Shared):
			b.rivals = append(b.rivals, meeting{claim: k})
		}
	}
}

func checkKey(what, key string) error {
	if key == "" {
		return api.Errorf(api.InvalidArgument, "%s is empty; give it a name", what)
	}
	return checkNote(what, key, api.MaxLabel)
}

func checkState(state string) error {
	if !slices.Contains([]string{"working", "waiting"}, state) {
		return api.Errorf(api.InvalidArgument, "%.40q is not a state; use working or waiting", state)
	}
	return nil
}

func (b *bid) forWork(c *roster.Call, req api.AcquireRequest) error {
	b.Type, b.Key, b.Label, b.Source = strings.TrimSpace(req.Type), strings.TrimSpace(req.Key), req.Label, req.Source
	b.State, b.Activity = cmp.Or(req.State, "working"), req.Activity
	b.meetKey(c)
	return cmp.Or(checkKey("the resource's type", b.Type), checkKey("the resource's key", b.Key), checkState(b.State), b.checkNotDone(c, req.Reopen),
		checkNote("the label", b.Label, api.MaxNote/2), checkNote("the activity", b.Activity, api.MaxNote/2))
}

func (b *bid) forSlot(c *roster.Call, req api.AcquireRequest) error {
	b.Key, b.Shared = strings.TrimSpace(req.Key), req.Shared
	if req.Process != nil {
		b.process = *req.Process
		if c.Caller.Remote {
			b.process = b.process.FromAfar()
		}
	}
	b.meetKey(c)
	return checkKey("the slot's name", b.Key)
}
