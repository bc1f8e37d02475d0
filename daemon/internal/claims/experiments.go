package claims

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
)

func isExperiment(key string) bool {
	digits, ok := strings.CutPrefix(key, "EXP-")
	return ok && digits != "" && len(digits) <= 9 && strings.Trim(digits, "0123456789") == ""
}

func experimentNumber(key string) int {
	n, _ := strconv.Atoi(key[len("EXP-"):]) // every key is ours, and a number
	return n
}

// forExperiment takes the next number.
func (b *bid) forExperiment(c *roster.Call, req api.AcquireRequest) error {
	if c.Caller.Remote {
		return api.Errorf(api.LocalOnly, "the next number depends on the notebook's files, which are not on the daemon's machine; use a work lease")
	}
	if req.Looked == 0 || !filepath.IsAbs(req.Source) {
		return api.Errorf(api.InvalidArgument, "the request does not say what the notebook holds; restart the session, whose tools are of an older version")
	}
	numbers := []int{req.Highest}
	// Every checkout's copy of one notebook shares a sequence.
	b.Source, b.Type = req.Source, "."
	if relative, ok := within(cmp.Or(req.Project.Place.Checkout, c.Caller.Place.Checkout), req.Source); ok {
		b.Type = relative
	}
	// A number that was used in another checkout stays used, though its file is not here yet.
	// Nor has the caller seen the file of one that was released after it looked.
	for _, k := range load(c, "WHERE project_id = ? AND kind = ? AND type = ? AND (ended_at = 0 OR ended_at >= ? OR source != ?)",
		b.projectID, b.Kind, b.Type, req.Looked, b.Source) {
		numbers = append(numbers, experimentNumber(k.Key))
	}
	number, err := b.needNumber(c, slices.Max(numbers)+1)
	b.Key = fmt.Sprintf("EXP-%03d", number)
	return err
}
