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
// A writer that has had its turn joins the queue again. Those ahead of it add
// their changes, and when its turn comes round it commits them all. So a lone
// writer waits for nobody, and a group is never longer than the queue was.
type group struct {
	conn *conn
	mode mode
	// done closes when the transaction is over, and err is then its outcome.
	done chan struct{}
	err  error
}

var errAbandoned = errors.New("the transaction was abandoned")

// write runs fn with the write lock, and returns once its group has ended. Even
// fn's own error waits for that, since it may rest on what the others have written.
func (s *Store) write(ctx context.Context, m mode, p priority, fn func(*Tx) error) error {
	if !s.takeTurn(p, ctx.Done()) {
		return ctx.Err()
	}
	g, err := s.join(ctx, m, fn)
	if g == nil {
		return err
	}
	if s.takeTurn(p, g.done) {
		defer func() { <-s.writing }()
		if s.group == g {
			s.commit()
		}
	}
	return cmp.Or(g.err, err)
}

// takeTurn waits for the writing turn, or until over closes. Ordinary writers
// come to it one at a time, so a hurried one has at most one of them ahead.
func (s *Store) takeTurn(p priority, over <-chan struct{}) bool {
	if p == ordinary {
		if !await(s.queue, over) {
			return false
		}
		defer func() { <-s.queue }()
	}
	return await(s.writing, over)
}

// join runs fn in the open group or in a new one, and returns that group if
// it is still open. It is called with the writing turn, and gives that up.
func (s *Store) join(ctx context.Context, m mode, fn func(*Tx) error) (g *group, err error) {
	defer func() { <-s.writing }()

	// How a transaction is synced is fixed when it begins.
	if s.group != nil && s.group.mode < m {
		s.commit()
	}
	if s.group != nil {
		g = s.group
		return g, s.follow(fn)
	}
	lead := func() error { return s.lead(m, fn) }
	err = whileBusy(ctx, lead)
	if isReadOnly(err) {
		// A connection made while the files were read-only stays so, and makes the later ones so.
		_ = s.Close() // the second try has the error that matters
		err = whileBusy(ctx, lead)
	}
	return s.group, err
}

// lead begins a group with fn. If that fails or panics, there is no group.
func (s *Store) lead(m mode, fn func(*Tx) error) (err error) {
	c, err := s.take(m)
	if err != nil {
		return err
	}
	if err := catch(func() error { c.begin(m); return nil }); err != nil {
		s.give(c)
		return err
	}
	s.group = &group{conn: c, mode: m, done: make(chan struct{})}
	defer func() {
		if err != nil {
			s.end(err)
		}
	}()
	err = errAbandoned // which stands if fn panics
	return catch(func() error { return s.enter(&Tx{conn: c, mode: m}, fn) })
}

// follow adds fn to the open group. If that fails or panics, its changes are undone.
func (s *Store) follow(fn func(*Tx) error) (err error) {
	c := s.group.conn
	defer func() {
		// After some faults SQLite has rolled back the whole transaction, and this fails.
		if lost := catch(func() error {
			if err != nil {
				c.exec("ROLLBACK TO writer")
			}
			c.exec("RELEASE writer")
			return nil
		}); lost != nil {
			cause, _ := errors.AsType[fault](err)
			s.end(fault{cmp.Or(cause.error, lost)})
		}
	}()
	err = errAbandoned // which stands if fn panics
	return catch(func() error {
		c.exec("SAVEPOINT writer")
		return fn(&Tx{Now: s.time(), conn: c, mode: s.group.mode})
	})
}

func (s *Store) commit() {
	g := s.group
	err := catch(func() error { g.conn.commit(); return nil })
	// The files may have gone while the transaction ran.
	if err == nil && g.mode == durable && g.conn.inspect() != nil {
		err = api.Errorf(api.StoreUnavailable,
			"the files of the store %s changed as it was written, so this may or may not have been done; run 'agent-mail doctor'", s.path)
	}
	s.end(err)
}

// end closes the open group, rolling it back if it has failed.
func (s *Store) end(err error) {
	g := s.group
	s.group, g.err = nil, err
	if err != nil {
		g.conn.rollBack()
	}
	s.give(g.conn)
	close(g.done)
}
