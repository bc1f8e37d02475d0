package e2e

import "testing"

func TestDemoShowsMailPassingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantIn(t, u.with("TMPDIR="+u.cwd).run("demo"), "Call check_inbox", "↻ · 1 unread · 1 peer", "answering 1, ", "ago: Done", "(nothing)",
		"Command denied", "removed or rewrote your 1 uncommitted line", "recovered parse.go", "package app\n      func Parse")
	wantEntries(t, u.Dir, 1)
	wantEntries(t, u.cwd, 0)
}
