package hooks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
	"agentmail/integrations/shell"
)

// A ruling is what the guard has to say of a tool call, if anything.
type ruling struct {
	deny bool
	text string
}

// A guard judges one tool call.
type guard struct {
	Hook
	// program is nil for a harness that we do not know.
	program harness.Harness
	caller  api.Caller
	use     harness.ToolUse
}

// manyFiles is where an edit may take too long to check.
const manyFiles = 100

// newGuard reports false if the payload names no session, or is not that of a hook before a tool.
func (h Hook) newGuard() (guard, bool) {
	g := guard{Hook: h, program: h.harness()}
	if g.program == nil {
		anyTool := harness.Tool{File: "file_path", Patch: "patch", Command: "command"}
		g.use = anyTool.Decode(h.Payload.Get("tool_input"), h.Payload.Get("cwd").Str)
		g.caller = h.plainCaller()
		return g, true
	}
	event := g.program.Decode(h.Payload)
	g.use = g.program.DecodeTool(h.Payload)
	session := h.Self.SessionIn(g.program, h.Self.HookHost(g.program), event.SessionID)
	g.caller = api.Caller{Via: api.ViaHook, As: h.As, Place: resolve.Here(event.Dir), Session: session, Subagent: event.Subagent}
	return g, event.SessionID != "" && mayPrecedeTool(event)
}

// mayPrecedeTool allows for a harness whose hook before a tool is also its only sign of an approval.
func mayPrecedeTool(event harness.Event) bool {
	return event.Moment == "" || event.Moment == api.Answered
}

// Guard returns what the hook should print before a tool runs, which is nothing unless
// that would touch another's work. What it found before a fault is returned with the error.
func (h Hook) Guard(ctx context.Context) (string, error) {
	g, known := h.newGuard()
	if !known {
		return "", nil
	}
	effects := h.effectsOf(ctx, g.use)
	var unnoted error
	if g.caller.Subagent != "" && (g.use.MCP || effects.RunsUs) {
		_, unnoted = api.NoteSubagentCall.Call(ctx, h.Service, g.caller, api.SubagentCall{ID: g.use.ID, Shell: !g.use.MCP})
	}
	if effects.ReadOnly {
		return "", unnoted
	}
	go warmUp()
	// The files are looked at while the claims are.
	looking, stop := context.WithCancel(ctx)
	defer stop()
	looked := make(chan sights, 1)
	go func() { looked <- g.look(looking, effects) }()
	r, err := g.byClaims(ctx, effects)
	if !r.deny {
		seen := <-looked
		if len(seen.views) > 0 {
			r, seen.err = g.byWork(ctx, effects, seen, r)
		}
		err = errors.Join(err, seen.err)
	}
	text := g.encode(r)
	if text == "" && r.text != "" {
		_, unkept := api.DeferWarning.Call(ctx, h.Service, g.caller, api.Warning{Text: r.text})
		err = errors.Join(err, unkept)
	}
	return text, errors.Join(unnoted, err)
}

// Brace is for a payload so large that the rest of it may not be read in time, or at all.
func (h Hook) Brace(ctx context.Context) {
	if g, known := h.newGuard(); known && g.use.Edits {
		g.brace(ctx)
	}
}

// encode returns "" for a warning that the harness cannot take before the tool runs.
func (g guard) encode(r ruling) string {
	warner, canWarn := g.program.(harness.Warner)
	switch text := harness.Prefix + r.text; {
	case r.text == "":
	case g.program == nil:
		return text
	case r.deny:
		return g.program.EncodeDenial(text)
	case canWarn:
		return warner.EncodeWarning(text)
	}
	return ""
}

// brace has a denial ready if an edit that is slow to check could touch a claimed file.
func (g guard) brace(ctx context.Context) {
	named := len(g.use.Files) > 0 && len(g.use.Files) < manyFiles
	req := api.GuardRequest{Provisional: true, Targets: []api.Target{{Place: resolve.Here(g.use.Dir)}}}
	if named {
		req.Targets, _ = harness.Targets(g.use.Files) // the full check reports any fault
	}
	switch verdict, _ := api.GuardEdit.Call(ctx, g.Service, g.caller, req); {
	case verdict.Deny && named:
		g.Meanwhile(g.encode(ruling{true, claimText(verdict, g.use)}))
	case verdict.Deny:
		g.Meanwhile(g.encode(ruling{true, uncheckedText(verdict)}))
	}
}

