package hooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
)

// A ruling is what the guard has to say of a tool call, if anything.
type ruling struct {
	deny bool
	text string
}

// A guard judges one tool call.
type guard struct {
	service api.Service
	// harness is nil for one that we do not know.
	harness  harness.Harness
	caller   api.Caller
	gitLimit func() time.Duration
	// meanwhile takes what to print if the check gets no further.
	meanwhile func(string)
}

// manyFiles is where an edit may take too long to check.
const manyFiles = 100

// newGuard reports false if the payload names no session.
func (h Hook) newGuard(program harness.Harness) (guard, bool) {
	g := guard{service: h.Service, harness: program, meanwhile: h.Meanwhile}
	if program == nil {
		g.caller = h.plainCaller()
		return g, true
	}
	event := program.Decode(h.Payload)
	session := harness.SessionIn(program, harness.HookHost(program), event.SessionID)
	g.caller = api.Caller{Via: api.ViaHook, As: h.As, Place: resolve.Here(event.Dir), Session: session}
	return g, event.SessionID != ""
}

// Guard returns what the hook should print before a tool runs, which is nothing
// unless that would touch another agent's work. What it found before a fault is
// returned with the error. GitLimit is asked only if git has to be run.
func (h Hook) Guard(ctx context.Context, gitLimit func() time.Duration) (string, error) {
	harness := h.harness()
	use := h.toolUse(harness)
	gitCommands := GitCommandsIn(use.Command, use.Dir)
	if len(use.Files) == 0 && len(gitCommands) == 0 {
		return "", nil
	}
	g, known := h.newGuard(harness)
	if !known {
		return "", nil
	}
	g.gitLimit = gitLimit

	var r ruling
	var err error
	if len(use.Files) > 0 {
		r, err = g.edit(ctx, use)
	} else {
		r, err = g.gitCommands(ctx, gitCommands)
	}
	text := g.encode(r)
	if text == "" && r.text != "" {
		_, unkept := api.DeferWarning.Call(ctx, h.Service, g.caller, api.Warning{Text: r.text})
		err = errors.Join(err, unkept)
	}
	return text, err
}

// Brace is for a payload so large that the rest of it may not be read in time, or at all.
func (h Hook) Brace(ctx context.Context) {
	harness := h.harness()
	use := h.toolUse(harness)
	if g, known := h.newGuard(harness); known && use.Edits {
		g.brace(ctx, use)
	}
}

// encode returns "" for a warning that the harness cannot take before the tool runs.
func (g guard) encode(r ruling) string {
	warner, canWarn := g.harness.(harness.Warner)
	switch text := harness.Prefix + r.text; {
	case r.text == "":
	case g.harness == nil:
		return text
	case r.deny:
		return g.harness.EncodeDenial(text)
	case canWarn:
		return warner.EncodeWarning(text)
	}
	return ""
}

func (h Hook) toolUse(program harness.Harness) harness.ToolUse {
	if program != nil {
		return program.DecodeTool(h.Payload)
	}
	anyTool := harness.Tool{File: "file_path", Patch: "patch", Command: "command"}
	return anyTool.Decode(h.Payload.Get("tool_input"), h.Payload.Get("cwd").Str)
}

// brace has a denial ready if an edit that is slow to check could touch a claimed file.
func (g guard) brace(ctx context.Context, use harness.ToolUse) {
	named := len(use.Files) > 0 && len(use.Files) < manyFiles
	req := api.GuardRequest{Provisional: true, Targets: []api.Target{{Place: resolve.Here(use.Dir)}}}
	if named {
		req.Targets, _ = harness.Targets(use.Files) // the full check reports any fault
	}
	switch verdict, _ := api.GuardEdit.Call(ctx, g.service, g.caller, req); {
	case verdict.Deny && named:
		g.meanwhile(g.encode(ruling{true, editText(verdict, nil)}))
	case verdict.Deny:
		g.meanwhile(g.encode(ruling{true, uncheckedText(verdict)}))
	}
}

