package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// patrolEvery is how soon a process with nothing to do lets go of files that have gone.
	patrolEvery = time.Second
	// rescuePatience is how long the emptying of a lost journal waits for transactions under way.
	rescuePatience = 2 * time.Second
)

var errLost = errors.New("its files were deleted, replaced or cut short")

// inspect compares a connection that is between transactions with the files at its path,
// and marks it broken if it must be made afresh. With nil, what it has committed is there.
func (c *conn) inspect() error {
	was, now := *c.files, filesAt(c.path)
	if !was.sameAs(now) {
		return c.retire(now)
	}
	if shrunk(was.wal, now.wal) && c.journalIsCut() {
		c.broken = true
		return fault{errLost}
	}
	var err error
	if !untouched(was.db, now.db) {
		err = c.checkLength(now.db.Size())
		if isBusy(err) {
			return err
		}
		if now.db.Size() == 0 {
			return errors.Join(err, c.retire(now))
		}
	}
	c.files.update(now)
	return err
}

// retire moves the journal's content into the database, since both are still open even if they have no name.
func (c *conn) retire(now files) error {
	c.broken = true
	ctx, cancel := context.WithTimeout(context.Background(), rescuePatience)
	defer cancel()
	err := whileBusy(ctx, func() error {
		return catch(func() error {
			if blocked, _ := c.checkpoint("TRUNCATE"); blocked {
				return errHeld
			}
			return nil
		})
	})
	replaced := !os.SameFile(c.files.db, now.db)
	if replaced {
		// SQLite would apply a journal that is left behind to whichever database has the name.
		inDirectory(filepath.Dir(c.path), func() {
			for suffix, ours := range map[string]fs.FileInfo{"-wal": c.files.wal, "-shm": c.files.shm} {
				if os.SameFile(ours, stat(c.path+suffix)) {
					_ = os.Remove(c.path + suffix) // in a read-only directory, nothing could have been replaced
				}
			}
		})
	}
	if replaced || err != nil {
		return fault{errLost}
	}
	return nil
}

func (c *conn) checkpoint(kind string) (blocked bool, frames int64) {
	check(c.sql.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint("+kind+")").Scan(&blocked, &frames, new(int64)))
	return blocked, frames
}

// journalIsCut reports whether the journal is shorter than its index says. Nothing after the cut would survive a crash.
func (c *conn) journalIsCut() (cut bool) {
	const fileHeader, frameHeader = 32, 24
	short := func() bool {
		_, frames := c.checkpoint("NOOP")
		wal := stat(c.path + "-wal")
		return frames > 0 && wal != nil && wal.Size() < fileHeader+frames*(frameHeader+Value[int64](&Tx{conn: c}, "PRAGMA page_size"))
	}
	// Twice, since another process may empty it between our two looks. A fault is the next transaction's to report.
	_ = catch(func() error { cut = short(); cut = cut && short(); return nil })
	return cut
}

// checkLength fails if the database has lost its end, which SQLite overlooks while there is a
// journal. It also marks the store, because the next checkpoint would hide the loss with zeros.
func (c *conn) checkLength(size int64) error {
	var lost bool
	err := catch(func() error { lost = c.lacksPages(size); return nil })
	if !lost && !isCorrupt(err) {
		return err
	}
	err = catch(func() error { c.execOnce(fmt.Sprint("PRAGMA user_version = ", cutShort)); return nil })
	c.broken = err != nil && !isBusy(err)
	if err != nil {
		return err
	}
	return errCutShort(c.path)
}

func (c *conn) lacksPages(size int64) bool {
	tx := &Tx{conn: c}
	pageSize, pages := Value[int64](tx, "PRAGMA page_size"), Value[int64](tx, "PRAGMA page_count")
	if size >= pages*pageSize || version(tx) == cutShort {
		return false
	}
	c.execOnce("PRAGMA shrink_memory") // the cache may have pages that the disk does not
	// A page past the end is in the journal, or else reads as zeros, as a sound one seldom does.
	blank := size%pageSize != 0
	for page := size/pageSize + 1; page <= pages && !blank; page++ {
		blank = Value[bool](tx, "SELECT data = zeroblob(length(data)) FROM sqlite_dbpage WHERE pgno = ?", page)
	}
	return blank && Value[string](tx, "PRAGMA quick_check(1)") != "ok"
}

// patrol inspects the idle connections whose files have gone or shrunk. Other processes
// are waiting for that, and mail in a deleted journal is not safe until it is done.
func (s *Store) patrol() {
	s.mu.Lock()
	now := filesAt(s.path)
	var doubtful []*conn
	s.idle = slices.DeleteFunc(s.idle, func(c *conn) bool {
		if c.files.sameAs(now) && !shrunk(c.files.db, now.db) && !shrunk(c.files.wal, now.wal) {
			return false
		}
		doubtful = append(doubtful, c)
		return true
	})
	s.patrolling = len(s.idle) > 0
	if s.patrolling {
		time.AfterFunc(patrolEvery, s.patrol)
	}
	s.mu.Unlock()
	for _, c := range doubtful {
		_ = c.inspect() // the next transaction reports what is still wrong
		s.give(c)
	}
}
