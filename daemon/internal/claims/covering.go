package claims

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// onlyCovering keeps the claims that cover a path as someone has typed or pasted it, and notes which of their paths do.
func onlyCovering(c *roster.Call, all []api.Claim, written string) (covering []api.Claim) {
	written = regexp.MustCompile(`^file://|(:\d+)+$`).ReplaceAllString(strings.Trim(written, " \t\"'`"), "")
	written = path.Clean(local.ExpandHome(written))
	// The innermost checkout that has it, and its project.
	within := store.First(c.Tx, func(row store.Row) (p api.Place) {
		row.Scan(&p.Checkout, &p.Project)
		return p
	}, "SELECT path, project FROM checkouts WHERE instr(?1 || '/', path || '/') = 1 ORDER BY length(path) DESC LIMIT 1", written)
	matcher := new(pattern.Matcher)
	for _, k := range all {
		for _, held := range k.Paths {
			checkout := held.Checkout
			if within.Project == k.Project.Key {
				checkout = within.Checkout
			}
			if isUnder(matcher, held, written, checkout) {
				k.Matching = append(k.Matching, held.Path)
			}
		}
		if len(k.Matching) > 0 {
			covering = append(covering, k)
		}
	}
	return covering
}

// isUnder takes a path for a file or a glob, or else for a folder that the claim lies in. It looks at no file.
func isUnder(matcher *pattern.Matcher, held api.Path, written, checkout string) bool {
	name := strings.TrimPrefix(written, checkout+"/")
	if name == "." || name == checkout || strings.HasPrefix(held.Path, name+"/") {
		return true
	}
	compiled, err := pattern.Compile(held)
	if err != nil || path.IsAbs(name) {
		return false
	}
	readings := []pattern.Pattern{pattern.File(name)}
	if side, rest, _ := strings.Cut(name, "/"); rest != "" && (side == "a" || side == "b") {
		readings = append(readings, pattern.File(rest)) // from a diff
	}
	if glob, err := pattern.Compile(api.Path{Path: name, Kind: api.GlobPath}); err == nil && local.IsGlob(name) {
		readings = append(readings, glob)
	}
	return slices.ContainsFunc(readings, func(p pattern.Pattern) bool { return matcher.Overlap(compiled, p) })
}

// addWaiters notes on each claim the running agents that it has turned away.
func addWaiters(c *roster.Call, all []api.Claim) {
	type waiter struct {
		claim, agent int64
		wanted       string
	}
	for _, w := range store.All(c.Tx, func(row store.Row) (w waiter) {
		row.Scan(&w.claim, &w.agent, &w.wanted)
		return w
	}, "SELECT claim_id, agent_id, wanted FROM claim_waiters ORDER BY created_at") {
		if i := slices.IndexFunc(all, func(k api.Claim) bool { return k.ID == w.claim }); i >= 0 {
			if a := c.Agent(w.agent); c.Liveness(a) != local.Dead {
				all[i].Waiting = append(all[i].Waiting, api.Waiter{Name: a.Name, Wanted: w.wanted})
			}
		}
	}
}
