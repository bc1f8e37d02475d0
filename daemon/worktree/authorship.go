package worktree

import (
	"cmp"
	"slices"
	"time"

	"agentmail/daemon/api"
)

// forgottenAfter is when an edit whose second hook has not come may well have failed, or been refused.
const forgottenAfter = 10 * time.Second

// authorOf decides whose change a file shows. An edit tool's file, and a command's evident
// target, is that call's. Anything else may be any open command's, and with none it is the person's.
func (v *View) authorOf(s *sighting) api.Author {
	changed := s.stat.changed
	if !s.stat.exists {
		changed = v.tree.removedBy(s.path)
	}
	reverted := s.now.Matches(s.base)
	// Doubtful calls explain a change only if no other does, and no better than the person would.
	// An edit that may still be waiting for approval is as likely as a command.
	var exact, running, waiting, doubtful []api.Author
	var latestExact api.Time
	for _, call := range v.Calls {
		author := v.Heirs.Of(call.Author)
		target := s.path.Under(call.Targets...) || (reverted && s.path.Under(call.Reverts...))
		// A file may come into view with no change, as when it stops being ignored.
		surelyLater := call.Scanned && (s.known != nil || target || v.head != v.Scan.Head)
		over := call.Closed != 0 && changed > call.Closed.Add(clockGrain) && (s.stat.exists || call.Closed <= v.Scan.Began)
		switch {
		case (call.Edit || call.Plain) && !target, !surelyLater && changed < call.Opened.Add(-clockGrain), over && changed > call.Lingers:
		case call.Edit && (over || (call.Closed == 0 && changed > call.Opened.Add(forgottenAfter))):
			waiting = append(waiting, author)
		case target && !over:
			exact, latestExact = append(exact, author), max(latestExact, cmp.Or(call.Closed, call.Opened))
		case over:
			doubtful = append(doubtful, author)
		default:
			running = append(running, author)
		}
	}
	// A call that has not ended may never have been allowed to run, unlike one that has begun and ended since.
	for _, call := range v.ended {
		if len(exact) > 0 && !call.Edit && !call.Plain && call.Opened > latestExact {
			exact = append(exact, v.Heirs.Of(call.Author))
		}
	}
	switch {
	case len(exact) > 0:
		return api.AnyOf(exact...)
	case len(running) > 0:
		return api.AnyOf(slices.Concat(running, waiting)...)
	}
	return api.AnyOf(append(slices.Concat(waiting, doubtful), api.ThePerson)...)
}

// mover is whose doing it is if the head has moved, and since when they have been at work. A command that
// evidently runs git is the likeliest cause. Any other explains it no better than the person does.
func (v *View) mover() (by api.Author, since api.Time) {
	var evident, others []api.Author
	for _, call := range v.Calls {
		if call.Edit || call.Plain || (call.Closed != 0 && call.Closed <= v.Scan.Began) {
			continue
		}
		since = min(cmp.Or(since, call.Opened), call.Opened)
		if call.Git {
			evident = append(evident, v.Heirs.Of(call.Author))
		} else {
			others = append(others, v.Heirs.Of(call.Author))
		}
	}
	return cmp.Or(api.AnyOf(evident...), api.AnyOf(append(others, api.ThePerson)...)), since
}

// moverOfHead is whose lines become uncommitted when the commit under them goes.
func (v *View) moverOfHead(s *sighting) api.Author {
	if s.known.Head == "" {
		return api.ThePerson
	}
	by, _ := v.mover()
	return by
}

// ownCallNames reports whether the owner of some lines may have changed them itself, with a command that names their file.
func (v *View) ownCallNames(owner api.Author, s *sighting) bool {
	return owner.Meets(s.author) && slices.ContainsFunc(v.Calls, func(call api.ToolCall) bool {
		return owner.Meets(v.Heirs.Of(call.Author)) && slices.Contains(call.Mentions, s.path)
	})
}
