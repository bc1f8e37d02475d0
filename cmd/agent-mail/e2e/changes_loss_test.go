package e2e

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"agentmail/daemon/api"
)

// destroyers are commands that take a line out of src/c.txt, or the whole file. Those that are true are evident from their text.
// GNU's sed and BSD's agree on -i only with a suffix, so these tests give it one that git ignores.
var destroyers = map[string]bool{
	`sed -i.log /precious/d src/c.txt`:                          false,
	`perl -pi -e 's/precious/previous/' src/c.txt`:              false,
	`echo other > src/c.txt`:                                    true,
	"cat > src/c.txt <<E\nother\nE":                             true,
	`echo other | tee src/c.txt`:                                true,
	`cp b.txt src/c.txt`:                                        true,
	`cp b.txt spare && mv spare src/c.txt`:                      true,
	`rm src/c.txt`:                                              true,
	`rm -rf src`:                                                true,
	`cd src && truncate -s 0 *.txt`:                             true,
	`dd if=b.txt of=src/c.txt`:                                  true,
	`ln -sf ../b.txt src/c.txt`:                                 true,
	`mv src/c.txt ~/elsewhere`:                                  true,
	`sh -c ': > src/c.txt'`:                                     true,
	`perl -e 'open(F, ">src/c.txt"); print F "other\n"'`:        false,
	`sh ~/wipe.sh`:                                              false,
	`make -s -f ~/Makefile`:                                     false,
	`grep -l precious src/*.txt | xargs sed -i.log /precious/d`: false,
	`find src -name '*.txt' -delete`:                            false,
	`git diff | git apply -R`:                                   false,
	`git archive HEAD | tar xf -`:                               false,
	`git show HEAD:src/c.txt > src/c.txt`:                       true,
	`git checkout -- src/c.txt`:                                 true,
	`git checkout .`:                                            true,
	`git checkout -f`:                                           true,
	`git restore src`:                                           true,
	`git reset --hard`:                                          true,
	`git stash`:                                                 true,
	`git rm -qf src/c.txt`:                                      true,
	`git switch --discard-changes main`:                         true,
	`git -c alias.undo='checkout .' undo`:                       true,
	`grep -v precious src/c.txt > ~/t && cat ~/t > src/c.txt`:   true,
}

func TestHoweverWorkIsDestroyedBothAreToldAndItComesBack(t *testing.T) {
	destroyAndRecover(t, len(dialects))
}

// destroyAndRecover gives each harness a turn on both sides, with every so many of the commands.
func destroyAndRecover(t *testing.T, every int) {
	names, commands := slices.Sorted(maps.Keys(dialects)), slices.Sorted(maps.Keys(destroyers))
	for i, harness := range names {
		t.Run(harness, func(t *testing.T) {
			withAndWithoutDaemon(t, func(t *testing.T, u *user) {
				installWrite(withRepository(u), installTree{
					"add.sh":  "sed -i.log '6a\\\nprecious\n' src/c.txt",
					"wipe.sh": "git show HEAD:src/c.txt > src/c.txt", "Makefile": "gen:\n\techo generated > src/c.txt\n",
				})
				ana, bob := u.worker(names[(i+1)%len(names)], "ana"), u.worker(harness, "bob")
				for n := i % every; n < len(commands); n += every {
					command := commands[n]
					ana.shell("sh ~/add.sh").quiet()
					before := u.file("src/c.txt")
					call := bob.shell(command)
					if destroyers[command] {
						call.denied(ana.name, "1 uncommitted line")
						wantSame(t, "the file after a denial", u.file("src/c.txt"), before)
						call = bob.shell(command)
					}
					wantNotIn(t, call.ran().out+u.file("src/c.txt"), "precious")
					wantIn(t, command+": "+call.told+bob.hears(), ana.name, "agent-mail recover ")
					wantIn(t, command+": "+ana.hears(), bob.name, "agent-mail recover --all")
					ana.shell("agent-mail recover --all").quiet()
					wantSame(t, "the file after "+command, u.file("src/c.txt"), before)
					wantSame(t, "what is still lost", len(decode[api.ChangeList](u, "changes", "--lost").Changes), 0)
					ana.insists("git reset -q --hard").quiet()
					bob.hears()
				}
			})
		})
	}
}

