package worktree

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/golang/snappy"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

// LargestFile is the largest that is copied.
const LargestFile = 5 << 20

// Copies is a folder with one compressed file for each content, named by its hash.
type Copies string

// hashOf is git's id for a content, so that a committed file is recognized without reading it.
func hashOf(content []byte) string {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// path is empty for anything but a hash, which may have come from a daemon elsewhere.
func (c Copies) path(hash string) string {
	if _, err := hex.DecodeString(hash); err != nil || len(hash) != 2*sha1.Size {
		return ""
	}
	return filepath.Join(string(c), hash[:2], hash[2:])
}

// reuse reports whether there is a copy, and keeps it from being tidied away before it is on record.
func (c Copies) reuse(hash string) bool {
	err := os.Chtimes(c.path(hash), time.Time{}, time.Now())
	return err == nil || (!errors.Is(err, fs.ErrNotExist) && c.Has(hash)) // a sandbox may only read
}

// Has reports whether there is a copy. A crash of the machine can leave one empty.
func (c Copies) Has(hash string) bool {
	info, err := os.Stat(c.path(hash))
	return err == nil && info.Size() > 0
}

// put keeps a copy, and returns the room that it took.
func (c Copies) put(hash string, content []byte) (int64, error) {
	if c.Has(hash) && c.reuse(hash) {
		return 0, nil
	}
	path := c.path(hash)
	draft, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		draft, err = os.CreateTemp(filepath.Dir(path), ".new-")
	}
	if err != nil {
		return 0, err
	}
	size, err := draft.Write(snappy.Encode(nil, content))
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return 0, errors.Join(err, os.Remove(draft.Name()))
	}
	return int64(size), nil
}

// get returns a version's content, if there is a sound copy. That of an absent file is empty.
func (c Copies) get(v api.Version) ([]byte, bool) {
	if !v.Exists() {
		return nil, true
	}
	packed, err := os.ReadFile(c.path(v.Hash))
	if size, damaged := snappy.DecodedLen(packed); err != nil || damaged != nil || size > LargestFile {
		return nil, false
	}
	content, err := snappy.Decode([]byte{}, packed) // nil would mean that it could not be read
	return content, err == nil && hashOf(content) == v.Hash
}

// lines returns a version's lines, or the one that stands for it if there is no copy.
func (c Copies) lines(v api.Version) ([]string, bool) {
	content, ok := c.get(v)
	if !ok {
		return weave.Opaque(v), false
	}
	return weave.Split(content, v), true
}

// weaveOf also reports whether the file's present version has a copy.
func (c Copies) weaveOf(f api.FileState, heirs api.Heirs) (w weave.Weave, copied bool) {
	now, copied := c.lines(f.Now)
	base := now
	if f.Base.Hash != f.Now.Hash {
		base, _ = c.lines(f.Base)
	}
	return weave.Load(f, heirs, base, now), copied
}
