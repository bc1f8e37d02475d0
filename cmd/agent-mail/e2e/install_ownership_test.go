package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstallI3UninstallKeepsLaterEdits(t *testing.T) {
	edit := func(u *user) {
		for file := range installSamples() {
			installSet(u, file, "later", `"edit"`)
		}
		for _, h := range installTargets {
			installSet(u, h.server, strings.Replace(h.serverKey, "agent-mail", "newer", 1), `{"command":"newer"}`)
			switch filepath.Ext(h.hooks) {
			case ".toml":
				installSet(u, h.hooks, "hooks.+", `{"event":"Stop","command":"bell"}`)
			case ".json":
				installSet(u, h.hooks, "hooks.SessionEnd.+", `{"hooks":[{"type":"command","command":"bell"}]}`)
			}
		}
		installSet(u, ".claude/settings.json", "permissions.allow.+", `"Bash(pwd)"`)
	}
	u := installUser(t, installSamples())
	installRun(u, "--status-line")
	edit(u)
	u.run("uninstall")

	// The result is as if we had never been there.
	twin := newUser(t)
	installWrite(twin, installSamples())
	edit(twin)
	for file := range installSamples() {
		const sorted = `@pretty:{"sortKeys":true}`
		if got, want := installGet(u, file, sorted).Raw, installGet(twin, file, sorted).Raw; got != want {
			t.Errorf("%s holds\n%s\nwant\n%s", file, got, want)
		}
	}
}

func TestInstallI3FileThatWeMadeStaysOnceEdited(t *testing.T) {
	u := installUser(t, installFolders())
	installRun(u)
	installSet(u, ".claude.json", "numStartups", "1")
	installWrite(u, installTree{".codex/config.toml": "# mine\n" + installRead(u, ".codex/config.toml")})
	u.run("uninstall")
	for file, want := range map[string]string{".claude.json": "{\n  \"numStartups\": 1\n}", ".codex/config.toml": "# mine"} {
		if got := strings.TrimSpace(installRead(u, file)); got != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
}

func TestInstallI3HandlerAddedToOurGroupStays(t *testing.T) {
	u := installUser(t, installFolders())
	installFrom(u, "old")
	grouped := installTargets[:3] // Kimi has no groups
	const bell = `{"type":"command","command":"bell"}`
	for _, h := range grouped {
		installSet(u, h.hooks, "hooks.SessionStart.0.hooks.+", bell)
	}
	installRun(u)
	for _, h := range grouped {
		installWantWorking(u, h, binary)
	}
	u.run("uninstall")
	for _, h := range grouped {
		if got, want := installGet(u, h.hooks, "@this").Raw, `{"hooks":{"SessionStart":[{"hooks":[`+bell+`]}]}}`; got != want {
			t.Errorf("%s holds %s, want %s", h.hooks, got, want)
		}
	}
}

func TestInstallI3AdditionsToOurServerSurviveARepair(t *testing.T) {
	u := installUser(t, installSamples())
	original := installSnapshot(u)
	installFrom(u, "old")
	for _, h := range installTargets {
		installSet(u, h.server, h.serverKey+".timeout", "90")
	}
	const codex, policy = ".codex/config.toml", "mcp_servers.agent-mail.tools.send_mail.approval_mode"
	installSet(u, codex, policy, `"prompt"`)
	installWrite(u, installTree{codex: strings.Replace(installRead(u, codex), `env_vars = [`, `env_vars = ["MINE", `, 1)})

	installRun(u)
	for _, h := range installTargets {
		installWantWorking(u, h, binary)
		wantIn(t, installGet(u, h.server, h.serverKey).Raw, `"timeout":90`)
	}
	wantIn(t, installGet(u, codex, policy).Str, "prompt")
	wantIn(t, installRead(u, codex), `"MINE"`)
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}

// installOwnApprovals are files in which the user has approved one of our tools.
func installOwnApprovals() installTree {
	return installTree{
		".claude/settings.json":            `{"permissions": {"allow": ["mcp__agent-mail__send_mail"]}}`,
		".gemini/policies/agent-mail.toml": "[[rule]]\nmcpName = 'agent-mail'\ntoolName = 'send_mail'\ndecision = 'allow'\npriority = 100\n",
	}
}

func TestInstallI3ApprovalThatTheUserGaveStays(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]func(*user){
		"never installed":       func(*user) {},
		"installed":             func(u *user) { installRun(u) },
		"only the server":       func(u *user) { installRun(u, "--no-approve", "--no-hooks") },
		"approvals added later": func(u *user) { installRun(u, "--no-approve"); installRun(u) },
	} {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, installOwnApprovals())
			original := installSnapshot(u)
			install(u)
			for file := range installOwnApprovals() {
				if n := strings.Count(installRead(u, file), "send_mail"); n != 1 {
					t.Errorf("%s approves send_mail %d times", file, n)
				}
			}
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallI3ApprovalGivenAfterInstallStays(t *testing.T) {
	u := installUser(t, installSamples())
	installRun(u, "--no-approve")
	installSet(u, ".claude/settings.json", "permissions.allow.+", `"mcp__agent-mail__send_mail"`)
	u.run("uninstall")
	wantIn(t, installRead(u, ".claude/settings.json"), "mcp__agent-mail__send_mail")
}

func TestInstallWithALostJournalStillUninstalls(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(*user){
		"at once":            func(*user) {},
		"after a re-install": func(u *user) { installRun(u) },
		"after a move":       func(u *user) { installFrom(u, "new") },
		"hooks first":        func(u *user) { u.run("hooks", "uninstall") },
		"damaged":            func(u *user) { installWrite(u, installTree{".local/state/agent-mail/install.json": `{"a`}) },
	} {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, installSamples())
			want := installSnapshot(u)
			installRun(u, "--status-line")
			installLoseJournal(u)
			meanwhile(u)
			u.run("uninstall")
			// Only the journal knew that this file and these directories were not there before.
			maps.Copy(want, installTree{".gemini/policies/": "", ".gemini/policies/agent-mail.toml": "", ".config/opencode/plugins/": ""})
			want[".pi/agent/extensions/"] = ""
			maps.Copy(want, installTree{".copilot/extensions/": "", ".copilot/extensions/agent-mail/": ""})
			installWantTree(u, "after uninstall", want)
		})
	}
}

