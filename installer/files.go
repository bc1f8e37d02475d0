package installer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// target follows symbolic links to the file that a write should replace, which
// need not exist.
func target(path string) string {
	const mostLinks = 40
	for range mostLinks {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(link) {
			link = filepath.Join(folder, link)
		}
		path = link
	}
	return path
}

// missingPaths lists a file that does not exist, then its missing directories.
func missingPaths(path string) (missing []string) {
	for path = target(path); ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return missing
		}
		missing = append(missing, path)
	}
}

// replaceFile writes a file so that a crash leaves the old or the new, and
// keeps its mode, its owner and any symbolic links to it. A new file is private.
func replaceFile(path string, data []byte) (err error) {
	path = target(path)
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	old, _ := os.Stat(path)
	// Renaming over a read-only file would work, and defeat its purpose.
	if old != nil && (old.Mode().Perm()&0o222 == 0 || unix.Access(path, unix.W_OK) != nil) {
		return errors.New("it is read-only; make it writable, or make the change that --dry-run shows by hand")
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder), renameio.WithPermissions(0o600), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pending.Cleanup()) }()
	if old != nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = pending.Chown(int(owner.Uid), int(owner.Gid)) // only root could have a reason to, or the right
		}
	}
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); errors.Is(err, syscall.EBUSY) {
		return overwrite(path, data)
	} else if err != nil {
		return err
	}
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// overwrite is for a file that is mounted by itself, as in a dev container, and so cannot be replaced.
// Its old bytes stand beside it until the new ones are on disk.
func overwrite(path string, data []byte) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	backup := path + ".before-agent-mail"
	if err := renameio.WriteFile(backup, old, 0o600); err != nil {
		return fmt.Errorf("it is mounted by itself, and no backup could be made: %w", err)
	}
	err = writeInPlace(path, data)
	if err != nil && writeInPlace(path, old) != nil {
		return fmt.Errorf("%w; copy %s over it", err, backup)
	}
	return errors.Join(err, os.Remove(backup))
}

// writeInPlace never leaves the file empty, which a harness would take for no settings at all.
func writeInPlace(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = errors.Join(f.Truncate(int64(len(data))), f.Sync())
	}
	return errors.Join(err, f.Close())
}

const (
	// staleLock is how long a harness itself waits before it takes over a lock.
	staleLock    = 15 * time.Second
	lockPatience = 20 * time.Second
)

// lockFolder takes a lock that is held by making a directory. Unlock may be called
// twice, and a lock that it cannot remove goes stale.
func lockFolder(ctx context.Context, path string, waiting func(lock string)) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	announce := sync.OnceFunc(func() { waiting(path) })
	for {
		switch err := os.Mkdir(path, 0o700); {
		case err == nil:
			return sync.OnceFunc(func() { _ = os.Remove(path) }), nil
		case errors.Is(err, fs.ErrNotExist):
			return func() {}, nil // the harness has never run
		case !errors.Is(err, fs.ErrExist):
			return nil, err
		}
		if lock, err := os.Stat(path); err == nil && time.Since(lock.ModTime()) > staleLock && os.Remove(path) == nil {
			continue
		}
		announce()
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("its harness holds the lock %s; run this again in a moment", path)
		case <-time.After(25 * time.Millisecond):
		}
	}
}
