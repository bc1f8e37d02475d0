package e2e

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// underUse runs a test on a store that has mail both in its file and in its journal, and that a
// daemon or else an MCP server has open. The test can kill them, so that only the files are left.
func underUse(t *testing.T, test func(t *testing.T, l *ledger, database string, crash func())) {
	t.Parallel()
	for _, holder := range []string{"daemon", "server"} {
		t.Run(holder, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			filler := make([]byte, 1<<20)
			_, _ = rand.Read(filler) // it never fails
			check(t, os.WriteFile(filepath.Join(u.cwd, "filler"), filler, 0o600))
			u.run("send", "--attach", "filler", "in the file")
			u.run("backup", "--label", "early")
			database := u.locations().Database
			wantSame(t, "cp", u.exec("", "/bin/cp", database, database+".copy"), result{})

			var daemon *exec.Cmd
			if holder == "daemon" {
				daemon = u.childDaemon()
			}
			l := newLedger(u)
			l.wantSent([]result{l.send(overMCP, "in the journal"), l.send(overCLI, "in the journal")})
			test(t, l, database, func() {
				if l.server.kill(); daemon != nil {
					check(t, daemon.Process.Kill())
					exitOf(t, daemon)
				}
			})
		})
	}
}

func TestNoMailIsLostWithADeletedJournal(t *testing.T) {
	for name, suffixes := range map[string][]string{"wal": {"-wal"}, "shm": {"-shm"}, "both": {"-wal", "-shm"}} {
		t.Run(name, func(t *testing.T) {
			underUse(t, func(t *testing.T, l *ledger, database string, crash func()) {
				for _, suffix := range suffixes {
					check(t, os.Remove(database+suffix))
				}
				// Without a daemon, the command meets a server that has not noticed yet.
				l.wantSent([]result{l.send(overCLI, "afterwards")})
				l.accepts("later")
				crash()
				l.balances()
			})
		})
	}
}

func TestMailGoesToTheFilesThatAreThereNow(t *testing.T) {
	for name, change := range map[string]func(database string) error{
		"deleted":         os.Remove,
		"replaced":        func(database string) error { return os.Rename(database+".copy", database) },
		"journal emptied": func(database string) error { return os.Truncate(database+"-wal", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			underUse(t, func(t *testing.T, l *ledger, database string, crash func()) {
				check(t, change(database))
				clear(l.told)
				l.wantSent([]result{l.send(overCLI, "afterwards")})
				l.accepts("later")
				crash()
				l.balances()
				wantSame(t, "mail from the old journal", l.storedBodies()["in the journal over "+string(overMCP)], 0)
			})
		})
	}
}

func TestAStoreThatIsMovedAwayTakesAllItsMail(t *testing.T) {
	underUse(t, func(t *testing.T, l *ledger, database string, crash func()) {
		check(t, os.Link(database, database+".old"))
		check(t, os.Rename(database+".copy", database))
		l.run("send", "to the new file")
		crash()
		l.user = l.with("AGENT_MAIL_DB_PATH=" + database + ".old")
		l.balances()
	})
}

func TestAStoreThatIsCutShortTakesNoMail(t *testing.T) {
	for name, size := range map[string]int64{"at a page": 200 * 4096, "within a page": 200*4096 + 100, "to its start": 4096} {
		t.Run(name, func(t *testing.T) {
			underUse(t, func(t *testing.T, l *ledger, database string, crash func()) {
				check(t, os.Truncate(database, size))
				wantFailure(t, l.send(overCLI, "afterwards"), "damaged", "agent-mail restore")
				l.refuses("later", "damaged", "agent-mail restore")
				l.run("restore", "--yes", "early")
				clear(l.told)
				l.accepts("restored")
				crash()
				l.balances()
			})
		})
	}
}

func TestAStoreThatIsCutShortAfterACrashTakesNoMail(t *testing.T) {
	underUse(t, func(t *testing.T, l *ledger, database string, crash func()) {
		crash()
		check(t, os.Truncate(database, 200*4096))
		for range 2 { // the first to close it fills the file out again
			wantFailure(t, l.try("send", "afterwards"), "damaged", "agent-mail restore")
		}
	})
}

// Whether it starts afresh or counts as damaged depends on which pages its journal has.
func TestMailThatAnEmptiedStoreAcceptsIsKept(t *testing.T) {
	underUse(t, func(t *testing.T, l *ledger, database string, crash func()) {
		check(t, os.Truncate(database, 0))
		clear(l.told)
		results := append([]result{l.send(overCLI, "afterwards")}, l.begin("later")()...)
		crash()
		if l.try("inbox").status == 0 {
			l.run("backup") // or doctor would miss the older mail
			l.balances()
			return
		}
		for _, r := range results {
			wantFailure(t, r, "damaged", "agent-mail restore")
		}
	})
}
