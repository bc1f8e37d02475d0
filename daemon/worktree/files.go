package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

// clockGrain is how far a file's time may lag the clock.
const clockGrain = 20 * time.Millisecond

// A stat is what the system says of a path. Anything but a file or a link counts as absent.
type stat struct {
	exists bool
	mode   fs.FileMode
	size   int64
	// changed is when the file last changed in any way, which no program can backdate.
	changed api.Time
	// stamp differs after any change, and version after any change of content.
	stamp, version string
}

func (t tree) stat(path api.FileName) stat {
	var s unix.Stat_t
	if unix.Lstat(t.full(path), &s) != nil {
		return stat{stamp: "absent"}
	}
	found := stat{exists: true, mode: fs.FileMode(s.Mode) & fs.ModePerm, size: s.Size, changed: api.Time(s.Ctim.Nano() / 1e6)}
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		found.mode = fs.ModeSymlink
	case unix.S_IFREG:
	default:
		return stat{stamp: "absent"}
	}
	found.version = strconv.FormatInt(s.Size, 36) + "-" + strconv.FormatInt(s.Mtim.Nano(), 36)
	found.stamp = found.version + "-" + strconv.FormatInt(s.Ctim.Nano(), 36)
	return found
}

// removedBy returns a time no earlier than that at which an absent file went.
func (t tree) removedBy(path api.FileName) api.Time {
	var s unix.Stat_t
	for folder := t.full(path); folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if unix.Lstat(folder, &s) == nil {
			break
		}
	}
	return api.Time(s.Ctim.Nano() / 1e6)
}

// read returns a file's version, and its content unless that has no copy coming.
// It never reads outside the checkout, whatever a folder has been replaced by.
func (t tree) read(path api.FileName, s stat) (v api.Version, content []byte) {
	if !s.exists {
		return api.Version{}, nil
	}
	unread := api.Version{Hash: s.version, Mode: s.mode, NoCopy: true}
	if s.size > LargestFile {
		return unread, nil
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return unread, nil
	}
	defer root.Close()
	if s.mode == fs.ModeSymlink {
		var target string
		target, err = root.Readlink(string(path))
		content = []byte(target)
	} else {
		content, err = root.ReadFile(string(path))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return api.Version{}, nil
	}
	if err != nil || len(content) > LargestFile {
		return unread, nil
	}
	return api.Version{Hash: hashOf(content), Mode: s.mode}, content
}

// linesOf returns the lines of what [tree.read] gave.
func linesOf(v api.Version, content []byte) []string {
	if content == nil {
		return weave.Opaque(v)
	}
	return weave.Split(content, v)
}

// FilesUnder lists the files at or below a path, up to the number that a folder may have.
func FilesUnder(path string) (files []string) {
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is left out
		switch {
		case len(files) == mostUntracked:
			return fs.SkipAll
		case err != nil:
		case !entry.IsDir():
			files = append(files, path)
		case entry.Name() == ".git":
			return fs.SkipDir
		}
		return nil
	})
	return files
}
