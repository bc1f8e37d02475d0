package claims

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
)

// ImportClaim stores a record unless it is known, and reports whether it was
// new. It takes nothing from anybody: one that meets another's claim is an error.
func ImportClaim(im *roster.Importer, r api.ClaimRecord) (bool, error) {
	c := im.Call
	if c.Imported(api.OfClaim, r.UID) != 0 {
		return false, nil
	}
	project, errProject := im.Project(r.Project)
	owner, errOwner := im.Agent(r.Owner, r.Claim.Created)
	if err := cmp.Or(errProject, errOwner); err != nil {
		return false, err
	}
	b := &bid{claim: &claim{Claim: r.Claim, projectID: project.ID, ownerID: owner}, actor: &roster.Actor{IDs: []int64{owner}}}
	b.ID, b.Paths, b.End, b.Revision, b.Created = 0, nil, nil, max(1, b.Revision), cmp.Or(b.Created, c.Now)
	b.Updated = cmp.Or(b.Updated, b.Created)
	b.Machine = ""
	if err := b.checkRecord(c, r.Claim); err != nil {
		return false, err
	}
	switch {
	case r.Claim.End != nil:
		b.end = *r.Claim.End
		b.end.Time, b.end.How = cmp.Or(b.end.Time, b.Updated), cmp.Or(b.end.How, released)
		if b.isStored(c) {
			return false, nil
		}
	case b.Expires != 0 && b.Expires <= c.Now:
		b.end = api.ClaimEnd{Time: b.Expires, How: expired}
	case len(b.rivals) > 0:
		return false, api.Errorf(api.ClaimConflict, "it conflicts with claim %d, which %q holds here", b.rivals[0].ID, b.rivals[0].owner(c).Name)
	case b.same != nil:
		c.NoteImported(api.OfClaim, r.UID, b.same.ID)
		return false, nil
	case b.isStored(c): // its owner is away, so it is in nobody's way
		return false, nil
	case b.Expires == 0:
		b.restart(c)
	}
	b.save(c)
	b.savePaths(c)
	if b.end.Time != 0 {
		c.Exec("UPDATE claim_paths SET active = 0 WHERE claim_id = ?", b.ID)
	} else {
		c.Exec("UPDATE claims SET imported_at = ? WHERE id = ?", c.Now, b.ID)
	}
	c.NoteImported(api.OfClaim, r.UID, b.ID)
	for _, t := range r.Transfers {
		importTransfer(im, b.claim, t)
	}
	return true, nil
}

// isStored finds a claim that came from this very store, by way of its archive.
func (b *bid) isStored(c *roster.Call) bool {
	return slices.ContainsFunc(load(c, "WHERE owner_id = ? AND ended_at = ? AND created_at = ?", b.ownerID, b.end.Time, b.Created), func(k *claim) bool {
		paths := k.paths(c) // the archive does not keep their order
		return k.projectID == b.projectID && k.Kind == b.Kind && k.Type == b.Type && k.Key == b.Key && k.Reason == b.Reason &&
			len(paths) == len(b.Paths) && !slices.ContainsFunc(paths, func(p api.Path) bool { return !slices.Contains(b.Paths, p) })
	})
}

// checkRecord checks the claim as a request for it would be, and finds its rivals.
func (b *bid) checkRecord(c *roster.Call, k api.Claim) error {
	req := api.AcquireRequest{
		Shared:   k.Shared,
		Paths:    k.Paths,
		Type:     k.Type,
		Key:      k.Key,
		Label:    k.Label,
		Source:   k.Source,
		State:    k.State,
		Activity: k.Activity,
	}
	err := checkNote("the reason", k.Reason, api.MaxNote)
	switch {
	case k.Kind == api.PathClaim && k.End != nil && len(k.Paths) == 0:
		return err // the session bus logged only how many paths there were
	case k.Kind == api.PathClaim:
		return cmp.Or(err, b.forImportedPaths(c, req))
	case k.Kind == api.WorkLease:
		return cmp.Or(err, b.forWork(c, req))
	case k.Kind == api.BuildSlot:
		return cmp.Or(err, b.forSlot(c, req))
	case k.Kind == api.ExperimentClaim && isExperiment(k.Key):
		b.Type = cmp.Or(k.Type, ".")
		b.meetKey(c)
		return err
	}
	return api.Errorf(api.InvalidArgument, "%.40q with the key %.40q is no kind of claim", k.Kind, k.Key)
}

// importTransfer leaves out one whose parties cannot be made, since it is only history.
func importTransfer(im *roster.Importer, k *claim, t api.TransferRecord) {
	holder, errHolder := im.Agent(t.Holder, t.Created)
	requester, errRequester := im.Agent(t.Requester, t.Created)
	if errHolder != nil || errRequester != nil {
		return
	}
	if !slices.Contains([]string{accepted, declined, timedOut}, t.Status) {
		t.Status = superseded
	}
	im.Exec("INSERT INTO transfers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)",
		k.ID, holder, requester, t.Revision, k.Updated, t.Reason, t.Created, t.Deadline, t.Status, cmp.Or(t.Resolved, im.Now), t.Response)
}

func (b *bid) forImportedPaths(c *roster.Call, req api.AcquireRequest) error {
	matches, err := Survey{}.current(c, b.projectID, together(req.Paths))
	if err == nil {
		b.forPaths(c, req, matches[0])
	}
	return err
}
