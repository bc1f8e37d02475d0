package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// committer stands in a new repository with no commits.
func committer(t *testing.T) *user {
	t.Parallel()
	u := newUser(t).with("GIT_CONFIG_NOSYSTEM=1", "AGENT_MAIL_HOOK_TIMEOUT=1m")
	installWrite(u, installTree{".gitconfig": "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n"})
	u.shell("git init -q --template= .")
	return u
}

const commitHeld = "echo more >>held; git add held; git commit -qm change"

func TestCommitGuardStopsOnlyAnotherAgent(t *testing.T) {
	person, bob := guardedCommitters(t)
	bob.wantCommitRefused(commitHeld, `"held"`) // the first commit has no HEAD
	wantIn(t, person.shell(commitHeld), "warning", `"held"`, `"alice"`)
	wantSame(t, "the holder's commit", person.with("AGENT_NAME=alice").shell(commitHeld), "")
	wantSame(t, "a bypass", bob.with("AGENT_MAIL_BYPASS=1").shell(commitHeld), "")
	wantSame(t, "a link to the file", bob.shell("ln -s held link; git add link; git commit -qm link"), "")

	person.run("claim", "--as", "alice", "--shared", "notes")
	wantIn(t, bob.shell("touch notes; git add notes; git commit -qm notes"), "warning", "shared")

	session := person.with("AGENT_SESSION_ID=one")
	session.run("claim", "own")
	wantSame(t, "a session's own file", session.shell("touch own; git add own; git commit -qm own"), "")
	session.wantCommitRefused(commitHeld)
}

func TestCommitGuardReadsTheCommitsOwnIndex(t *testing.T) {
	person, bob := guardedCommitters(t)
	person.shell("mkdir sub; touch sub/free; git add sub; git config diff.relative true; " + commitHeld)
	bob.wantCommitRefused("echo more >>held; cd sub; git commit -qam all")
	bob.wantCommitRefused("git commit -qm named held")
	wantSame(t, "a commit that leaves it staged", bob.shell("git add held; echo more >sub/free; git commit -qm free sub/free"), "")
}

