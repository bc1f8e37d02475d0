package mailbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

const (
	// UsualTTL is how long a reservation lasts, unless the call says.
	UsualTTL       = time.Hour
	usualExtension = 30 * time.Minute
)

// A Reservation is a claim on one path, or a build slot.
type Reservation struct {
	ID        int64  `json:"id"`
	Agent     string `json:"agent"`
	Pattern   string `json:"path_pattern,omitzero"`
	Slot      string `json:"slot,omitzero"`
	Exclusive bool   `json:"exclusive"`
	Reason    string `json:"reason"`
	// Contested is true while an earlier one keeps it from blocking anybody.
	Contested bool      `json:"contested,omitzero"`
	Created   api.Time  `json:"created_ts"`
	Expires   *api.Time `json:"expires_ts"`
	Released  api.Time  `json:"released_ts,omitzero"`
}

// ReservationsOf converts claims. One on several paths gives several, with one id.
func ReservationsOf(claims ...api.Claim) []Reservation {
	all := []Reservation{}
	for _, k := range claims {
		r := Reservation{
			ID: k.ID, Agent: compact(k.Owner.Name), Exclusive: !k.Shared, Reason: k.Reason, Contested: k.Contested, Created: k.Created, Expires: orNull(k.Expires),
		}
		if k.End != nil {
			r.Released = k.End.Time
		}
		if k.Kind != api.PathClaim {
			r.Slot = k.Key
			all = append(all, r)
		}
		for _, p := range k.Paths {
			r.Pattern = p.Path
			all = append(all, r)
		}
	}
	return all
}

// A Conflict is a path or slot that others hold.
type Conflict struct {
	Path    string   `json:"path,omitzero"`
	Slot    string   `json:"slot,omitzero"`
	Holders []string `json:"holders"`
	// Details say, for each of their claims, why, for how long, and what to do.
	Details []string `json:"details"`
}

func conflictsOf(got api.Acquired, slot string) []Conflict {
	met := slices.Concat(got.Conflicts, got.Overlaps)
	if len(met) == 0 {
		return []Conflict{}
	}
	c := Conflict{Path: met[0].Path, Slot: slot}
	for _, other := range met {
		if name := compact(other.Claim.Owner.Name); !slices.Contains(c.Holders, name) {
			c.Holders = append(c.Holders, name)
		}
		c.Details = append(c.Details, render.Conflict(other, got.Now))
	}
	return []Conflict{c}
}

// Terms are who reserves a path or a slot, and how.
type Terms struct {
	By
	TTL       time.Duration `json:"ttl_seconds" about:"Default 3600"`
	Exclusive *bool         `json:"exclusive" about:"Default true"`
	Reason    string        `json:"reason" is:"label"`
}

// ReserveArgs are those of file_reservation_paths.
type ReserveArgs struct {
	Terms
	Paths []string `json:"paths" is:"required"`
}

func (a Terms) request(s actor, kind api.ClaimKind) api.AcquireRequest {
	return api.AcquireRequest{
		Acting: api.Acting{Project: s.project()}, Kind: kind, TTL: cmp.Or(a.TTL, UsualTTL),
		Shared: a.Exclusive != nil && !*a.Exclusive, Reason: OneLine(a.Reason),
	}
}

// Reserved is what was granted, which is everything, and who else holds it.
type Reserved struct {
	Acting
	Granted   []Reservation `json:"granted"`
	Conflicts []Conflict    `json:"conflicts"`
	// made lists those of Granted that the agent did not hold already.
	made []int64
}

// Reserve is file_reservation_paths.
func (c Client) Reserve(ctx context.Context, a ReserveArgs) (Reserved, error) {
	result := Reserved{Granted: []Reservation{}, Conflicts: []Conflict{}}
	s, err := c.asAgent(ctx, a.By)
	if err != nil {
		return result, err
	}
	for _, path := range a.Paths {
		if strings.Contains(path, ", ") && !strings.Contains(path, "{") {
			return result, api.Errorf(api.InvalidArgument,
				"%.80q looks like several paths; give each as its own item of the list, or write ? for a comma in a name", path)
		}
	}
	req := a.request(s, api.PathClaim)
	if req.Paths, err = s.site.Claimed(a.Paths, false); err != nil {
		return result, err
	}
	all, err := ask(s, api.Reserve, req)
	for _, got := range all {
		result.UID = got.Claim.Owner.UID
		if got.Claim.Revision == 1 {
			result.made = append(result.made, got.Claim.ID)
		}
		result.Granted, result.Conflicts = append(result.Granted, ReservationsOf(*got.Claim)...), append(result.Conflicts, conflictsOf(got, "")...)
	}
	return result, err
}

