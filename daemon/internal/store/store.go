// Package store runs transactions on one user's SQLite file, which any number
// of processes may share. It imports only daemon/api.
//
// When [Store.Update] returns nil, the change is on disk. Every transaction
// first checks that the files and their schema are still the ones it opened.
package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"agentmail/daemon/api"
)

const (
	// readers bounds the connections that read at once.
	readers = 4
	// lockPatience is how long a transaction waits for other processes.
	lockPatience = 30 * time.Second
)

// A Store is a database file. It connects when first used.
type Store struct {
	// Delegate, if set, has another process migrate an older format, for which this one
	// then waits. It is for a process that may have to exit long before that is done.
	Delegate func()

	path string
	now  func() time.Time

	// A send on reading takes a turn.
	reading chan struct{}
	writers queue

	mu         sync.Mutex
	idle       []*conn
	writer     *conn
	patrolling bool
}

// New returns the store at path. Its transactions take their time from now.
func New(path string, now func() time.Time) *Store {
	return &Store{path: path, now: now, reading: make(chan struct{}, readers)}
}

// Close closes the connections that are not in use.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, c := range s.idle {
		_ = c.inspect() // for what it saves, and what it marks
		errs = append(errs, c.close())
	}
	s.idle = nil
	return errors.Join(errs...)
}

// Update runs fn in a transaction that is on disk when it returns.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	return s.explain(s.write(ctx, durable, ordinary, fn))
}

// View runs fn without the write lock. If fn turns out to write, it is run
// again from the start with the lock, and its commit does not wait for the
// disk. So fn must have no effect but through its transaction.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	return s.view(ctx, ordinary, fn)
}

// HurriedView is [Store.View] for a caller that holds up a harness. If it writes,
// it passes the queue and cuts the open group short, so it is not for a loop.
func (s *Store) HurriedView(ctx context.Context, fn func(*Tx) error) error {
	return s.view(ctx, hurried, fn)
}

func (s *Store) view(ctx context.Context, p priority, fn func(*Tx) error) error {
	err := s.read(ctx, fn)
	if errors.Is(err, errNeedsLock) {
		err = s.write(ctx, bookkeeping, p, fn)
	}
	return s.explain(err)
}

type priority int

const (
	ordinary priority = iota
	hurried
)

type mode int

const (
	readOnly mode = iota
	bookkeeping
	durable
)

func (s *Store) read(ctx context.Context, fn func(*Tx) error) error {
	if !await(s.reading, ctx.Done()) {
		return ctx.Err()
	}
	defer func() { <-s.reading }()
	return whileBusy(ctx, func() error {
		c, err := s.take(readOnly)
		if cannotMakeJournal(err) && stat(s.path+"-wal") == nil {
			return s.readAtRest(err, fn)
		}
		if err != nil {
			return err
		}
		defer s.give(c)
		return c.transact(readOnly, func(tx *Tx) error { return s.enter(tx, fn) })
	})
}

// readAtRest reads a database that nobody has open from a directory that we may not write,
// as in a sandbox. SQLite can take no locks there, so the read counts only if the file has not changed.
func (s *Store) readAtRest(cause error, fn func(*Tx) error) error {
	before := stat(s.path)
	c, err := dialWith(s.path, "mode=ro&immutable=1&_pragma=temp_store(memory)")
	if err != nil {
		return cause
	}
	defer c.close() //nolint:errcheck // it has written nothing
	err = c.transact(readOnly, func(tx *Tx) error {
		if version(tx) < latest {
			return cause // it cannot be migrated from here
		}
		return s.enter(tx, fn)
	})
	if !untouched(before, stat(s.path)) {
		return fault{errHeld}
	}
	return err
}

// await reports whether it got a turn before over closed.
func await(turn chan<- struct{}, over <-chan struct{}) bool {
	select {
	case turn <- struct{}{}:
		return true
	case <-over:
		return false
	}
}

// whileBusy repeats an attempt for as long as another process is in its way.
func whileBusy(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(lockPatience)
	for {
		err := attempt()
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		// SQLite has usually waited already, but not when waiting could deadlock.
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// enter runs fn as the first thing in a transaction.
func (s *Store) enter(tx *Tx, fn func(*Tx) error) error {
	if err := checkVersion(tx, s.path); err != nil {
		return err
	}
	tx.Now = s.time()
	return fn(tx)
}

func (s *Store) time() api.Time { return api.At(s.now()) }

// take returns a connection to the files that are at the path now.
func (s *Store) take(m mode) (*conn, error) {
	for c := s.takeIdle(m); c != nil; c = s.takeIdle(m) {
		// A journal with no name still reads true.
		if m == readOnly && untouched(c.files.db, stat(s.path)) {
			return c, nil
		}
		err := c.inspect()
		if err == nil && !c.broken {
			return c, nil
		}
		broken := c.broken
		s.give(c)
		if !broken {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return connect(s.path, s.Delegate)
}

// takeIdle keeps one connection for writing, since a commit empties the page cache of every other.
func (s *Store) takeIdle(m mode) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := len(s.idle) - 1
	for j, c := range s.idle {
		if (c == s.writer) == (m != readOnly) {
			i = j
		}
	}
	if i < 0 {
		return nil
	}
	c := s.idle[i]
	s.idle = slices.Delete(s.idle, i, i+1)
	if m != readOnly {
		s.writer = c
	}
	return c
}

// borrow is take for work that is not a transaction, and so is not tried again as a whole.
func (s *Store) borrow(ctx context.Context) (c *conn, err error) {
	err = whileBusy(ctx, func() error { c, err = s.take(durable); return err })
	return c, s.explain(err)
}

func (s *Store) give(c *conn) {
	if c.broken {
		_ = c.close() // the failure that broke it is the one to report
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.setRoomy(c == s.writer)
	s.idle = append(s.idle, c)
	if !s.patrolling {
		s.patrolling = true
		time.AfterFunc(patrolEvery, s.patrol)
	}
}
