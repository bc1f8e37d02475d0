package team

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
)

// A Reservation is a claim on paths.
type Reservation struct {
	ID      int64  `json:"id,string"`
	Agent   string `json:"agentId"`
	Path    string `json:"path"`
	Purpose string `json:"purpose"`
	Mode    string `json:"mode"`
	// Status is active, contested, stale (its owner has exited, or been silent for a day) or released.
	Status  string   `json:"status"`
	Created api.Time `json:"createdAt"`
	Expires api.Time `json:"expiresAt,omitzero"`
}

// isStale reports whether a claim's owner has exited, or been silent for a day.
func isStale(k api.Claim) bool { return k.Owner.Status == api.OwnerOffline || !k.Owner.Presence.Here() }

func reservationOf(k api.Claim) Reservation {
	paths := render.Each(k.Paths, func(p api.Path) string { return "/" + p.Path })
	r := Reservation{k.ID, k.Owner.Name, strings.Join(paths, ", "), k.Reason, "exclusive", "active", k.Created, k.Expires}
	if k.Shared {
		r.Mode = "shared"
	}
	switch {
	case k.End != nil:
		r.Status = "released"
	case isStale(k):
		r.Status = "stale"
	case k.Contested:
		r.Status = "contested"
	}
	return r
}

// PathArgs are those of checkReservation.
type PathArgs struct {
	Path string `json:"path" is:"required" about:"From the project's root; a file, directory or glob"`
}

// ReserveArgs are those of reserveFile.
type ReserveArgs struct {
	By
	PathArgs
	Purpose  string        `json:"purpose"`
	Mode     string        `json:"mode" enum:"exclusive,shared"`
	TTL      time.Duration `json:"expiresIn" about:"Seconds; default 3600"`
	Metadata struct {
		Notes string `json:"notes"`
	} `json:"metadata"`
}

// ReleaseArgs are those of releaseReservation.
type ReleaseArgs struct {
	By
	ID int64 `json:"reservationId" is:"required,claim"`
}

// AuditArgs are those of auditReservations.
type AuditArgs struct {
	Status string `json:"status" enum:"stale,active,all"`
}

// place finds the project that the caller works in, and a path from its root.
func (c Client) place(ctx context.Context, path string) (api.Acting, []api.Path, error) {
	me, err := ask(ctx, c, api.WhoAmI, api.None{})
	if err != nil {
		return api.Acting{}, nil, err
	}
	site, err := c.Site(ctx, me.Project.Key)
	if me.Project.Key == c.Here.Place.Project {
		site, err = c.Here, nil // the caller's own worktree
	}
	if err != nil || path == "" {
		return api.Acting{Project: site.Ref()}, nil, err
	}
	site.Dir = site.Place.Checkout
	paths, err := site.Claimed([]string{site.Rooted(path)}, false)
	return api.Acting{Project: site.Ref()}, paths, err
}

// IsShared reads a reservation's mode. Empty is exclusive.
func IsShared(mode string) (bool, error) {
	shared := strings.EqualFold(mode, "shared")
	if !shared && mode != "" && !strings.EqualFold(mode, "exclusive") {
		return false, api.Errorf(api.InvalidArgument, "%.40q is not a mode; use exclusive or shared", mode)
	}
	return shared, nil
}

// Reserve is reserveFile.
func (c Client) Reserve(ctx context.Context, a ReserveArgs) (Reservation, error) {
	c = c.as(a.Agent)
	shared, err := IsShared(a.Mode)
	if err != nil {
		return Reservation{}, err
	}
	acting, paths, err := c.place(ctx, a.Path)
	if err != nil {
		return Reservation{}, err
	}
	reason := strings.Trim(mailbox.OneLine(a.Purpose+": "+a.Metadata.Notes), ": ")
	got, err := ask(ctx, c, api.Acquire, api.AcquireRequest{
		Acting: acting, Kind: api.PathClaim, Paths: paths, Shared: shared, Reason: reason, TTL: cmp.Or(a.TTL, mailbox.UsualTTL),
	})
	if err != nil {
		return Reservation{}, err
	}
	if !got.Ready() {
		return Reservation{}, api.Errorf(api.ClaimConflict,
			"%s. Nothing was reserved; you will be told when the holder lets go.", render.Conflict(got.Conflicts[0], got.Now))
	}
	if a.Agent != "" {
		c.reservedAs.Store(c.made(got.Claim.ID), got.Claim.Owner.UID)
	}
	return reservationOf(*got.Claim), nil
}

