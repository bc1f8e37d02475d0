package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
)

// A conn is one SQLite connection with its prepared statements.
type conn struct {
	db         *sql.DB
	sql        *sql.Conn
	path       string
	files      *files // as they were when last inspected
	statements map[string]statement
	// closing are the statements that the open transaction has put off until its end.
	closing []string
	synced  mode
	// roomy is true if it has the writer's large page cache.
	roomy, broken bool
}

// The busy timeout is short because SQLite backs off ever longer within it,
// which starves a writer. whileBusy starts it afresh. None of these writes to
// the file, which may be a later release's. A long journal lets many writes of an index page share one checkpoint.
const pragmas = "_pragma=busy_timeout(40)&_pragma=foreign_keys(1)&_pragma=temp_store(memory)" +
	"&_pragma=journal_size_limit(67108864)&_pragma=wal_autocheckpoint(15500)&_pragma=fullfsync(1)"

func connect(path string, delegate func()) (*conn, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(path)
	}
	if err != nil {
		return nil, fault{err}
	}
	f, suspect, err := hold(path)
	if err != nil {
		return nil, err
	}
	c, err := dial(path)
	if err != nil {
		f.release()
		return nil, err
	}
	c.files = f
	if err := c.start(suspect, delegate); err != nil {
		_ = c.close() // the first failure is the one to report
		return nil, err
	}
	return c, nil
}

// start readies a new connection for its first transaction.
func (c *conn) start(suspect bool, delegate func()) error {
	if err := c.migrate(c.path, delegate); err != nil {
		return err
	}
	now := filesAt(c.path)
	if !os.SameFile(c.files.db, now.db) || c.journalIsCut() {
		return fault{errHeld}
	}
	c.files.update(now)
	if suspect {
		return c.checkLength(now.db.Size())
	}
	return nil
}

// dial opens a file as it is, whatever its format.
func dial(path string) (*conn, error) { return dialWith(path, pragmas) }

func dialWith(path, options string) (*conn, error) {
	registerFunctions()
	_, _ = sqlite.Fdatasync(true) // as SQLite's own builds do; macOS has no such call
	db, err := sql.Open("sqlite", uriOf(path, options))
	if err != nil {
		return nil, fault{err}
	}
	c := &conn{db: db, path: path, statements: map[string]statement{}}
	if c.sql, err = db.Conn(context.Background()); err != nil {
		return nil, fault{errors.Join(err, db.Close())}
	}
	return c, nil
}

func uriOf(path, query string) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query}).String()
}

// create makes an empty private file, whose mode SQLite copies to its journal.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A deleted database may have left its journal, which other processes still
	// hold and SQLite would trust. The lock keeps us from removing a new one.
	inDirectory(filepath.Dir(path), func() {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			_, _ = os.Remove(path+"-wal"), os.Remove(path+"-shm") // usually there are none
		}
	})
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

func (c *conn) close() error {
	for _, statement := range c.statements {
		_ = statement.Close() // closing the connection reports anything that matters
	}
	defer c.files.release()
	return errors.Join(c.sql.Close(), c.db.Close())
}

// execOnce is for text that acts as it is compiled, as some pragmas do.
func (c *conn) execOnce(script string) {
	_, err := c.sql.ExecContext(context.Background(), script)
	check(err)
}

// transact runs fn in a transaction of its own.
func (c *conn) transact(m mode, fn func(*Tx) error) error {
	open := false
	defer func() {
		if open {
			c.rollBack()
		}
	}()
	return catch(func() error {
		c.begin(m)
		open = true
		if err := fn(&Tx{conn: c, mode: m}); err != nil {
			return err
		}
		c.commit()
		open = false
		return nil
	})
}

func (c *conn) begin(m mode) {
	c.closing = nil
	if m == readOnly {
		c.exec("BEGIN")
		return
	}
	c.setSync(m)
	c.exec("BEGIN IMMEDIATE")
}

func (c *conn) commit() {
	for _, statement := range c.closing {
		c.exec(statement)
	}
	c.exec("COMMIT")
}

func (c *conn) rollBack() {
	// After some faults SQLite has rolled back by itself, and this fails.
	c.broken = catch(func() error { c.exec("ROLLBACK"); return nil }) != nil || c.broken
}

func (c *conn) setSync(m mode) {
	switch m {
	case c.synced:
	case durable:
		c.execOnce("PRAGMA synchronous = FULL")
	default:
		c.execOnce("PRAGMA synchronous = NORMAL")
	}
	c.synced = m
}

// setRoomy chooses between SQLite's own page cache and one that holds all the index pages that sends keep rewriting.
func (c *conn) setRoomy(roomy bool) {
	if c.roomy != roomy {
		c.roomy = roomy
		_ = catch(func() error { // either size gives the same results
			c.execOnce(map[bool]string{false: "PRAGMA cache_size = -2000", true: "PRAGMA cache_size = -8000"}[roomy])
			return nil
		})
	}
}
