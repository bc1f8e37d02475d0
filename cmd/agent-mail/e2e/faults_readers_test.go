package e2e

import (
	"os"
	"syscall"
	"testing"
)

// Each of these readers takes the start of its answer, which shows that the rest
// is on its way, and the rest is more than the pipe or socket can hold.

// wantNobodyHeldUp wants mail to flow, and no reader to keep the journal from being emptied.
func (u *user) wantNobodyHeldUp() {
	u.t.Helper()
	l := newLedger(u)
	l.accepts("past the reader")
	db := u.openStore()
	eventually(u.t, "the journal is emptied", func() bool {
		var busy, frames, moved int
		check(u.t, db.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved))
		return busy == 0
	})
	l.balances()
}

// stalledReaders, of each kind, are more than the daemon has standing workers.
const stalledReaders = 3

func TestReadersThatNeverReadDoNotHoldUpTheDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.pileUp(60_000)
	running := u.childDaemon()
	u.stallDaemon()
	u.wantNobodyHeldUp()
	u.catchUp()
	check(t, running.Process.Signal(syscall.SIGTERM))
	wantSame(t, "the daemon's status", exitOf(t, running), 0)
}

func TestATailThatNobodyReadsHoldsNothingAndCanBeEnded(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		u.pileUp(2000)
		r, w := openPipe(t, "")
		follower := u.Command(t.Context(), u.cwd, binary, "events", "tail", "--after", "0")
		follower.Stdout = w
		check(t, follower.Start())
		_, err := r.Read(make([]byte, 1))
		check(t, err)
		u.wantNobodyHeldUp()
		check(t, follower.Process.Signal(os.Interrupt))
		wantSame(t, "its status", exitOf(t, follower), 0)
	})
}

func TestAServerThatNobodyReadsHoldsNothingAndCanBeEnded(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		u.pileUp(1)
		server := u.mcpProcess()
		for range 10 {
			check(t, server.ask("check_inbox", `{"id":1}`))
		}
		_, err := server.out.Peek(1)
		check(t, err)
		u.wantNobodyHeldUp()
		check(t, server.Process.Signal(syscall.SIGTERM))
		wantSame(t, "its status", exitOf(t, server.Cmd), 0)
	})
}