// byClaims judges the files that an edit tool names, or that a command evidently writes.
func (g guard) byClaims(ctx context.Context, effects shell.Effects) (ruling, error) {
	if len(g.use.Files) >= manyFiles {
		g.brace(ctx)
	}
	targets, unresolved := harness.Targets(g.use.Files)
	for _, w := range effects.Writes {
		target, ok := targetOf(w)
		switch info, err := os.Lstat(target.Path); {
		case !ok:
		case err != nil || !info.IsDir():
			targets = append(targets, target)
		case w.Tree:
			for _, file := range worktree.FilesUnder(target.Path) {
				target.Path = file
				targets = append(targets, target)
			}
		}
	}
	if len(targets) == 0 {
		return ruling{}, unresolved
	}
	verdict, err := api.GuardEdit.Call(ctx, g.Service, g.caller, api.GuardRequest{Targets: targets})
	if err != nil {
		return ruling{}, err
	}
	r := ruling{verdict.Deny, claimText(verdict, g.use)}
	g.Meanwhile(g.encode(r))
	return r, unresolved
}

// sights are a view for each visit of a call, or none if there is no record to keep.
type sights struct {
	visits []*visit
	views  []*worktree.View
	err    error
}

// look sees the files as they are before the call.
func (g guard) look(ctx context.Context, effects shell.Effects) (seen sights) {
	defer func() {
		if raised := recover(); raised != nil {
			seen = sights{err: fmt.Errorf("hit a bug: %v", raised)}
		}
	}()
	if g.Copies == "" {
		return seen
	}
	patience := g.patience(aroundATool)
	seen.visits, _ = visitsOf(ctx, g.caller.Place, g.use, effects) // byClaims reports the same fault
	for _, visit := range seen.visits {
		job := visit.job(patience())
		job.Cautions = len(visit.writes)+len(visit.git)+len(visit.takings) > 0 || visit.removal != ""
		v, err := g.recorder(g.caller).Look(ctx, job)
		if err != nil || v.Off || v.Me == "" {
			return sights{err: err}
		}
		seen.views = append(seen.views, v)
	}
	return seen
}

// byWork judges a call by the uncommitted work that it would reach. Unless it is
// denied, the call is then on record, so that what changes next is its agent's.
func (g guard) byWork(ctx context.Context, effects shell.Effects, seen sights, r ruling) (ruling, error) {
	visits, views, at := seen.visits, seen.views, stakes{subagent: g.caller.Subagent}
	for i, v := range views {
		at.weigh(ctx, visits[i], v)
	}
	if effects.Commits && views[0].Guard == "deny" {
		if news := g.branchNews(ctx, views); news != "" {
			return ruling{true, "Command denied. " + news + " If that is where you mean to commit, run it again."}, nil
		}
	}
	var told api.RecordRequest
	worst, unrecorded := at.worst(), r
	if worst != nil && views[0].Guard != "off" {
		key := repeatKey(g.caller, g.use, worst)
		repeated := slices.ContainsFunc(views, func(v *worktree.View) bool { return slices.Contains(v.Cautions, key) })
		switch {
		case repeated:
			told.Spent, told.Taking = []string{key}, worst.objects
		case worst.harm == edits || views[0].Guard == "warn":
			r.text, told.Cautioned = strings.TrimSpace(r.text+" "+worst.warning()), at.warnings
			unrecorded = r
		default:
			r, told.Cautioned = ruling{true, worst.denial(g.use, true)}, []string{key}
			unrecorded = ruling{true, worst.denial(g.use, false)}
		}
	}
	g.Meanwhile(g.encode(unrecorded))
	var faults []error
	for i, v := range views {
		// A harness that we do not know runs no hook afterwards, so only its edits can be followed.
		if !r.deny && (g.program != nil || g.use.Edits) {
			told.Calls = []api.ToolCall{opening(visits[i], v, g.use, effects)}
		}
		if err := g.record(ctx, v, told); err != nil {
			faults = append(faults, err)
			if v.Fault == nil && i == 0 {
				r = unrecorded
			}
		}
		told = api.RecordRequest{}
	}
	return r, errors.Join(append(faults, g.recordGone(ctx, g.caller, views[0], nil))...)
}

// branchNews is what the agent has yet to hear about its branch, which may have moved since the last hook.
func (g guard) branchNews(ctx context.Context, views []*worktree.View) string {
	for _, v := range views {
		if v.HasMoved() && v.Record(ctx, api.RecordRequest{}) != nil {
			return "" // the record that follows reports the fault
		}
	}
	news, _ := api.TakeBranchNews.Call(ctx, g.Service, g.caller, api.None{}) // a locked store keeps it for a later hook
	return news
}

// opening is the record of a call that is about to run.
func opening(at *visit, v *worktree.View, use harness.ToolUse, effects shell.Effects) api.ToolCall {
	call := at.call(use)
	call.Opened, call.Scanned, call.Recovers = api.At(time.Now()), v.Complete, effects.Recovers
	call.Git, call.Plain = effects.RunsGit, use.Command != "" && !effects.Opaque
	if use.Command == "" {
		return call
	}
	for _, work := range v.Work() {
		own := slices.ContainsFunc(work.Shares, func(s api.Share) bool { return s.Owner.Meets(v.Me) })
		if own && strings.Contains(use.Command, path.Base(string(work.Path))) {
			call.Mentions = append(call.Mentions, work.Path)
		}
	}
	return call
}
