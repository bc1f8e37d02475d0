package nats

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/daemon/api"
)

// Every write to the claims bucket is a compare-and-set on the revision last seen,
// so of all who try at once, one wins.

const (
	leasePrefix  = "lease."
	numberPrefix = "number."
)

func keyOf(prefix string, parts ...string) string {
	return fmt.Sprintf("%s%.16x", prefix, sha256.Sum256(encode(parts)))
}

func leaseKey(k api.LinkedClaim) string {
	return keyOf(leasePrefix, k.Repository, strings.ToLower(k.Type), strings.ToLower(k.Key))
}

// watchLeases reads the bucket, and returns the step that keeps up with it.
func (s *session) watchLeases(ctx context.Context) (step, error) {
	s.leases.records = map[string]record{}
	_ = s.claims.PurgeDeletes(ctx) // old marks only take room, and we may not be allowed to
	watcher, err := s.claims.Watch(ctx, leasePrefix+"*")
	if err != nil {
		return nil, err
	}
	note := func(entry jetstream.KeyValueEntry) {
		r := readLease(entry)
		if r.lease == nil && !r.deleted {
			s.skip("the server", "malformed: the lease "+entry.Key())
		}
		s.leases.put(entry.Key(), r)
		s.markDirty()
	}
	return func(ctx context.Context) error {
		entry, err := nextEntry(ctx, watcher, nil)
		if entry != nil {
			note(entry)
		}
		return err
	}, catchUp(ctx, watcher, func(entry jetstream.KeyValueEntry) error { note(entry); return nil })
}

// tellStore brings the store in line with the cache, and returns what that holds. The caller has the turn.
func (s *session) tellStore(ctx context.Context) ([]api.Lease, error) {
	leases, changed := s.leases.snapshot()
	skipped, err := api.HearLeases.Call(ctx, s.store, api.Caller{}, leases)
	if changed {
		s.skip("the server", skipped...)
	}
	return leases, err
}

// reconcile has the server hold exactly our leases that are in force, and returns our report.
func (s *session) reconcile(ctx context.Context, refresh bool) (api.Report, error) {
	done, err := s.Turn(ctx)
	if err != nil {
		return api.Report{}, err
	}
	defer done()
	held, err := s.tellStore(ctx)
	if err != nil {
		return api.Report{}, err
	}
	ours, err := api.DescribeMachine.Call(ctx, s.store, api.Caller{}, api.DescribeRequest{Refresh: refresh})
	if err != nil {
		return api.Report{}, err
	}
	wanted := map[string]bool{}
	for _, lease := range ours.Leases {
		key := leaseKey(lease)
		if wanted[key] {
			continue // two clones each had one before they were shared
		}
		wanted[key] = true
		if !bytes.Equal(encode(s.leases.get(key).lease), encode(api.Lease{Machine: s.me, LinkedClaim: lease})) {
			if _, err := s.take(ctx, lease); err != nil {
				return api.Report{}, err
			}
		}
	}
	for _, l := range held {
		key := leaseKey(l.LinkedClaim)
		if r := s.leases.get(key); !wanted[key] && r.lease != nil && r.lease.Machine == s.me {
			if err := s.release(ctx, key, r.revision); err != nil {
				return api.Report{}, err
			}
		}
	}
	return ours.Report, nil
}

func lostRace(err error) bool {
	// A replicated stream has two more codes, for a rival's write that is still under way.
	code := refusalIn(err).ErrorCode
	return errors.Is(err, jetstream.ErrKeyExists) || code == jetstream.JSErrCodeStreamWrongLastSequence || code == codeKeyBusy || code == codeKeyChanged
}

func ignoreRace(err error) error {
	if lostRace(err) {
		return nil
	}
	return err
}

// current reads a key from the server, and not from the cache.
func (s *session) current(ctx context.Context, key string) (record, error) {
	v, err := s.latest(ctx, claimsBucket, key)
	if err != nil {
		return record{}, err
	}
	r := leaseIn(key, v)
	s.leases.put(key, r)
	return r, nil
}

// replaceIf writes a lease if the record that is there allows it, and otherwise has the store hear of that record.
func (s *session) replaceIf(ctx context.Context, lease api.Lease, allows func(record) bool) (bool, error) {
	key := leaseKey(lease.LinkedClaim)
	for {
		was, err := s.current(ctx, key)
		if err != nil {
			return false, err
		}
		if !allows(was) {
			_, err := s.tellStore(ctx)
			return false, err
		}
		revision, err := s.swap(ctx, key, encode(lease), was.revision)
		if err == nil {
			s.leases.put(key, record{revision: revision, lease: &lease})
		}
		if !lostRace(err) {
			return err == nil, err
		}
	}
}

func (s *session) take(ctx context.Context, wanted api.LinkedClaim) (bool, error) {
	return s.replaceIf(ctx, api.Lease{Machine: s.me, LinkedClaim: wanted}, func(r record) bool { return !r.stopsUs(s.me, wanted) })
}

func (l *Link) Turn(ctx context.Context) (done func(), err error) {
	select {
	case l.turn <- struct{}{}:
		return func() { <-l.turn }, nil
	case <-ctx.Done():
		return nil, explain(l.settings, errNoAnswer)
	}
}

var errNoAnswer = errors.New("no answer in time")

// ask runs one of the engine's questions in the present session.
func ask[T any](ctx context.Context, l *Link, question func(*session) (T, error)) (answer T, err error) {
	s := l.session.Load()
	if s == nil {
		if problem := l.Problem(); problem != "" {
			return answer, errors.New(problem)
		}
		return answer, errors.New("the daemon is still connecting")
	}
	defer s.markDirty() // what the transaction does not go on to store is given back
	if answer, err = question(s); err != nil && ctx.Err() != nil {
		err = errNoAnswer
	}
	return answer, explain(l.settings, err)
}

func (l *Link) Take(ctx context.Context, wanted api.LinkedClaim) (bool, error) {
	return ask(ctx, l, func(s *session) (bool, error) { return s.take(ctx, wanted) })
}

func (l *Link) Revoke(ctx context.Context, lease api.Lease) (bool, error) {
	return ask(ctx, l, func(s *session) (bool, error) {
		return s.replaceIf(ctx, lease, func(r record) bool {
			return r.lease == nil || (r.lease.Machine == lease.Machine && r.lease.Serial == lease.Serial)
		})
	})
}

// NextNumber implements [api.Link].
// If the server has lost its data, the count goes on from least, the highest that this machine knows.
func (l *Link) NextNumber(ctx context.Context, repository, notebook string, least int) (int, error) {
	const mostNumbers = 999_999_999
	key := keyOf(numberPrefix, repository, notebook)
	return ask(ctx, l, func(s *session) (int, error) {
		for {
			was, err := s.latest(ctx, claimsBucket, key)
			if err != nil {
				return 0, err
			}
			next := least
			if last, bad := strconv.Atoi(string(was.data)); bad == nil && last < mostNumbers {
				next = max(least, last+1)
			} else if !was.deleted {
				s.skip("the server", "malformed: the counter "+key)
			}
			if _, err := s.swap(ctx, key, []byte(strconv.Itoa(next)), was.revision); !lostRace(err) {
				return next, err
			}
		}
	})
}
