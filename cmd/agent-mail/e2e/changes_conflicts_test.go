package e2e

import (
	"strings"
	"testing"

	"agentmail/daemon/api"
)

// inWorktrees returns sessions that have a worktree and a branch each.
func inWorktrees(t *testing.T) (u *user, ana, bob worker) {
	t.Helper()
	t.Parallel()
	u = withRepository(newUser(t))
	u.shell("git worktree add -q ../left; git worktree add -q ../right")
	ana, bob = u.in(u.Path("left")).worker("claude", "ana"), u.in(u.Path("right")).worker("codex", "bob")
	ana.hears() // that it is not alone
	return u, ana, bob
}

func (u *user) conflicts() []api.MergeConflict {
	return decode[api.ConflictList](u, "conflicts").Conflicts
}

func TestAConflictIsToldToBothOnceAndListedUntilItIsGone(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	ana.edit("a.txt", "a line 3\n", "PEER-LINE\n").quiet()
	bob.shell("sed -i.log 's/a line 9/elsewhere/' a.txt").quiet()
	wantSame(t, "the conflicts of a shared file", u.run("conflicts"), "no conflicts")

	told := bob.shell("sed -i.log 's/a line 3/by bob/' a.txt").told
	wantIn(t, told, "conflict", ana.name, `"a.txt"`)
	wantNotIn(t, told, "PEER", "left")
	wantIn(t, ana.hears(), "conflict", bob.name, `"a.txt"`)
	wantIn(t, u.run("conflicts"), ana.plainName()+" on left", bob.plainName()+" on right", "near line 4", "  | PEER-LINE", "  | by bob")
	wantIn(t, u.run("conflicts", "--json"), `"path":"a.txt"`, `"agents":[`, `"branches":[`)
	wantIn(t, u.run("top"), "git could not merge")
	ana.mcp().call("changes", "{}", "conflict in a.txt")

	ana.edit("a.txt", "PEER-LINE", "again").quiet()
	bob.shell("git commit -qam mine").quiet()
	wantSame(t, "what is heard again", ana.hears()+bob.hears(), "")
	wantIn(t, u.run("state"), "git could not merge")
	ana.edit("a.txt", "again", "by bob").quiet()
	wantNotIn(t, u.run("state"), "git could not merge")
}

func TestEveryKindOfConflictIsFoundAndNothingElse(t *testing.T) {
	const edit, other = "sed -i.log 's/a line 3/mine/' ", "sed -i.log 's/a line 3/theirs/' "
	for name, c := range map[string]struct{ first, second, want string }{
		"edit and edit":       {edit + "a.txt", other + "a.txt", "edited edited"},
		"the same edit":       {edit + "a.txt", edit + "a.txt", ""},
		"delete and edit":     {"rm a.txt", other + "a.txt", "edited deleted"},
		"delete and delete":   {"rm a.txt", "rm a.txt", ""},
		"add and add":         {"echo 1 > new", "echo 2 > new", "added added"},
		"binary":              {`printf '\0a' > a.txt`, `printf '\0b' > a.txt`, "edited edited"},
		"rename and edit":     {"mv a.txt z.txt", other + "a.txt", ""},
		"rename, edit, edit":  {"mv a.txt z.txt; " + edit + "z.txt", other + "a.txt", "edited renamed"},
		"rename and rename":   {"mv a.txt y.txt", "mv a.txt z.txt", "renamed renamed"},
		"converted endings":   {"sed -i.log 's/$/\r/; s/a line 9/far/' a.txt", other + "a.txt", ""},
		"merged by its union": {"echo 'a.txt merge=union' >> ../app/.git/info/attributes; " + edit + "a.txt", other + "a.txt", ""},
	} {
		for way, then := range map[string]string{"uncommitted": "", "committed": "; git add -A; git commit -qm work"} {
			t.Run(name+", "+way, func(t *testing.T) {
				u, ana, bob := inWorktrees(t)
				ana.shell(c.first + then).quiet()
				told := bob.shell(c.second).told + ana.hears()
				if c.want == "" {
					wantSame(t, "what they hear", told, "")
					return
				}
				wantIn(t, told, ana.name, bob.name)
				wantIn(t, u.run("state"), "git could not merge")
				for did := range strings.FieldsSeq(c.want) {
					wantIn(t, u.run("conflicts"), did+" by")
				}
			})
		}
	}
}

func TestAConflictFollowsARenamedFileAndEndsWithItsWorktree(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	ana.shell("git mv a.txt z.txt; git commit -qm moved").quiet()
	bob.shell("sed -i.log 's/a line 3/by bob/' a.txt").quiet()
	wantIn(t, ana.edit("z.txt", "a line 3\n", "by ana\n").told, "conflict", bob.name)
	u.shell("git worktree remove --force ../right")
	ana.hears()
	wantNotIn(t, u.run("state"), "git could not merge")
}

func TestOnlyThoseWhoWrotePartOfAConflictAreTold(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	cy, dee := u.in(ana.cwd).worker("claude", "cy"), u.in(ana.cwd).worker("claude", "dee")
	dee.shell("sed -i.log 's/a line 0/by dee/' a.txt; git commit -qam top").quiet()
	ana.edit("a.txt", "a line 3\n", "by ana\n")
	cy.edit("a.txt", "a line 9\n", "by cy\n")
	wantNotIn(t, bob.shell("sed -i.log 's/a line 3/by bob/' a.txt").told, cy.name, dee.name)
	wantIn(t, ana.hears(), "conflict")
	wantNotIn(t, cy.hears()+dee.hears(), "conflict")
}

func TestTheDefaultBranchMovingIntoConflictIsToldOnce(t *testing.T) {
	for name, move := range map[string]string{
		"checked out": "git commit -qam theirs",
		"nowhere":     "git commit -qam theirs; git switch -qc other HEAD~",
		"fetched":     "git commit -qam theirs; git update-ref refs/remotes/origin/main HEAD; git reset -q --hard HEAD~",
	} {
		t.Run(name, func(t *testing.T) {
			u, ana, bob := inWorktrees(t)
			ana.edit("a.txt", "a line 3\n", "by ana\n").quiet()
			u.shell("sed -i.log 's/a line 3/moved/' a.txt; " + move)
			wantIn(t, ana.shell("make -v").told, "default branch has moved into conflict", `"a.txt"`)
			// A worktree that merely has the branch's commit is no party.
			bob.shell("git merge -q main origin/main 2>/dev/null || git merge -q main").quiet()
			ana.shell("git commit -qam mine").quiet()
			wantSame(t, "the number of conflicts", len(u.conflicts()), 1)
			ana.shell("git merge -X ours $(git rev-parse -q --verify origin/main || echo main) -m merge").quiet()
			wantSame(t, "the number after a merge", len(u.conflicts()), 0)
		})
	}
}

func TestAFileThatNoOtherHasTouchedRunsNoMerge(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	bob.shell("echo more >> b.txt; git commit -qam work; echo more >> src/c.txt").quiet()
	cy := u.in(ana.cwd).withGit(`echo "$*" >> ~/ran`).worker("claude", "cy")
	cy.edit("a.txt", "a line 3\n", "one\n").quiet()
	u.shell(": > ~/ran")
	cy.edit("a.txt", "one\n", "two\n").quiet()
	wantSame(t, "the uses of git", installRead(u, "ran"), "")
}