// Checked is the reservation that matters most on a path, and any others.
type Checked struct {
	Status string `json:"status"`
	*Reservation
	Others []Reservation `json:"others,omitempty"`
}

// Check is checkReservation. It reports the caller's own too, since a session may hold several names.
func (c Client) Check(ctx context.Context, a PathArgs) (Checked, error) {
	acting, paths, err := c.place(ctx, a.Path)
	if err != nil {
		return Checked{}, err
	}
	checked, err := api.CheckPaths.Call(ctx, c.Service, api.Caller{}, api.CheckRequest{Acting: acting, Paths: paths})
	if len(checked.Conflicts) == 0 {
		return Checked{Status: "none"}, err
	}
	first := max(0, slices.IndexFunc(checked.Conflicts, api.Conflict.Blocks))
	all := render.Each(checked.Conflicts, func(conflict api.Conflict) Reservation { return reservationOf(conflict.Claim) })
	return Checked{"active", new(all[first]), slices.Delete(all, first, first+1)}, nil
}

// Released is what has just ended.
type Released struct {
	Count        int           `json:"released"`
	Reservations []Reservation `json:"reservations"`
}

func (c Client) release(ctx context.Context, selected api.Selection) (Released, error) {
	list, err := ask(ctx, c, api.Release, api.ReleaseRequest{Selection: selected})
	return Released{len(list.Claims), render.Each(list.Claims, reservationOf)}, err
}

// Release is releaseReservation. The id is enough for a reservation that this connection made under any name.
func (c Client) Release(ctx context.Context, a ReleaseArgs) (Released, error) {
	if agent, made := c.reservedAs.LoadAndDelete(c.made(a.ID)); made && a.Agent == "" {
		a.Agent = agent.(string)
	}
	released, err := c.as(a.Agent).release(ctx, api.Selection{IDs: []int64{a.ID}})
	if api.Is(err, api.Forbidden) && a.Agent == "" {
		err = api.Errorf(api.Forbidden, "%v; if you made it under that name, give the name as agentId", err)
	}
	return released, err
}

// ReleaseAll is releaseAllReservations.
func (c Client) ReleaseAll(ctx context.Context, a By) (Released, error) {
	c = c.as(a.Agent)
	acting, _, err := c.place(ctx, "")
	if err != nil {
		return Released{}, err
	}
	return c.release(ctx, api.Selection{Acting: acting, All: true, Kind: api.PathClaim})
}

// Audit is auditReservations.
func (c Client) Audit(ctx context.Context, a AuditArgs) (Released, error) {
	return c.AuditIn(ctx, api.ProjectRef{}, a.Status)
}

// AuditIn audits a project. A silent owner may still be at work, so only a dead one's are cleared.
func (c Client) AuditIn(ctx context.Context, project api.ProjectRef, status string) (Released, error) {
	audit := Released{Reservations: []Reservation{}}
	status = strings.ToLower(cmp.Or(status, "all"))
	if !slices.Contains([]string{"stale", "active", "all"}, status) {
		return audit, api.Errorf(api.InvalidArgument, "%.40q is not a status; use stale, active or all", status)
	}
	list, err := ask(ctx, c, api.ListClaims, api.ListClaimsRequest{Project: project, Kinds: []api.ClaimKind{api.PathClaim}})
	for _, k := range list.Claims {
		if status != "all" && isStale(k) != (status == "stale") {
			continue
		}
		if status == "stale" && k.Owner.Status == api.OwnerOffline {
			// If the owner has come back meanwhile, it is only listed.
			if ended, err := ask(ctx, c, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{k.ID}}, Recover: true}); err == nil {
				k = ended.Claims[0]
				audit.Count++
			}
		}
		audit.Reservations = append(audit.Reservations, reservationOf(k))
	}
	return audit, err
}
