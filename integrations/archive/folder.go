package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

const (
	// markerFile tells our archive from every other directory, MCP Agent Mail's archive included.
	markerFile = ".agent-mail-archive"
	markerText = "agent-mail writes this directory. 'agent-mail import' reads it.\n"
	// attributesFile keeps a clone from changing the line ends in bodies and attachments.
	attributesFile = ".gitattributes"
	// scratchDir exists while a pass is writing, so one that is found there did not finish.
	scratchDir = ".git/agent-mail-writing"
	lockPoll   = 50 * time.Millisecond
)

// A directory is an archive of ours, locked.
type folder struct {
	dir  string
	root *os.Root
	lock *os.File
}

// locate turns the setting into a path.
func locate(setting string) (string, error) {
	dir := local.ExpandHome(setting)
	if !filepath.IsAbs(dir) {
		return "", fmt.Errorf(
			"the archive's directory %q is relative, so it would differ for every process; set archive_path to a full path, or one that starts with ~/",
			setting)
	}
	return filepath.Clean(dir), nil
}

// open waits until nobody else is writing the directory, and fails unless it is ours or empty.
func open(ctx context.Context, dir string) (f *folder, err error) {
	f = &folder{dir: dir}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, fmt.Errorf("cannot open the archive: %w", err)
	}
	// The lock is on the directory itself, so that we put nothing in one that is not ours.
	if f.lock, err = f.root.Open("."); err != nil {
		return nil, errors.Join(err, f.root.Close())
	}
	for err == nil {
		err = syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		api.Pause(ctx, lockPoll)
		err = ctx.Err()
	}
	if err == nil {
		err = f.checkOwner()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() { _, _ = f.lock.Close(), f.root.Close() } // neither was written through

func (f *folder) has(file string) bool {
	_, err := f.root.Lstat(file)
	return err == nil
}

func (f *folder) same(a, b string) bool {
	first, _ := f.root.Stat(a)
	second, _ := f.root.Stat(b)
	return os.SameFile(first, second)
}

// names lists a directory, which need not exist.
func (f *folder) names(dir string) (names []string) {
	entries, _ := fs.ReadDir(f.root.FS(), dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (f *folder) checkOwner() error {
	repository, err := f.root.Lstat(".git")
	switch marked := f.has(markerFile); {
	case marked && (err != nil || repository.IsDir()):
		return nil
	case !marked && IsArchive(f.dir):
		return fmt.Errorf("%s holds MCP Agent Mail's archive, which is left as it is; bring its mail over with 'agent-mail import %[1]s', and %s",
			f.dir, chooseAnother)
	case err == nil:
		return f.foreign("another git repository")
	case slices.ContainsFunc(f.names("."), func(name string) bool { return name != ".DS_Store" && name != "lost+found" }):
		return f.foreign("other files")
	}
	return nil
}

const chooseAnother = "name a new or empty directory in archive_path"

func (f *folder) foreign(what string) error {
	return fmt.Errorf("%s holds %s, so nothing is archived there; %s", f.dir, what, chooseAnother)
}

// prepare makes a repository of the directory, unless it is one.
func (f *folder) prepare(ctx context.Context) error {
	// The marker comes first, so that whatever a crash leaves is known to be ours.
	if !f.has(markerFile) {
		if err := f.root.WriteFile(markerFile, []byte(markerText), 0o600); err != nil {
			return f.cannotWrite(err)
		}
	}
	if f.has(".git/HEAD") && f.has(".git/objects") {
		return nil
	}
	if err := f.clearLocks(ctx); err != nil {
		return err
	}
	_, err := f.git(ctx, "", "init", "--quiet", "--template=")
	return err
}

func (f *folder) cannotWrite(err error) error {
	return fmt.Errorf("cannot write the archive in %s: %w; it catches up once that is put right", f.dir, err)
}

// write replaces a file in one step, so that a crash leaves the old one or the new.
func (f *folder) write(file string, data []byte) error {
	const scratch = scratchDir + "/file"
	err := f.root.WriteFile(scratch, data, 0o600)
	if err == nil {
		err = f.root.Rename(scratch, file)
		if errors.Is(err, fs.ErrNotExist) {
			if err = f.root.MkdirAll(path.Dir(file), 0o700); err == nil {
				err = f.root.Rename(scratch, file)
			}
		}
	}
	if err != nil {
		return f.cannotWrite(err)
	}
	return nil
}

// remove also removes the directories that this leaves empty.
func (f *folder) remove(file string) error {
	if err := f.root.Remove(file); err != nil {
		return err
	}
	for dir := path.Dir(file); dir != projectsDir && f.root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
