package claims

import (
	"fmt"
	"os"
	"path"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

type traceRow struct {
	api.Trace
	agent int64
}

func loadTraces(c *roster.Call, where string, args ...any) []traceRow {
	return store.All(c.Tx, func(row store.Row) (t traceRow) {
		row.Scan(&t.ID, &t.Checkout, &t.Path, &t.agent, &t.Agent, &t.Time)
		return t
	}, "SELECT t.id, t.checkout, t.path, a.id, a.name, t.edited_at FROM traces t JOIN agents a ON a.id = t.agent_id WHERE "+where, args...)
}

// tracesOn returns the others' edits of some files and, by checkout, the files whose edit by the actor is yet to be recorded.
func tracesOn(c *roster.Call, actor *roster.Actor, targets []api.Target) (others []api.Trace, untraced map[string][]string) {
	written, untraced := map[string]string{}, map[string][]string{}
	for _, t := range targets {
		if relative, ok := within(t.Place.Checkout, t.Path); ok {
			written[t.Path], untraced[t.Place.Checkout] = t.Written, append(untraced[t.Place.Checkout], relative)
		}
	}
	for checkout, files := range untraced {
		recorded := map[string]bool{}
		for _, t := range loadTraces(c, "t.checkout = ? AND t.path IN (SELECT value FROM json_each(?))", checkout, store.List(files)) {
			if t.agent == actor.Agent.ID && c.Now.Sub(t.Time).Abs() < traceEvery {
				recorded[t.Path] = true
			}
			if !actor.Is(t.agent) {
				t.Written, t.Heard = written[path.Join(checkout, t.Path)], cautioned(c, actor.Agent.ID, fmt.Sprint("trace ", t.ID)) != 0
				others = append(others, t.Trace)
			}
		}
		untraced[checkout] = slices.DeleteFunc(files, func(file string) bool { return recorded[file] })
	}
	return others, untraced
}

// trace records an agent's edits.
func trace(c *roster.Call, agent int64, byCheckout map[string][]string) {
	for checkout, files := range byCheckout {
		if len(files) > 0 {
			c.Exec("INSERT INTO traces SELECT NULL, ?, value, ?, ? FROM json_each(?) WHERE TRUE ON CONFLICT DO UPDATE SET edited_at = excluded.edited_at",
				checkout, agent, c.Now, store.List(files))
		}
	}
}

// GuardGit implements [api.GuardGit].
func GuardGit(c *roster.Call, req api.GitRequest) (api.Verdict, error) {
	v := api.Verdict{Now: c.Now}
	actor, err := guarded(c)
	if actor == nil {
		return v, err
	}
	record(c, func(*roster.Call, *roster.Actor) {})
	if c.Now.Sub(cautioned(c, actor.Agent.ID, "sweep "+req.Key)).Abs() < repeatWithin {
		return v, nil
	}
	var scope []pattern.Pattern
	for _, p := range req.Scope {
		compiled, err := pattern.Compile(p)
		if err != nil {
			return v, err
		}
		scope = append(scope, compiled)
	}
	var matcher pattern.Matcher
	living := map[int64]bool{}
	for _, t := range loadTraces(c, "t.checkout = ?", req.Checkout) {
		if _, known := living[t.agent]; !known {
			living[t.agent] = !actor.Is(t.agent) && c.Liveness(c.Agent(t.agent)) != local.Dead
		}
		inScope := func(p pattern.Pattern) bool { return matcher.Overlap(p, pattern.File(t.Path)) }
		if living[t.agent] && (len(scope) == 0 || slices.ContainsFunc(scope, inScope)) {
			v.Traces = append(v.Traces, t.Trace)
		}
	}
	v.Deny = c.Settings.EditGuard == "deny" && len(v.Traces) > 0
	return v, nil
}

// ConfirmTraces implements [api.ConfirmTraces].
func ConfirmTraces(c *roster.Call, req api.Confirmation) (api.None, error) {
	actor, err := c.Follow(false)
	if err != nil || actor.Agent == nil {
		return api.None{}, err
	}
	if req.Key == "" {
		for _, id := range req.Uncommitted {
			caution(c, actor.Agent.ID, fmt.Sprint("trace ", id))
		}
	} else if len(req.Uncommitted) > 0 {
		caution(c, actor.Agent.ID, "sweep "+req.Key)
	}
	for _, t := range loadTraces(c, "t.id IN (SELECT value FROM json_each(?))", store.List(req.Clean)) {
		// Whatever is done to a clean file next is new work, whoever does it.
		c.Exec("DELETE FROM cautions WHERE about IN (SELECT 'trace ' || id FROM traces WHERE checkout = ? AND path = ?)", t.Checkout, t.Path)
		if !t.mayBePending(c) {
			c.Exec("DELETE FROM traces WHERE id = ?", t.ID)
		}
	}
	return api.None{}, nil
}

// mayBePending reports whether the file is clean only because the edit, which
// is recorded before it happens, still waits for the person's approval.
func (t traceRow) mayBePending(c *roster.Call) bool {
	if recent := c.Now.Sub(t.Time) < approvalWithin; !recent || c.Caller.Remote {
		return recent
	}
	file, err := os.Stat(path.Join(t.Checkout, t.Path))
	return err != nil || api.At(file.ModTime()).Add(clockGrain) < t.Time
}
