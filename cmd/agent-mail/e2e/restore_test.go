package e2e

import (
	"database/sql"
	"errors"
	"os"
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/daemon/data"
)

// noticesIn returns the text of the mail from agent-mail in an inbox.
func noticesIn(inbox api.Inbox) string {
	var bodies []string
	for _, m := range inbox.Messages {
		if m.From == "agent-mail" {
			bodies = append(bodies, m.Body)
		}
	}
	return strings.Join(bodies, "\n")
}

func (u *user) noticesOf(name string) string {
	return noticesIn(decode[api.Inbox](u, "inbox", "--as", name))
}

func TestARestoreTellsAgentsWhatItChanged(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		for _, name := range []string{"ana", "raj", "bystander"} {
			u.run("agents", "register", "--id", name)
		}
		u.run("claim", "--as", "ana", "kept.go")
		u.run("claim", "--as", "raj", "released.go")
		u.run("send", "--as", "ana", "--to", "raj", "seen since")
		u.run("backup", "--label", "early")

		u.run("agents", "register", "--id", "newcomer")
		u.run("release", "--as", "raj", "released.go")
		u.run("claim", "--as", "newcomer", "new.go")
		wantSame(t, "a rival's status", u.try("claim", "--as", "ana", "new.go").status, 1)
		u.run("send", "--as", "bystander", "--to", "raj", "dealt with")
		u.run("mark-read", "--as", "raj", "1", "2")
		u.run("send", "--as", "ana", "--to", "newcomer", "unseen")

		wantIn(t, u.run("restore", "--yes", "early"), "this changes: ana, raj, newcomer")
		ana, raj := u.noticesOf("ana"), u.noticesOf("raj")
		wantIn(t, ana, "put back as a backup had it", "had not been dealt with: 3.", "turned away by claim 3")
		wantNotIn(t, ana, "kept.go", "unseen")
		wantIn(t, raj, "You hold again, as you did earlier, claim 2 (released.go)", "you have seen them: 1.")
		wantIn(t, u.noticesOf("newcomer"), "You no longer hold claim 3 (new.go)", `had not seen them: 3 from "ana"`)
		wantSame(t, "the bystander's notices", u.noticesOf("bystander"), "")
		u.wantSoundStore()
	})
}

func TestASessionOutlastsARestoreAndAReset(t *testing.T) {
	for _, command := range [][]string{{"restore", "early"}, {"reset"}} {
		t.Run(command[0], func(t *testing.T) {
			withAndWithoutDaemon(t, func(t *testing.T, u *user) {
				u.run("agents", "register", "--id", "ana")
				u.run("backup", "--label", "early")
				w := u.window("claude")
				w.prompt("one")
				tools := w.mcp()
				name := tools.name()
				w.run("claim", "a.go")

				u.run(append(command, "--yes")...)
				wantSame(t, "its name", tools.name(), name)
				wantSame(t, "the notices that would wake it", u.countInStore("deliveries WHERE rouses"), 0)
				wantIn(t, w.prompt("one"), "agent-mail")
				tools.call("check_inbox", "{}", "You no longer hold claim 1 (a.go)")
				u.wantSoundStore()
			})
		})
	}
}

func TestARestoreGivesASessionBackTheAgentThatItHadLost(t *testing.T) {
	for _, calls := range []bool{true, false} {
		u := newUser(t)
		w := u.window("claude")
		w.prompt("one")
		tools := w.mcp()
		name := tools.name()
		w.run("claim", "a.go")
		file := decode[data.Backup](u, "backup").File
		check(t, os.Remove(u.locations().Database))
		want := "may be gone"
		if calls {
			tools.name() // which makes it a new agent in a new store
			want = "You hold again"
		}

		u.run("restore", "--yes", file)
		wantSame(t, "its name", tools.name(), name)
		tools.call("check_inbox", "{}", want)
		u.wantSoundStore()
	}
}

func (u *user) countInStore(rows string) (n int) {
	db, err := sql.Open("sqlite", u.locations().Database+"?_pragma=busy_timeout(5000)")
	check(u.t, err)
	check(u.t, errors.Join(db.QueryRow("SELECT count(*) FROM "+rows).Scan(&n), db.Close()))
	return n
}