// WhichArgs select an agent's reservations: those given, or else all.
type WhichArgs struct {
	By
	Paths []string `json:"paths" slips:"path,path_pattern,file_reservation_paths"`
	IDs   []int64  `json:"file_reservation_ids" is:"claim,integer" slips:"file_reservation_id,reservation_ids,reservation_id,ids,id"`
	// All only says that leaving out the others was meant.
	All bool `json:"all"`
	// slot, if set, selects a build slot instead.
	slot string
}

func (c Client) selection(ctx context.Context, a WhichArgs) (s actor, selected api.Selection, err error) {
	if s, err = c.asAgent(ctx, a.By); err != nil {
		return s, selected, err
	}
	selected = api.Selection{Acting: api.Acting{Project: s.project()}, IDs: a.IDs, Loose: true, Kind: api.PathClaim, All: len(a.Paths)+len(a.IDs) == 0}
	if a.slot != "" {
		selected.Kind, selected.Key = api.BuildSlot, a.slot
	}
	selected.Paths, err = s.site.Claimed(a.Paths, false)
	return s, selected, err
}

// Released is what has just ended.
type Released struct {
	Count        int           `json:"released"`
	At           api.Time      `json:"released_at"`
	Reservations []Reservation `json:"reservations"`
}

func releasedOf(list api.ClaimList) Released {
	all := ReservationsOf(list.Claims...)
	return Released{len(all), list.Now, all}
}

// Release is release_file_reservations.
func (c Client) Release(ctx context.Context, a WhichArgs) (Released, error) {
	s, selected, err := c.selection(ctx, a)
	if err != nil {
		return Released{}, err
	}
	list, err := ask(s, api.Release, api.ReleaseRequest{Selection: selected})
	return releasedOf(list), err
}

// Renewed is what has been given more time.
type Renewed struct {
	Count        int           `json:"renewed"`
	Reservations []Reservation `json:"reservations"`
}

// An Extension is how much time to add.
type Extension struct {
	Extend time.Duration `json:"extend_seconds" about:"Default 1800"`
}

// RenewArgs are those of renew_file_reservations.
type RenewArgs struct {
	WhichArgs
	Extension
}

// Renew is renew_file_reservations.
func (c Client) Renew(ctx context.Context, a RenewArgs) (Renewed, error) {
	s, selected, err := c.selection(ctx, a.WhichArgs)
	if err != nil {
		return Renewed{}, err
	}
	list, err := ask(s, api.Renew, api.RenewRequest{Selection: selected, Extend: cmp.Or(a.Extend, usualExtension)})
	all := ReservationsOf(list.Claims...)
	return Renewed{len(all), all}, err
}

// ForceArgs are those of force_release_file_reservation.
type ForceArgs struct {
	By
	ID   int64  `json:"file_reservation_id" is:"required,claim,integer"`
	Note string `json:"note" about:"Why"`
	// Notify is accepted, but the holder is always told.
	Notify bool `json:"notify_previous"`
}

// ForceRelease is force_release_file_reservation.
func (c Client) ForceRelease(ctx context.Context, a ForceArgs) (Released, error) {
	s, err := c.asAgent(ctx, a.By)
	if err != nil {
		return Released{}, err
	}
	// Every kind of claim, in every project, shares one sequence of ids, so a slip could hit any.
	found, err := ask(s, api.ListClaims, api.ListClaimsRequest{ID: a.ID, Kinds: []api.ClaimKind{api.PathClaim}})
	if err == nil && (len(found.Claims) == 0 || found.Claims[0].Project.Key != s.site.Place.Project) {
		err = api.Errorf(api.NotFound, "this project has no file reservation %d; %sfile_reservations/{slug} lists them", a.ID, Scheme)
	}
	if err != nil {
		return Released{}, err
	}
	authority := cmp.Or(OneLine(a.Note), "none given")
	list, err := ask(s, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{a.ID}}, Authority: authority})
	return releasedOf(list), err
}

// Reservations lists a project's, oldest first: the active ones and, if asked, the newest that are over.
func (c Client) Reservations(ctx context.Context, in In, activeOnly bool) ([]Reservation, error) {
	s, err := c.asNobody(ctx, in)
	if err != nil {
		return []Reservation{}, err
	}
	req := api.ListClaimsRequest{Project: s.project(), Kinds: []api.ClaimKind{api.PathClaim}}
	active, err := ask(s, api.ListClaims, req)
	var over api.ClaimList
	req.Ended = true
	if err == nil && !activeOnly {
		over, err = ask(s, api.ListClaims, req)
	}
	all := slices.DeleteFunc(slices.Concat(over.Claims, active.Claims), func(k api.Claim) bool {
		return activeOnly && k.Owner.Status == api.OwnerOffline // it blocks nobody
	})
	slices.SortFunc(all, func(a, b api.Claim) int { return cmp.Compare(a.ID, b.ID) })
	return ReservationsOf(all...), err
}
