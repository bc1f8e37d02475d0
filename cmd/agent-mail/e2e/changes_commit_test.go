package e2e

import (
	"strings"
	"testing"
)

// lastCommit is the added and removed lines of the head.
func (u *user) lastCommit() string {
	return u.shell(`git show --format= -U0 HEAD | grep '^[-+]' | grep -v -e '^+++ ' -e '^--- ' | tr '\n' '|'`)
}

func TestEachAgentCommitsOnlyItsOwnLines(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	u.shell("echo draft >> a.txt")
	ana.edit("a.txt", "a line 2\n", "by ana\n")
	ana.shell("echo new > 'src/new file'; chmod +x 'src/new file'; ln -s a.txt link; rm b.txt").quiet()
	bob.edit("a.txt", "a line 8\n", "by bob\n")
	bob.shell("echo staged >> src/c.txt; git add src/c.txt").quiet()
	bob.shell("git commit -am all").denied(ana.name, "agent-mail commit -m")
	bob.shell("git add .").denied(ana.name, "agent-mail commit -m")
	const files = "cat a.txt src/*"
	before := u.shell(files)

	wantIn(t, ana.shell("agent-mail commit --dry-run").quiet().out, "would commit on main", "+1 -1 a.txt (others' lines stay uncommitted)")
	wantIn(t, ana.shell("agent-mail commit -m '# One' -m two a.txt").quiet().out, "committed ")
	wantSame(t, "the commit", u.lastCommit()+u.shell("git log -1 --format=%B"), "-a line 2|+by ana|# One\n\ntwo\n\n")
	ana.shell("echo more >> 'src/new file' && agent-mail commit -m rest").quiet()
	wantIn(t, u.shell("git show --summary -p"), "delete mode 100644 b.txt", "create mode 120000 link", "create mode 100755 src/new file", "+more")
	wantSame(t, "the files", u.shell(files), before+"more\n")
	wantSame(t, "git's status", u.shell("git status --short"), " M a.txt\nM  src/c.txt\n")
	wantIn(t, ana.shell("agent-mail commit -m again").out, "no such uncommitted lines", "failed")
	wantIn(t, ana.shell("agent-mail commit -m theirs --agent "+bob.name).out, "is running", "failed")
	wantSame(t, "what bob hears", bob.hears(), "")

	u.run("commit", "--agent", bob.plainName(), "-m", "bob's")
	wantSame(t, "bob's commit", u.lastCommit(), "-a line 8|+by bob|+staged|")
	u.run("commit", "--agent", "Overseer", "-m", "mine")
	wantSame(t, "the person's commit", u.lastCommit()+u.shell("git status --short"), "+draft|")
}

func TestWhatAPeerHasStagedOfASharedFileStaysStaged(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	bob.shell("sed -i.log 's/a line 8/by bob/' a.txt; git add a.txt").quiet()
	ana.edit("a.txt", "a line 2\n", "by ana\n")
	ana.shell("agent-mail commit -m mine").quiet()
	bob.shell("git commit -qm staged").quiet()
	wantSame(t, "bob's commit", u.lastCommit(), "-a line 8|+by bob|")
}

func TestLinesThatRestOnAnothersAreNotCommitted(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 2\n", "a line 2\nopen\nclose\n")
	ana.write("new.txt", "one\ntwo\n")
	bob.edit("a.txt", "open\n", "open\nwithin\n")
	bob.edit("new.txt", "two\n", "two\nthree\n")
	bob.edit("b.txt", "b line 2\n", "free\n")
	first, second := ana.beginShell("make"), bob.beginShell("seq 2 | sort -o src/c.txt")
	second.execute().end()
	first.end()
	wantIn(t, bob.shell("agent-mail commit -m mine").out, "nothing was committed", "a.txt: line 5 rests on uncommitted lines of "+ana.name,
		"new.txt: it is a new file of "+ana.name, "src/c.txt: some of it was written by", "Name the other files")
	ana.shell("agent-mail commit -m first a.txt new.txt").quiet()
	bob.shell("agent-mail commit -m second a.txt b.txt new.txt").quiet()
	wantSame(t, "bob's commit", u.lastCommit(), "+within|-b line 2|+free|+three|")
}

func TestACommitRunsTheRepositorysHooksAndSigning(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	hook := func(name, script string) {
		u.shell(`printf '#!/bin/sh\n%s\n' "$2" > .git/hooks/$1; chmod +x .git/hooks/$1`, name, script)
	}
	ana.edit("a.txt", "a line 2\n", "by ana\n")
	bob.edit("a.txt", "a line 8\n", "by bob\n")
	for name, script := range map[string]string{"pre-commit": "echo no lint; exit 1", "commit-msg": "echo no lint; exit 1"} {
		hook(name, script)
		wantIn(t, ana.shell("agent-mail commit -m mine").out, "no lint", "nothing was committed")
		wantSame(t, "git's status", u.shell("rm .git/hooks/"+name+"; git status --short"), " M a.txt\n")
	}
	hook("pre-commit", "git add a.txt")
	wantIn(t, ana.shell("agent-mail commit -m mine").out, "staged all of a.txt")

	hook("pre-commit", "true")
	hook("commit-msg", `echo Checked: yes >> "$1"`)
	hook("signer", `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo SIGNED`)
	u.shell("git config commit.gpgSign true; git config gpg.program .git/hooks/signer")
	ana.shell("agent-mail commit -m mine").quiet()
	wantIn(t, u.shell("git cat-file commit HEAD"), "gpgsig SIGNED", "Checked: yes")
}

