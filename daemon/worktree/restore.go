package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// Restore brings back some lost work, for a caller that is not in its checkout. It counts the lines that had to make way.
func (c Copies) Restore(ctx context.Context, service api.Service, caller api.Caller, wanted func(api.Change) bool) (replaced int, err error) {
	list, err := api.ListChanges.Call(ctx, service, caller, api.ChangesRequest{Wide: true, Lost: true})
	i := slices.IndexFunc(list.Changes, wanted)
	if i < 0 {
		return 0, cmp.Or(err, errors.New("that work is no longer listed as lost"))
	}
	checkout := list.Changes[i].Checkout
	place, err := local.Locate(checkout)
	if err != nil || place.Checkout != checkout {
		return 0, fmt.Errorf("the checkout %s is gone, or cannot be opened", checkout)
	}
	// What is there now is copied first, so that it can be recovered in its turn.
	recorder := Recorder{Service: service, Caller: caller, Copies: c}
	if _, err := recorder.CatchUp(ctx, api.Place(place), nil); err != nil {
		return 0, err
	}
	list, err = api.ListChanges.Call(ctx, service, caller, api.ChangesRequest{Wide: true, Lost: true, Versions: true})
	faults := []error{err}
	for _, f := range c.Plan(slices.DeleteFunc(list.Changes, func(loss api.Change) bool { return !wanted(loss) }), false) {
		if f.Problem != "" {
			faults = append(faults, fmt.Errorf("%s: %s", f.Path, f.Problem))
		} else if !f.Unchanged {
			faults, replaced = append(faults, c.Write(f, checkout)), replaced+f.Replaced
		}
	}
	_, err = recorder.CatchUp(ctx, api.Place(place), nil)
	return replaced, errors.Join(append(faults, err)...)
}
