package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstallChoosesHarnesses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tree        installTree
		flags, want string
	}{
		"those that exist":    {installTree{".codex/": "", ".kimi-code/": ""}, "", "codex kimi"},
		"by .claude.json":     {installTree{".claude.json": "{}"}, "", "claude"},
		"all but one":         {installFolders(), "--no-codex", "claude gemini kimi opencode pi copilot qwen"},
		"named":               {installFolders(), "--gemini --kimi", "gemini kimi"},
		"named but never run": {installTree{".kimi-code/": ""}, "--codex", "codex"},
	} {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, c.tree)
			installRun(u, strings.Fields(c.flags)...)
			for _, h := range installTargets {
				if strings.Contains(c.want, h.name) {
					installWantWorking(u, h, binary)
				} else if installExists(u, h.server) || installExists(u, h.hooks) {
					t.Errorf("%s was set up too", h.name)
				}
			}
		})
	}
}

func TestInstallWithNoHarnessSaysWhatToDo(t *testing.T) {
	u := installUser(t, nil)
	wantIn(t, installRun(u), "no harness has a config directory", "--claude")
	installWantTree(u, "after install", nil)
}

func TestInstallWithoutHooksOrApprovals(t *testing.T) {
	u := installUser(t, installSamples())
	wantNotIn(t, installRun(u, "--no-hooks", "--no-approve"), "trust the hooks")
	for _, text := range installSnapshot(u) {
		wantNotIn(t, text, "remind", "send_mail", "status-line")
	}
	for _, h := range installTargets {
		wantIn(t, installRead(u, h.server), binary)
	}
}

func TestInstallToolSetLastsUntilAnotherIsGiven(t *testing.T) {
	u := installUser(t, installFolders())
	original := installSnapshot(u)
	wantSet := func(set string) {
		t.Helper()
		for _, h := range installTargets {
			wantIn(t, strings.Join(installedServer(u, h), " "), " --tools "+set)
			if h.approvals == "" {
				continue
			}
			approvals := installRead(u, h.approvals)
			wantIn(t, approvals, "send_mail")
			if strings.Contains(approvals, "delivery_status") != (set == "session") {
				t.Fatalf("with the %s tools, %s holds:\n%s", set, h.approvals, approvals)
			}
		}
	}
	installRun(u, "--tools", "session")
	wantSet("session")
	installRun(u, "--tools", "core")
	wantSet("core")
	installRun(u, "--status-line")
	wantSet("core")
	u.run("uninstall")

	wantIn(t, installFails(u, "install", "--no-service", "--tools", "cor").errs, `"cor"`, "core")
	installWantTree(u, "after a refused install", original)
}

func TestInstallFollowsTheFolderVariables(t *testing.T) {
	installEach(t, func(t *testing.T, h installTarget) {
		plain := installUser(t, nil)
		plain = plain.with("AGENT_MAIL_HOME=" + plain.Path("app/store")) // or XDG_CONFIG_HOME would move our own files too
		u := plain.with(h.variable + "=" + plain.Path("else where"))
		wantIn(t, installRun(u, "--"+h.name, "--dry-run"), "+++ "+u.Path("else where")+"/")
		installRun(u, "--"+h.name, "--no-hooks", "--no-approve")
		u.run("uninstall")
		installWantTree(u, "after uninstall", nil)

		folder := filepath.Join("else where", h.moved)
		installWrite(u, installTree{folder + "/": ""})
		original := installSnapshot(u)
		installRun(u)
		h.server, h.hooks = filepath.Join(folder, filepath.Base(h.server)), strings.Replace(h.hooks, h.folder, folder, 1)
		installWantWorking(u, h, binary)

		wantIn(t, plain.run("uninstall"), h.server+" still has our entries")
		wantNotIn(t, u.run("uninstall"), "still has")
		installWantTree(u, "after uninstall", original)
	})
}

