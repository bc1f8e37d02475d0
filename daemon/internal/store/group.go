package store

import (
	"cmp"
	"context"
	"errors"

	"agentmail/daemon/api"
)

// A group is one SQLite transaction that several writers of this process share,
// and so one wait for the disk. Each has a savepoint, and fails without the others.
//
// The first writer leads: it runs those that are waiting, and commits them all. So a
// lone writer waits for nobody, and the work stays on one stack and in one core's cache.
type group struct {
	conn      *conn
	mode      mode
	followers []*writer
}

// largestGroup bounds how long a leader waits for the writers behind it.
const largestGroup = 64

var errAbandoned = errors.New("the transaction was abandoned")

// write runs fn with the write lock, and returns once its group has ended. Even
// fn's own error waits for that, since it may rest on what the others have written.
func (s *Store) write(ctx context.Context, m mode, p priority, fn func(*Tx) error) error {
	w := &writer{mode: m, priority: p, fn: fn, called: make(chan struct{})}
	switch {
	case !s.writers.await(ctx, w):
		return ctx.Err()
	case !w.served:
		return s.lead(ctx, w)
	case w.panicked != nil:
		panic(w.panicked)
	}
	return w.err
}

// lead runs a group from its beginning to its end. A hurried writer is the last of its group.
func (s *Store) lead(ctx context.Context, first *writer) (err error) {
	defer s.writers.handOver()
	// How a transaction is synced is fixed when it begins.
	g := &group{mode: first.mode}
	if first.priority == ordinary {
		g.mode = max(g.mode, s.writers.wants())
	}
	begin := func() error { return s.begin(g, first.fn) }
	if err = whileBusy(ctx, begin); isReadOnly(err) {
		// A connection made while the files were read-only stays so, and makes the later ones so.
		_ = s.Close() // the second try has the error that matters
		err = whileBusy(ctx, begin)
	}
	if err != nil {
		return err
	}
	defer func() { s.end(g, err) }()
	err = errAbandoned // which stands if anything panics
	for last := first; last.priority == ordinary && len(g.followers) < largestGroup; {
		if last = s.writers.next(g.mode); last == nil {
			break
		}
		if lost := s.follow(g, last); lost != nil {
			return lost
		}
	}
	return s.commit(g)
}

// begin opens a group's transaction with fn. If that fails or panics, the group has ended.
func (s *Store) begin(g *group, fn func(*Tx) error) (err error) {
	if g.conn, err = s.take(g.mode); err != nil {
		return err
	}
	if err := catch(func() error { g.conn.begin(g.mode); return nil }); err != nil {
		s.give(g.conn)
		return err
	}
	defer func() {
		if err != nil {
			s.end(g, err)
		}
	}()
	err = errAbandoned // which stands if fn panics
	return catch(func() error { return s.enter(&Tx{conn: g.conn, mode: g.mode}, fn) })
}

// follow adds a writer to a group. If it fails or panics, its changes are undone. The error is the whole group's.
func (s *Store) follow(g *group, w *writer) error {
	g.followers = append(g.followers, w)
	func() {
		defer func() { w.panicked = recover() }() // for its own goroutine to raise
		w.err = errAbandoned
		w.err = catch(func() error {
			g.conn.exec("SAVEPOINT writer")
			return w.fn(&Tx{Now: s.time(), conn: g.conn, mode: g.mode})
		})
	}()
	// After some faults SQLite has rolled back the whole transaction, and this fails.
	lost := catch(func() error {
		if w.err != nil {
			g.conn.exec("ROLLBACK TO writer")
		}
		g.conn.exec("RELEASE writer")
		return nil
	})
	if lost == nil {
		return nil
	}
	cause, _ := errors.AsType[fault](w.err)
	return fault{cmp.Or(cause.error, lost)}
}

func (s *Store) commit(g *group) error {
	err := catch(func() error { g.conn.commit(); return nil })
	// The files may have gone while the transaction ran.
	if err == nil && g.mode == durable && g.conn.inspect() != nil {
		err = api.Errorf(api.StoreUnavailable,
			"the files of the store %s changed as it was written, so this may or may not have been done; run 'agent-mail doctor'", s.path)
	}
	return err
}

// end closes a group, rolling it back if it has failed, and lets its followers go.
func (s *Store) end(g *group, err error) {
	if err != nil {
		g.conn.rollBack()
	}
	s.give(g.conn)
	for _, w := range g.followers {
		w.err, w.served = cmp.Or(err, w.err), true
		close(w.called)
	}
}
