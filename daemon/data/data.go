// Package data looks after a store as a whole: backups, restores, checks, repairs
// and pruning. These take too long for the socket, and must work when the daemon
// cannot, so they run in the caller's process, beside any others on the file.
// It imports the store, succession, upkeep and the leaves.
package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/internal/succession"
	"agentmail/daemon/internal/upkeep"
)

// Backup describes one.
type Backup = store.Backup

// Kept says where the state from before a restore or reset is.
type Kept = store.Kept

// A Store is the database at a path.
type Store struct {
	path  string
	store *store.Store
}

// Open returns the store at a path. It connects when first used.
func Open(path string) *Store { return &Store{path, store.New(path, time.Now)} }

// Close closes it.
func (s *Store) Close() error { return s.store.Close() }

// BackupDir is where its backups go, unless someone chooses.
func (s *Store) BackupDir() string { return store.BackupDir(s.path) }

// Backup writes a backup into dir, or if that is empty the usual directory.
func (s *Store) Backup(ctx context.Context, dir, label string) (Backup, error) {
	if err := s.store.View(ctx, func(*store.Tx) error { return nil }); err != nil {
		return Backup{}, err
	}
	dir, err := filepath.Abs(cmp.Or(dir, s.BackupDir()))
	if err != nil {
		return Backup{}, err
	}
	return s.store.Backup(dir, label)
}

// Backups lists those in dir, newest first, and the zip files there that are none.
func (s *Store) Backups(dir string) (backups []Backup, unreadable []string, err error) {
	backups, dir = []Backup{}, cmp.Or(dir, s.BackupDir())
	entries, err := os.ReadDir(dir)
	if os.IsNotExist(err) && dir == s.BackupDir() {
		err = nil
	}
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); filepath.Ext(file) != ".zip" {
			continue
		} else if b, err := store.ReadBackup(file); err != nil {
			unreadable = append(unreadable, file)
		} else {
			backups = append(backups, b)
		}
	}
	slices.SortFunc(backups, func(a, b Backup) int { return cmp.Compare(b.Created, a.Created) })
	return backups, unreadable, err
}

// staged runs fn with an empty store of its own, beside this one.
func (s *Store) staged(fn func(*store.Store) error) error {
	scratch, err := store.Scratch(filepath.Dir(s.path))
	if err != nil {
		return err
	}
	staging := store.New(filepath.Join(scratch, "mail.db"), time.Now)
	return errors.Join(fn(staging), staging.Close(), os.RemoveAll(scratch))
}

func bequest(event succession.Event) store.Bequest {
	return func(old, successor *store.Tx) []string { return succession.Hand(old, successor, event) }
}

// Restore checks a backup and, if proceed then agrees, saves the present state and replaces it.
func (s *Store) Restore(ctx context.Context, file string, proceed func(Backup) (bool, error)) (kept Kept, err error) {
	err = s.staged(func(staging *store.Store) error {
		b, err := store.Unpack(ctx, file, staging)
		if err != nil {
			return err
		}
		if agreed, err := proceed(b); err != nil || !agreed {
			return err
		}
		kept, err = s.store.Replace(ctx, staging, "before restore", bequest(succession.Restore))
		return err
	})
	return kept, err
}

// Reset empties the store, after a backup if asked, and deletes the copies of uncommitted work.
func (s *Store) Reset(ctx context.Context, backUp bool) (kept Kept, err error) {
	label := ""
	if backUp {
		label = "before reset"
	}
	err = s.staged(func(empty *store.Store) (err error) {
		kept, err = s.store.Replace(ctx, empty, label, bequest(succession.Reset))
		return err
	})
	if err == nil {
		err = os.RemoveAll(configs.Paths{Database: s.path}.Copies())
	}
	return kept, err
}

// Messages counts the store's messages, if it can be read.
func (s *Store) Messages(ctx context.Context) (n int, err error) {
	if _, err := os.Stat(s.path); err != nil {
		return 0, nil // and looking must not make one
	}
	err = s.store.View(ctx, func(tx *store.Tx) error {
		n = store.Value[int](tx, "SELECT count(*) FROM messages")
		return nil
	})
	return n, err
}

// Examine checks the store, and changes nothing.
func (s *Store) Examine(ctx context.Context) ([]api.StoreCheck, error) {
	checks, err := upkeep.Examine(ctx, s.store)
	if err != nil {
		return nil, err
	}
	// A store whose file is deleted or emptied starts afresh, and only a backup can show that it had a past.
	var ever int
	var chosen bool
	if s.store.View(ctx, func(tx *store.Tx) error {
		ever = store.Value[int](tx, "SELECT seq FROM sqlite_sequence WHERE name = 'messages'")
		chosen = store.Value[bool](tx, "SELECT replaced_at > 0 FROM upkeep")
		return nil
	}) != nil || chosen {
		return checks, nil
	}
	if backups, _, _ := s.Backups(""); len(backups) > 0 && backups[0].Messages > ever {
		checks = append(checks, api.StoreCheck{Name: "history", Problems: []string{fmt.Sprintf(
			"the backup %s has more mail than this store has ever held, so its file was deleted or emptied; if you meant that, take a new backup",
			backups[0].File)}})
	}
	return checks, nil
}

// Repair mends what it can.
func (s *Store) Repair(ctx context.Context) error { return upkeep.Repair(ctx, s.store) }

// Pruned is the outcome of pruning.
type Pruned struct {
	Deleted int `json:"deleted"`
	// Kept counts the messages that are old enough, but unread or unacknowledged.
	Kept  int   `json:"kept"`
	Freed int64 `json:"freed_bytes"`
}

// Prune deletes the mail from before a time that has been dealt with, and gives its space back.
func (s *Store) Prune(ctx context.Context, before time.Time, dry bool, progress func(Pruned)) (total Pruned, err error) {
	was := s.size()
	for step := (upkeep.Pruned{}); ; {
		after := step.Next
		err := s.store.View(ctx, func(tx *store.Tx) error {
			step = upkeep.Prune(tx, api.At(before), after, dry)
			return nil
		})
		if err != nil {
			return total, err
		}
		total.Deleted, total.Kept = total.Deleted+step.Deleted, total.Kept+step.Kept
		progress(total)
		if step.Next == 0 {
			break
		}
		time.Sleep(yield)
	}
	if dry {
		return total, nil
	}
	for more := total.Deleted > 0; more && err == nil; time.Sleep(yield) {
		err = s.store.Update(ctx, func(tx *store.Tx) error { more = upkeep.CompactSearch(tx); return nil })
	}
	err = cmp.Or(err, s.store.Shrink(ctx))
	total.Freed = max(0, was-s.size())
	return total, err
}

// yield lets a sender, who asks for the lock only now and then, have it between two batches.
const yield = 25 * time.Millisecond

func (s *Store) size() (bytes int64) {
	for _, file := range []string{s.path, s.path + "-wal"} {
		if info, err := os.Stat(file); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
