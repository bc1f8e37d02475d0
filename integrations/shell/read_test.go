package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// settings stand for a repository with no submodules.
type settings map[string]string

func (s settings) Config(string) map[string]string { return s }
func (settings) Submodules(string) []string        { return nil }

// gitCases give each git command's verb, directory and scope, for a shell in /r.
var gitCases = map[string]string{
	`git add -A`:                             "add /r []",
	`git add -vu`:                            "add /r []",
	`git add .`:                              "add /r [.]",
	`git add -A src 'a b' c\ d "e\f" '*.go'`: `add /r [src|a b|c d|e\f|*.go]`,
	`git add -- -n`:                          "add /r [-n]",
	`git add a "$FILE"`:                      "add /r []",
	`git add . ':!vendor'`:                   "add /r []",
	`git add --pathspec-from-file=list`:      "add /r []",
	`git commit -nam fix`:                    "commit /r []",
	`git commit -m fix a.go`:                 "commit /r [a.go]",
	`git commit -m --help -a`:                "commit /r []",
	`git commit --amend -uall -Sabc`:         "commit /r []",
	`git stash`:                              "stash /r []",
	`git stash -um list`:                     "stash /r []",
	`git stash save my work`:                 "stash /r []",
	`git stash push -m wip a.go`:             "stash /r [a.go]",
	`git stash -- a.go`:                      "stash /r [a.go]",
	`git switch -f topic`:                    "switch /r []",
	`git checkout -f main`:                   "checkout /r []",
	`git checkout .`:                         "checkout /r [.]",
	`git checkout HEAD~1 -- a b`:             "checkout /r [a|b]",
	`git checkout main a`:                    "checkout /r [a]",
	`git restore -s main a`:                  "restore /r [a]",
	`git restore -SW a`:                      "restore /r [a]",
	`git reset --hard origin/main`:           "reset /r []",
	`git pull --rebase --autostash`:          "pull /r []",
	`git rebase --abort`:                     "rebase /r []",
	`git clean -fdx -e keep`:                 "clean /r [.]",
	`git rm -rf old`:                         "rm /r [old]",
	`gh pr checkout 7 --force`:               "checkout /r []",

	`cd a && git -C b -C ../c add .`:                "add /r/a/c [.]",
	`cd /x; git -c a=b --no-pager stash`:            "stash /x []",
	`cd ~/x && git stash`:                           "stash /home/u/x []",
	`(cd a; git add .); git stash`:                  "add /r/a [.]; stash /r []",
	`cd a | cat; git -C b stash; git add .`:         "stash /r/b []; add /r [.]",
	`cd "$TOP" && git add x`:                        "add /r []",
	`cd "$TOP"; cd /x; git add x`:                   "add /x [x]",
	`A=1 env -u B -C a C=2 command git stash`:       "stash /r/a []",
	`timeout 5 /usr/bin/git stash 2>&1 | tail`:      "stash /r []",
	`rtk git stash; direnv exec . git reset --hard`: "stash /r []; reset /r []",
	`ls | xargs -n 1 git add`:                       "add /r []",
	`bash -lc 'cd a && git add .'; git stash`:       "add /r/a [.]; stash /r []",
	`sh -c "git add $X"`:                            "add /r []",
	`if true; then echo "$(git stash)"; fi`:         "stash /r []",
	"git stash\nif (":                               "stash /r []",
	"git commit -am \"$(cat <<E\ngit stash\nE\n)\"": "commit /r []",

	`git`: "", `git status`: "", `git add`: "", `git add -n .`: "", `git add -A --dry-run`: "", `git pull origin main`: "",
	`git switch -c topic`: "", `git checkout main`: "", `git checkout -`: "", `git checkout -b topic origin/main`: "", `git reset --keep HEAD~`: "",
	`git stash list`: "", `git stash show -p`: "", `git stash --help`: "", `git --help stash`: "",
	`git checkout`: "", `git restore --staged .`: "", `git reset HEAD a`: "", `git clean -fn`: "", `git clean -d`: "",
	`git rm a`: "", `git rm -f --cached a`: "", `echo git stash`: "", `# git stash`: "", `command -v git stash`: "",
	`legit stash`: "", `sh 'git stash'`: "", "cat <<E\ngit reset --hard\nE": "", `ssh host git reset --hard`: "",
}

