// Package claims is the one mechanism behind path claims, work leases,
// experiment numbers and build slots, and the guards that enforce it. It
// imports mail, to tell owners what became of them, and what mail imports.
package claims

import (
	"cmp"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

const (
	// manualTTL is the life of a claim whose owner has no process that we could see die.
	manualTTL = 24 * time.Hour
	// scriptID owns the slots of commands that belong to no agent.
	scriptID = roster.PostmasterID
)

// How a claim can end.
const (
	released  = "released"
	expired   = "expired"
	taken     = "taken"
	recovered = "recovered"
	forced    = "forced"
	yielded   = "yielded"
	done      = "done"
	reopened  = "reopened"
)

// A claim is a row of the claims table. Of the embedded fields, those that need
// other tables are filled in only by [claim.describe].
type claim struct {
	api.Claim
	projectID, ownerID int64
	// subagentID is the subagent that made it, and holds it for as long as it runs.
	subagentID int64
	// inherited is true if another agent made it.
	inherited bool
	process   api.Process
	remote    bool
	// serial is as in [api.LinkedClaim], for a mirror and for a lease that the server granted.
	serial int64
	ttl    time.Duration
	end    api.ClaimEnd
}

const claimColumns = `project_id, owner_id, kind, type, key, shared, reason, label, source, state, activity, revision,
	pid, pid_start, boot, namespace, remote, machine, serial, local, ttl, created_at, updated_at, expires_at, ended_at, ended_how, ended_by, authority,
	subagent_id, inherited`

// fields lists the claim's fields in the order of claimColumns.
func (k *claim) fields() []any {
	return []any{
		&k.projectID, &k.ownerID, &k.Kind, &k.Type, &k.Key, &k.Shared, &k.Reason, &k.Label, &k.Source, &k.State, &k.Activity, &k.Revision,
		&k.process.PID, &k.process.Start, &k.process.Boot, &k.process.Namespace, &k.remote, &k.Machine, &k.serial, &k.Local, &k.ttl, &k.Created, &k.Updated, &k.Expires,
		&k.end.Time, &k.end.How, &k.end.By, &k.end.Authority, &k.subagentID, &k.inherited,
	}
}

func load(c *roster.Call, rest string, args ...any) []*claim {
	return store.All(c.Tx, func(row store.Row) *claim {
		var k claim
		row.Scan(append(k.fields(), &k.ID)...)
		return &k
	}, "SELECT "+claimColumns+", id FROM claims "+rest, args...)
}

func byID(c *roster.Call, id int64) *claim { return cmp.Or(load(c, "WHERE id = ?", id)...) }

// active returns a claim that the caller named.
func active(c *roster.Call, id int64) (*claim, error) {
	switch k := byID(c, id); {
	case k == nil:
		return nil, api.Errorf(api.NotFound, "there is no claim %d; %s", id, howToList(c))
	case k.end.Time != 0:
		return nil, api.Errorf(api.NotFound, "claim %d is over already (%s %s ago); %s", id, k.end.How, render.Age(c.Now.Sub(k.end.Time)), howToList(c))
	default:
		return k, nil
	}
}

func howToList(c *roster.Call) string {
	if c.Caller.Via == api.ViaMCP {
		return "list_coordination shows those that are active"
	}
	return "'agent-mail coordination list' shows those that are active"
}

// save stores a new or changed claim.
func (k *claim) save(c *roster.Call) {
	fields := k.fields()
	values := "(?" + strings.Repeat(", ?", len(fields)-1) + ")"
	if k.ID == 0 {
		k.ID = c.Insert("INSERT INTO claims ("+claimColumns+") VALUES "+values, fields...)
	} else {
		c.Exec("UPDATE claims SET ("+claimColumns+") = "+values+" WHERE id = ?", append(fields, k.ID)...)
	}
	c.Emit(api.ClaimChanged, store.About{Project: k.projectID, Agent: k.ownerID})
}

// restart begins the claim's time again.
func (k *claim) restart(c *roster.Call) {
	k.Expires = 0
	if k.ttl > 0 {
		k.Expires = c.Now.Add(k.ttl)
	} else if k.process.PID == 0 && (k.remote || isManual(c.Agent(k.ownerID))) {
		k.Expires = c.Now.Add(manualTTL)
	}
}

// revise stores a change that overtakes any request for the lease.
func (k *claim) revise(c *roster.Call) {
	k.Revision, k.Updated = k.Revision+1, c.Now
	// Other machines go by the time that the server has, so it cannot move without them.
	if !k.isLinked(c) || c.LinkIsUp() {
		k.restart(c)
	}
	k.save(c)
	supersede(c, k)
}

func (k *claim) paths(c *roster.Call) []api.Path {
	if k.Kind != api.PathClaim {
		return nil
	}
	return store.All(c.Tx, func(row store.Row) (p api.Path) {
		row.Scan(&p.Checkout, &p.Path, &p.Kind, &p.Folding)
		return p
	}, "SELECT checkout, path, kind, folding FROM claim_paths WHERE claim_id = ? ORDER BY rowid", k.ID)
}

// describe returns the claim as callers see it.
func (k *claim) describe(c *roster.Call) api.Claim { return k.describeWith(c, ownerOf(c, k.ownerID)) }

func (k *claim) describeWith(c *roster.Call, owner api.Owner) api.Claim {
	d := k.Claim
	d.Project, d.Owner, d.Paths = c.ProjectByID(k.projectID).Project, k.heldBy(c, owner), k.paths(c)
	if k.end.Time != 0 {
		d.End = new(k.end)
	} else {
		d.Condition, d.Contested, d.Afar = conditionOf(d), k.isContested(c), k.remote || c.Caller.Remote
	}
	return d
}

func describeAll(c *roster.Call, all []*claim) api.ClaimList {
	list := api.ClaimList{Claims: []api.Claim{}, Now: c.Now}
	owners := map[int64]api.Owner{}
	for _, k := range all {
		if _, known := owners[k.ownerID]; !known {
			owners[k.ownerID] = ownerOf(c, k.ownerID)
		}
		list.Claims = append(list.Claims, k.describeWith(c, owners[k.ownerID]))
	}
	return list
}
