package worktree

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

// A Recovered is one file with its lost work put back.
type Recovered struct {
	Path     api.FileName `json:"path"`
	Checkout string       `json:"checkout"`
	// IDs are the changes that it makes good.
	IDs []int64 `json:"ids"`
	// Unchanged is true if the work was there already.
	Unchanged bool `json:"unchanged,omitzero"`
	// Replaced counts the uncommitted lines that made way, and can be recovered in their turn.
	Replaced int `json:"replaced,omitzero"`
	// Problem says why the file was left as it is.
	Problem string `json:"problem,omitzero"`

	mended              bool
	was, next           api.Version
	wasContent, content []byte
}

// Plan works out what recovering some changes would make of their files. With
// afresh it takes no account of what is in the checkout now.
func (c Copies) Plan(changes []api.Change, afresh bool) (files []*Recovered) {
	changes = slices.SortedStableFunc(slices.Values(changes), func(a, b api.Change) int { return cmp.Compare(b.ID, a.ID) })
	type key struct {
		checkout string
		path     api.FileName
	}
	byFile, rescues := map[key]*Recovered{}, map[key]*weave.Rescue{}
	for _, change := range changes {
		k := key{change.Checkout, change.Path}
		f := byFile[k]
		if f == nil {
			f = &Recovered{Path: change.Path, Checkout: change.Checkout}
			if t := (tree{root: change.Checkout}); !afresh {
				f.was, f.wasContent = t.read(change.Path, t.stat(change.Path))
			}
			f.next, f.content = f.was, f.wasContent
			var present weave.Weave
			if v := change.Versions; v.Present.Now.Hash == f.was.Hash {
				present, _ = c.weaveOf(v.Present, v.Heirs)
			}
			byFile[k], rescues[k], files = f, weave.NewRescue(present), append(files, f)
		}
		if !slices.Contains(f.IDs, change.ID) {
			f.IDs = append(f.IDs, change.ID)
		}
		c.undo(f, rescues[k], change)
	}
	for _, f := range files {
		f.Unchanged = f.Problem == "" && f.next.Hash == f.was.Hash && f.next.Mode == f.was.Mode
	}
	slices.SortFunc(files, func(a, b *Recovered) int {
		return cmp.Or(cmp.Compare(a.Checkout, b.Checkout), cmp.Compare(a.Path, b.Path))
	})
	return files
}

// wanted is the version that recovering a change draws on: the one that it took away, or else the one that it made.
func wanted(change api.Change) api.Version {
	if v := change.Versions; change.By != "" || change.State == api.Discard || !v.After.Exists() {
		return v.File.Now
	}
	return change.Versions.After
}

// CanRecover reports whether the copy that a change needs is there.
func (c Copies) CanRecover(change api.Change) bool {
	version := wanted(change)
	return !version.Exists() || c.Has(version.Hash)
}

func (c Copies) undo(f *Recovered, rescue *weave.Rescue, change api.Change) {
	v, version := change.Versions, wanted(change)
	content, copied := c.get(version)
	if !copied {
		f.Problem = fmt.Sprintf("there is no copy for change %d: the file was over 5 MiB, the disk was full, or the copy has been pruned", change.ID)
		return
	}
	now := linesOf(f.next, f.content)
	before, _ := c.weaveOf(v.File, v.Heirs)
	after, afterCopied := c.lines(v.After)
	isText := func(version api.Version, lines []string) bool {
		return version.Mode != fs.ModeSymlink && weave.IsText(lines)
	}
	byLines := change.By != "" && f.next.Exists() && !before.IsClean() && !before.IsVague() &&
		isText(version, weave.Split(content, version)) && isText(f.next, now)
	if !byLines && f.mended && f.next.Exists() {
		return // of two versions that cannot be merged, the later stands
	}
	f.mended = true
	if !byLines {
		rescue.Keep(weave.Split(content, version))
		if f.next.Exists() && f.next.Hash != version.Hash && f.next.Hash != v.File.Base.Hash {
			f.Replaced += max(1, weave.Clean(now).Edit(weave.Split(content, version), "").Removed)
		}
		f.next, f.content = version, content
		return
	}
	if !afterCopied {
		after = now
	}
	mended := rescue.PutBack(before, v.Heirs.Of(v.Owner), v.Heirs.Of(v.Actor), after, now)
	f.Replaced += mended.Replaced
	if len(mended.Lines) == 0 && !version.Exists() {
		f.next, f.content = api.Version{}, nil // what was lost is that the file was deleted
		return
	}
	f.content = append([]byte{}, weave.Join(mended.Lines)...)
	// Line endings are no lines of anyone's, so where only they differ the old ones are meant.
	if slices.EqualFunc(mended.Lines, weave.Split(content, version), weave.SameLine) {
		f.content = content
	}
	if f.next.Mode == v.After.Mode && version.Exists() {
		f.next.Mode = version.Mode
	}
	f.next.Hash = hashOf(f.content)
}

// Write puts the recovered file below a folder, which is usually its checkout.
// It never writes through a link, and never over content that has no copy.
func (c Copies) Write(f *Recovered, folder string) error {
	t := tree{root: folder}
	there, content := t.read(f.Path, t.stat(f.Path))
	switch {
	case there.Hash == f.next.Hash && there.Mode == f.next.Mode:
		return nil
	case there.Hash != f.was.Hash && folder == f.Checkout:
		return errors.New("it has just changed again; run this once more")
	case there.Exists() && folder != f.Checkout:
		return errors.New("a different file is there already; choose an empty folder")
	case there.Exists() && f.Replaced > 0:
		if content != nil {
			_, _ = c.put(there.Hash, content) // in a sandbox, the hook has made it
		}
		if !c.Has(there.Hash) {
			return errors.New("what is there now could not be copied first; move it aside, or use --to")
		}
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return fmt.Errorf("%w; give --to a folder to recover into", err)
	}
	defer root.Close()
	name := string(f.Path)
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if info, err := root.Lstat(parent); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is no longer a folder; move it aside, or use --to", parent)
		}
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return errors.New("a folder stands in its place; move it aside, or use --to")
	}
	if !f.next.Exists() {
		return root.Remove(name)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	draft := path.Join(path.Dir(name), ".agent-mail-"+rand.Text())
	if f.next.Mode == fs.ModeSymlink {
		err = root.Symlink(string(f.content), draft)
	} else if err = root.WriteFile(draft, f.content, 0o600); err == nil {
		err = root.Chmod(draft, f.next.Mode)
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // it may never have been made
	}
	return err
}