func (g guard) edit(ctx context.Context, use harness.ToolUse) (ruling, error) {
	if len(use.Files) >= manyFiles {
		g.brace(ctx, use)
	}
	targets, unresolved := harness.Targets(use.Files)
	verdict, err := api.GuardEdit.Call(ctx, g.service, g.caller, api.GuardRequest{Targets: targets})
	if err != nil {
		return ruling{}, err
	}
	g.meanwhile(g.encode(ruling{verdict.Deny, editText(verdict, nil)}))
	traces, sorted, err := g.askGit(ctx, verdict.Traces)
	r := ruling{verdict.Deny, editText(verdict, traces)}
	if len(traces)+len(sorted.Clean) > 0 {
		g.meanwhile(g.encode(r))
		_, err = api.ConfirmTraces.Call(ctx, g.service, g.caller, sorted)
	}
	return r, errors.Join(unresolved, err)
}

// gitCommands judges every gitCommand of a command line, so that one repeat gets past them all.
func (g guard) gitCommands(ctx context.Context, gitCommands []GitCommand) (ruling, error) {
	var risks []risk
	var faults []error
	for _, gitCommand := range gitCommands {
		req := gitCommand.request()
		verdict, err := api.GuardGit.Call(ctx, g.service, g.caller, req)
		faults = append(faults, err)
		if len(verdict.Traces) > 0 {
			risks = append(risks, risk{verb: gitCommand.Verb, key: req.Key, deny: verdict.Deny, traces: verdict.Traces, unsure: true})
		}
	}
	if len(risks) == 0 {
		return ruling{}, errors.Join(faults...)
	}
	g.meanwhile(g.encode(gitRuling(risks, false)))

	// Edits that git does not clear in time are taken to be uncommitted.
	limited, cancel := context.WithTimeout(ctx, g.gitLimit())
	defer cancel()
	var confirmations []api.Confirmation
	for i, r := range risks {
		traces, sorted, err := g.askGit(limited, r.traces)
		faults = append(faults, err)
		if err == nil {
			risks[i].traces, risks[i].unsure = traces, false
		} else {
			sorted.Uncommitted = []int64{r.traces[0].ID}
		}
		sorted.Key = r.key
		confirmations = append(confirmations, sorted)
	}
	g.meanwhile(g.encode(gitRuling(risks, false)))

	recorded := true
	for _, sorted := range confirmations {
		_, err := api.ConfirmTraces.Call(ctx, g.service, g.caller, sorted)
		recorded, faults = recorded && err == nil, append(faults, err)
	}
	return gitRuling(risks, recorded), errors.Join(faults...)
}

func (s GitCommand) request() api.GitRequest {
	site := resolve.Site{Place: resolve.Here(s.Dir), Dir: s.Dir}
	scope, _ := site.Paths(s.Scope, false) // with an error it is the whole checkout
	for i, p := range scope {
		// To git, the star of *.go also stands for directories.
		if folder, name := path.Split(p.Path); p.Kind == api.GlobPath && strings.HasPrefix(name, "*") {
			scope[i].Path = folder + "**/" + name
		}
	}
	key := sha256.Sum256([]byte(harness.JSON([]any{s.Verb, s.Discards, site.Place.Checkout, scope})))
	return api.GitRequest{Checkout: site.Place.Checkout, Scope: scope, Key: fmt.Sprintf("%x", key[:16])}
}

// askGit returns the unheard traces whose files are uncommitted, and what to tell the engine.
func (g guard) askGit(ctx context.Context, traces []api.Trace) (kept []api.Trace, sorted api.Confirmation, err error) {
	if len(traces) == 0 {
		return nil, sorted, nil
	}
	limited, cancel := context.WithTimeout(ctx, g.gitLimit())
	defer cancel()
	changed, err := uncommitted(limited, traces)
	if err != nil {
		return nil, sorted, err
	}
	for _, t := range traces {
		if !changed[fileOf(t)] {
			sorted.Clean = append(sorted.Clean, t.ID)
		} else if !t.Heard {
			kept, sorted.Uncommitted = append(kept, t), append(sorted.Uncommitted, t.ID)
		}
	}
	return kept, sorted, nil
}