func TestACommitNeverUndoesOneThatLandsMeanwhile(t *testing.T) {
	// The other lands just before git starts, while its first hook runs, and after we have let it go on.
	for _, moment := range []string{"start", "pre-commit", "commit-msg"} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			u := withRepository(newUser(t))
			installWrite(u, installTree{"land": "#!/bin/sh\nmv ~/once ~/done 2>/dev/null || exit 0\nunset GIT_INDEX_FILE GIT_EDITOR\n" +
				"echo landed > other; git add other; git commit -qnm other other\n", "once": ""})
			u.shell(`chmod +x ~/land; cp ~/land .git/hooks/$1`, moment)
			first := `:`
			if moment == "start" {
				first = `case "$*" in *--no-status*) ~/land; esac`
			}
			ana := u.withGit(first).worker("claude", "ana")
			ana.edit("a.txt", "a line 2\n", "by ana\n")
			ana.shell("agent-mail commit -m mine").ran()
			wantSame(t, "the history", u.shell("git log --format=%s; git status --short; git show HEAD:other"), "mine\nother\nfirst\nlanded\n")
			wantSame(t, "the commit", u.lastCommit(), "-a line 2|+by ana|")
		})
	}
}

func TestCommitOnAnUnbornBranchAndNotDuringAMerge(t *testing.T) {
	t.Parallel()
	u := withRepository(newUser(t))
	u.shell("git switch -q --orphan fresh")
	ana := u.worker("claude", "ana")
	ana.write("new.txt", "one\n")
	ana.shell("agent-mail commit -m root").quiet()
	wantSame(t, "the history", u.shell("git log --format=%s; git status --short"), "root\n")
	ana.shell("git merge -q --no-commit --allow-unrelated-histories main").quiet()
	wantIn(t, ana.shell("agent-mail commit -m merge").out, "a merge, rebase or cherry-pick is under way")
	wantFailure(t, u.try("commit"), "-m")
}

func TestCommitAndRecoverNeedOnlyToReadTheStore(t *testing.T) {
	t.Parallel()
	u := unprivilegedUser(t).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	u.shell("git init -q; git config user.name T; git config user.email t@example.com; seq 9 > a; git add a; git commit -qm first")
	installWrite(u, installTree{"app/.git/info/exclude": "*.log\n"})
	play := func(session, command string) {
		for _, step := range []string{"guard PreToolUse", "", "remind PostToolUse"} {
			hook, event, isHook := strings.Cut(step, " ")
			if !isHook {
				u.shell(command)
				continue
			}
			u.exec(strings.Replace(guardPayload(session, u.cwd, "Bash", "command", "make"), "PreToolUse", event, 1), binary, hook, "--harness", "codex")
		}
	}
	play("ana", "sed -i.log s/2/two/ a; echo new > b")
	play("bob", "sed -i.log s/8/eight/ a; rm b")
	u.protectState()
	ana := u.with("CODEX_SESSION_ID=ana")
	ana.run("commit", "-m", "mine")
	wantSame(t, "the commit", u.lastCommit(), "-2|+two|")
	ana.run("recover", "--all")
	wantSame(t, "the lost file", u.file("b"), "new\n")
}

func TestWhatCannotBeSplitIsNotCommitted(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	bob.edit("a.txt", "a line 9\n", "by bob\n")
	ana.shell("git mv a.txt z.txt")
	wantNotIn(t, bob.edit("z.txt", "a line 5\n", "more by bob\n").told, "removed or rewrote")
	wantIn(t, ana.shell("agent-mail commit -m moved").out, "z.txt: it may be a renamed file")

	u.shell("git reset -q --hard; git config filter.same.clean cat; echo 'b.txt filter=same' > .git/info/attributes")
	ana.edit("b.txt", "b line 2\n", "by ana\n")
	bob.edit("b.txt", "b line 9\n", "by bob\n")
	wantIn(t, ana.shell("agent-mail commit -m mine").out, "through a filter")
}

func TestTheIndexNeverGetsLinesThatNobodyStaged(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.shell("sed -i.log 's/a line 3/first try/' a.txt; git add a.txt")
	ana.edit("a.txt", "first try", "second try")
	bob.edit("a.txt", "a line 9\n", "by bob\n")
	bob.shell("sed -i.log 's/b line 4/by bob/' b.txt; git add b.txt")
	ana.edit("b.txt", "b line 3\n", "by ana\n")
	ana.shell("agent-mail commit -m mine").ran()
	wantSame(t, "ana's commit", u.lastCommit(), "-a line 3|+second try|-b line 3|+by ana|")
	bob.shell("git commit -qm staged").quiet()
	wantSame(t, "what was staged", u.lastCommit(), "-b line 4|+by bob|")
}
