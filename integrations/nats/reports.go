package nats

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"agentmail/daemon/api"
)

// reportGap lets a burst of changes become one report.
const reportGap = 100 * time.Millisecond

var errStoreReplaced = errors.New("the store was restored or reset")

func (s *session) markDirty() {
	select {
	case s.dirty <- struct{}{}:
	default:
	}
}

// followEvents returns the step that notices changes worth a report. It needs no
// stored cursor, since a session starts with a report of everything.
func (s *session) followEvents() step {
	after := int64(-1)
	return func(ctx context.Context) error {
		wait := time.Hour
		if after < 0 {
			wait = 0
		}
		list, err := api.Await(ctx, api.Events, s.store, api.Caller{}, api.EventsRequest{After: after}, wait)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(list.Events, func(e api.Event) bool { return e.Kind == api.StoreReplaced }) {
			return errStoreReplaced
		}
		// If more have come than one batch holds, the rest are not looked at.
		unseen := after < 0 || (list.Ready() && list.Events[len(list.Events)-1].ID < list.Latest)
		after = list.Latest
		if unseen || slices.ContainsFunc(list.Events, func(e api.Event) bool { return e.Message == 0 }) {
			s.markDirty()
		}
		api.Pause(ctx, reportGap)
		return nil
	}
}

// reporter returns the step that tells the others of our agents and claims.
func (s *session) reporter() step {
	var told []byte
	var beat time.Time
	failed := false
	return func(ctx context.Context) (err error) {
		if !failed {
			select {
			case <-s.dirty:
			case <-time.After(api.ReportEvery - time.Since(beat)):
			case <-ctx.Done():
				return nil
			}
		}
		defer func() { failed = err != nil }()
		due := time.Since(beat) >= api.ReportEvery
		if due {
			if _, err := s.machines.Put(ctx, s.me+aliveSuffix, encode(alive{s.id, s.version, s.queue})); err != nil {
				return err
			}
			beat = time.Now()
		}
		report, err := s.reconcile(ctx, due)
		if data := encode(report); err == nil && !bytes.Equal(data, told) {
			if err = s.putReport(ctx, data); err == nil {
				told = data
			}
		}
		return err
	}
}

func (s *session) putReport(ctx context.Context, data []byte) error {
	subject := bulkSubject(s.me, everyone)
	ref, err := s.pack(ctx, subject, data, func(data []byte) error {
		_, err := s.machines.Put(ctx, s.me+reportSuffix, data)
		return err
	})
	if err != nil {
		return err
	}
	if ref.First == 0 {
		return s.discardThrough(ctx, subject, math.MaxUint64)
	}
	return s.discardThrough(ctx, subject, ref.First-1)
}
