package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"agentmail/daemon/api"
)

const (
	// roomForCopies is how much they may take in all.
	roomForCopies = 1 << 30
	// unrecordedFor is how long a new copy may be on its way into the record.
	unrecordedFor = time.Hour
)

// Tidied counts what has been deleted.
type Tidied struct {
	Changes int   `json:"changes"`
	Freed   int64 `json:"freed_bytes"`
}

// Tidy forgets changes that are too old or that a request names, and then the oldest until the copies fit.
func (r Recorder) Tidy(ctx context.Context, req api.PruneChangesRequest) (Tidied, error) {
	return r.tidy(ctx, req, roomForCopies)
}

func (r Recorder) tidy(ctx context.Context, req api.PruneChangesRequest, room int64) (done Tidied, err error) {
	start := time.Now()
	for {
		req.Host = r.Host
		needed, err := api.PruneChanges.Call(ctx, r.Service, api.Caller{}, req)
		done.Changes += needed.Forgotten
		if err != nil || req.DryRun {
			return done, err
		}
		sizes, freed := r.Copies.deleteOthers(needed, start)
		done.Freed += freed
		req = api.PruneChangesRequest{IDs: toGiveUp(needed, sizes, room), Gone: slices.DeleteFunc(needed.Idle, func(checkout string) bool {
			_, err := os.Lstat(checkout)
			return !errors.Is(err, fs.ErrNotExist)
		})}
		if len(req.IDs)+len(req.Gone) == 0 {
			return done, nil
		}
	}
}

// deleteOthers deletes the copies that are not needed, and returns the sizes of those that are.
func (c Copies) deleteOthers(needed api.NeededCopies, start time.Time) (sizes map[string]int64, freed int64) {
	sizes = map[string]int64{}
	for _, hash := range needed.Pinned {
		sizes[hash] = 0
	}
	for _, change := range needed.History {
		for _, hash := range change.Hashes {
			sizes[hash] = 0
		}
	}
	justFreed := map[string]bool{}
	for _, hash := range needed.Freed {
		justFreed[hash] = true
	}
	files, _ := fs.Glob(os.DirFS(string(c)), "??/*")       // the pattern is sound
	_ = os.RemoveAll(filepath.Join(string(c), remembered)) // git can be asked again
	for _, file := range files {
		file = filepath.Join(string(c), file)
		info, err := os.Lstat(file)
		if err != nil {
			continue
		}
		hash, spared := filepath.Base(filepath.Dir(file))+filepath.Base(file), start.Add(-unrecordedFor)
		if justFreed[hash] {
			spared = start
		}
		if _, isNeeded := sizes[hash]; isNeeded {
			sizes[hash] = info.Size()
		} else if info.ModTime().Before(spared) && os.Remove(file) == nil {
			freed += info.Size()
		}
	}
	return sizes, freed
}

// toGiveUp returns the first changes of the history, as many as must go for the rest to fit.
func toGiveUp(needed api.NeededCopies, sizes map[string]int64, room int64) (ids []int64) {
	counted := map[string]bool{}
	take := func(hashes []string) {
		for _, hash := range hashes {
			if !counted[hash] {
				counted[hash], room = true, room-sizes[hash]
			}
		}
	}
	take(needed.Pinned)
	for _, change := range slices.Backward(needed.History) {
		take(change.Hashes)
		if room < 0 {
			ids = append(ids, change.ID)
		}
	}
	return ids
}

// Alone runs a job for a checkout unless another process is at it. That one then runs it once more.
func (c Copies) Alone(checkout string, job func() error) error {
	lock, again, err := c.lock(checkout)
	if lock == nil {
		return err
	}
	defer lock.Close()
	for {
		_ = os.Remove(again) // there may be none
		err := job()
		if _, none := os.Stat(again); err != nil || none != nil {
			return err
		}
	}
}

// NeedsRunner reports whether no process is in [Copies.Alone] for a checkout. If one is, it will run its job again.
func (c Copies) NeedsRunner(checkout string) bool {
	lock, _, _ := c.lock(checkout)
	return lock != nil && lock.Close() == nil
}

func (c Copies) lock(checkout string) (lock *os.File, again string, err error) {
	name := filepath.Join(string(c), "scans", hashOf([]byte(checkout)))
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, "", err
	}
	if lock, err = os.OpenFile(name, os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, "", err
	}
	if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return nil, "", errors.Join(lock.Close(), os.WriteFile(name+".again", nil, 0o600))
	}
	return lock, name + ".again", nil
}
