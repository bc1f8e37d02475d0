package e2e

import (
	"os"
	"strings"
	"testing"

	"agentmail/daemon/api"
)

func TestAReadOnlyStateFolderRefusesSends(t *testing.T) {
	t.Parallel()
	u := unprivilegedUser(t)
	u.run("send", "before")
	undo := u.protectState()
	l := newLedger(u)
	l.refuses("while read-only", "cannot use the store", "writable")
	wantIn(t, u.try("status").out, "health: FAILED: cannot use the store")
	for _, command := range []string{"start", "daemon"} {
		wantFailure(t, u.try(command), u.locations().State)
	}

	undo()
	l.accepts("afterwards")
	l.balances()
}

// With a journal to read, SQLite opens a read-only store without complaint.
func TestAServerRecoversFromOpeningTheStoreReadOnly(t *testing.T) {
	t.Parallel()
	u := unprivilegedUser(t)
	crashed := u.childDaemon()
	check(t, crashed.Process.Kill())
	exitOf(t, crashed)
	undo := u.protectState()
	l := newLedger(u)
	l.refuses("while read-only", "cannot use the store", "writable")

	undo()
	l.accepts("afterwards")
	l.balances()
}

// The daemon's open files stay writable, and its socket does not.
func TestAStateFolderTurnsReadOnlyUnderTheDaemon(t *testing.T) {
	t.Parallel()
	u := unprivilegedUser(t)
	u.childDaemon()
	l := newLedger(u)
	l.accepts("before")
	undo := u.protectState()
	for _, r := range l.begin("while read-only")() {
		if r.status != 0 {
			wantFailure(t, r, "cannot use the store", "writable")
		}
	}

	undo()
	l.accepts("afterwards")
	u.run("stop")
	l.balances()
}

func (u *user) deleteState() {
	// A process at work may put a file back meanwhile.
	eventually(u.t, "the state directory is deleted", func() bool { return os.RemoveAll(u.locations().State) == nil })
}

func TestMailAfterTheStateFolderIsDeletedGoesToANewStore(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		l := newLedger(u)
		l.accepts("before") // so that the old file is open
		u.deleteState()
		clear(l.told)
		l.accepts("afterwards")
		l.balances()
		wantSame(t, "messages", len(u.storedBodies()), 2)
	})
}

func TestADaemonWhoseStateFolderIsDeletedMakesWay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var errs strings.Builder
	old := u.Command(t.Context(), u.cwd, binary, "daemon")
	old.Stderr = &errs
	check(t, old.Start())
	eventually(t, "it serves HTTP", func() bool { return u.site() != "" })
	u.run("send", "before")

	// Stopped, it is still there when its successor starts.
	suspend(t, old)
	u.deleteState()
	successor := u.childDaemon()
	l := newLedger(u)
	l.accepts("beside the old daemon")
	resume(t, old)
	wantSame(t, "the old daemon's status", exitOf(t, old), 1)
	wantIn(t, errs.String(), "was removed", "agent-mail start")

	l.accepts("after the old daemon")
	wantSame(t, "the daemon", decode[struct{ Daemon api.Daemon }](u, "status").Daemon.PID, successor.Process.Pid)
	check(t, successor.Process.Kill()) // so that the mail must be found in the files
	l.server.kill()
	l.balances()
}
