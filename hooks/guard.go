package hooks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations"
)

// A ruling is what the guard has to say of a tool call, if anything.
type ruling struct {
	deny bool
	text string
}

// A guard judges one tool call.
type guard struct {
	service  api.Service
	caller   api.Caller
	gitLimit func() time.Duration
}

// Guard returns what the hook should print before a tool runs, which is nothing
// unless that would touch another agent's work. What it found before a fault is
// returned with the error. GitLimit is asked only if git has to be run.
func (h Hook) Guard(ctx context.Context, gitLimit func() time.Duration) (string, error) {
	harness := h.harness()
	use := h.toolUse(harness)
	sweeps := SweepsIn(use.Command, use.Dir)
	if len(use.Files) == 0 && len(sweeps) == 0 {
		return "", nil
	}
	g := guard{service: h.Service, gitLimit: gitLimit}
	if harness == nil {
		g.caller = h.plainCaller()
	} else {
		event := harness.Decode(h.Payload)
		if event.SessionID == "" {
			return "", nil
		}
		session := integrations.SessionIn(harness, integrations.HookHost(harness), event.SessionID)
		g.caller = api.Caller{Via: api.ViaHook, As: h.As, Place: integrations.Here(event.Dir), Session: session}
	}

	var r ruling
	var err error
	if len(use.Files) > 0 {
		r, err = g.edit(ctx, use)
	} else {
		r, err = g.sweeps(ctx, sweeps)
	}
	warner, canWarn := harness.(integrations.Warner)
	switch text := integrations.Prefix + r.text; {
	case r.text == "":
		return "", err
	case harness == nil:
		return text, err
	case r.deny:
		return harness.EncodeDenial(text), err
	case canWarn:
		return warner.EncodeWarning(text), err
	}
	_, unkept := api.DeferWarning.Call(ctx, h.Service, g.caller, api.Warning{Text: r.text})
	return "", errors.Join(err, unkept)
}

func (h Hook) toolUse(harness integrations.Harness) integrations.ToolUse {
	if harness != nil {
		return harness.DecodeTool(h.Payload)
	}
	anyTool := integrations.Tool{File: "file_path", Patch: "patch", Command: "command"}
	return anyTool.Decode(h.Payload.Get("tool_input"), h.Payload.Get("cwd").Str)
}

func (g guard) edit(ctx context.Context, use integrations.ToolUse) (ruling, error) {
	var req api.GuardRequest
	var unresolved error
	for _, file := range use.Files {
		if target, err := file.Target(); err == nil {
			req.Targets = append(req.Targets, target)
		} else {
			unresolved = err // which is no reason to overlook the other files
		}
	}
	verdict, err := api.GuardEdit.Call(ctx, g.service, g.caller, req)
	if err != nil {
		return ruling{}, err
	}
	traces, err := g.confirm(ctx, verdict.Traces, "")
	return ruling{verdict.Deny, editText(verdict, traces)}, errors.Join(unresolved, err)
}

// sweeps judges every sweep of a command line, so that one repeat gets past them all.
func (g guard) sweeps(ctx context.Context, sweeps []Sweep) (ruling, error) {
	var deny bool
	var verbs []string
	var atRisk []api.Trace
	var faults []error
	for _, sweep := range sweeps {
		req := sweep.request()
		verdict, err := api.GuardSweep.Call(ctx, g.service, g.caller, req)
		traces, unconfirmed := g.confirm(ctx, verdict.Traces, req.Key)
		faults = append(faults, cmp.Or(err, unconfirmed))
		// A denial that was not recorded would meet the repeat too.
		if len(traces) > 0 && unconfirmed == nil {
			deny, verbs, atRisk = deny || verdict.Deny, append(verbs, sweep.Verb), append(atRisk, traces...)
		}
	}
	return ruling{deny, sweepText(deny, verbs, atRisk)}, errors.Join(faults...)
}

func (s Sweep) request() api.SweepRequest {
	site := integrations.Site{Place: integrations.Here(s.Dir), Dir: s.Dir}
	scope, _ := site.Paths(s.Scope, false) // with an error it is the whole checkout
	for i, p := range scope {
		// To git, the star of *.go also stands for directories.
		if folder, name := path.Split(p.Path); p.Kind == api.GlobPath && strings.HasPrefix(name, "*") {
			scope[i].Path = folder + "**/" + name
		}
	}
	key := sha256.Sum256([]byte(integrations.JSON([]any{s.Verb, s.Discards, site.Place.Checkout, scope})))
	return api.SweepRequest{Checkout: site.Place.Checkout, Scope: scope, Key: fmt.Sprintf("%x", key[:16])}
}

// confirm returns the unheard traces whose files are uncommitted, and tells the engine.
func (g guard) confirm(ctx context.Context, traces []api.Trace, key string) (kept []api.Trace, err error) {
	if len(traces) == 0 {
		return nil, nil
	}
	limited, cancel := context.WithTimeout(ctx, g.gitLimit())
	defer cancel()
	changed, err := uncommitted(limited, traces)
	if err != nil {
		return nil, err
	}
	sorted := api.Confirmation{Key: key}
	for _, t := range traces {
		if !changed[fileOf(t)] {
			sorted.Clean = append(sorted.Clean, t.ID)
		} else if !t.Heard {
			kept, sorted.Uncommitted = append(kept, t), append(sorted.Uncommitted, t.ID)
		}
	}
	if len(kept)+len(sorted.Clean) == 0 {
		return nil, nil
	}
	_, err = api.ConfirmTraces.Call(ctx, g.service, g.caller, sorted)
	return kept, err
}
