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
func onlyCovering(all []api.Claim, written string) (covering []api.Claim) {
	written = regexp.MustCompile(`(:\d+)+$`).ReplaceAllString(strings.Trim(written, " \t\"'`"), "")
	written = local.ExpandHome(written)
	matcher := new(pattern.Matcher)
	for _, k := range all {
		for _, held := range k.Paths {
			compiled, err := pattern.Compile(held)
			if err == nil && slices.ContainsFunc(readingsOf(written, held.Checkout), func(p pattern.Pattern) bool { return matcher.Overlap(compiled, p) }) {
				k.Matching = append(k.Matching, held.Path)
			}
		}
		if len(k.Matching) > 0 {
			covering = append(covering, k)
		}
	}
	return covering
}

// readingsOf lists what a path may mean within a checkout, without a look at its files.
func readingsOf(written, checkout string) (readings []pattern.Pattern) {
	name := strings.TrimPrefix(path.Clean(written), checkout+"/")
	if path.IsAbs(name) {
		return nil
	}
	kinds := []api.PathKind{api.FilePath}
	if local.IsGlob(name) {
		kinds = append(kinds, api.GlobPath)
	} else if strings.HasSuffix(written, "/") || path.Ext(name) == "" {
		kinds = append(kinds, api.DirectoryPath)
	}
	for _, kind := range kinds {
		if compiled, err := pattern.Compile(api.Path{Path: name, Kind: kind}); err == nil {
			readings = append(readings, compiled)
		}
	}
	return readings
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
