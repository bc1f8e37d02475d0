package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

type writer = func(*store.Tx) error

// together has writers queue, in order, behind a first that writes and then holds its turn. It returns
// every outcome, the first's first. A panic is an outcome too.
func together(t *testing.T, s *store.Store, firstIsDurable bool, writers ...writer) []error {
	outcomes, queued := make([]error, 1+len(writers)), make(chan struct{})
	first := func(tx *store.Tx) error {
		defer func() { <-queued }()
		return emit(tx)
	}
	for i, fn := range append([]writer{first}, writers...) {
		run := s.Update
		if i == 0 && !firstIsDurable {
			run, fn = s.View, func(tx *store.Tx) error { tx.Lock(); return first(tx) }
		}
		go func() {
			defer func() {
				if raised := recover(); raised != nil {
					outcomes[i] = fmt.Errorf("panic: %v", raised)
				}
			}()
			outcomes[i] = run(t.Context(), fn)
		}()
		synctest.Wait()
	}
	close(queued)
	synctest.Wait()
	return outcomes
}

func wantStored(t *testing.T, outcomes []error, want ...bool) {
	t.Helper()
	for i, err := range outcomes {
		if (err == nil) != want[i] {
			t.Errorf("writer %d was told: %v", i, err)
		}
	}
}

func TestWritersShareACommitAndFailAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		s, onlooker := open(t, path), open(t, path)
		refusal := errors.New("no")
		outcomes := together(t, s, true,
			func(tx *store.Tx) error { return errors.Join(emit(tx), refusal) },
			emit,
			func(tx *store.Tx) error { defer tx.Exec("DELETE FROM nowhere"); return emit(tx) },
			func(tx *store.Tx) error { defer panic("a bug"); return emit(tx) },
			func(tx *store.Tx) error {
				wantWrites(t, onlooker, 0)
				return emit(tx)
			})
		wantStored(t, outcomes, true, false, true, false, false, true)
		if !errors.Is(outcomes[1], refusal) || !api.Is(outcomes[3], api.Internal) || fmt.Sprint(outcomes[4]) != "panic: a bug" {
			t.Errorf("the failures became %v", outcomes)
		}
		wantWrites(t, onlooker, 3)
	})
}

func TestNobodyIsToldOfALostTransactionAsStored(t *testing.T) {
	for name, test := range map[string]struct {
		spoiler    writer
		nextStored bool
	}{
		// SQLite may do this when the disk is full.
		"rolled back midway": {func(tx *store.Tx) error { tx.Exec("INSERT OR ROLLBACK INTO upkeep (id) VALUES (1)"); return nil }, true},
		"the commit fails":   {func(tx *store.Tx) error { tx.AtCommit("DELETE FROM nowhere"); return nil }, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := open(t, newPath(t))
				wantStored(t, together(t, s, true, emit, test.spoiler, emit), false, false, false, test.nextStored)
				check(t, write(s))
				wantWrites(t, s, map[bool]int{false: 1, true: 2}[test.nextStored])
			})
		})
	}
}

func TestADurableWriteNeverJoinsAnUnsyncedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, newPath(t))
		wantStored(t, together(t, s, false, func(tx *store.Tx) error {
			if sync := store.Value[int](tx, "PRAGMA synchronous"); sync != 2 {
				t.Errorf("synchronous is %d, not FULL", sync)
			}
			return emit(tx)
		}), true, true)
		wantWrites(t, s, 2)
	})
}

func TestAWriterThatGivesUpLeavesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, newPath(t))
		check(t, s.Update(t.Context(), func(tx *store.Tx) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if err := s.Update(ctx, emit); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("it was told: %v", err)
			}
			return emit(tx)
		}))
		check(t, write(s))
		wantWrites(t, s, 2)
	})
}

func TestAHurriedWriterPassesTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		s, onlooker := open(t, path), open(t, path)
		var order []string
		queued, answered := make(chan struct{}), make(chan struct{})
		start := func(run func(context.Context, writer) error, name string, then func()) {
			go func() {
				check(t, run(t.Context(), func(tx *store.Tx) error {
					tx.Lock()
					order = append(order, name)
					then()
					return emit(tx)
				}))
				if name == "hook" {
					close(answered)
				}
			}()
		}
		for i, then := range []func(){func() { <-queued }, func() { <-answered; wantWrites(t, onlooker, 2) }, func() {}, func() {}} {
			start(s.Update, fmt.Sprint(i), then)
			synctest.Wait()
		}
		start(s.HurriedView, "hook", func() {})
		synctest.Wait()
		close(queued)
		time.Sleep(time.Minute)
		if want := []string{"0", "hook", "1", "2", "3"}; !slices.Equal(order, want) {
			t.Errorf("they wrote in the order %v, not %v", order, want)
		}
		wantWrites(t, onlooker, 5)
	})
}
