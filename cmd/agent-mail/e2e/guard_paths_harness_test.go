//go:build harness

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

// guardedProject installs us in a project where alice is registered, and every edit tool is allowed.
func guardedProject(t *testing.T, harness *rig.Harness, tree installTree) (*rig.Home, *user) {
	t.Helper()
	home, u := installed(t, harness)
	home.Env = append(home.Env, "AGENT_MAIL_HOOK_TIMEOUT=1m") // on a busy machine the guard would rightly give up
	installWrite(u, tree)
	u.run("agents", "register", "--id", "alice")
	return home, u
}

// wantDeniedWhereItWrites makes each edit twice, with src claimed and then with it free. The
// guard must deny just those that the harness, left to itself, makes in src. It returns how many did.
func wantDeniedWhereItWrites(u *user, session *rig.Session, paths []string, edit func(path string) rig.Step, first ...rig.Step) (inside int) {
	held := func() string { return u.exec("", "sh", "-c", "find src -type f -exec cksum {} + | sort").out }
	script := first
	for _, path := range paths {
		var before string
		var denied bool
		script = append(script,
			rig.Then(func(rig.Request) rig.Step {
				u.run("claim", "--as", "alice", "src/")
				before = held()
				return edit(path)
			}),
			rig.Then(func(r rig.Request) rig.Step {
				if denied = strings.Contains(lastResult(r), "agent-mail: Edit denied."); held() != before {
					u.t.Errorf("%q changed a claimed file", path)
				}
				u.run("release", "--as", "alice", "--all")
				return edit(path)
			}),
			rig.Then(func(r rig.Request) rig.Step {
				if changed := held() != before; changed {
					inside++
				} else if denied {
					u.t.Errorf("%q was denied, and changes no claimed file: %s", path, lastResult(r))
				}
				return rig.Shell(fmt.Sprint("echo ", len(path), inside))
			}))
	}
	session.Prompt("work", script...)
	return inside
}

func TestHarnessGuardFollowsOddPaths(t *testing.T) {
	for _, harness := range rig.All {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := guardedProject(t, harness, installTree{"project/src/deep/kept": "", "project/lib/deep/kept": ""})
			check(t, os.Symlink("lib/deep", home.Path("project/away")))
			check(t, os.Symlink("src/deep", home.Path("project/into")))
			paths := []string{
				"src/a", "@src/b", "@/src/c", "~/project/src/d", " src/e ", `src\f`, "%73rc/g", "lib%2F..%2Fsrc/h", "%73rc/i%", "file://" + home.Project + "/src/j",
				"away/../src/k", home.Project + "/away/../src/l", "into/../m", home.Project + "/into/../n", "into/o", "src/../p", `"src/q"`,
			}
			if harness == rig.Qwen {
				paths = qwenPaths(home.Project)
			}
			inside := wantDeniedWhereItWrites(u, home.Session(harness), paths, func(path string) rig.Step { return rig.WriteFile(path, path+"\n") })
			wantSame(t, "whether the plain paths were written", inside >= 3, true)
		})
	}
}

func TestHarnessGuardFollowsGeminisSearch(t *testing.T) {
	tree := installTree{
		"project/.gitignore": "ignored/\n", "project/.geminiignore": "unseen/\n", "project/own.go": "old", "project/lib/far.go": "old",
		".gemini/policies/replace.toml": "[[rule]]\ntoolName = \"replace\"\ndecision = \"allow\"\npriority = 100\n",
	}
	for _, file := range []string{"a.go", "deep/b.go", "deep/c.go", "d.go", "own.go", "deep/er/e.go", "z/1/2/3/far.go"} {
		tree["project/src/"+file] = "old"
	}
	for i := range 600 {
		tree[fmt.Sprint("project/ignored/", i, "/a.go")], tree[fmt.Sprint("project/unseen/", i, "/a.go")] = "old", "old"
	}
	for i := range 50 {
		tree[fmt.Sprint("project/lib/wide/er/", i, "/kept")] = ""
	}
	home, u := guardedProject(t, rig.Gemini, tree)
	paths := []string{"a.go", "deep/b.go", "eep/c.go", "@d.go", "e.go", "own.go", "far.go", "missing.go"}
	inside := wantDeniedWhereItWrites(u, home.Session(rig.Gemini), paths, func(path string) rig.Step {
		return rig.Native("replace", map[string]string{"file_path": path, "instruction": "renew it", "old_string": "old", "new_string": "new old"})
	})
	wantSame(t, "the edits that Gemini took into src", inside, 5)
}

func TestHarnessGuardFollowsNotebookPaths(t *testing.T) {
	const notebook = `{"cells":[],"metadata":{},"nbformat":4,"nbformat_minor":5}`
	home, u := guardedProject(t, rig.Claude, installTree{"project/src/n.ipynb": notebook, "project/lib/deep/kept": ""})
	check(t, os.Symlink("lib/deep", home.Path("project/away")))
	installWrite(u, installTree{"project/.claude/settings.local.json": `{"permissions":{"allow":["NotebookEdit"]}}`})
	paths := []string{"src/n.ipynb", " src/n.ipynb", "~/project/src/n.ipynb", "away/../src/n.ipynb"}
	inside := wantDeniedWhereItWrites(u, home.Session(rig.Claude), paths, func(path string) rig.Step {
		return rig.Native("NotebookEdit", map[string]string{"notebook_path": path, "new_source": "1", "cell_type": "code", "edit_mode": "insert"})
	}, rig.Native("Read", map[string]string{"file_path": home.Path("project/src/n.ipynb")}))
	wantSame(t, "the edits of the notebook", inside, len(paths))
}

func TestHarnessGuardReadsMonitorsCommand(t *testing.T) {
	home, u := guardedProject(t, rig.Claude, installTree{"project/.claude/settings.local.json": `{"permissions":{"allow":["Monitor"]}}`})
	ana := u.editor("ana")
	ana.writes("PEER-FILE")
	requests := home.Session(rig.Claude).Prompt("work", rig.Native("Monitor", map[string]any{"command": "git clean -f", "description": "tidy", "timeout_ms": 1000}))
	wantIn(t, strings.Join(last(requests).ToolResults, "\n"), "agent-mail: Command denied", strings.Trim(ana.name, `"`))
	wantSame(t, "whether the peer's file is there", installExists(u, "project/PEER-FILE"), true)
}
