package claims

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
)

// In a shared project, the server decides who has a lease and what the next
// experiment is. A transaction must not wait for the network, so it fails with a
// Question. The engine asks that, and runs the transaction again with the answer.

// A Question is something that only the server can decide.
type Question struct {
	// Ask returns what the transaction is to find in [roster.World.Granted].
	Ask func(context.Context, api.Link) (roster.Grant, error)
	// What is being decided, and WayOut what to do if it cannot be.
	What, WayOut string
}

func (q *Question) Error() string { return q.What + " is for the server to decide" }

const (
	tryAgain   = "try again once it is up"
	orHereOnly = tryAgain + ", or ask for one that holds on this machine only (--local, or local in the tool)"
)

// isLinked reports whether the claim is one of ours that must hold on every machine.
func (k *claim) isLinked(c *roster.Call) bool {
	return (k.Kind == api.WorkLease || k.Kind == api.ExperimentClaim) && !k.Local && !k.isMirror() && c.ProjectByID(k.projectID).Repository != ""
}

func (k *claim) isMirror() bool { return k.Machine != "" }

// linked is the claim as other machines know it.
func (k *claim) linked(c *roster.Call) api.LinkedClaim {
	l := api.LinkedClaim{
		Serial: k.ID, Repository: c.ProjectByID(k.projectID).Repository, Owner: c.Agent(k.ownerID).Stamp(), Kind: k.Kind, Shared: k.Shared, Reason: k.Reason,
		Paths: k.paths(c), Type: k.Type, Key: k.Key, Label: k.Label, State: k.State, Activity: k.Activity, Expires: k.Expires,
	}
	if l.Owner.Repository == "" && l.Owner.UID != api.PersonUID {
		l.Owner = api.Stamp{UID: "private", Name: "someone"} // its own project is not shared
	}
	l.Owner.Repository = cmp.Or(l.Owner.Repository, l.Repository)
	if k.Kind == api.WorkLease {
		l.Serial = k.leaseSerial()
	}
	return l
}

// leaseSerial is not the lease's id, since the server is asked before there is one.
func (k *claim) leaseSerial() int64 { return cmp.Or(k.serial, int64(k.Created)) }

// needLease has the server agree to a lease as it would be once stored.
func (k *claim) needLease(c *roster.Call, wayOut string) error {
	if k.Kind != api.WorkLease || !k.isLinked(c) || c.World.Granted.Leases[k.resource(c)] != 0 {
		return nil
	}
	lease, resource := k.linked(c), k.resource(c)
	return &Question{What: "a lease in a shared project", WayOut: wayOut, Ask: func(ctx context.Context, link api.Link) (roster.Grant, error) {
		if won, err := link.Take(ctx, lease); !won {
			return roster.Grant{}, err
		}
		return roster.Grant{Leases: map[string]int64{resource: lease.Serial}}, nil
	}}
}

func (k *claim) resource(c *roster.Call) string {
	return fmt.Sprintf("%q %q %q", c.ProjectByID(k.projectID).Repository, strings.ToLower(k.Type), strings.ToLower(k.Key))
}

// needNumber returns the experiment's number, which is at least the next one on this machine.
func (k *claim) needNumber(c *roster.Call, next int) (int, error) {
	if !k.isLinked(c) {
		return next, nil
	}
	if granted := c.World.Granted.Number; granted >= next {
		return granted, nil
	}
	repository := c.ProjectByID(k.projectID).Repository
	return 0, &Question{
		What:   "an experiment number in a shared project",
		WayOut: orHereOnly,
		Ask: func(ctx context.Context, link api.Link) (roster.Grant, error) {
			number, err := link.NextNumber(ctx, repository, k.Type, next)
			return roster.Grant{Number: number}, err
		},
	}
}

// revoke forces the release of another machine's lease, which may be asleep or gone for good.
func (k *claim) revoke(c *roster.Call, end api.ClaimEnd) error {
	switch resource := k.resource(c); {
	case k.Kind != api.WorkLease:
		return notYours(c, k, "that is on another machine and blocks nothing here, so write to it")
	case end.Authority == "":
		return notYours(c, k, "that is on another machine, so ask it to let go, or force it with an authority from the user")
	case c.World.Granted.Leases[resource] != 0:
		k.finish(c, end)
		return nil
	default:
		lease := api.Lease{
			Machine:     k.Machine,
			LinkedClaim: k.linked(c),
			Revoked:     &api.ClaimEnd{Time: c.Now, How: forced, By: end.By + "@" + c.Settings.Machine(), Authority: end.Authority},
		}
		return &Question{What: "the release of another machine's lease", WayOut: tryAgain, Ask: func(ctx context.Context, link api.Link) (roster.Grant, error) {
			if done, err := link.Revoke(ctx, lease); !done {
				return roster.Grant{}, err
			}
			return roster.Grant{Leases: map[string]int64{resource: lease.Serial}}, nil
		}}
	}
}

// Linked lists the claims in force here that other machines may know of.
func Linked(c *roster.Call) (reported, leases []api.LinkedClaim) {
	reported = []api.LinkedClaim{}
	for _, k := range load(c, `INDEXED BY claims_active WHERE ended_at = 0 AND project_id IN (SELECT id FROM projects WHERE repository != '')
		AND machine = '' AND NOT local AND kind != ? ORDER BY id`, api.BuildSlot) {
		switch {
		case k.isDead(c):
		case k.Kind == api.WorkLease:
			leases = append(leases, k.linked(c))
		case len(reported) < api.MaxLinkedClaims && !k.isContested(c):
			reported = append(reported, k.linked(c))
		}
	}
	return reported, leases
}