func TestInstallRepairsAMovedBinaryInPlace(t *testing.T) {
	u := installUser(t, installSamples())
	original := installSnapshot(u)
	old := installFrom(u, "old", "--status-line")
	// Codex trusts hooks by position, so ours must stay ahead of this one.
	installSet(u, ".codex/hooks.json", "hooks.SessionStart.+", `{"hooks":[{"type":"command","command":"bell"}]}`)
	want := installSnapshot(u)
	check(t, os.Remove(old))

	wantIn(t, u.run("hooks", "status"), "codex: outdated")
	wantIn(t, installRun(u), "Codex: trust the hooks")
	for name, text := range want {
		want[name] = strings.ReplaceAll(text, old, binary)
	}
	installWantTree(u, "after the repair", want)

	u.run("uninstall")
	original[".codex/hooks.json"] = installRead(u, ".codex/hooks.json")
	wantNotIn(t, original[".codex/hooks.json"], "agent-mail")
	installWantTree(u, "after uninstall", original)
}

func TestInstallLeavesAForeignEntryUnlessTold(t *testing.T) {
	installEach(t, func(t *testing.T, h installTarget) {
		// Another tool of our name may have stood at our very path.
		entry := `{"` + strings.TrimSuffix(h.serverKey, ".agent-mail") + `": {"agent-mail": { /* theirs */ "command": "` + binary + `", "args": ["mcp"], "env": {"KEY": "1"}}, "z": {}}}`
		if filepath.Ext(h.server) == ".toml" {
			entry = "[mcp_servers.agent-mail] # theirs\ncommand = '" + binary + "'\nargs = ['mcp']\nenv.KEY = '1'\n\n" +
				"[mcp_servers.agent-mail.tools.send_mail]\napproval_mode = 'approve'\n\n[tui]\n"
		}
		u := installUser(t, installTree{h.folder + "/": "", h.server: entry})
		original, theirs := installSnapshot(u), installGet(u, h.server, h.serverKey).Raw

		wantIn(t, installFails(u, "install", "--no-service").errs, u.Path(h.server), "--replace-"+h.name)
		if got := installGet(u, h.server, h.serverKey).Raw; got != theirs {
			t.Fatalf("their entry became %s", got)
		}
		for _, text := range installSnapshot(u) {
			wantNotIn(t, text, "search_mail") // an approval would be of their tool
		}
		u.run("uninstall")
		installWantTree(u, "after uninstall", original)

		installRun(u, "--replace-"+h.name)
		wantIn(t, installGet(u, h.server, h.serverKey).Raw, "--harness")
		wantNotIn(t, installGet(u, h.server, h.serverKey).Raw, "KEY")
		installFrom(u, "new")
		u.run("uninstall")
		installWantTree(u, "after undoing the replacement", original)
	})
}