func TestAWholeFileWriteIsDeniedOnceOnlyIfItDropsLines(t *testing.T) {
	for harness := range dialects {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			u := withRepository(newUser(t))
			ana, bob := u.worker(harness, "ana"), u.worker(harness, "bob")
			ana.write("new.txt", "one\nprecious\n").quiet()
			bob.write("new.txt", "one\nother\n").denied(`"new.txt"`, ana.name, "Read it again")
			wantIn(t, bob.write("new.txt", "one\nother\n").ran().told+bob.hears(), ana.name, "agent-mail recover ")
			wantIn(t, ana.hears(), bob.name, `1 uncommitted line in "new.txt"`)
			ana.shell("agent-mail recover --all").ran()
			wantSame(t, "the file", u.file("new.txt"), "one\nprecious\nother\n")
			if harness != "codex" { // whose patch that adds a file is not compared with it
				bob.write("new.txt", "zero\none\nprecious\nother\n").ran()
			}
		})
	}
}

func TestThePersonsWorkSurvivesAResetAndAClean(t *testing.T) {
	resetCleanAndRecover(t, "odd\t\u00e9")
}

// resetCleanAndRecover wipes files of every kind, one of which has an odd name.
func resetCleanAndRecover(t *testing.T, odd string) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		const snapshot = `find . -name .git -prune -o ! -type d -print | sort | while read -r f; do ls -ld "$f" | cut -c1-10; readlink "$f" || cksum "$f"; done`
		withRepository(u).shell(`printf 'mine\r\nno end' >> a.txt; chmod 755 b.txt; rm src/c.txt; mkdir -p new/deep; printf '\0\1\377' > 'new/deep/a b.bin'
			echo secret > private; chmod 600 private; : > empty; ln -s a.txt link; echo staged > staged; git add staged; echo x > "$1"`, odd)
		before := u.shell(snapshot)
		ana := u.worker("claude", "ana")
		const wipe = "git reset --hard && git clean -fd"
		wantNotIn(t, ana.shell(wipe).denied("the user", "9 files").denial, "private")
		wantIn(t, ana.shell(wipe).ran().told, "the user", "agent-mail recover ")
		wantSame(t, "git's status", u.shell("git status --porcelain"), "")
		wantIn(t, u.run("state", "--json"), `"lost"`, "your work")

		u.run("recover", "--all")
		wantSame(t, "the files", u.shell(snapshot), before)
		wantNotIn(t, u.run("state", "--json"), `"lost"`)
		for _, c := range decode[api.ChangeList](u, "changes").Changes {
			wantSame(t, "the author of "+string(c.Path), c.Agent, api.Overseer)
		}
	})
}

func TestAnEndedAgentsWorkIsProtectedButMayBeCommitted(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	ana.close()
	bob.edit("a.txt", "precious\n", "precious, and improved\n").quiet()
	ana = u.worker("claude", "ana-2")
	ana.write("left.txt", "left behind\n").quiet()
	ana.close()
	bob.shell("git clean -f").denied(ana.name)
	wantIn(t, bob.shell("git clean -f").ran().told, ana.name)
	wantIn(t, u.run("state"), "took away", "agent-mail recover ")
	u.run("recover", "left.txt")
	bob.shell("git add -A && git commit -qm all").quiet()
	u.wantChanges()
}

func TestALossEndsWhenItsLinesComeBack(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	bob.insists("git stash")
	u.wantChanges("a.txt " + ana.name + " +1 -1 lost")
	bob.shell("git stash pop").quiet()
	u.wantChanges("a.txt " + ana.name + " +1 -1 uncommitted")
	wantSame(t, "what ana hears of a loss that is over", ana.hears(), "")
}

func TestALossEndsWhenItsAuthorMovesOnOrThePersonDismissesIt(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	ana.edit("b.txt", "b line 3\n", "dear\n").quiet()
	wantSame(t, "how often it is told", strings.Count(bob.insists("git checkout .").told, "agent-mail recover"), 1)
	wantIn(t, bob.shell("agent-mail recover --dismiss b.txt").out, "not yours")
	wantIn(t, ana.hears(), `"a.txt", "b.txt"`)
	ana.edit("a.txt", "a line 4\n", "anew\n").quiet()
	u.run("recover", "--dismiss", "b.txt")
	u.wantChanges("a.txt " + ana.name + " +1 -1 uncommitted")
	u.run("recover", "b.txt")
	wantIn(t, u.file("b.txt"), "dear")
}