func TestCommitGuardSeesOddNamesAndBothSidesOfARename(t *testing.T) {
	person, bob := guardedCommitters(t)
	person.shell("seq 100 >free; git add free; " + commitHeld)
	bob.wantCommitRefused("git mv held moved; git commit -qm away", `"held"`)
	person.run("claim", "--as", "alice", "wanted")
	bob.wantCommitRefused("git reset -q --hard; git mv free wanted; git commit -qm onto", `"wanted"`)

	person.run("claim", "--as", "alice", "odd/", "./~", "app/[id]/page.tsx")
	for _, name := range []string{"odd/a b", "odd/line\nbreak", `odd/"é"\`, "odd/-n", "~", "app/[id]/page.tsx"} {
		bob.shell(`git reset -q --hard; mkdir -p odd 'app/[id]'; touch "./$1"; git add -A`, name)
		bob.wantCommitRefused("git commit -qm odd", fmt.Sprintf("%q", name))
	}
	person.shell("git reset -q --hard; for n in $(seq 22); do touch $n; agent-mail claim --as alice $n; done")
	bob.wantCommitRefused("git add -A; git commit -qm many", "And 2 more")
}

func TestCommitGuardJudgesOnlyAMergesOwnChanges(t *testing.T) {
	person, bob := guardedCommitters(t)
	person.shell(commitHeld + "; git switch -qc topic; " + commitHeld + "; git switch -q main; git merge -q --no-ff --no-commit topic")
	bob.wantCommitRefused(commitHeld)
	wantSame(t, "a plain merge", bob.shell("git checkout -q topic -- held; git commit -qm merge"), "")
}

func TestCommitGuardCoversEveryWorktree(t *testing.T) {
	u := committer(t)
	u.shell("git commit -q --allow-empty -m first; git worktree add -q ../other")
	other := u.in(u.Path("other"))
	wantIn(t, other.run("hooks", "install", "--git"), "app/.git/hooks/pre-commit")
	bob := claimAgainstBob(other)
	bob.in(other.cwd).wantCommitRefused(commitHeld)
	wantIn(t, bob.in(u.cwd).shell(commitHeld), "warning", "another checkout")
}

func TestC6CommitGoesThroughWhateverIsWrong(t *testing.T) {
	replaced := func(script string) func(*user) {
		return func(u *user) { u.shell(`rm ../link; printf '#!/bin/sh\n%s\n' "$1" >../link; chmod +x ../link`, script) }
	}
	for name, c := range map[string]struct {
		spoil func(*user)
		says  string
	}{
		"no binary":    {func(u *user) { u.shell("rm ../link") }, ""},
		"a crash":      {replaced("echo panic >&2; exit 2"), "panic"},
		"a kill":       {replaced("echo dying >&2; kill -9 $$"), "dying"},
		"other binary": {replaced("echo unknown command >&2; exit 1"), "unknown command"},
		"broken store": {func(u *user) { u.shell(`rm -f "$1"*; seq 9999 >"$1"`, u.locations().Database) }, "not checked"},
		"a time-out": {func(u *user) {
			check(u.t, os.MkdirAll(filepath.Dir(u.locations().Config), 0o700))
			check(u.t, syscall.Mkfifo(u.locations().Config, 0o600))
			u.t.Cleanup(func() { check(u.t, os.Remove(u.locations().Config)) })
		}, "gave up"},
	} {
		t.Run(name, func(t *testing.T) {
			u := committer(t)
			u.shell(`ln -s "$1" ../link; "$HOME/link" hooks install --git`, binary)
			bob := claimAgainstBob(u)
			bob.wantCommitRefused(commitHeld)
			c.spoil(u)
			if said := bob.shell(commitHeld); c.says == "" {
				wantSame(t, "the output", said, "")
			} else {
				wantIn(t, said, c.says)
			}
		})
	}
}

func TestC6NoStoreAndUnknownRepository(t *testing.T) {
	u := committer(t)
	u.run("hooks", "install", "--git")
	wantSame(t, "with no store", u.with("AGENT_NAME=bob").shell(commitHeld), "")
	if _, err := os.Stat(u.locations().Database); !os.IsNotExist(err) {
		t.Fatalf("the guard made a store: %v", err)
	}
	u.shell("git init -q ../known")
	claimAgainstBob(u.in(u.Path("known")))
	wantSame(t, "in an unknown repository", u.with("AGENT_NAME=bob").shell(commitHeld), "")
}

// hookFiles describes whatever has "hook" or "husky" in its path.
func hookFiles(u *user) string {
	var all strings.Builder
	check(u.t, filepath.WalkDir(u.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || (!strings.Contains(path, "hook") && !strings.Contains(path, "husky")) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		link, _ := os.Readlink(path)
		text, _ := os.ReadFile(path)
		fmt.Fprintf(&all, "%s %s %s %q\n", path, info.Mode(), link, text)
		return nil
	}))
	return all.String()
}

func TestC7ExistingHooksKeepWorking(t *testing.T) {
	// Each script makes a hook $h that runs $body, which says so and fails on demand.
	for name, c := range map[string]struct {
		script string
		runs   int
		note   string
	}{
		"none":           {``, 0, ""},
		"shell":          {`printf '#!/bin/sh -eu\n%s' "$body" >$h; chmod 750 $h`, 1, ""},
		"read-only":      {`printf '#!/bin/sh\n%s' "$body" >$h; chmod 555 $h`, 1, "kept as"},
		"not executable": {`printf '#!/bin/sh\n%s' "$body" >$h; chmod 640 $h`, 0, "kept as"},
		"dangling link":  {`ln -s nowhere $h`, 0, "kept as"},
		"no first line":  {`echo "$body" >$h; chmod +x $h`, 1, "kept as"},
		"CRLF":           {`printf '#!/bin/sh\n# note\r\n%s #\r\n' "$body" >$h; chmod +x $h`, 1, ""},
		"runs itself":    {`printf '#!/bin/sh\n[ "$AGAIN" ] || AGAIN=1 exec sh "$0"\n%s' "$body" >$h; chmod +x $h`, 1, "kept as"},
		"perl with CRLF": {`echo "$body" >$h.sh; printf '#!/usr/bin/perl -w\r\nexec "sh", "$0.sh";\r\n' >$h; chmod +x $h`, 1, "kept as"},
		"link": {`mkdir hook-scripts; echo "$body" >hook-scripts/pre-commit.sh; ln -s ../../hook-scripts/any $h
			printf '#!/bin/sh\n. "$(dirname "$0")/$(dirname "$(readlink "$0")")/${0##*/}.sh"' >hook-scripts/any; chmod +x $h`, 1, "kept as"},
		"husky": {`mkdir -p .husky/_; git config core.hooksPath .husky/_; h=.husky/_/pre-commit; echo "$body" >.husky/pre-commit
			echo 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"; exit $?' >.husky/_/h
			printf '#!/usr/bin/env sh\n. "$(dirname "$0")/h"' >$h; chmod +x $h`, 1, "other worktrees"},
		"tracked": {`mkdir hooks; git config core.hooksPath hooks; h=hooks/pre-commit
			printf '#!/bin/bash\n%s' "$body" >$h; chmod +x $h; git add hooks`, 1, "tracked by git"},
		"shared": {`mkdir ~/hooks; git config --global core.hooksPath '~/hooks'; h=~/hooks/pre-commit
			printf '#!/bin/sh\n%s' "$body" >$h; chmod +x $h`, 1, "every repository"},
	} {
		t.Run(name, func(t *testing.T) {
			u := committer(t).with("PERL_BADLANG=0") // perl would add a warning on a system that lacks our locale
			u.shell(`mkdir .git/hooks sub; h=.git/hooks/pre-commit; body='echo theirs ran; [ -z "${FAIL-}" ]'; ` + c.script)
			before, sub := hookFiles(u), u.in(u.Path("app/sub"))
			wantIn(t, sub.run("hooks", "install", "--git", "--dry-run"), "hooks pre-commit", "Nothing was changed")
			wantSame(t, "after a dry run", hookFiles(u), before)
			wantIn(t, sub.run("hooks", "install", "--git"), "set in", c.note)
			installed := hookFiles(u)
			wantIn(t, u.run("hooks", "install", "--git"), "already up to date")

			bob := claimAgainstBob(u)
			bob.wantCommitRefused(commitHeld)
			said := u.shell(commitHeld)
			wantSame(t, "runs of the guard", strings.Count(said, "warning"), 1)
			wantSame(t, "runs of their hook", strings.Count(said, "theirs ran"), c.runs)
			wantSame(t, "status when their hook fails", u.with("FAIL=1").exec("", "/bin/sh", "-ec", commitHeld).status, c.runs)

			u.run("hooks", "uninstall", "--git", "--dry-run")
			wantSame(t, "after use", hookFiles(u), installed)
			wantIn(t, u.run("hooks", "uninstall", "--git"), "removed from")
			wantIn(t, u.run("hooks", "uninstall", "--git"), "not in")
			wantSame(t, "after uninstall", hookFiles(u), before)
		})
	}
}

func TestC7InstallRepairsAndUninstallKeepsLaterEdits(t *testing.T) {
	u := committer(t)
	wantIn(t, u.run("hooks", "status"), "git: not installed; run 'agent-mail hooks install --git'")
	u.shell(`ln -s "$1" "../it's old"; "$HOME/it's old" hooks install --git; echo 'echo added' >>.git/hooks/pre-commit`, binary)
	bob := claimAgainstBob(u)
	bob.wantCommitRefused(commitHeld)
	u.shell(`rm "../it's old"`)
	wantIn(t, u.run("hooks", "status"), "git: outdated")
	u.run("hooks", "install", "--git")
	wantSame(t, "status", u.run("hooks", "status", "--git"), "git: installed")
	bob.wantCommitRefused(commitHeld)
	u.run("hooks", "uninstall", "--git")
	wantSame(t, "what is left", bob.shell(commitHeld), "added\n")
}

func TestC7InstallNeverOverwritesAHookThatWasSetAside(t *testing.T) {
	u := committer(t)
	u.shell("mkdir .git/hooks; echo first >.git/hooks/pre-commit; agent-mail hooks install --git; echo second >.git/hooks/pre-commit")
	before := hookFiles(u)
	wantFailure(t, u.try("hooks", "install", "--git"), "holds an earlier hook")
	wantIn(t, u.run("hooks", "uninstall", "--git"), "kept as")
	wantSame(t, "the hooks", hookFiles(u), before)
}

func TestCommitGuardNeedsACheckout(t *testing.T) {
	wantFailure(t, newUser(t).try("hooks", "install", "--git"), "needs a git checkout")
}

func TestUninstallRemovesTheCommitGuard(t *testing.T) {
	person, bob := guardedCommitters(t)
	wantIn(t, person.run("uninstall", "--dry-run"), "Commit guard: removed from")
	wantIn(t, person.run("hooks", "status", "--git"), "git: installed")
	wantIn(t, person.run("uninstall"), "Commit guard: removed from")
	wantSame(t, "a commit of the held file", bob.shell(commitHeld), "")
}

func TestDoctorNoticesACommitGuardThatRunsNothing(t *testing.T) {
	person, _ := guardedCommitters(t)
	wantNotIn(t, person.try("doctor").out, "commit guard")
	hook := filepath.Join(person.cwd, ".git/hooks/pre-commit")
	text, err := os.ReadFile(hook)
	check(t, err)
	check(t, os.WriteFile(hook, []byte(strings.ReplaceAll(string(text), binary, "/gone/agent-mail")), 0o700))
	wantIn(t, installFails(person, "doctor").out, "commit guard", "hooks install --git")
}
