package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
)

func TestAnOrdinaryDayHearsNothing(t *testing.T) {
	for harness := range dialects {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			u := withRepository(newUser(t))
			u.shell("echo draft >> b.txt; echo note > todo")
			ana := u.worker(harness, "ana")
			ana.write("new.txt", "one\n").quiet()
			ana.write("new.txt", "two\n").quiet()
			ana.write("b.txt", distinctLines("b", 12)+"the draft, finished\n").quiet()
			for command := range strings.Lines(`git checkout -b topic
				sed -i.log s/line/row/ a.txt
				git checkout a.txt
				mv new.txt src/new.txt
				mv todo TODO
				mkdir out && echo built > out/x && echo log > x.log
				rm -rf out x.log
				git stash -u && git stash pop
				git add -A && git commit -m work
				echo more >> a.txt
				git stash
				git stash pop
				git commit -am more && git switch main
				git merge topic
				git reset HEAD~
				git commit -am again
				echo again >> a.txt
				git reset --hard
				git switch -c other && git rebase topic
				git clean -fd`) {
				ana.shell(command).quiet()
			}
			wantSame(t, "the end of the turn", ana.stops()+ana.hears(), "")
			wantNotIn(t, u.run("state", "--json"), `"lost"`)
		})
	}
}

func TestTwoAgentsInDifferentFilesHearNothing(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "by ana\n").quiet()
	bob.shell("echo by bob >> b.txt").quiet()
	for _, command := range []string{
		"git stash push b.txt", "git stash pop", "git restore b.txt", "echo x > new.txt",
		"git add new.txt && git commit -m new", "git clean -fd", "git rm new.txt", "git commit -m gone", "cat a.txt > copy.txt", "rm copy.txt",
	} {
		bob.shell(command).quiet()
	}
	// Their commands overlap, and each names the file that it changes.
	first, second := ana.beginShell("sed -i.log 's/by ana/better/' a.txt"), bob.beginShell("echo again >> b.txt")
	first.execute()
	second.execute().end().quiet()
	first.end().quiet()
	wantSame(t, "what they hear", ana.hears()+bob.hears(), "")
	u.wantChanges("a.txt "+ana.name+" +1 -1 uncommitted", "b.txt "+bob.name+" +1 -0 uncommitted")
}

func TestLinesStayTheirAuthorsThroughEditsRenamesAndFormatting(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "a line 3\nby ana\n").quiet()
	wantIn(t, bob.edit("a.txt", "a line 9\n", "by bob\n").told, "Warning about your edit", ana.name)
	bob.edit("a.txt", "a line 1\n", "").quiet()
	u.shell("echo by the person >> a.txt")
	u.wantChanges("a.txt "+ana.name+" +1 -0 uncommitted", "a.txt "+bob.name+" +1 -2 uncommitted", "a.txt "+thePerson+" +1 -0 uncommitted")

	wantIn(t, u.shell(`agent-mail changes --patch --agent "$1" > ~/p; git stash -q; git apply ~/p; git diff --stat; git checkout -q .; git stash pop -q`,
		ana.plainName()), "1 insertion(+)\n")
	bob.shell("sed -i.log 's/^by/    by/' a.txt").quiet()
	bob.shell("git mv a.txt moved.txt").quiet()
	wantSame(t, "what ana hears", ana.hears(), "")
	wantIn(t, u.run("changes", "--patch", "--agent", ana.plainName()), "b/moved.txt", "+    by ana")
	wantNotIn(t, u.run("changes", "--patch", "--agent", ana.plainName()), "by bob")
}

func TestChangesShowsHistoryAndServesTheTool(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "by ana\n").quiet()
	ana.shell("git commit -qam mine").quiet()
	bob.write("src/new file", "one\ntwo\n").quiet()
	u.wantChanges("src/new file " + bob.name + " +2 -0 uncommitted")
	wantIn(t, u.run("changes", "--since", "1h"), "a.txt", " committed", "src/new file")
	wantSame(t, "another folder", u.run("changes", "docs"), "no such changes")
	wantSame(t, "ana's own", ana.run("changes", "--mine"), "no such changes")
	ana.mcp().call("changes", `{"path":"src"}`, bob.plainName()+" +2 -0 src/new file uncommitted")
	wantFailure(t, u.try("changes", "--agent", "nobody"), "nobody")
}

func TestAChangeAmidTwoCommandsIsBlamedOnNeither(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	cy := u.worker("claude", "cy")
	cy.edit("a.txt", "a line 3\n", "precious\n").quiet()
	innocent, guilty := ana.beginShell("make test"), bob.beginShell("git diff | git apply -R")
	wantIn(t, guilty.execute().end().told, "It may not have been you")
	wantIn(t, innocent.end().told, "It may not have been you")
	wantIn(t, cy.hears(), "It may have been", ana.name, bob.name)
	wantIn(t, u.run("changes", "--lost"), " or ")
}

func TestABackgroundCommandsLateChangeIsCaught(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "precious\n").quiet()
	bob.shell("make watch >/dev/null 2>&1 &").quiet()
	// Files' times are coarse, so a change made at once would count as the call's own.
	ended := time.Now()
	eventually(t, "the call is clearly over", func() bool { return time.Since(ended) > 100*time.Millisecond })
	u.shell("git checkout -q .")
	wantIn(t, ana.stops(), "It may have been", bob.name)
	ana.shell("agent-mail recover --all").ran()
	wantIn(t, u.file("a.txt"), "precious")
}

func TestWhatThePersonDoesBetweenCallsIsNoLoss(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.edit("a.txt", "a line 3\n", "unwanted\n").quiet()
	bob.shell("make -v").quiet()
	u.shell("git checkout -q .")
	wantSame(t, "what they hear", ana.stops()+bob.stops(), "")
	u.run("recover", "a.txt")
	wantIn(t, u.file("a.txt"), "unwanted")
}

