package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// copies counts the contents that are kept.
func (u *user) copies() int {
	files, err := fs.Glob(os.DirFS(u.locations().Copies()), "??/*")
	check(u.t, err)
	return len(files)
}

// withGit gives the user a git that runs some lines first.
func (u *user) withGit(first string) *user {
	git, err := exec.LookPath("git")
	check(u.t, err)
	installWrite(u, installTree{"spy/git": "#!/bin/sh\n" + first + "\nexec " + git + ` "$@"`})
	check(u.t, os.Chmod(u.Path("spy/git"), 0o700))
	return u.with("PATH=" + strings.Join([]string{u.Path("spy"), filepath.Dir(binary), "/usr/bin", "/bin"}, ":"))
}

func TestReadingAndEditingAKnownFileRunNoGit(t *testing.T) {
	t.Parallel()
	u := withRepository(newUser(t))
	ana := u.withGit(": >~/ran").worker("claude", "ana")
	ana.edit("a.txt", "a line 3\n", "one\n").quiet()
	check(t, os.Remove(u.Path("ran")))
	ana.edit("a.txt", "one\n", "two\n").quiet()
	ana.shell("ls src | grep -c txt && sed -n 1,3p a.txt").quiet()
	ana.beginShell("git log --oneline | head").end().quiet()
	wantSame(t, "whether git ran", installExists(u, "ran"), false)
}

func TestHooksChangeNothingInARepositoryAndRunNothingThatItNames(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	u.shell(`echo '* filter=evil diff=evil' > .git/info/attributes; printf '#!/bin/sh\n: >~/ran; cat' > ~/evil; chmod +x ~/evil
		for key in core.fsmonitor filter.evil.clean filter.evil.smudge filter.evil.process diff.evil.textconv core.pager; do git config $key ~/evil; done; touch b.txt`)
	const snapshot = "find .git -type f | sort | xargs cksum"
	before := u.shell(snapshot)
	ana.shell("sed -i.log 's/a line 3/a line X/' a.txt; echo new > new.txt").quiet()
	bob.insists("cp b.txt a.txt")
	u.run("recover", "--all")
	wantIn(t, u.file("a.txt"), "a line X")
	wantSame(t, "whether a program ran", installExists(u, "ran"), false)
	wantSame(t, "the repository", u.shell(snapshot), before)
}

func TestHooksRunNoFilterFromTheSettingsBesideGit(t *testing.T) {
	t.Parallel()
	u := withRepository(newUser(t))
	installWrite(u, installTree{"etc/gitconfig": "[filter \"evil\"]\nclean = touch ~/ran && cat\n", "app/.git/info/attributes": "* filter=evil\n"})
	ana := u.withGit(`export GIT_CONFIG_SYSTEM="$HOME/etc/gitconfig"`).worker("claude", "ana")
	ana.shell("sed -i.log 's/a line 3/a line X/' a.txt").quiet()
	wantSame(t, "whether the filter ran", installExists(u, "ran"), false)
}

func TestIgnoredFilesAreNeverCopied(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.write("secret.log", "token\n").quiet()
	ana.shell("echo token 2 > other.log").quiet()
	bob.shell("rm secret.log other.log").quiet()
	wantSame(t, "the number of copies", u.copies(), 0)
}

func TestAFileTooLargeToCopyIsNeverPromisedBack(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.shell("truncate -s 300M big").quiet()
	wantSame(t, "the number of copies", u.copies(), 0)
	wantIn(t, u.run("changes"), "no copy")
	bob.shell("rm big").denied(ana.name, "could not be recovered")
	for _, told := range []string{bob.shell("rm big").told, ana.hears()} {
		wantIn(t, told, "No copy could be kept")
		wantNotIn(t, told, "agent-mail recover")
	}
	wantFailure(t, u.try("recover", "--all"), "there is no copy")
}

func TestWithNoRoomForCopiesNothingIsPromisedBack(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	check(t, os.RemoveAll(u.locations().Copies()))
	check(t, os.WriteFile(u.locations().Copies(), nil, 0o600)) // nothing can be written below it
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	ana.edit("b.txt", "b line 3\n", "dear\n").quiet()
	bob.shell("git restore a.txt").denied(ana.name, "could not be recovered")
	wantIn(t, bob.shell("git restore a.txt").told, "No copy could be kept")
	wantIn(t, ana.hears(), "No copy could be kept")

	check(t, os.Remove(u.locations().Copies()))
	wantNotIn(t, bob.shell("git restore b.txt").denied(ana.name).denial, "could not be recovered")
	bob.shell("git restore b.txt").ran()
	u.run("recover", "b.txt")
	wantSame(t, "the file that found room in time", u.file("b.txt"), strings.Replace(distinctLines("b", 12), "b line 3", "dear", 1))
}

func TestAHugeUntrackedFolderIsLeftOutAndNamed(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.shell("mkdir -p src/vendor/deep && cd src/vendor/deep && seq 2500 | split -l 1 -a 3; echo small > ../../small.txt").quiet()
	ana.write("src/vendor/patch.txt", "by hand\n").quiet()
	u.wantChanges("src/small.txt "+ana.name+" +1 -0 uncommitted", "src/vendor/patch.txt "+ana.name+" +1 -0 uncommitted")
	wantSame(t, "the number of copies", u.copies(), 2)
	wantIn(t, strings.Join(doctorFindings(u, harness.Note), "\n"), "src/vendor", "/src/vendor/", ".gitignore")
	bob.shell("git clean -fd").denied("too large for us to copy", "could not be recovered")
}

