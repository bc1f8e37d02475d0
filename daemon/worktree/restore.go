package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// Restore brings back what some changes took away in one checkout, for a caller that is not in it.
func (c Copies) Restore(ctx context.Context, service api.Service, caller api.Caller, checkout string, ids []int64) error {
	list, err := api.ListChanges.Call(ctx, service, caller, api.ChangesRequest{Wide: true, Lost: true})
	wanted := func(loss api.Change) bool { return loss.Checkout == checkout && slices.Contains(ids, loss.ID) }
	if err != nil || !slices.ContainsFunc(list.Changes, wanted) {
		return errors.Join(err, errors.New("that work is no longer listed as lost"))
	}
	place, err := local.Locate(checkout)
	if err != nil || place.Checkout != checkout {
		return fmt.Errorf("the checkout %s is gone, or cannot be opened", checkout)
	}
	// What is there now is copied first, so that it can be recovered in its turn.
	recorder := Recorder{Service: service, Caller: caller, Copies: c}
	if _, err := recorder.CatchUp(ctx, api.Place(place), nil); err != nil {
		return err
	}
	list, err = api.ListChanges.Call(ctx, service, caller, api.ChangesRequest{Wide: true, Lost: true, Versions: true})
	faults := []error{err}
	for _, f := range c.Plan(slices.DeleteFunc(list.Changes, func(loss api.Change) bool { return !wanted(loss) }), false) {
		if f.Problem != "" {
			faults = append(faults, fmt.Errorf("%s: %s", f.Path, f.Problem))
		} else if !f.Unchanged {
			faults = append(faults, c.Write(f, checkout))
		}
	}
	_, err = recorder.CatchUp(ctx, api.Place(place), nil)
	return errors.Join(append(faults, err)...)
}
