package e2e

import (
	"testing"
)

func TestAPlainCommitOfWhatAPeerHasStagedIsDeniedOnce(t *testing.T) {
	_, ana, bob := twoWorkers(t)
	ana.shell("echo x > x; git add x").quiet()
	bob.shell("echo y > y").quiet()
	bob.shell("git add y && git commit -m mine").denied(ana.name, "agent-mail commit")
	bob.shell("git add y && git commit -m mine y").quiet()
	ana.shell("git commit -m mine").quiet()

	// What a peer has written since a file was staged is not in the index.
	bob.shell("echo more >> a.txt; git add a.txt").quiet()
	ana.edit("a.txt", "a line 3\n", "by ana\n")
	bob.shell("git commit -m staged").quiet()
}

func TestAPeersStashIsNotTakenUnawares(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	bob.shell("echo by bob >> b.txt; git stash").quiet()
	ana.shell("echo by ana >> a.txt; git stash").quiet()
	for _, command := range []string{"git stash pop", "git stash apply 0", "git stash drop stash@{0}", "git stash branch new", "git stash clear", "git stash; git stash pop"} {
		bob.shell(command).denied("1 stashed change by "+ana.name, "stash@{1}")
	}
	bob.shell("git stash pop stash@{1}").quiet()
	bob.shell("git stash && git stash pop").quiet()
	bob.shell("git stash").quiet()
	bob.shell("git stash drop; git stash drop").denied(ana.name)
	bob.shell("echo git stash clear | sh").ran()
	id := submatch(t, `as ([0-9a-f]{10}):`, ana.hears())
	ana.shell("git stash apply " + id).quiet()
	wantIn(t, u.in(ana.cwd).file("a.txt"), "by ana")
}

func TestAWorktreeInUseIsNotRemovedUnawares(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	for _, command := range []string{"git worktree remove ../left", "git worktree move left ../moved", "rm -rf ../left"} {
		bob.shell(command).denied("a checkout that " + ana.name + " is working in")
	}
	ana.write("new.txt", "precious\n").quiet()
	bob.shell("git worktree remove --force left").denied("1 uncommitted line", ana.name)
	wantIn(t, bob.shell("git worktree remove --force left").ran().told, ana.name, "--to A_NEW_FOLDER")
	u.run("recover", "--all", "--to", "../found")
	wantSame(t, "the file", u.file("../found/new.txt"), "precious\n")
}

func TestAWorktreeThatAScriptRemovesIsALoss(t *testing.T) {
	u, ana, bob := inWorktrees(t)
	ana.write("new.txt", "precious\n").quiet()
	installWrite(u, installTree{"tidy.sh": "git worktree remove --force left"})
	wantIn(t, bob.shell("sh ~/tidy.sh").ran().told, ana.name)
	wantIn(t, u.run("changes", "--lost"), "new.txt", "taken by")
}

func TestAnAgentHearsOfAChangeOfBranchBeforeItCommits(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.shell("git switch -c PEER-BRANCH").quiet()
	wantIn(t, bob.hears(), "branch in your checkout has been changed by "+ana.name)
	ana.edit("a.txt", "a line 3\n", "by ana\n").quiet()
	installWrite(u, installTree{"switch.sh": "git switch -q PEER-BRANCH"})
	for move, commit := range map[string]string{"git switch -c other": "git commit -am mine", "git switch --detach": "agent-mail commit -m mine"} {
		bob.shell(move).quiet()
		wantNotIn(t, ana.beginShell(commit).denied("has been changed by "+bob.name).denial, "PEER")
		wantSame(t, "a second denial", ana.beginShell(commit).end().denial, "")
	}
	bob.shell("sh ~/switch.sh").quiet()
	wantIn(t, ana.shell("ls").told, "has been changed by", bob.name)
	ana.shell("git commit -qam mine").quiet()

	u.shell("git switch -q main")
	ana.shell("git commit --allow-empty -m more").denied("has been changed by the user")
}

