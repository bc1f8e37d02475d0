package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agentmail/daemon/api"
)

// when formats a part of a line that is left out unless it applies.
func when(applies bool, format string, args ...any) string {
	if !applies {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// terms writes those of a claim's terms that are not the usual ones.
func terms(k api.Claim) string {
	const manualDefault = 24 * time.Hour
	text := when(k.Shared, " [shared]") + when(
		k.Contested,
		" [contested]",
	) + when(k.Local, " [this machine only]") + when(
		k.Reason != "",
		" [reason %q]",
		k.Reason,
	)
	if end := k.End; end != nil && end.By != "" {
		return text + fmt.Sprintf(" [%s by %s %s]", end.How, end.By, end.Time) + when(end.Authority != "", " [authority %q]", end.Authority)
	} else if end != nil {
		return text + fmt.Sprintf(" [%s %s]", end.How, end.Time)
	}
	return text + when(k.Expires != 0 && k.Expires.Sub(k.Updated) != manualDefault, " [expires %s]", k.Expires)
}

// Claim writes a claim of any kind, and says if its owner is offline.
func Claim(k api.Claim) string { return claim(k, k.Owner.Status == api.OwnerOffline) }

// ToolClaim is [Claim] with any status of the owner but live.
func ToolClaim(k api.Claim) string { return claim(k, k.Owner.Status != api.OwnerLive) }

func claim(k api.Claim, withStatus bool) string {
	what := Subject(k)
	switch k.Kind {
	case api.WorkLease:
		return lease(k)
	case api.ExperimentClaim:
		what += " (" + cmp.Or(k.Source, k.Type) + ")"
	case api.PathClaim:
		names := make([]string, len(k.Paths))
		for i, p := range k.Paths {
			names[i] = when(i == 0 || p.Kind != k.Paths[i-1].Kind, "%s ", p.Kind) + p.Path
		}
		what = strings.Join(names, ", ")
	}
	return Line(fmt.Sprintf("%d %s — %s [%s]", k.ID, what, k.Owner.Name, k.Created) + when(withStatus, " [owner %s]", k.Owner.Status) + terms(k))
}

func lease(k api.Claim) string {
	what := Subject(k)
	if k.Label != "" {
		what = k.Label + " (" + what + ")"
	}
	return Line(fmt.Sprintf("%d %s/%s — %s%s [updated %s]", k.ID, k.Project.Label, what, k.Owner.Name, progress(k), k.Updated) +
		when(k.Owner.Status == api.OwnerOffline, " [owner offline]") + terms(k))
}

func progress(k api.Claim) string {
	return when(k.State != "", " [%s]", k.State) + when(k.Activity != "", " — %s", k.Activity)
}

// Released writes a claim that the caller has just ended.
func Released(k api.Claim) string {
	k.End, k.Expires = nil, 0
	return "released " + Claim(k)
}

// Coordination writes a claim with its condition and what is known of its owner.
func Coordination(k api.Claim) string {
	kind, _, label := Resource(k)
	o := k.Owner
	owner := fmt.Sprintf("%s (%s%s)", o.Name, OwnerID(o), when(o.PID != 0, "; pid %d", o.PID))
	status := o.Status + when(o.Status != api.OwnerManual && o.Presence.Since != 0, "; last seen %s", o.Presence.Since)
	return Line(fmt.Sprintf("%d %s/%s:%s — %s%s%s [owner %s] [updated %s]%s",
		k.ID, k.Project.Label, kind, label, owner, progress(k), when(k.Condition != "", " [%s]", k.Condition), status, k.Updated, terms(k)))
}

// OwnerID tells one owner from another of the same name.
func OwnerID(o api.Owner) string {
	return cmp.Or(o.Session, when(o.Status == api.OwnerManual, "cli:%s", o.Name), o.UID)
}

// Resource describes what a claim of any kind is on, in the terms of a lease.
func Resource(k api.Claim) (kind, key, label string) {
	kind, key, label = k.Type, k.Key, cmp.Or(k.Label, k.Key)
	switch k.Kind {
	case api.ExperimentClaim:
		kind = "experiment-number"
	case api.BuildSlot:
		kind = string(k.Kind)
	case api.PathClaim:
		kind, key = "edit-set", strings.Join(Each(k.Paths, func(p api.Path) string { return p.Path }), ",")
		label = cmp.Or(when(len(k.Paths) > 1, "%d claimed paths", len(k.Paths)), key)
	}
	return kind, key, label
}

// Granted writes a new path claim, with a line for each path.
func Granted(k api.Claim) string {
	noun, lines := string(k.Paths[0].Kind), make([]string, len(k.Paths))
	for i, p := range k.Paths {
		if p.Kind != k.Paths[0].Kind {
			noun = "path"
		}
		lines[i] = "  " + Line(p.Path)
	}
	count := Count(len(k.Paths), noun)
	if noun == string(api.DirectoryPath) && len(k.Paths) > 1 {
		count = fmt.Sprint(len(k.Paths), " directories")
	}
	return fmt.Sprintf("%s claimed (claim %d):\n%s", count, k.ID, strings.Join(lines, "\n"))
}

// Asides lists what the new owner of a claim should also know.
func Asides(got api.Acquired) (lines []string) {
	for _, overlap := range got.Overlaps {
		lines = append(lines, Conflict(overlap, got.Now))
	}
	if got.Unlisted > 0 {
		lines = append(lines, "and "+Count(got.Unlisted, "more claim")+"; 'agent-mail check' lists them all")
	}
	for _, work := range got.Underway {
		lines = append(lines, fmt.Sprintf("%q has uncommitted work in %s of these, and has been told of your claim; agree with it before you rewrite that",
			work.Agent, Count(work.Files, "file")))
	}
	for _, k := range got.Taken {
		lines = append(lines, fmt.Sprintf("took over claim %d (%s) from %s, which is %s%s",
			k.ID, Subject(k), k.Owner.Name, k.Owner.Presence.State, when(k.Activity != "", "; its note was %q", k.Activity)))
	}
	return lines
}