func TestAnIdleAuthorIsSentMailOfItsLoss(t *testing.T) {
	_, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	wantSame(t, "what ends its turn", ana.stops(), "")
	bob.insists("git checkout .")
	wantIn(t, ana.run("inbox"), bob.name, "agent-mail recover --all")
}

func TestRecoveryKeepsTheActorsOtherLinesAndCanBeUndone(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "limit = 30\n").quiet()
	wantIn(t, bob.shell("sed -i.log -e 's/= 30/= 60/' -e 's/a line 9/by bob/' a.txt").told, "Warning about your edit", "put it back")
	ana.hears()
	wantIn(t, ana.shell("agent-mail recover --all --dry-run").out, "would recover a.txt")
	wantIn(t, u.file("a.txt"), "limit = 60")
	wantIn(t, ana.shell("agent-mail recover --all").out, "replaced 1 line")
	wantSame(t, "the file", u.file("a.txt"), strings.NewReplacer("a line 3\n", "limit = 30\n", "a line 9", "by bob").Replace(distinctLines("a", 12)))
	told := bob.hears()
	wantIn(t, told, ana.name+" got back the work", "agree with it first")
	wantSame(t, "what bob has lost", bob.shell("agent-mail recover --all").out, "nothing is lost")
	bob.shell(submatch(t, `agent-mail recover \d+`, told)).ran()
	wantIn(t, u.file("a.txt"), "limit = 60", "by bob")
}

func TestAnAgentCanRecoverWhatItDiscardedItself(t *testing.T) {
	u, ana, _ := twoWorkers(t)
	ana.write("new.txt", "first\n").quiet()
	ana.write("new.txt", "second\n").quiet()
	ana.shell("git clean -f").quiet()
	ana.shell("agent-mail recover new.txt").quiet()
	wantSame(t, "the last version", u.file("new.txt"), "second\n")
	ana.shell("agent-mail recover 1").quiet()
	wantSame(t, "the first version", u.file("new.txt"), "first\n")
	wantFailure(t, u.try("recover", "99"), "nothing is on record as 99")
	wantFailure(t, u.try("recover", "b.txt"), "nothing was lost at b.txt")
	wantFailure(t, u.try("recover"), "--all")
}

func TestRecoveryNeverWritesThroughALink(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.write("dir/new.txt", "precious\n").quiet()
	ana.write("top.txt", "dear\n").quiet()
	installWrite(u, installTree{"outside/file": "untouched"})
	bob.insists("rm -r dir top.txt && ln -s ~/outside dir && ln -s ~/outside/file top.txt")
	wantIn(t, u.try("recover", "--all").errs, "dir is no longer a folder", "--to")
	wantSame(t, "what is outside", u.shell("cd ~/outside; ls; cat file"), "file\nuntouched")
	wantSame(t, "the file in the link's place", u.file("top.txt"), "dear\n")
}

func TestWorkOutlivesItsWorktree(t *testing.T) {
	u, _, _ := twoWorkers(t)
	u.shell("git worktree add -q ../side")
	far := u.in(u.Path("side")).worker("codex", "far")
	far.write("new.txt", "precious\n").quiet()
	check(t, os.RemoveAll(u.Path("side")))
	wantFailure(t, u.try("recover", "1"), "is gone", "--to")
	u.run("recover", "1", "--to", "../found")
	wantSame(t, "the file", u.file("../found/new.txt"), "precious\n")
}

func TestACommandThatReachesIntoAnotherCheckoutIsSeen(t *testing.T) {
	u, ana, _ := twoWorkers(t)
	u.shell("git worktree add -q ../side")
	far := u.in(u.Path("side")).worker("claude", "far")
	far.edit("a.txt", "a line 3\n", "precious\n").quiet()
	ana.shell("git -C ../side checkout .").denied(far.name)
	wantIn(t, ana.shell("cd ../side && git diff | git apply -R").told, far.name)
	wantIn(t, far.hears(), ana.name)
}

func TestOutsideGitEditsAndEvidentTargetsAreKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ana, bob := u.worker("claude", "ana"), u.worker("claude", "bob")
	ana.write("notes/plan", "precious\n").quiet()
	bob.shell("rm -r notes").denied(ana.name)
	wantIn(t, bob.shell("rm -r notes").told, ana.name)
	ana.hears()
	ana.shell("agent-mail recover --all").ran()
	wantSame(t, "the file", u.file("notes/plan"), "precious\n")
}
