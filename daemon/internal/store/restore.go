package store

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

func refuseBackup(file, format string, args ...any) error {
	return api.Errorf(api.InvalidArgument,
		"%s %s, and nothing was changed; 'agent-mail backup list' shows the backups there are", file, fmt.Sprintf(format, args...))
}

// ReadBackup returns a backup's manifest.
func ReadBackup(file string) (Backup, error) {
	archive, b, err := openBackup(file)
	if err != nil {
		return b, err
	}
	return b, archive.Close()
}

func openBackup(file string) (archive *zip.ReadCloser, b Backup, err error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, b, refuseBackup(file, "cannot be read (%v)", errors.Unwrap(err))
	}
	if archive, err = zip.OpenReader(file); err != nil {
		return nil, b, refuseBackup(file, "is not a whole zip file (%v)", err)
	}
	for _, entry := range archive.File {
		if !filepath.IsLocal(strings.ReplaceAll(entry.Name, `\`, "/")) {
			return nil, b, errors.Join(refuseBackup(file, "holds the path %.100q, which leaves its directory", entry.Name), archive.Close())
		}
	}
	manifest, err := archive.Open(manifestEntry)
	if err == nil {
		data, errRead := io.ReadAll(io.LimitReader(manifest, 1<<20))
		text, errText := plaintext.Decode(data)
		err = errors.Join(errRead, errText, json.Unmarshal(text, &b))
	}
	if err != nil || b.Kind != backupKind {
		return nil, b, errors.Join(refuseBackup(file, "is not a backup of agent-mail's"), archive.Close())
	}
	b.File, b.Size = file, info.Size()
	return archive, b, nil
}

// Unpack writes a backup's database to a new file, checks it, and brings it to this release's format.
func Unpack(ctx context.Context, file string, into *Store) (Backup, error) {
	archive, b, err := openBackup(file)
	if err != nil {
		return b, err
	}
	defer archive.Close()
	if b.Format > latest {
		return b, api.Errorf(api.StoreTooNew,
			"%s is from a newer agent-mail (format %d, this one knows %d), and nothing was changed; upgrade agent-mail", file, b.Format, latest)
	}
	out, err := os.OpenFile(into.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return b, err
	}
	sum, size := sha256.New(), int64(0)
	database, err := archive.Open(databaseEntry)
	if err == nil {
		size, err = io.Copy(io.MultiWriter(out, sum), database)
	}
	err = errors.Join(err, out.Close())
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == into.path {
		return b, api.Errorf(api.StoreUnavailable, "cannot unpack %s (%v), and nothing was changed; make room on the disk", file, err)
	}
	if err != nil || size == 0 || fmt.Sprintf("%x", sum.Sum(nil)) != b.SHA256 {
		return b, refuseBackup(file, "is damaged: its database is not the one that was saved")
	}
	verdict := ""
	err = into.View(ctx, func(tx *Tx) error {
		verdict = Value[string](tx, "PRAGMA integrity_check(1)")
		return nil
	})
	if err != nil || verdict != "ok" {
		return b, errors.Join(ctx.Err(), refuseBackup(file, "holds a database that is damaged or is not ours"))
	}
	return b, nil
}

// Kept says where the state from before a [Store.Replace] is.
type Kept struct {
	Backup *Backup `json:"backup,omitzero"`
	// Damaged is the old file itself, if it could not be read.
	Damaged string `json:"damaged,omitzero"`
	// Told names the agents that were sent a notice of what changed for them.
	Told []string `json:"told,omitzero"`
}

// A Bequest adds to a store's successor what it should have from the old one, and returns
// whom it has told. It may only read the old, which is nil if it cannot be read.
type Bequest func(old, successor *Tx) (told []string)

// Replace gives the store the content of another, in one transaction on the same
// file, so that every process sees either all of the old or all of the new. With a
// label, it first backs up the old, under the same lock: no send falls between the two.
func (s *Store) Replace(ctx context.Context, with *Store, label string, bequest Bequest) (kept Kept, err error) {
	err = s.View(ctx, func(tx *Tx) error { Value[int](tx, "SELECT count(*) FROM sqlite_schema"); return nil })
	if IsDamage(err) {
		kept.Damaged, err = s.setAside()
		label = ""
	}
	if err = errors.Join(err, with.View(ctx, func(*Tx) error { return nil })); err != nil {
		return kept, err
	}
	c, err := s.borrow(ctx)
	if err != nil {
		return kept, err
	}
	err = catch(func() error {
		c.setSync(durable)
		return c.sql.Raw(func(driver any) error {
			copying, err := driver.(copier).NewRestore(uriOf(with.path, "_pragma=busy_timeout(1000)"))
			check(err)
			// The first step takes the write lock, and only the last commits.
			if err = step(copying, 1); err == nil && label != "" {
				kept.Backup = new(Backup)
				*kept.Backup, err = backUp(s.path, BackupDir(s.path), label, s.now())
			}
			if err = errors.Join(err, ctx.Err()); err == nil {
				err = s.handOver(ctx, with)
			}
			if err == nil {
				kept.Told, err = s.bequeath(ctx, with, bequest)
			}
			if err != nil {
				_ = copying.Finish() // this rolls back
				return err
			}
			check(errors.Join(step(copying, -1), copying.Finish()))
			return nil
		})
	})
	if err == nil {
		_ = catch(func() error { c.execOnce(shrinkJournal); return nil }) // a reader may be in the way, and it shrinks later
	}
	return kept, errors.Join(s.explain(err), c.close())
}

const shrinkJournal = "PRAGMA wal_checkpoint(TRUNCATE)"

// handOver carries into a successor what must not go back in time: no id is
// given out twice, and no plugin repeats itself.
func (s *Store) handOver(ctx context.Context, successor *Store) error {
	var sequences, notes, plugins string
	// Whatever a damaged store cannot say is done without.
	_ = s.View(ctx, func(tx *Tx) error {
		sequences = Value[string](tx, "SELECT json_group_object(name, seq) FROM sqlite_sequence")
		plugins = Value[string](tx, "SELECT json_group_array(plugin) FROM cursors")
		notes = Value[string](tx, "SELECT json_group_array(json_array(key, value, expires_at)) FROM notes")
		return nil
	})
	return successor.Update(ctx, func(tx *Tx) error {
		tx.Exec("INSERT INTO sqlite_sequence SELECT key, 0 FROM json_each(nullif(?, '')) WHERE key NOT IN (SELECT name FROM sqlite_sequence)", sequences)
		tx.Exec("UPDATE sqlite_sequence SET seq = max(seq, coalesce(nullif(?, '') ->> name, 0))", sequences)
		for _, table := range []string{"events", "cursors", "requests", "notes"} {
			tx.Exec("DELETE FROM " + table)
		}
		tx.Exec("INSERT INTO notes SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(nullif(?, ''))", notes)
		tx.Exec("UPDATE upkeep SET replaced_at = ?", tx.Now)
		tx.Emit(api.StoreReplaced, About{})
		tx.Exec("INSERT INTO cursors SELECT value, ? FROM json_each(nullif(?, ''))", tx.LastEmitted()-1, plugins)
		return nil
	})
}

func (s *Store) bequeath(ctx context.Context, successor *Store, bequest Bequest) (told []string, err error) {
	from := func(old *Tx) error {
		return successor.Update(ctx, func(tx *Tx) error { told = bequest(old, tx); return nil })
	}
	// A restore is the cure for a damaged store, so it does not depend on reading one.
	if s.read(ctx, from) == nil {
		return told, nil
	}
	err = from(nil)
	return told, err
}

// setAside moves a database that cannot be read, with its journal, in among the backups.
func (s *Store) setAside() (string, error) {
	dir := BackupDir(s.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// The journal may hold the newest mail, and the next process to make a store would delete it.
	journal := filepath.Join(dir, ".journal")
	hasJournal := os.Rename(s.path+"-wal", journal) == nil
	aside, err := publish(s.path, dir, s.now().UTC().Format("20060102-150405")+"-damaged", ".db")
	switch {
	case hasJournal && err != nil:
		err = errors.Join(err, os.Rename(journal, s.path+"-wal"))
	case hasJournal:
		err = os.Rename(journal, aside+"-wal")
	}
	return aside, err
}
