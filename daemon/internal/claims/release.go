package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/plaintext"
)

// A pick is a selected claim and, if it was selected by path, which of its paths.
type pick struct {
	*claim
	some []api.Path
}

// holds reports whether the actor may end or change a claim. A parent may its subagent's.
func holds(c *roster.Call, actor *roster.Actor, k *claim) bool {
	if subagent := c.SubagentOf(actor); subagent != 0 {
		return k.serves(c, actor)
	}
	return actor.Is(k.ownerID) || (k.ownerID == scriptID && actor.Agent == nil)
}

func selected(c *roster.Call, req api.Selection) (*roster.Actor, []pick, error) {
	actor, project, err := acting(c, req.Acting)
	if byIDAlone := !req.All && len(req.Paths) == 0; err != nil && (!byIDAlone || !c.Placeless(req.Project)) {
		return nil, nil, err
	}
	var picks []pick
	for _, id := range slices.Compact(slices.Sorted(slices.Values(req.IDs))) {
		k, err := active(c, id)
		if err != nil {
			return nil, nil, err
		}
		picks = append(picks, pick{claim: k})
	}
	if !req.All && len(req.Paths) == 0 {
		if len(picks) == 0 {
			return nil, nil, api.Errorf(api.InvalidArgument, "give a claim's id or path, or ask for all")
		}
		return actor, picks, nil
	}
	if _, err := needOwner(actor); err != nil {
		return nil, nil, err
	}

	owned := load(c, "WHERE owner_id IN (SELECT value FROM json_each(?)) AND ended_at = 0 AND project_id = ? AND pid = 0 "+
		"AND ? IN ('', kind) AND ? IN ('', key) ORDER BY id", store.List(actor.IDs), project.ID, req.Kind, strings.TrimSpace(req.Key))
	for _, k := range owned {
		k.Paths = k.paths(c)
	}
	req.Paths = asClaimed(req.Paths, owned)
	// A path may have become a directory since it was claimed.
	among := func(paths []api.Path, p api.Path) bool {
		return slices.ContainsFunc(paths, func(q api.Path) bool {
			return q.Checkout == p.Checkout && (q.Path == p.Path || (req.Loose && covers(q, p)))
		})
	}
	var matched []api.Path
	for _, k := range owned {
		if subagent, _ := k.subagent(c); subagent.ID != c.SubagentOf(actor) && (req.All || !holds(c, actor, k)) {
			continue // "all" is not its parent's, nor its subagents'
		}
		all := k.Paths
		some := slices.DeleteFunc(slices.Clone(all), func(p api.Path) bool { return !among(req.Paths, p) })
		matched = append(matched, some...)
		switch {
		case slices.Contains(req.IDs, k.ID):
		case req.All || (len(some) > 0 && len(some) == len(all)):
			picks = append(picks, pick{claim: k})
		case len(some) > 0:
			picks = append(picks, pick{k, some})
		}
	}
	for _, p := range req.Paths {
		if !req.Loose && !among(matched, p) {
			return nil, nil, api.Errorf(api.NotFound, "you have no claim on exactly %q; %s", p.Path, cmp.Or(whatIsHeld(c, actor), howToList(c)))
		}
	}
	return actor, picks, nil
}

// asClaimed spells each path as one of some claims does, if none has it as it is.
func asClaimed(paths []api.Path, among []*claim) []api.Path {
	spellings := map[[2]string][]string{}
	key := func(p api.Path) [2]string { return [2]string{p.Checkout, plaintext.CaseAndForm.Key(p.Path)} }
	for _, k := range among {
		for _, held := range k.Paths {
			spellings[key(held)] = append(spellings[key(held)], held.Path)
		}
	}
	return render.Each(paths, func(p api.Path) api.Path {
		if held := spellings[key(p)]; len(held) > 0 && !slices.Contains(held, p.Path) {
			p.Path = held[0]
		}
		return p
	})
}

// covers reports whether a pattern matches another as it is written, as src/** does src/*.go.
func covers(outer, inner api.Path) bool {
	compiled, err := pattern.Compile(outer)
	return err == nil && new(pattern.Matcher).Overlap(compiled, pattern.File(inner.Path))
}

func notYours(c *roster.Call, k *claim, wayOut string) error {
	return api.Errorf(api.Forbidden, "claim %d belongs to %q; %s", k.ID, k.owner(c).Name, wayOut)
}

const byThePerson = "the user, at a terminal"

