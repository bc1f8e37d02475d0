package store

import (
	"errors"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"agentmail/daemon/api"
)

// A fault is a failure of SQLite or the file system. Inside a transaction it
// travels as a panic, since no query's caller could do more than pass it on.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

func check(err error) {
	if err != nil {
		panic(fault{err})
	}
}

func catch(fn func() error) (err error) {
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case fault:
			err = raised
		default:
			panic(raised)
		}
	}()
	return fn()
}

func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func isBusy(err error) bool {
	return resultCode(err) == sqlite3.SQLITE_BUSY || resultCode(err) == sqlite3.SQLITE_PROTOCOL || errors.Is(err, errHeld)
}

func isCorrupt(err error) bool {
	return resultCode(err) == sqlite3.SQLITE_CORRUPT || resultCode(err) == sqlite3.SQLITE_NOTADB
}

func isReadOnly(err error) bool { return resultCode(err) == sqlite3.SQLITE_READONLY }

func cannotMakeJournal(err error) bool {
	return isReadOnly(err) || resultCode(err) == sqlite3.SQLITE_CANTOPEN
}

const damageAdvice = "it is damaged and has been left as it is; 'agent-mail restore FILE' brings back a backup, and 'agent-mail reset' starts afresh, and both keep this file"

func errCutShort(path string) error {
	return api.Errorf(api.StoreUnavailable, "cannot use the store %s (its file was cut short); %s", path, damageAdvice)
}

// IsDamage reports whether an error that has been explained is of a file that SQLite cannot read.
func IsDamage(err error) bool { return err != nil && strings.HasSuffix(err.Error(), damageAdvice) }

// explain turns a fault into advice, and leaves other errors alone.
func (s *Store) explain(err error) error {
	if _, ok := errors.AsType[fault](err); !ok || errors.Is(err, errNeedsLock) {
		return err
	}
	advice := "check that its directory is writable and its disk has room"
	switch code := resultCode(err); {
	case errors.Is(err, errHeld):
		advice = "end that process, or try 'agent-mail restart'"
	case code == sqlite3.SQLITE_BUSY:
		advice = "another process has held its lock too long; try 'agent-mail restart'"
	case isCorrupt(err):
		advice = damageAdvice
	case code == sqlite3.SQLITE_ERROR || code == sqlite3.SQLITE_CONSTRAINT:
		return api.Errorf(api.Internal, "a query on %s failed and nothing was changed: %v", s.path, err)
	}
	return api.Errorf(api.StoreUnavailable, "cannot use the store %s (%v); %s", s.path, err, advice)
}
