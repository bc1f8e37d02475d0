package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"agentmail/daemon"
)

func TestM4OneKeyFromTwentyProcesses(t *testing.T) {
	t.Parallel()
	u := newUser(t) // with no store yet, so they race to make that too
	results := make([]result, 20)
	var senders sync.WaitGroup
	for i := range results {
		senders.Go(func() {
			results[i] = u.try("send", "--from", "ci", "--idempotency-key", "k", "built")
		})
	}
	senders.Wait()
	stored := 0
	for _, r := range results {
		submatch(t, `\A(Sent|already sent as) 1,`, r.out+r.errs)
		stored += strings.Count(r.out, "Sent")
	}
	wantSame(t, "senders told that theirs was stored", stored, 1)
	wantSame(t, "messages", len(u.storedBodies()), 1)
}

// A limit on file size is a full disk that stops root too.
func TestI8AFullDiskFailsSendsAndHealth(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("send", "before")
	wantFailure(t, u.exec("", "/bin/sh", "-c", "ulimit -f 0 && agent-mail send lost"), "cannot use the store")
	unhealthy := func(r result) bool {
		return r.status == 1 && strings.Contains(r.out, "health: FAILED: cannot use the store")
	}
	if r := u.exec("", "/bin/sh", "-c", "ulimit -f 0 && agent-mail status"); !unhealthy(r) {
		t.Fatalf("status without a daemon: %+v", r)
	}

	u.background("/bin/sh", "-c", "ulimit -f 600 && exec agent-mail daemon")
	check(t, daemon.AwaitListening(t.Context(), u.locations()))
	accepted := 1
	for ; ; accepted++ {
		if r := u.try("send", fmt.Sprint("filler ", accepted)); r.status != 0 {
			wantFailure(t, r, "cannot use the store")
			break
		}
	}
	// The check writes less than a send, so it may find a last bit of room.
	eventually(t, "status fails", func() bool { return unhealthy(u.try("status")) })
	u.run("stop")
	wantSame(t, "messages", len(u.storedBodies()), accepted)
}
