package e2e

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

func TestInstallKeepsModesAndMakesNewFilesPrivate(t *testing.T) {
	u := installUser(t, installSamples())
	wantMode := func(file string, want fs.FileMode) {
		t.Helper()
		info, err := os.Stat(u.Path(file))
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %o, want %o", file, info.Mode().Perm(), want)
		}
	}
	// A umask would take bits from this one.
	const shared = 0o666
	for file := range installSamples() {
		check(t, os.Chmod(u.Path(file), shared))
	}
	installRun(u, "--status-line")
	wantMode(".gemini/policies/agent-mail.toml", 0o600)
	wantMode(".local/state/agent-mail", 0o700)
	wantMode(".local/state/agent-mail/install.json", 0o600)
	u.run("uninstall")
	for file := range installSamples() {
		wantMode(file, shared)
	}
}

func TestInstallWritesThroughSymlinks(t *testing.T) {
	t.Parallel()
	linked, dangling := installTree{}, installTree{}
	for file, text := range installSamples() {
		link := "-> " + strings.Repeat("../", strings.Count(file, "/")) + "dotfiles/" + file
		linked[file], linked["dotfiles/"+file], dangling[file] = link, text, link
	}
	for name, tree := range map[string]installTree{
		"files": linked, "dangling": dangling,
		"folders and chains": {
			".claude": "-> dotfiles/claude", "dotfiles/claude/settings.json": "-> ../next", "dotfiles/next": "-> last", "dotfiles/last": "{}\n",
			".codex/": "", ".gemini": "-> dotfiles/gemini", "dotfiles/gemini/": "", ".kimi-code/": "", ".pi/agent/": "",
			".config/opencode/plugins/agent-mail.js": "-> ../../../dotfiles/plugin.js", ".copilot/": "", ".qwen/": "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, tree)
			original := installSnapshot(u)
			installRun(u, "--status-line")
			for _, h := range installTargets {
				installWantWorking(u, h, binary)
			}
			installed := installSnapshot(u)
			for file, link := range tree {
				if strings.HasPrefix(link, "-> ") && installed[file] != link {
					t.Errorf("%s is no longer a link", file)
				}
			}
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallLeavesReadOnlyFiles(t *testing.T) {
	u := installUser(t, installSamples())
	original := installSnapshot(u)
	setMode := func(mode fs.FileMode) {
		for file := range installSamples() {
			check(t, os.Chmod(u.Path(file), mode))
		}
	}
	setMode(0o400)
	r := installFails(u, "install", "--no-service", "--status-line")
	for file := range installSamples() {
		wantIn(t, r.errs, u.Path(file)+" was left alone: it is read-only")
	}
	wantIn(t, r.out, "restart your running sessions of Copilot CLI, OpenCode, pi\n")
	u.run("hooks", "uninstall", "--opencode", "--pi", "--copilot") // each has a script in a new file, which nothing forbade
	installWantTree(u, "after a refused install", original)

	setMode(0o600)
	installRun(u, "--status-line")
	setMode(0o400)
	wantIn(t, installFails(u, "uninstall").errs, "read-only")
	setMode(0o600)
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}

func TestInstallWaitsForClaudeCodesLock(t *testing.T) {
	u := installUser(t, installTree{".claude.json": "{}", ".claude.json.lock/": ""})
	cmd := u.Command(t.Context(), u.cwd, binary, "install", "--no-service")
	notes, err := os.Create(u.Path("app/notes"))
	check(t, err)
	defer notes.Close()
	cmd.Stderr = notes
	check(t, cmd.Start())
	eventually(t, "install says that it waits", func() bool { return strings.Contains(installRead(u, "app/notes"), ".claude.json.lock") })

	// What the holder writes must not be lost to a copy read before the lock was ours.
	installWrite(u, installTree{".claude.json": `{"numStartups": 2}`})
	check(t, os.Remove(u.Path(".claude.json.lock")))
	check(t, cmd.Wait())
	wantIn(t, installRead(u, ".claude.json"), `"numStartups": 2`, binary)
	if installExists(u, ".claude.json.lock") {
		t.Fatal("our lock was left behind")
	}
}

func TestInstallTakesOverAStaleLock(t *testing.T) {
	u := installUser(t, installTree{".claude.json": "{}", ".claude.json.lock/": ""})
	old := time.Now().Add(-time.Minute)
	check(t, os.Chtimes(u.Path(".claude.json.lock"), old, old))
	installRun(u)
	installWantWorking(u, installTargets[0], binary)
	if installExists(u, ".claude.json.lock") {
		t.Fatal("the lock was left behind")
	}
}
