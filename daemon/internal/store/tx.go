package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"agentmail/daemon/api"
)

var errNeedsLock = errors.New("the transaction needs the write lock")

// A Tx is a transaction. Its methods return no errors: a fault in one abandons
// the transaction's function, and is what Update or View returns.
type Tx struct {
	// Now is the one time that the whole transaction happens at.
	Now api.Time

	conn      *conn
	mode      mode
	lastEvent int64
}

// Writing reports whether the transaction holds the write lock.
func (tx *Tx) Writing() bool { return tx.mode != readOnly }

// Lock makes sure that it does, starting it again if need be.
func (tx *Tx) Lock() {
	if !tx.Writing() {
		check(errNeedsLock)
	}
}

// Exec runs a statement that writes, and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) int {
	tx.Lock()
	n, err := tx.conn.exec(query, args...).RowsAffected()
	check(err)
	return int(n)
}

// Insert runs an INSERT and returns the new row's id.
func (tx *Tx) Insert(query string, args ...any) int64 {
	tx.Lock()
	id, err := tx.conn.exec(query, args...).LastInsertId()
	check(err)
	return id
}

// AtCommit has a statement run once as the transaction commits, however many ask for it.
func (tx *Tx) AtCommit(statement string) {
	tx.Lock()
	if !slices.Contains(tx.conn.closing, statement) {
		tx.conn.closing = append(tx.conn.closing, statement)
	}
}

// NeedRoom fails the transaction if the disk has less than a mebibyte left.
func (tx *Tx) NeedRoom() {
	var disk unix.Statfs_t
	if unix.Statfs(tx.conn.path, &disk) != nil || disk.Blocks == 0 {
		return // not every file system can say
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree // which includes root's reserve
	}
	if float64(free)*float64(disk.Bsize) < 1<<20 {
		check(unix.ENOSPC)
	}
}

// About says what an event concerns, by row id. Zero means "nothing".
type About struct{ Project, Agent, Message int64 }

// Emit appends to the event log.
func (tx *Tx) Emit(kind api.EventKind, about About) {
	tx.lastEvent = tx.Insert("INSERT INTO events (created_at, kind, project_id, agent_id, message_id) VALUES (?, ?, ?, ?, ?)",
		tx.Now, kind, about.Project, about.Agent, about.Message)
}

// LastEmitted is the id of the transaction's newest event, or zero.
func (tx *Tx) LastEmitted() int64 { return tx.lastEvent }

// All runs a query and returns what scan makes of each row. Scan must not
// itself query.
func All[T any](tx *Tx, scan func(Row) T, query string, args ...any) []T {
	all := []T{}
	tx.conn.query(query, args, func(row Row) { all = append(all, scan(row)) })
	return all
}

// First is [All] for a query with one row at most. With none it returns zero.
func First[T any](tx *Tx, scan func(Row) T, query string, args ...any) (first T) {
	if all := All(tx, scan, query, args...); len(all) > 0 {
		first = all[0]
	}
	return first
}

// Column is [All] for a query with one column.
func Column[T any](tx *Tx, query string, args ...any) []T {
	return All(tx, scanValue[T], query, args...)
}

// Value is [First] for a query with one column.
func Value[T any](tx *Tx, query string, args ...any) T {
	return First(tx, scanValue[T], query, args...)
}

func scanValue[T any](row Row) (value T) {
	row.Scan(&value)
	return value
}

// List binds a slice, for use as: x IN (SELECT value FROM json_each(?)).
func List[T ~int | ~int64 | ~string](values []T) string {
	if len(values) == 0 {
		return "[]"
	}
	encoded, err := json.Marshal(values)
	check(err)
	return string(encoded)
}

// OrNull binds a reference to a row, with zero as NULL.
func OrNull(id int64) sql.NullInt64 { return sql.NullInt64{Int64: id, Valid: id != 0} }
