package store

import (
	"embed"
	"fmt"
	"io/fs"
	"time"

	"agentmail/daemon/api"
)

// Version is the schema that this release writes: the number of migrations.
const Version = 2

// applicationID marks a file as ours, since any program may set user_version.
const applicationID = 0x416d4d6c

// cutShort takes the place of the version in a store that has lost the end of its file.
const cutShort = 1<<31 - 1

//go:embed migrations/*.sql
var migrations embed.FS

// Tests replace these two, to migrate to a format that no release has.
var (
	latest        = Version
	scripts fs.FS = migrations
)

func version(tx *Tx) int { return Value[int](tx, "PRAGMA user_version") }

// checkVersion stops a process that another has overtaken with a migration.
func checkVersion(tx *Tx, path string) error {
	switch found := version(tx); {
	case found == cutShort:
		return errCutShort(path)
	case found > latest:
		return api.Errorf(api.StoreTooNew,
			"%s is from a newer agent-mail (format %d, this one knows %d) and was left untouched; "+
				"upgrade agent-mail, then restart the daemon and the sessions that still run this version", path, found, latest)
	case found < latest:
		tx.conn.broken = true
		return api.Errorf(api.StoreUnavailable, "%s was replaced by an older copy while in use; try again", path)
	}
	return nil
}

// isForeign reports whether the file is neither ours nor empty. The second query
// asks again, because another process may be setting the file up just now.
func isForeign(tx *Tx) bool {
	return Value[int](tx, "PRAGMA application_id") != applicationID && Value[bool](tx, `
		SELECT application_id != ? AND (application_id != 0 OR user_version != 0 OR EXISTS (SELECT 1 FROM sqlite_schema))
		FROM pragma_application_id, pragma_user_version`, applicationID)
}

// migrate applies the missing migrations, all in one transaction and after a backup.
func (c *conn) migrate(path string, delegate func()) error {
	return catch(func() error {
		outside := &Tx{conn: c}
		if isForeign(outside) {
			return api.Errorf(api.StoreUnavailable,
				"%s is another program's database and was left untouched; set AGENT_MAIL_DB_PATH to a different file", path)
		}
		if version(outside) >= latest {
			return checkVersion(outside, path)
		}
		c.execOnce("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")

		names, err := fs.Glob(scripts, "migrations/*.sql")
		if err != nil {
			return err
		}
		return c.transact(durable, func(tx *Tx) error {
			// Another process may have got there first.
			if from := version(tx); from > 0 && from < latest {
				if delegate != nil { // only with the lock, which shows that nobody has begun
					delegate()
					return fault{errHeld}
				}
				if _, err := backUp(path, BackupDir(path), fmt.Sprint("before format ", latest), time.Now()); err != nil {
					return err
				}
			}
			for next := version(tx); next < latest; next++ {
				script, err := fs.ReadFile(scripts, names[next])
				if err != nil {
					return err
				}
				c.execOnce(fmt.Sprintf("%s;\nPRAGMA user_version = %d; PRAGMA application_id = %d", script, next+1, applicationID))
			}
			return nil
		})
	})
}
