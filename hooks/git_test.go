package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// sweepCases give each gitCommand as its verb, directory and scope, for a shell in /r.
var sweepCases = map[string]string{
	`git add -A`:                           "add /r []",
	`git add -vu`:                          "add /r []",
	`git add .`:                            "add /r [.]",
	`git add -A src 'a b' c\ d "e\f" *.go`: `add /r [src|a b|c d|e\f|*.go]`,
	`git add -- -n`:                        "add /r [-n]",
	`git add a "$FILE"`:                    "add /r []",
	`git add . ':!vendor'`:                 "add /r []",
	`git add --pathspec-from-file=list`:    "add /r []",
	`git commit -nam fix`:                  "commit /r []",
	`git commit -m fix a.go`:               "commit /r [a.go]",
	`git commit -m --help -a`:              "commit /r []",
	`git stash`:                            "stash /r []",
	`git stash -um list`:                   "stash /r []",
	`git stash save my work`:               "stash /r []",
	`git stash push -m wip a.go`:           "stash /r [a.go]",
	`git stash -- a.go`:                    "stash /r [a.go]",
	`git switch -c topic`:                  "switch /r []",
	`git checkout main`:                    "checkout /r []",
	`git checkout -`:                       "checkout /r []",
	`git checkout -b topic origin/main`:    "checkout /r []",
	`git checkout .`:                       "checkout /r [.]",
	`git checkout HEAD~1 -- a b`:           "checkout /r [a|b]",
	`git checkout main a`:                  "checkout /r [a]",
	`git restore -s main a`:                "restore /r [a]",
	`git restore -SW a`:                    "restore /r [a]",
	`git reset --hard origin/main`:         "reset /r []",
	`git pull --rebase --autostash`:        "pull /r []",
	`git rebase --abort`:                   "rebase /r []",
	`git pull origin main`:                 "",
	`git reset --keep HEAD~`:               "reset /r []",
	`git clean -fdx -e keep`:               "clean /r [.]",
	`git rm -rf old`:                       "rm /r [old]",

	`cd a && git -C b -C ../c add .`:                "add /r/a/c [.]",
	`cd /x; git -c a=b --no-pager stash`:            "stash /x []",
	`cd ~/x && git stash`:                           "stash /home/u/x []",
	`(cd a; git add .); git stash`:                  "add /r/a [.]; stash /r []",
	`cd a | cat; git -C b stash; git add .`:         "stash /r/b []; add /r [.]",
	`cd "$TOP" && git add x`:                        "add /r []",
	`cd "$TOP"; cd /x; git add x`:                   "add /x [x]",
	`A=1 env -u B -C a C=2 command git stash`:       "stash /r/a []",
	`timeout 5 /usr/bin/git stash 2>&1 | tail`:      "stash /r []",
	`ls | xargs -n 1 git add`:                       "add /r []",
	`bash -lc 'cd a && git add .'; git stash`:       "add /r/a [.]; stash /r []",
	`sh -c "git add $X"`:                            "add /r []",
	`if true; then echo "$(git stash)"; fi`:         "stash /r []",
	"git stash\nif (":                               "stash /r []",
	"git commit -am \"$(cat <<E\ngit stash\nE\n)\"": "commit /r []",

	`git`: "", `git status`: "", `git add`: "", `git add -n .`: "", `git add -A --dry-run`: "",
	`git commit -m 'git add -A'`: "", `git commit -mall`: "", `git commit --amend -uall -Sabc`: "",
	`git stash list`: "", `git stash pop`: "", `git stash show -p`: "", `git stash --help`: "", `git --help stash`: "",
	`git checkout`: "", `git restore --staged .`: "", `git reset HEAD a`: "", `git clean -fn`: "", `git clean -d`: "",
	`git rm a`: "", `git rm -f --cached a`: "", `echo git stash`: "", `# git stash`: "", `command -v git stash`: "",
	`legit stash`: "", `sh 'git stash'`: "", "cat <<E\ngit reset --hard\nE": "",
}

func TestGitCommandsIn(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	for command, want := range sweepCases {
		var found []string
		for _, s := range GitCommandsIn(command, "/r") {
			found = append(found, fmt.Sprintf("%s %s [%s]", s.Verb, s.Dir, strings.Join(s.Scope, "|")))
		}
		if got := strings.Join(found, "; "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestCheckoutOfAFileIsNoChangeOfBranch(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := GitCommandsIn("git checkout a.go", dir), []GitCommand{{"checkout", dir, []string{"a.go"}, false}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDeepNestingDoesNotOverflowTheStack(t *testing.T) {
	for _, size := range []int{longestCommand / 4, 16 << 20} {
		if got := GitCommandsIn(strings.Repeat("$( ", size)+"git stash", "/r"); got != nil {
			t.Errorf("an unfinished command gave %v", got)
		}
	}
}

func FuzzGitCommandsIn(f *testing.F) {
	for command := range sweepCases {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		var gitCommands []GitCommand
		(&shell{dir: "/r", gitCommands: &gitCommands}).read(command) // GitCommandsIn would hide a panic
		for _, s := range gitCommands {
			if _, known := sweepingVerbs[s.Verb]; !known || !filepath.IsAbs(s.Dir) || strings.Contains(s.Dir+strings.Join(s.Scope, ""), unknown) {
				t.Errorf("%q gave %+v", command, s)
			}
		}
	})
}

// A repeat is recognized by these fields, so a denial of the one must not let the other through.
func TestACommandThatDiscardsIsNoRepeatOfItsGentlerForm(t *testing.T) {
	for gentle, harsh := range map[string]string{"git checkout -b new": "git checkout -f", "git switch x": "git switch --discard-changes x"} {
		if a, b := GitCommandsIn(gentle, "/r"), GitCommandsIn(harsh, "/r"); a[0].Discards || !b[0].Discards {
			t.Errorf("%s is %+v, and %s is %+v", gentle, a, harsh, b)
		}
	}
}
