package e2e

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
)

// guardOf runs a harness's guard for a session that has no window.
func (u *user) guardOf(harness, tool, argument, value string) guarding {
	u.t.Helper()
	return guarding{u.t, u.exec(guardPayload("s", u.cwd, tool, argument, value), binary, "guard", "--harness", harness).out}
}

func (u *user) lockStore() {
	db, err := sql.Open("sqlite", u.locations().Database)
	check(u.t, err)
	db.SetMaxOpenConns(1)
	_, err = db.Exec("BEGIN IMMEDIATE")
	check(u.t, err)
	u.t.Cleanup(func() { check(u.t, db.Close()) })
}

func TestTheGuardsDenyWhileTheStoreIsLocked(t *testing.T) {
	for _, name := range []string{"alone", "daemon"} {
		t.Run(name, func(t *testing.T) {
			person, bob := guardedCommitters(t)
			ana := person.editor("ana")
			ana.writes("edited")
			if name == "daemon" {
				person.run("start")
			}
			person.lockStore()
			brief := person.with("AGENT_MAIL_HOOK_TIMEOUT=2s")
			brief.guardOf("claude", "Edit", "file_path", "held").denied(`"alice"`)
			brief.guardOf("claude", "Bash", "command", "git clean -f").denied(ana.name, "a repeat may be denied too")
			bob.wantCommitRefused(commitHeld)
		})
	}
}

func TestTheGuardsDenyFromAReadOnlyStore(t *testing.T) {
	t.Parallel()
	u := unprivilegedUser(t)
	u.shell("git init -q && echo 1 >held && git add held")
	bob := claimAgainstBob(u)
	u.protectState()
	u.guardOf("claude", "Edit", "file_path", "held").denied(`"alice"`)
	u.guardOf("claude", "Edit", "file_path", "free").passed()
	wantIn(t, bob.try("hooks", "pre-commit").errs, "commit refused", `"alice"`)
}

func TestTheGuardDeniesAHugeEditOfAClaimedFile(t *testing.T) {
	t.Parallel()
	u := guardRepository(t).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	var many strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&many, "*** Add File: gen/%d/%d.txt\n+text\n", i%50, i)
	}
	const claimed = "*** Delete File: x.go\n"
	pastTheLimit := "*** Add File: big\n+" + strings.Repeat("x", 33<<20) + "\n"
	patch := func(u *user, text string) guarding {
		return u.guardOf("codex", "apply_patch", "command", "*** Begin Patch\n"+text+"*** End Patch\n")
	}

	u.run("claim", "--as", "alice", "x.go")
	patch(u, many.String()+claimed).denied(`"x.go" is claimed by "alice"`)
	patch(u, many.String()).passed()

	// The order of the fields is the harness's own, with the arguments after those that name the call.
	huge := func(tool, arguments string) guarding {
		payload := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":%q,"tool_input":%s}`, u.cwd, tool, arguments)
		harness := map[string]string{"Write": "claude", "apply_patch": "codex"}[tool]
		return guarding{t, u.exec(payload, binary, "guard", "--harness", harness).out}
	}
	huge("apply_patch", fmt.Sprintf(`{"command":%q}`, pastTheLimit+claimed)).denied("too large to check", `"alice"`)
	huge("Write", fmt.Sprintf(`{"file_path":"x.go","content":%q}`, pastTheLimit)).denied(`"x.go" is claimed by "alice"`)
	huge("Write", fmt.Sprintf(`{"file_path":"free","content":%q}`, pastTheLimit)).passed()
	u.run("release", "--as", "alice", "--all")
	huge("apply_patch", fmt.Sprintf(`{"command":%q}`, pastTheLimit+claimed)).passed()
}
