package render

import (
	"cmp"
	"fmt"
	"strings"

	"agentmail/daemon/api"
)

// Subject names what a claim is on.
func Subject(k api.Claim) string {
	switch k.Kind {
	case api.PathClaim:
		var names []string
		for _, p := range k.Paths {
			names = append(names, p.Path)
		}
		return Line(Some(names))
	case api.WorkLease:
		return Line(k.Type + ":" + k.Key)
	case api.BuildSlot:
		return Line("slot " + k.Key)
	}
	return k.Key
}

// TimeLeft says how long a claim lasts.
func TimeLeft(expires, now api.Time) string {
	if expires == 0 {
		return "until it lets go or exits"
	}
	return Age(expires.Sub(now)) + " left"
}

// Conflict says who holds something and why, for how long, and what to do. It
// quotes the holder's reason, so it is for tool results and terminals only.
func Conflict(c api.Conflict, now api.Time) string {
	k := c.Claim
	what := Line(c.Path) + " is claimed by"
	switch {
	case k.Kind == api.WorkLease:
		what = Subject(k) + " is being worked by"
	case k.Kind != api.PathClaim:
		what = Subject(k) + " is held by"
	case k.Machine != "":
		what = Line(c.Path) + " is also claimed, on another machine, by"
	case c.Elsewhere:
		what = Line(c.Path) + " is also claimed, in another checkout, by"
	}
	facts := []string{Presence(k.Owner.Presence, now), TimeLeft(k.Expires, now)}
	if k.Shared {
		facts = append(facts, "shared")
	}
	if k.Contested {
		facts = append(facts, "contested, so it blocks nobody yet")
	}
	if k.Kind == api.PathClaim && Subject(k) != Line(c.Path) {
		facts = append(facts, "in a claim on "+Subject(k))
	}
	if k.Reason != "" {
		facts = append(facts, fmt.Sprintf("reason %q", k.Reason))
	}
	return fmt.Sprintf("%s %s (%d); %s; %s", what, k.Owner.Name, k.ID, strings.Join(facts, ", "), advice(c))
}

func advice(c api.Conflict) string {
	switch k := c.Claim; {
	case c.Elsewhere && k.Kind == api.WorkLease:
		return "yours holds on this machine only, so you may both be doing it"
	case k.Machine != "" && k.Kind == api.WorkLease:
		return "write to it, or recover the lease with an authority from the user"
	case c.Elsewhere:
		return "expect to merge with its changes"
	case k.Kind == api.WorkLease:
		return "write to it, or request a transfer"
	case k.Owner.Status == api.OwnerUnverifiable:
		return "its process cannot be seen from here, so write to it, or recover the claim with an authority from the user"
	case k.Owner.Status == api.OwnerManual:
		return "it has no session, so wait, or recover the claim with an authority from the user"
	case k.Kind == api.BuildSlot:
		return "it is free once that command ends"
	}
	return "write to it, or do other work until it lets go"
}

// Done writes a lease whose task has just been finished.
func Done(k api.Claim) string { return Subject(k) + " is done" }

// BriefClaim writes a claim for a model, in as few words as will do.
func BriefClaim(k api.Claim, here api.Place, now api.Time) string {
	facts := []string{Presence(k.Owner.Presence, now)}
	add := func(applies bool, fact string) {
		if applies {
			facts = append(facts, fact)
		}
	}
	add(k.Project.Key != here.Project, "in "+k.Project.Label)
	add(k.Project.Key == here.Project && len(k.Paths) > 0 && k.Paths[0].Checkout != here.Checkout, "in another checkout")
	add(k.Expires != 0, TimeLeft(k.Expires, now))
	add(k.Shared, "shared")
	add(k.Contested, "contested, so it blocks nobody yet")
	add(k.Owner.Status == api.OwnerOffline, "so it blocks nobody")
	why := cmp.Or(k.Reason, k.Activity, k.Label)
	return Line(
		fmt.Sprintf("%d %s: %s%s (%s)%s", k.ID, Subject(k), k.Owner.Name, when(k.Owner.You, " (you)"), strings.Join(facts, ", "), when(why != "", " %q", why)),
	)
}