func TestInstallHooksAlone(t *testing.T) {
	u := installUser(t, installSamples())
	original := installSnapshot(u)
	wantIn(t, u.run("hooks", "status"), "claude: not installed; run 'agent-mail hooks install'")
	wantIn(t, u.run("hooks", "install"), "Codex: trust the hooks")
	for _, h := range installTargets {
		wantIn(t, u.run("hooks", "status", "--"+h.name, "--json"), `{"hooks":[{"harness":"`+h.name+`","state":"installed"}]}`)
		if len(installedHooks(u, h)) == 0 || installGet(u, h.server, h.serverKey).Exists() {
			t.Errorf("%s should have the hooks and no server", h.name)
		}
	}
	u.run("hooks", "uninstall")
	installWantTree(u, "after hooks uninstall", original)

	installRun(u, "--no-hooks", "--status-line")
	withoutHooks := installSnapshot(u)
	u.run("hooks", "install")
	installSet(u, ".codex/hooks.json", "hooks.SessionEnd", "[]")
	wantIn(t, u.run("hooks", "status"), "codex: outdated", "kimi: installed")
	u.run("hooks", "uninstall")
	installWantTree(u, "after hooks uninstall", withoutHooks)

	installWrite(u, installTree{".codex/hooks.json": "{"})
	wantIn(t, u.run("hooks", "status"), "hooks.json: line 1")
}

func TestInstallEndsWithWhatIsLeftToDo(t *testing.T) {
	u := installUser(t, installSamples())
	installWrite(u, installTree{".kimi-code/mcp.json": "// mine\n{}", ".gemini/settings.json": "// mine\n{}"})
	done, steps, _ := strings.Cut(installRun(u), "Still to do:")
	wantIn(t, done, "~/.claude.json", "~/.codex/hooks.json", "~/.gemini/settings.json", "~/.kimi-code/config.toml")
	wantIn(t, steps, "restart your running sessions of Claude Code, Codex", "Codex: trust the hooks", "Kimi Code: it cannot pre-approve",
		"OpenCode: expect a slow first start", "remove the comments and trailing commas from ~/.kimi-code/mcp.json")
	wantNotIn(t, steps, "~/.gemini")
	wantNotIn(t, installRead(u, ".codex/config.toml"), "trusted_hash")
}

func TestInstallWithNoServiceManagerRunsDetached(t *testing.T) {
	u := installUser(t, installFolders())
	original := installSnapshot(u)
	pid := func() int { return decode[struct{ PID int }](u, "start").PID }
	wantIn(t, u.run("install"), "runs detached", "Daemon: started", "'agent-mail start' after a reboot")
	wantIn(t, u.run("start"), "already running")
	first := pid()
	u.run("install")
	if pid() == first {
		t.Fatal("a second install did not restart the daemon")
	}
	u.run("agents", "register", "--id", "ana")
	u.run("send", "--to", "ana", "keep this")

	for _, partial := range []string{"--kimi", "--no-codex"} {
		u.run("uninstall", partial)
		wantIn(t, u.run("start"), "already running")
	}
	installWantWorking(u, installTargets[1], binary)

	wantIn(t, u.run("uninstall"), "Daemon: stopped", "Mail: kept in")
	wantIn(t, u.run("stop"), "not running")
	wantIn(t, u.run("inbox", "--as", "ana"), "keep this")
	installWantTree(u, "after uninstall", original)
	if installExists(u, ".config/agent-mail") {
		t.Fatal("the unchanged settings template was left")
	}
}

func TestInstallKeepsSettingsThatTheUserChanged(t *testing.T) {
	const file = ".config/agent-mail/config.toml"
	u := installUser(t, nil)
	installRun(u)
	template := installRead(u, file)
	u.run("config", "set", "hook_timeout", "2s")
	installRun(u)
	u.run("uninstall")
	wantIn(t, installRead(u, file), strings.Split(template, "\n")...)
	wantIn(t, u.run("config", "get", "hook_timeout"), "2s")
}

func TestInstallConfigSetChangesOnlyTheValue(t *testing.T) {
	const file = ".config/agent-mail/config.toml"
	const settings = "\ufeff# mine\r\n[mail]\r\nInbound-Policy\t= 'accept' # for now\r\n"
	u := installUser(t, installTree{"dotfiles/mail.toml": settings, file: "-> ../../dotfiles/mail.toml"})
	u.run("config", "set", "inbound_policy", "hold")
	wantIn(t, installFails(u, "config", "set", "inbound_policy", "maybe").errs, "inbound_policy must be")
	if got, want := installRead(u, "dotfiles/mail.toml"), strings.Replace(settings, "'accept'", `"hold"`, 1); got != want {
		t.Fatalf("the file holds %q, want %q", got, want)
	}

	check(t, os.WriteFile(u.Path(file), []byte("[session_aliases] # short\nlong = 'l'\n"), 0o600))
	u.run("config", "set", "held_message_limit", "7")
	u.run("config", "set", "session_aliases", "other=o")
	wantIn(t, u.run("config"), "held_message_limit = 7", "other=o")
	wantIn(t, installRead(u, file), "[session_aliases] # short")
	wantNotIn(t, installRead(u, file), "long")
}
