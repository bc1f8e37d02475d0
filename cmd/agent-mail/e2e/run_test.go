package e2e

import (
	"syscall"
	"testing"

	"agentmail/daemon/api"
)

const untilInputEnds = "echo started; exec cat"

func TestRunPassesOnStreamsAndStatus(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantSame(t, "the result", u.exec("in", binary, "run", "build", "--", "sh", "-c", "cat; echo err >&2; exit 2"), result{"in", "err\n", 2})
	wantSame(t, "a killed command", u.try("run", "build", "--", "sh", "-c", "kill -9 $$"), result{status: 137})
	wantFailure(t, u.try("run", "build", "--", "no-such-program"), "no-such-program")
	wantFailure(t, u.try("run", "build", "--", "./no-such-file"), "no-such-file")
	wantFailure(t, u.try("run", "build", "true"), "then --")
	wantSame(t, "afterwards", u.run("claims"), "no active claims")
}

func TestRunForwardsSignals(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
		cmd := u.Command(t.Context(), u.cwd, binary, "run", "build", "--", "sh", "-c", untilInputEnds)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from any terminal that runs the tests
		holder := startHolder(t, cmd).says("started")
		check(t, holder.Process.Signal(signal))
		holder.exits(128 + int(signal))
		wantSame(t, "after "+signal.String(), u.run("claims"), "no active claims")
	}
}

func TestRunTakesTurns(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		first := u.holdSlot().says("started")
		wantFailure(t, u.try("run", "build", "--", "echo", "ran"), "slot build is held by", "running sh", "--wait")
		wantSame(t, "another slot", u.run("run", "lint", "--", "echo", "ran"), "ran")

		second := u.holdSlot("--wait").says("waiting for slot build")
		check(t, first.input.Close())
		first.exits(0)
		second.says("started")

		// A holder that is killed has no chance to release the slot.
		third := u.holdSlot("--wait", "--shared").says("waiting for slot build")
		check(t, second.Process.Kill())
		third.says("started")
		wantSame(t, "a second shared holder", u.run("run", "--shared", "build", "--", "echo", "ran"), "ran")
		wantFailure(t, u.try("run", "build", "--", "true"), "shared")
	})
}

func TestRunRenewsItsSlot(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	holder := u.holdSlot("--ttl", "3s").says("started")
	first := decode[api.ClaimList](u, "claims").Claims[0]
	eventually(t, "its first term is over", func() bool {
		list := decode[api.ClaimList](u, "claims")
		wantSame(t, "slots held", len(list.Claims), 1)
		return list.Now > first.Expires
	})

	u.run("release", "1", "--owner", "admin", "--authority", "stuck")
	holder.says("the slot is lost")
	check(t, holder.input.Close())
	holder.exits(0)
}
