package worktree

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

// A Patch is in the form that git apply takes.
type Patch struct {
	strings.Builder
	// Skipped are the files that it lacks, because they are not text or have no copy.
	Skipped []api.FileName
}

// AddWork adds some authors' uncommitted work on one file, against the commit.
func (p *Patch) AddWork(c Copies, shares []api.Change) {
	path, v := shares[0].Path, shares[0].Versions
	base, baseCopied := c.get(v.File.Base)
	now, copied := c.get(v.File.Now)
	next := v.File.Now
	if copied && len(shares) < len(v.File.Shares(v.Heirs)) {
		w, _ := c.weaveOf(v.File, v.Heirs)
		now = weave.Join(w.With(func(author api.Author) bool {
			return slices.ContainsFunc(shares, func(share api.Change) bool { return share.Versions.Owner == author })
		}))
		next = api.Version{Hash: hashOf(now), Mode: cmp.Or(next.Mode, v.File.Base.Mode)}
	}
	// Git may have converted the line endings on their way into the checkout.
	if crlf := []byte("\r\n"); len(base) > 0 && !bytes.Contains(base, crlf) && len(v.File.Marks.Runs()) > 1 {
		now = bytes.ReplaceAll(now, crlf, []byte("\n"))
	}
	p.add(path, v.File.Base, next, base, now, baseCopied && copied)
}

// AddChange adds what one change did.
func (p *Patch) AddChange(c Copies, change api.Change) {
	v := change.Versions
	before, copiedBefore := c.get(v.File.Now)
	after, copied := c.get(v.After)
	p.add(change.Path, v.File.Now, v.After, before, after, copiedBefore && copied)
}

// AddRecovery adds what recovering would do to a file as it is now.
func (p *Patch) AddRecovery(f *Recovered) {
	p.add(f.Path, f.was, f.next, f.wasContent, f.content, f.Problem == "" && !f.was.NoCopy)
}

func (p *Patch) add(path api.FileName, old, next api.Version, was, now []byte, known bool) {
	if !known || !weave.IsText(weave.Split(was, old)) || !weave.IsText(weave.Split(now, next)) {
		p.Skipped = append(p.Skipped, path)
		return
	}
	if old.Exists() && next.Exists() && old.Mode.Type() != next.Mode.Type() {
		p.add(path, old, api.Version{}, was, nil, true)
		p.add(path, api.Version{}, next, nil, now, true)
		return
	}
	if old.Matches(next) {
		return
	}
	from, to := quoteName("a/"+string(path)), quoteName("b/"+string(path))
	fmt.Fprintf(p, "diff --git %s %s\n", from, to)
	switch {
	case !old.Exists():
		from = "/dev/null"
		fmt.Fprintf(p, "new file mode %s\n", gitMode(next))
	case !next.Exists():
		to = "/dev/null"
		fmt.Fprintf(p, "deleted file mode %s\n", gitMode(old))
	case gitMode(old) != gitMode(next):
		fmt.Fprintf(p, "old mode %s\nnew mode %s\n", gitMode(old), gitMode(next))
	}
	p.WriteString(udiff.Unified(from, to, string(was), string(now)))
}

func gitMode(v api.Version) string {
	switch {
	case v.Mode == fs.ModeSymlink:
		return "120000"
	case v.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// quoteName writes a name as git does one that has more than plain characters.
func quoteName(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b <= ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}
