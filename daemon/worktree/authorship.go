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
	for _, call := range v.Calls {
		author := v.Heirs.Of(call.Author)
		target := s.path.Under(call.Targets...) || (reverted && s.path.Under(call.Reverts...))
		// A file may come into view with no change, as when it stops being ignored.
		surelyLater := call.Scanned && (s.known != nil || target || v.head != v.Scan.Head)
		over := call.Closed != 0 && changed > call.Closed.Add(clockGrain) && (s.stat.exists || call.Closed <= v.Scan.Began)
		switch {
		case call.Edit && !target, !surelyLater && changed < call.Opened.Add(-clockGrain), over && changed > call.Lingers:
		case call.Edit && (over || (call.Closed == 0 && changed > call.Opened.Add(forgottenAfter))):
			waiting = append(waiting, author)
		case target:
			exact = append(exact, author)
		case over:
			doubtful = append(doubtful, author)
		default:
			running = append(running, author)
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

// moverOfHead is whose lines become uncommitted when the commit under them goes.
func (v *View) moverOfHead(s *sighting) api.Author {
	var running []api.Author
	for _, call := range v.Calls {
		if !call.Edit && s.known.Head != "" && (call.Closed == 0 || call.Closed > v.Scan.Began) {
			running = append(running, v.Heirs.Of(call.Author))
		}
	}
	return cmp.Or(api.AnyOf(running...), api.ThePerson)
}

// ownCallNames reports whether the owner of some lines may have changed them itself, with a command that names their file.
func (v *View) ownCallNames(owner api.Author, s *sighting) bool {
	return owner.Meets(s.author) && slices.ContainsFunc(v.Calls, func(call api.ToolCall) bool {
		return owner.Meets(v.Heirs.Of(call.Author)) && slices.Contains(call.Mentions, s.path)
	})
}