func TestAPeersCommitsAreNotRewrittenUnawares(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	u.shell(`git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main
		git branch ahead $(git commit-tree -p HEAD -m ahead HEAD^{tree}); git config alias.undo 'reset --soft HEAD~'; git config alias.redo '!git commit --amend'`)
	ana.shell("echo by ana >> a.txt; git commit -qam mine").quiet()
	for _, command := range []string{
		"git commit --amend -m other", "git reset HEAD~", "git reset --hard origin/main", "git rebase ahead", "git rebase -i origin/main", "git pull --rebase",
		"git -c pull.rebase=true pull", "git checkout -B main ahead", "git update-ref refs/heads/main ahead", "git undo", "git redo", "rtk git reset HEAD~",
	} {
		bob.shell(command).denied("1 commit by " + ana.name)
	}
	u.shell("git config branch.main.rebase true")
	bob.shell("git pull").denied(ana.name)
	for _, command := range []string{
		"git pull --no-rebase", "git rebase origin/main", "git commit --allow-empty -m top", "git commit --allow-empty --amend -m own", "git reset HEAD~", "git push",
	} {
		bob.shell(command).quiet()
	}
	wantSame(t, "what ana hears of commits on top", ana.hears(), "")

	installWrite(u, installTree{"undo.sh": "git reset -q --hard HEAD~"})
	tip := u.shell("git rev-parse HEAD")[:10]
	wantIn(t, bob.shell("sh ~/undo.sh").told, ana.name, tip)
	wantIn(t, ana.hears(), bob.name, "dropped or rewrote 1 commit of yours", tip)
	for _, command := range []string{"git push -f", "git push origin +main", "git push origin :main"} {
		bob.shell(command).denied("1 commit by " + ana.name)
	}
}

func TestAPeersBranchIsNotDeletedUnawares(t *testing.T) {
	_, ana, bob := inWorktrees(t)
	ana.shell("echo by ana >> a.txt; git commit -qam mine").quiet()
	// Its commits stay on its own branch.
	bob.shell("git merge left").quiet()
	bob.shell("git reset --hard main").quiet()
	ana.shell("git switch -c next main").quiet()
	bob.shell("git branch -f left main").denied(ana.name)
	bob.shell("git branch -D left").denied("1 commit by " + ana.name)
	bob.shell("git branch -D left").ran()
	wantIn(t, ana.hears(), bob.name, "dropped or rewrote 1 commit of yours")

	ana.shell("git switch -c aside && git commit --allow-empty -m aside && git switch next").quiet()
	bob.shell("git branch -D aside").denied(ana.name)
	wantIn(t, bob.shell("echo aside | xargs git branch -D").ran().told, ana.name)
	wantIn(t, ana.hears(), bob.name, "dropped or rewrote 1 commit of yours")
}

func TestACommitStaysItsMakersThroughARebase(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	u.shell("git branch ahead $(git commit-tree -p HEAD -m ahead HEAD^{tree})")
	ana.shell("echo by ana >> a.txt; git commit -qam mine").quiet()
	bob.insists("git rebase ahead")
	ana.hears()
	bob.shell("git reset --hard HEAD~").denied(ana.name)
	ana.shell("git commit --amend -m better").quiet()
}

func TestGitsSettingsCountAsItsFlags(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	ana.shell("echo more >> a.txt; echo new > new.txt").quiet()
	for setting, command := range map[string]string{
		"rebase.autoStash true": "git rebase main", "merge.autoStash 1": "git merge main", "clean.requireForce false": "git clean -d", "alias.co checkout": "git co .",
	} {
		wantSame(t, "the denial of "+command, bob.beginShell(command).end().denial, "")
		u.shell("git config " + setting)
		bob.shell(command).denied(ana.name)
	}
	wantSame(t, "the denial with the flag that overrides it", bob.beginShell("git rebase --no-autostash main").denial, "")
}

func TestWorkInASubmoduleIsGuardedLikeAnyOther(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	u.shell("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib")
	installWrite(u, installTree{"add.sh": "echo precious >> lib/a.txt", "wipe.sh": "git -C lib checkout -q ."})
	ana.shell("sh ~/add.sh").quiet()
	for _, command := range []string{
		"git -C lib commit -am all", "git submodule foreach git reset --hard", "git submodule update --force", "git reset --hard --recurse-submodules",
	} {
		bob.shell(command).denied(ana.name)
	}
	wantIn(t, bob.shell("sh ~/wipe.sh").told, ana.name)
	wantIn(t, ana.hears(), bob.name)
	ana.shell("agent-mail recover --all").quiet()
	ana.shell("cd lib && agent-mail commit -m mine").quiet()
	bob.shell("cd lib && git commit --amend -m other").denied("1 commit by " + ana.name)

	u.run("hooks", "install", "--git")
	ana.run("claim", "lib/b.txt")
	wantIn(t, bob.script("cd lib; echo more >> b.txt; git commit -am claimed"), "commit refused", ana.name)
}