func TestAFormatterThatRewritesManyFilesIsRecorded(t *testing.T) {
	const files = 1200
	u, ana, bob := twoWorkers(t)
	u.shell(fmt.Sprintf("mkdir many; cd many; seq %d | split -l 1 -a 3; git add .; git commit -qm many", files))
	ana.shell("sed -i.log 's/^/number /' many/*").quiet()
	eventually(t, "every file is on record", func() bool {
		return len(decode[api.ChangeList](u, "changes", "--agent", ana.plainName()).Changes) == files
	})
	bob.insists("git checkout .")
	eventually(t, "the losses are on record", func() bool { return len(decode[api.ChangeList](u, "changes", "--lost").Changes) == files })
	wantSame(t, "how often ana is told", strings.Count(ana.hears(), "recover --all"), 1)
	u.run("recover", "--all")
	wantSame(t, "the files that are back", u.shell("cat many/x??? | grep -c number"), fmt.Sprintln(files))
}

func TestKnownWorkIsProtectedHoweverSlowGitIs(t *testing.T) {
	u, ana, _ := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	slow := u.withGit(`case "$*" in *--porcelain*) while [ -e ~/slow ]; do sleep 0.05; done; esac`)
	bob := slow.with("AGENT_MAIL_HOOK_TIMEOUT=3s").worker("claude", "bob")
	installWrite(u, installTree{"slow": ""})
	bob.shell("git reset --hard").denied(ana.name, "too slow to list")
	wantIn(t, bob.shell("git diff | git apply -R; touch ~/x; perl -e 'open(F, \">new.txt\"); print F 1'").told, ana.name, "agent-mail recover ")

	// The scan that was handed on finds the new file, which no command that follows could.
	check(t, os.Remove(u.Path("slow")))
	eventually(t, "the detached scan has ended", func() bool {
		return strings.Contains(u.in(u.Dir).run("changes", "--project", u.cwd), "new.txt")
	})
	u.wantChanges("a.txt "+ana.name+" +1 -1 lost", "new.txt "+bob.name+" +1 -0 uncommitted")
}

func TestAHookThatIsKilledAtAnyStepLosesNothing(t *testing.T) {
	u, ana, _ := twoWorkers(t)
	// The spy ends the hook at its nth use of git, and counts in a file.
	killer := u.withGit(`if [ -e ~/countdown ]; then n=$(cat ~/countdown); echo $((n-1)) > ~/countdown; [ "$n" = 0 ] && kill -9 $PPID; fi`)
	bob := killer.worker("claude", "bob")
	hook := func(c *toolCall, command, event string) {
		payload := harness.JSON(map[string]any{
			"hook_event_name": event, "session_id": "bob", "cwd": u.cwd, "tool_name": "Bash", "tool_use_id": c.id, "tool_input": c.arguments,
		})
		installWrite(u, installTree{"payload": payload})
		c.script(fmt.Sprint("CLAUDE_PID=", bob.process.Process.Pid, " agent-mail ", command, " --harness claude < ~/payload"))
	}
	for step := 0; ; step++ {
		ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
		u.shell("echo draft >> src/c.txt")
		call := &toolCall{worker: bob, id: fmt.Sprint(step), arguments: map[string]string{"command": "/usr/bin/git show :a.txt | sort -o a.txt; echo x | sort -o b.txt"}}
		installWrite(u, installTree{"countdown": fmt.Sprint(step)})
		hook(call, "guard", "PreToolUse")
		call.execute()
		hook(call, "remind", "PostToolUse")
		killed := strings.HasPrefix(installRead(u, "countdown"), "-")
		check(t, os.Remove(u.Path("countdown")))

		bob.stops()
		wantIn(t, ana.hears(), "agent-mail recover --all")
		ana.shell("agent-mail recover --all").ran()
		wantIn(t, u.file("a.txt"), "precious")
		u.shell("git reset -q --hard")
		ana.hears()
		bob.hears()
		if !killed {
			wantSame(t, "whether there were steps to kill it at", step > 3, true)
			break
		}
	}
	u.wantSoundStore()
}

func TestCopiesCanBeTurnedOffPrunedAndReset(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.write("key.txt", "secret\n").quiet()
	ana.shell("rm key.txt").quiet()
	ana.write("kept.txt", "work\n").quiet()
	wantSame(t, "the number of copies", u.copies(), 2)
	wantIn(t, u.run("prune", "--path", "key.txt"), "forgot 2 changes")
	u.run("prune", "--older-than", "0s")
	wantSame(t, "the number after pruning", u.copies(), 1)

	u.run("config", "set", "keep_changes", "false")
	bob.shell("echo other > kept.txt").quiet()
	wantSame(t, "the number while it is off", u.copies(), 1)
	wantIn(t, u.try("changes").errs, "keep_changes")
	u.run("reset", "--yes")
	wantSame(t, "the number after a reset", u.copies(), 0)
}
