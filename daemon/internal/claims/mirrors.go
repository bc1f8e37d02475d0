package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/plaintext"
)

// Another machine's claim is kept here as a mirror. Only that machine, the server
// or its time to live ends it. Its paths are in a checkout called machine:path,
// so they are reported as another worktree's are, and block nothing.

const activeMirrors = "INDEXED BY claims_active WHERE ended_at = 0 AND machine != '' AND "

// mirrorKey tells one mirror from all others.
type mirrorKey struct {
	machine    string
	serial     int64
	project    int64
	kind       api.ClaimKind
	kindOf, of string
}

func (k *claim) mirrorKey() mirrorKey {
	return mirrorKey{k.Machine, k.serial, k.projectID, k.Kind, k.Type, k.Key}
}

// HearClaims makes a machine's path claims and experiments what it reports, and says why it skipped any.
func HearClaims(c *roster.Call, machine string, reported []api.LinkedClaim) (skipped []error) {
	var wanted []*claim
	for i, r := range reported {
		if i == api.MaxLinkedClaims {
			skipped = append(skipped, api.Errorf(api.LimitExceeded, "more than %d claims", i))
			break
		}
		if k, err := mirrorOf(c, machine, r, api.PathClaim, api.ExperimentClaim); err != nil {
			skipped = append(skipped, err)
		} else if k != nil {
			wanted = append(wanted, k)
		}
	}
	replaceMirrors(c, load(c, activeMirrors+"machine = ? AND kind != ?", machine, api.WorkLease), wanted)
	return skipped
}

// HearLeases makes the leases here what the server has, and says why it skipped any.
func HearLeases(c *roster.Call, leases []api.Lease) (skipped []error) {
	var wanted []*claim
	for _, l := range leases {
		if l.Machine == c.Settings.Machine() {
			obeyRevocation(c, l)
		} else if l.Revoked != nil {
			continue
		} else if k, err := mirrorOf(c, l.Machine, l.LinkedClaim, api.WorkLease); err != nil {
			skipped = append(skipped, err)
		} else if k != nil {
			wanted = append(wanted, k)
			for _, ours := range leasesOn(c, l) {
				ours.finish(c, api.ClaimEnd{How: taken, By: c.Agent(k.ownerID).Name})
			}
		}
	}
	replaceMirrors(c, load(c, activeMirrors+"kind = ?", api.WorkLease), wanted)
	return skipped
}

// MirroredLeases lists the other machines' leases, as the server last had them.
func MirroredLeases(c *roster.Call) (leases []api.Lease) {
	for _, k := range load(c, activeMirrors+"kind = ?", api.WorkLease) {
		leases = append(leases, api.Lease{Machine: k.Machine, LinkedClaim: k.linked(c)})
	}
	return leases
}

// ForgetMachine ends all of a machine's claims.
func ForgetMachine(c *roster.Call, machine string) {
	replaceMirrors(c, load(c, activeMirrors+"machine = ?", machine), nil)
}

// leasesOn returns our own leases on what the server's record is about.
func leasesOn(c *roster.Call, l api.Lease) []*claim {
	return load(c, `WHERE ended_at = 0 AND project_id IN (SELECT id FROM projects WHERE repository = ? AND repository != '')
		AND kind = ? AND type = ? AND key = ? AND machine = '' AND NOT local`, l.Repository, api.WorkLease, l.Type, l.Key)
}

func obeyRevocation(c *roster.Call, l api.Lease) {
	if l.Revoked == nil {
		return
	}
	end := api.ClaimEnd{How: forced, By: l.Revoked.By, Authority: l.Revoked.Authority}
	if !strings.Contains(end.By, "@") || cmp.Or(checkNote("", end.By, api.MaxLabel), checkNote("", end.Authority, api.MaxNote)) != nil {
		end.By, end.Authority = "another machine", "unreadable"
	}
	for _, ours := range leasesOn(c, l) {
		if ours.leaseSerial() == l.Serial {
			ours.finish(c, end)
		}
	}
}

