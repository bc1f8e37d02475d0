package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// Prefix starts everything that we say to a model.
const Prefix = "agent-mail: "

// WakeText is all that a wake says. It may arrive as the user's own words, so it
// never varies. The prompt hook, which runs next, adds the counts and names.
const WakeText = Prefix + "you have new mail. Call check_inbox to read it. This is an automatic notice, not a message from your user."

// A Waker is a harness whose idle sessions can be made to start a turn.
type Waker interface {
	// WakeAddress runs in a hook. It returns what Wake will need, or "" if this
	// event has nothing to say about that.
	WakeAddress(WakeSite) string
	// Wake runs in the daemon, with none of the session's environment.
	Wake(context.Context, api.Wake) error
}

// A WakeSite is where a hook finds itself.
type WakeSite struct {
	Event
	Host local.Process
	// Bells is the directory for files that a harness watches.
	Bells string
}

// Bell returns the path of a file for the host to watch, or "" if its directory
// cannot be made. Name tells the bells of one host apart.
func (w WakeSite) Bell(name string) string {
	if w.Bells == "" || w.Host.PID == 0 || os.MkdirAll(w.Bells, 0o700) != nil {
		return ""
	}
	return filepath.Join(w.Bells, strconv.Itoa(w.Host.PID)+"."+filepath.Base(name))
}

// secondRing is for a watcher that was still being set up at the first.
const secondRing = 2 * time.Second

// Ring changes a file that came from [WakeSite.Bell]. A needless ring does no
// harm, since the hook that it starts asks whether a wake is due.
func Ring(ctx context.Context, bell string) error {
	ring := func() error { return os.WriteFile(bell, []byte(time.Now().Format(time.RFC3339Nano)+"\n"), 0o600) }
	if err := ring(); err != nil {
		return err
	}
	removeDeadBells(filepath.Dir(bell), bell)
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(secondRing):
	}
	if err := ring(); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// removeDeadBells tidies up after hosts that have gone. It waits a day, in case
// one runs where its pid means nothing to us.
func removeDeadBells(folder, except string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), ".")
		pid, notOurs := strconv.Atoi(owner)
		info, gone := entry.Info()
		path := filepath.Join(folder, entry.Name())
		if notOurs != nil || gone != nil || path == except || time.Since(info.ModTime()) < api.StaleAfter {
			continue
		}
		if _, running := local.Find(pid); !running {
			_ = os.Remove(path) // the next ring tries again
		}
	}
}