func TestAShellWriteToAClaimedFileIsDeniedEveryTime(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.run("claim", "src/c.txt")
	for command, evident := range destroyers {
		if evident && !strings.HasPrefix(command, "git") {
			bob.shell(command).denied("is claimed by " + ana.name)
			bob.shell(command).denied()
		}
	}
	for _, command := range []string{"sed -i.log 1d src/c.txt", "env A=1 perl -i -pe 1 src/*", "touch src/c.txt", "echo x >> src/c.txt"} {
		bob.shell(command).denied("is claimed by " + ana.name)
	}
	bob.shell("cp src/c.txt mine.txt").quiet()

	installWrite(u, installTree{"add.sh": "echo more >> src/c.txt"})
	wantIn(t, bob.shell("sh ~/add.sh").told, ana.name+" has claimed")
	wantIn(t, ana.hears(), "A command of "+bob.name, "under your claim")
}

func TestAClaimOverAPeersWorkTellsBoth(t *testing.T) {
	_, ana, bob := twoWorkers(t)
	ana.edit("src/c.txt", "c line 3\n", "half done\n").quiet()
	wantNotIn(t, bob.script("agent-mail claim b.txt"), ana.plainName())
	wantIn(t, bob.script("agent-mail claim src"), ana.plainName(), "uncommitted")
	wantIn(t, ana.hears(), bob.name+" has claimed", `"src/c.txt"`, "You cannot edit there")
}

func TestSubagentsAreAuthorsAndHoldersOfTheirOwn(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	first, second := ana.spawn("a1"), ana.spawn("a2")
	nameOf := func(n int) string { return fmt.Sprintf(`"%s/%d"`, ana.plainName(), n) }
	ana.run("claim", "src")
	first.shell("agent-mail claim a.txt").ran()
	wantIn(t, second.shell("agent-mail claim a.txt").out, ana.plainName()+"/1", "failed")
	second.edit("a.txt", "a line 1\n", "").denied("is claimed by " + nameOf(1))
	first.write("src/new.txt", "precious\n").quiet()
	u.wantChanges("src/new.txt " + nameOf(1) + " +1 -0 uncommitted")
	wantIn(t, u.run("who"), "  "+ana.plainName()+"/2")

	second.write("src/new.txt", "other\n").denied(nameOf(1))
	ana.shell("git stash -u").denied(nameOf(1))
	wantIn(t, ana.shell("git stash -u").told, nameOf(1))
	wantIn(t, first.shell("ls").told, ana.name, "agent-mail recover --all")
	first.shell("agent-mail recover --all").quiet()

	bob.run("send", "--to", ana.plainName(), "for the parent")
	wantIn(t, second.shell("agent-mail inbox").quiet().out, "for the parent")
	wantIn(t, ana.shell("ls").told, "1 unread message")

	first.event("SubagentStop")
	u.wantChanges("src/new.txt " + ana.name + " +1 -0 uncommitted")
	ana.edit("a.txt", "a line 1\n", "").quiet()
	wantSame(t, "the holder", decode[api.ClaimList](u, "claims").Claims[1].Owner.Name, ana.plainName())
}

func TestACallThatWasRefusedTakesNobodysLines(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	bob.beginShell("sed -i.log s/x/y/ a.txt")
	ana.shell("cat b.txt | sort -o a.txt; echo new | sort -o new.txt").quiet()
	wantIn(t, u.run("changes", "--agent", ana.plainName()), "a.txt")
	wantNotIn(t, u.run("changes", "--agent", bob.plainName()), "new.txt")
	bob.shell("git checkout a.txt").denied(ana.name)
}

func TestANameThatAGlobFoundIsNeverSaid(t *testing.T) {
	_, ana, bob := twoWorkers(t)
	ana.write("PEER-NAME.md", "precious\n").quiet()
	wantNotIn(t, bob.shell("rm *.md").denied(ana.name).denial, "PEER")
	ana.run("claim", "PEER-NAME.md")
	wantNotIn(t, bob.shell("rm *.md").denied("is claimed by").denial, "PEER")
}

func TestWorkThatACommandCommitsAndLeavesIsNotLost(t *testing.T) {
	u, ana, _ := twoWorkers(t)
	for i, command := range []string{"git mv a.txt z.txt; git add -A; git commit -m x", "echo more >> a.txt; git commit -am x"} {
		u.shell("echo draft >> a.txt; rm b.txt")
		ana.shell(fmt.Sprint("git checkout -b topic", i, " && ", command, " && git checkout main")).quiet()
	}
}

func TestACommandThatReplacesThePersonsWorkLosesIt(t *testing.T) {
	u, ana, _ := twoWorkers(t)
	u.shell("echo my own notes > notes.md; echo a draft >> a.txt")
	wantIn(t, ana.shell("echo hi > notes.md").told, "the user")
	ana.shell("sed -i.log 's/a draft/a draft, finished/' a.txt").quiet()
	u.run("recover", "--all")
	wantIn(t, u.file("notes.md"), "my own notes")
}

func TestAModeIsWorkToo(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.shell("chmod +x a.txt").quiet()
	bob.shell("echo more >> a.txt")
	bob.shell("git checkout a.txt").denied(ana.name)
	bob.shell("git checkout a.txt").ran()
	ana.shell("agent-mail recover --all").ran()
	wantSame(t, "the modes", u.shell("git diff --summary; git diff --shortstat"), " mode change 100644 => 100755 a.txt\n 1 file changed, 0 insertions(+), 0 deletions(-)\n")
}