func replaceMirrors(c *roster.Call, stored, wanted []*claim) {
	old := map[mirrorKey]*claim{}
	for _, k := range stored {
		old[k.mirrorKey()] = k
	}
	kept := map[mirrorKey]bool{}
	for _, k := range wanted {
		kept[k.mirrorKey()] = true
	}
	for _, k := range stored {
		if !kept[k.mirrorKey()] {
			k.finish(c, api.ClaimEnd{How: released})
		}
	}
	for _, k := range wanted {
		if was := old[k.mirrorKey()]; was != nil {
			was.Paths = was.paths(c)
			if was.terms() == k.terms() {
				continue
			}
			k.ID, k.Created, k.Revision = was.ID, was.Created, was.Revision+1
			c.Exec("DELETE FROM claim_paths WHERE claim_id = ?", k.ID)
		}
		k.save(c)
		k.savePaths(c)
		old[k.mirrorKey()] = k
	}
}

// terms is all that can change about a mirror.
func (k *claim) terms() string {
	return fmt.Sprintf("%d %t %d %q", k.ownerID, k.Shared, k.Expires, []any{k.Reason, k.Label, k.State, k.Activity, k.Paths})
}

// mirrorOf checks a claim as a request for it would be. It is nil if it has expired, or its project is not shared here.
func mirrorOf(c *roster.Call, machine string, r api.LinkedClaim, kinds ...api.ClaimKind) (*claim, error) {
	project, errProject := c.ProjectOf(r.Repository)
	home, errHome := c.ProjectOf(r.Owner.Repository)
	err := cmp.Or(errProject, errHome, checkLinked(r))
	if !slices.Contains(kinds, r.Kind) {
		err = api.Errorf(api.InvalidArgument, "%.40q is not the right kind of claim", r.Kind)
	}
	if err != nil || project.Key == "" || (r.Expires != 0 && r.Expires <= c.Now) {
		return nil, err
	}
	project = c.Save(project)
	owner, err := c.Introduce(machine, r.Owner, cmp.Or(home, project))
	if err != nil {
		return nil, err
	}
	k := &claim{projectID: project.ID, ownerID: owner.ID, remote: true, serial: r.Serial, Claim: api.Claim{
		Machine: machine, Kind: r.Kind, Shared: r.Shared && r.Kind == api.PathClaim, Reason: r.Reason, Type: r.Type, Key: r.Key, Label: r.Label,
		State: r.State, Activity: r.Activity, Revision: 1, Created: c.Now, Updated: c.Now, Expires: r.Expires,
	}}
	for _, p := range r.Paths {
		p.Checkout, p.Folding = machine+":"+p.Checkout, plaintext.Exact // names here are compared as our own volume does
		k.Paths = append(k.Paths, p)
	}
	return k, nil
}

func checkLinked(r api.LinkedClaim) error {
	err := cmp.Or(checkNote("the reason", r.Reason, api.MaxNote), checkNote("the label", r.Label, api.MaxNote/2),
		checkNote("the activity", r.Activity, api.MaxNote/2), checkNote("the type", r.Type, api.MaxPattern),
		checkNote("the key", r.Key, api.MaxLabel), checkNote("the state", r.State, api.MaxLabel))
	switch {
	case err != nil:
		return err
	case r.Kind != api.PathClaim && len(r.Paths) > 0:
		return api.Errorf(api.InvalidArgument, "only a path claim has paths")
	case r.Kind == api.WorkLease:
		return cmp.Or(checkKey("the resource's type", r.Type), checkKey("the resource's key", r.Key), checkState(r.State))
	case r.Kind == api.ExperimentClaim && !isExperiment(r.Key):
		return api.Errorf(api.InvalidArgument, "%.40q is no experiment's number", r.Key)
	case r.Kind == api.ExperimentClaim:
		return nil
	}
	for _, p := range r.Paths {
		if _, err := pattern.Compile(p); err != nil {
			return err
		}
		if err := api.CheckLine("a checkout", p.Checkout, 4*api.MaxPattern); err != nil {
			return err
		}
	}
	return checkCount(r.Paths)
}