func TestGitCommands(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	for command, want := range gitCases {
		var found []string
		for _, g := range Read(command, "/r", settings{}).Git {
			found = append(found, fmt.Sprintf("%s %s [%s]", g.Verb, g.Dir, strings.Join(g.Scope, "|")))
		}
		if got := strings.Join(found, "; "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

// writeCases give the files that a command writes, beside a.go, b.go and d/c.go. One that it replaces whole ends in "!".
var writeCases = map[string]string{
	`echo x > a.go 2>&1`: "a.go!", `echo x >> a.go 2>/dev/null`: "a.go", "cat <<E >|new\nrm a.go\nE": "new!", `make &> log`: "log!",
	`ls | tee a.go b.go`: "a.go! b.go!", `ls | sudo tee -a a.go`: "a.go", `dd if=a.go of=b.go`: "b.go!", `truncate -s 0 a.go`: "a.go!",
	`sed -i s/a/b/ *.go`: "a.go b.go", `sed -i '' -e p -e q a.go`: "a.go", `sed -Ei.bak s/a/b/ a.go`: "a.go", `perl -pi -e 1 a.go`: "a.go",
	`cp a.go b.go`: "b.go!", `cp a.go b.go d`: "d/a.go! d/b.go!", `cp -n a.go b.go`: "b.go", `cp -r d/. e`: "e/c.go!", `cp -t d a.go`: "d/a.go!",
	`mv a.go d/`: "a.go! d/a.go!", `git mv a.go z.go`: "a.go! z.go!", `rm -rf -- d -x`: "d! -x!", `touch -r a.go b.go`: "b.go", `chmod +x a.go`: "a.go",
	`cd d && rm c.go; cd ..; rm {a,b}.go`: "d/c.go! a.go! b.go!", `for f in *.go; do : > "$f"; done`: "a.go! b.go!", `F=a.go; rm $F`: "a.go!",
	`nice -n 5 bash -c 'rm a.go'`: "a.go!", `uv run rm a.go`: "a.go!", `eval "rm a.go"`: "a.go!",
	`rm "$F" $(ls)`: "", `cd "$D" && rm a.go`: "", `xargs -I F rm F`: "", `find . -exec rm {} +`: "", `docker rm a.go`: "", `./rm a.go`: "",
	`sed -i .bak s/a/b/ a.go`: "a.go", `sed -Ei '~' -e p a.go`: "a.go", `sed -I '' 1d a.go`: "a.go", `sed -I.bak 1d a.go`: "a.go",
	`sed -i '' s/a/b/ .env`: ".env", `sed -e p -i .env a.go b.go`: ".env a.go b.go", `sed -i .env -e p`: ".env", `sed -i .env a.go -e p`: ".env a.go",
	`trash a.go d`: "a.go! d!", `xargs -J % cp % a.go`: "a.go!", `xargs -J % rm %`: "",
	`echo rm a.go`: "", `sed s/a/b/ a.go`: "", `npm install a.go`: "",
}

func sampleFolder(t *testing.T) string {
	dir := t.TempDir()
	for _, file := range []string{"a.go", "b.go", "d/c.go"} {
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, "d"), 0o700), os.WriteFile(filepath.Join(dir, file), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEvidentTargets(t *testing.T) {
	dir := sampleFolder(t)
	for command, want := range writeCases {
		var found []string
		for _, w := range Read(command, dir, settings{}).Writes {
			found = append(found, strings.TrimPrefix(w.Path, dir+"/")+map[bool]string{true: "!"}[w.Whole])
		}
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAChangeOfCaseReplacesNoFile(t *testing.T) {
	dir := sampleFolder(t)
	// On a Mac the file has that name already.
	if err := os.Link(dir+"/a.go", dir+"/A.go"); err != nil && !errors.Is(err, os.ErrExist) {
		t.Fatal(err)
	}
	for _, command := range []string{"mv a.go A.go", "git mv a.go A.go"} {
		if got := Read(command, dir, settings{}).Writes; len(got) != 1 || got[0].MovedTo != dir+"/A.go" {
			t.Errorf("%s: got %+v, want only the move", command, got)
		}
	}
}

func TestOnlyWhatEvidentlyReadsIsReadOnly(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			`ls -l | grep x | wc -l`, `cd d && cat c.go 2>/dev/null`, `git log --oneline; git diff`, `rg -n x`, `sed -n 1,20p a.go`, `find . -name x`,
			`awk '{print $1}' a.go`, `bash -lc 'pwd'`, `echo "$(git rev-parse HEAD)"`, `agent-mail inbox`,
		},
		false: {
			`make`, `ls > x`, `echo "$(make)"`, `cat <(make)`, `sed -n 'w x' a.go`, `sort -o a.go a.go`, `uniq a.go b.go`, `find . -delete`, `rg --pre x y`,
			`awk '{print > "x"}'`, `git diff --output=x`, `git pull`, `./ls`, `$TOOL`, `sh script`, `ls; if (`, `agent-mail recover --all`, `xargs make`,
		},
	} {
		for _, command := range commands {
			if got := Read(command, "/r", settings{}).ReadOnly; got != want {
				t.Errorf("%s: read-only is %t", command, got)
			}
		}
	}
}

func TestCheckoutOfAFileIsNoChangeOfBranch(t *testing.T) {
	if got := Read("git checkout a.go", sampleFolder(t), settings{}).Git; len(got) != 1 || got[0].Scope[0] != "a.go" {
		t.Errorf("got %v", got)
	}
}

func TestDeepNestingDoesNotOverflowTheStack(t *testing.T) {
	for _, size := range []int{longestCommand / 4, 16 << 20} {
		if got := Read(strings.Repeat("$( ", size)+"git stash", "/r", settings{}); got.Git != nil || got.ReadOnly {
			t.Errorf("an unfinished command gave %v", got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, cases := range []map[string]string{gitCases, writeCases} {
		for command := range cases {
			f.Add(command)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		effects := read(command, "/r", settings{}) // Read would hide a panic
		for _, g := range effects.Git {
			if !filepath.IsAbs(g.Dir) || strings.Contains(g.Dir+strings.Join(g.Scope, ""), unknown) {
				t.Errorf("%q gave %+v", command, g)
			}
		}
		for _, w := range effects.Writes {
			if effects.ReadOnly || !filepath.IsAbs(w.Path) || strings.Contains(w.Path, unknown) {
				t.Errorf("%q gave %+v", command, w)
			}
		}
	})
}
