package resolve

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// Examine adds to claims' conditions what only their files can tell, since the daemon stays out of project folders.
func Examine(claims []api.Claim) {
	for i, k := range claims {
		if k.Condition == api.ConditionHealthy && !k.Afar {
			claims[i].Condition = conditionOfFiles(k)
		}
	}
}

func conditionOfFiles(k api.Claim) api.Condition {
	switch {
	case k.Kind == api.ExperimentClaim:
		numbers, err := experimentsIn(k.Source)
		if number, _ := strconv.Atoi(strings.TrimPrefix(k.Key, "EXP-")); slices.Contains(numbers, number) {
			return api.ConditionMaterialized
		}
		if err == nil || provesAbsence(err) {
			return api.ConditionAwaiting
		}
	case k.Source != "" && isAbsent(k.Source):
		return api.ConditionSourceMissing
	case slices.ContainsFunc(k.Paths, func(p api.Path) bool { return p.Kind != api.GlobPath && isAbsent(filepath.Join(p.Checkout, p.Path)) }):
		return api.ConditionTargetAbsent
	}
	return api.ConditionHealthy
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return provesAbsence(err)
}

// provesAbsence is false for a refusal to let us look.
func provesAbsence(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// InCondition keeps the claims that are in a condition, or all if none is given.
func InCondition(claims []api.Claim, wanted api.Condition) ([]api.Claim, error) {
	known := []api.Condition{
		api.ConditionOwnerOffline, api.ConditionOwnerUnverifiable, api.ConditionSourceMissing, api.ConditionTargetAbsent,
		api.ConditionMaterialized, api.ConditionAwaiting, api.ConditionHealthy,
	}
	if wanted != "" && !slices.Contains(known, wanted) {
		names := render.Each(known, func(c api.Condition) string { return string(c) })
		return nil, api.Errorf(api.InvalidArgument, "the condition must be one of %s", strings.Join(names, ", "))
	}
	return slices.DeleteFunc(claims, func(k api.Claim) bool { return wanted != "" && k.Condition != wanted }), nil
}

// experimentsIn returns the numbers of a notebook's experiment files.
func experimentsIn(notebook string) (numbers []int, err error) {
	entries, err := os.ReadDir(filepath.Join(notebook, "experiments"))
	name := regexp.MustCompile(`^EXP-(\d{1,9})(-.*)?\.md$`)
	for _, entry := range entries {
		if match := name.FindStringSubmatch(entry.Name()); match != nil {
			number, _ := strconv.Atoi(match[1]) // it is digits
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// Experiment completes a request for the next number in the lab notebook that its Source names.
// The default is lab-notebook if the checkout has one, and otherwise the checkout.
func (s Site) Experiment(req api.AcquireRequest) (_ api.AcquireRequest, err error) {
	if req.Source, err = s.File(req.Source); err != nil || s.Opaque {
		return req, err
	}
	if req.Source == "" {
		req.Source = s.Place.Checkout
		if info, err := os.Stat(filepath.Join(req.Source, "lab-notebook")); err == nil && info.IsDir() {
			req.Source = filepath.Join(req.Source, "lab-notebook")
		}
	}
	req.Looked = api.At(time.Now())
	numbers, err := experimentsIn(req.Source)
	switch {
	case provesAbsence(err):
		return req, api.Errorf(api.InvalidArgument, "the notebook %s has no experiments directory; make one, or name another notebook", req.Source)
	case err != nil:
		return req, api.Errorf(api.InvalidArgument, "cannot read the notebook's experiments: %v", err)
	}
	req.Highest = slices.Max(append(numbers, 0))
	return req, nil
}