// Release implements [api.Release].
func Release(c *roster.Call, req api.ReleaseRequest) (api.ClaimList, error) {
	list := api.ClaimList{Claims: []api.Claim{}, Now: c.Now}
	authority := strings.TrimSpace(req.Authority)
	if err := checkNote("the authority", authority, api.MaxNote); err != nil {
		return list, err
	}
	actor, picks, err := selected(c, req.Selection)
	if err != nil {
		return list, err
	}
	if req.Force && !c.IsPersonHere() {
		return list, api.Errorf(api.Forbidden, "only the user, at a terminal outside any session, can force a release; ask the holder, or give --authority")
	}
	if req.Force {
		authority = cmp.Or(authority, byThePerson)
	}
	for _, p := range picks {
		switch {
		case p.some != nil:
			list.Claims = append(list.Claims, p.narrow(c))
			continue
		case holds(c, actor, p.claim):
			p.finish(c, api.ClaimEnd{How: released})
		case p.isMirror():
			if err := p.revoke(c, api.ClaimEnd{How: forced, By: actor.Name(), Authority: authority}); err != nil {
				return list, err
			}
		case (req.Recover || authority != "") && p.isDead(c):
			p.finish(c, api.ClaimEnd{How: recovered, By: actor.Name(), Authority: authority})
		case authority != "":
			p.finish(c, api.ClaimEnd{How: forced, By: actor.Name(), Authority: authority})
		case req.Recover:
			return list, notYours(c, p.claim,
				"that owner is "+p.owner(c).Status+", not offline, so ask it to let go, or force it with an authority from the user")
		case actor.Person:
			return list, notYours(c, p.claim, fmt.Sprintf("to take it away, run 'agent-mail release %d --force', and it will be told", p.ID))
		default:
			return list, notYours(c, p.claim, "ask it to let go or, if it is offline, use 'agent-mail coordination recover' or the tool recover_coordination")
		}
		list.Claims = append(list.Claims, p.describe(c))
	}
	return list, nil
}

// narrow takes some paths out of a claim, and describes the part that went.
func (p pick) narrow(c *roster.Call) api.Claim {
	for _, gone := range p.some {
		c.Exec("DELETE FROM claim_paths WHERE claim_id = ? AND checkout = ? AND path = ?", p.ID, gone.Checkout, gone.Path)
	}
	p.Revision, p.Updated = p.Revision+1, c.Now
	p.save(c)
	p.reviewContests(c)
	p.callWaiters(c, "now covers fewer paths")
	part := p.describe(c)
	part.Paths = p.some
	return part
}

// Renew implements [api.Renew].
func Renew(c *roster.Call, req api.RenewRequest) (api.ClaimList, error) {
	actor, picks, err := selected(c, req.Selection)
	if err = cmp.Or(err, checkTTL(req.TTL), checkTTL(req.Extend)); err != nil {
		return api.ClaimList{}, err
	}
	var renewed []*claim
	for _, p := range picks {
		if !holds(c, actor, p.claim) {
			return api.ClaimList{}, notYours(c, p.claim, "only its owner can renew it")
		}
		if req.Extend == 0 {
			p.ttl = cmp.Or(req.TTL, p.ttl)
			p.restart(c)
		} else if p.Expires != 0 { // one with no end cannot be made longer
			p.Expires = p.Expires.Add(req.Extend)
		}
		if err := p.needLease(c, tryAgain+", and meanwhile renew your other claims by their ids"); err != nil {
			return api.ClaimList{}, err
		}
		p.save(c)
		renewed = append(renewed, p.claim)
	}
	return describeAll(c, renewed), nil
}

// UpdateWork implements [api.UpdateWork].
func UpdateWork(c *roster.Call, req api.UpdateWorkRequest) (api.ClaimList, error) {
	actor, _, err := acting(c, req.Acting)
	if err != nil {
		return api.ClaimList{}, err
	}
	k, err := activeLease(c, req.ID)
	switch {
	case err != nil:
	case !req.AnyOwner && !holds(c, actor, k):
		err = notYours(c, k, "request a transfer if you need it")
	case req.State == "" && req.Activity == nil:
		err = api.Errorf(api.InvalidArgument, "give a state or an activity")
	default:
		k.State, k.Activity = cmp.Or(req.State, k.State), *cmp.Or(req.Activity, &k.Activity)
		err = cmp.Or(checkState(k.State), checkNote("the activity", k.Activity, api.MaxNote/2))
	}
	if err != nil {
		return api.ClaimList{}, err
	}
	k.revise(c)
	return describeAll(c, []*claim{k}), nil
}

func activeLease(c *roster.Call, id int64) (*claim, error) {
	k, err := active(c, id)
	if err == nil && k.Kind != api.WorkLease {
		err = api.Errorf(api.InvalidArgument, "this is only for work leases, and claim %d is of the kind %s; ask its owner to release it", id, k.Kind)
	} else if err == nil && k.isMirror() {
		err = notYours(c, k, "that is on another machine, so ask it by mail to let go")
	}
	return k, err
}

// whatIsHeld spares a model a call to list its claims.
func whatIsHeld(c *roster.Call, actor *roster.Actor) string {
	if actor.Agent == nil || c.Caller.Via != api.ViaMCP || len(heldBy(c, actor.Agent)) == 0 {
		return ""
	}
	return "you hold " + Recap(c, actor.Agent)
}
