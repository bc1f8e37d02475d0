package e2e

import (
	"strings"
	"testing"

	"agentmail/daemon/api"
)

func TestEveryLayoutWithOneCommonDirectoryIsOneProject(t *testing.T) {
	const submodule = "git init -q outer && git -C outer -c protocol.file.allow=always submodule -q add ../app lib && ln -s outer/lib main && "
	for name, making := range map[string]string{
		"a submodule":                   submodule + "true",
		"a sparse submodule":            submodule + "git -C main sparse-checkout set src",
		"a separate git directory":      "git clone -q --separate-git-dir store app main",
		"a hidden git directory":        "git clone -q --separate-git-dir .store app main",
		"a link for .git":               "git clone -q app main && mv main/.git store && ln -s ../store main/.git",
		"a configured tree":             "git clone -q --separate-git-dir store app main && git -C main config core.workTree ../main",
		"an empty marker":               "git clone -q --separate-git-dir store app main && touch main/.agent-mail-project && git -C main add . && git -C main commit -qm mark",
		"a git directory called .git":   "mkdir keep && git clone -q --separate-git-dir keep/.git app main",
		"a bare clone beside its trees": "git clone -q --bare app main/.bare && echo 'gitdir: .bare' >main/.git",
	} {
		for _, order := range [][]string{{"main", "side"}, {"side", "main"}} {
			t.Run(name+", from "+order[0], func(t *testing.T) {
				t.Parallel()
				u := withRepository(newUser(t))
				u.in(u.Dir).shell(making + ` && git -C main worktree add -q "$HOME/side"`)
				first, second := u.in(u.Path(order[0])), u.in(u.Path(order[1]))
				held := decode[api.Acquired](first, "claim", "--owner", "alice", "a.txt").Claim
				got := decode[api.Acquired](second, "claim", "--owner", "bob", "a.txt")
				wantSame(t, "the second project", got.Claim.Project, held.Project)
				wantSame(t, "whether it is in git's own folder", strings.Contains(held.Project.Key, ".git/"), false)
				wantIn(t, second.run("claims"), "alice", "bob")
			})
		}
	}
}

func TestAClaimThatMissesAFileOnlyByItsSpellingNamesThatFile(t *testing.T) {
	u := newUser(t)
	installWrite(u, installTree{"app/README.md": "", "app/NOTES": "", "app/Src/caf\u00e9.go": ""})
	claim := decode[api.Acquired](u, "claim", "--owner", "alice", "readme.md", "src/cafe\u0301.go", "src/*.ts", "src/New.go").Claim
	for i, want := range []string{"README.md", "Src/caf\u00e9.go", "Src/*.ts", "Src/New.go"} {
		wantSame(t, "the path", claim.Paths[i].Path, want)
	}
	wantFailure(t, u.try("check", "README.md"), "alice")
	folder := decode[api.Acquired](u, "claim", "--owner", "bob", "notes/out.txt").Claim
	wantSame(t, "a folder with a file's name", folder.Paths[0].Path+" "+string(folder.Condition), "notes/out.txt target-absent")
	u.run("release", "--owner", "alice", "readme.md")
	u.run("check", "README.md")
}

func TestProgramsThatBorrowClaudesHooksDoNotPassForIt(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		u.run("claim", "--owner", "alice", "held.txt")
		editor := u.window("claude")
		const tool = `"tool_name":"Write","tool_input":{"file_path":"held.txt"}`
		for _, call := range [][2]string{
			{"remind", `"hook_event_name":"SessionStart","timestamp":"2026-01-02T03:04:05Z","source":"new"`},
			{"remind", `"hook_event_name":"UserPromptSubmit","timestamp":"2026-01-02T03:04:05Z","transcript_path":"/editor/transcripts/chat.jsonl"`},
			{"guard", `"hook_event_name":"PreToolUse","timestamp":"2026-01-02T03:04:05Z",` + tool},
			{"remind", `"hook_event_name":"beforeSubmitPrompt","cursor_version":"2.4"`},
			{"guard", `"hook_event_name":"preToolUse",` + tool},
		} {
			payload := `{"session_id":"chat","cwd":"` + u.cwd + `",` + call[1] + "}"
			wantSame(t, "the answer to "+payload, editor.order(relayOrder{Args: []string{call[0], "--harness", "claude"}, Stdin: payload}), "")
		}
		wantSame(t, "the number of agents", len(decode[api.AgentList](u, "agents", "list").Agents), 1)

		// Claude Code itself stays known by its transcript.
		payload := `{"session_id":"s","cwd":"` + u.cwd + `","hook_event_name":"UserPromptSubmit","timestamp":1,"transcript_path":"/c/projects/-app/s.jsonl"}`
		wantIn(t, editor.order(relayOrder{Args: []string{"remind", "--harness", "claude"}, Stdin: payload}), "You are")
	})
}

func TestMachinesExcludeAProjectByATreeThatGitCannotFind(t *testing.T) {
	for _, gitDir := range []string{"store.git", "keep/.git"} {
		u := withRepository(newUser(t))
		u.writeSettings(`nats_url = "nats://127.0.0.1:` + unusedPort(t) + "\"\nshared_projects = '!secret'")
		u.in(u.Dir).shell(`mkdir keep && git clone -q --separate-git-dir "$1" app secret && cd secret &&
			git remote set-url origin https://example.com/us/pay && git worktree add -q ../side`, gitDir)
		shared := func() string { return u.try("machines", "--json").out }
		u.in(u.Path("side")).run("agents", "register")
		wantIn(t, shared(), "us/pay")
		for _, tree := range []string{"secret", "side"} {
			u.in(u.Path(tree)).run("agents", "register")
			wantNotIn(t, shared(), "us/pay")
		}
	}
}

func TestMachinesShareAProjectDespiteACloneThatNobodyHasDescribed(t *testing.T) {
	u := withRepository(newUser(t))
	u.writeSettings(`nats_url = "nats://127.0.0.1:` + unusedPort(t) + "\"\nshared_projects = '!secret'")
	u.shell("git remote add origin https://example.com/us/app && cp -R . ../old")
	u.in(u.Path("old")).run("agents", "register")
	u.onStore("UPDATE projects SET names = ''") // as the migration leaves it
	u.run("agents", "register")
	wantIn(t, u.try("machines", "--json").out, "us/app")
}
