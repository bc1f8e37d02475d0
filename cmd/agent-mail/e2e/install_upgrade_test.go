package e2e

import (
	"slices"
	"strings"
	"testing"

	"agentmail/installer"
	"agentmail/integrations/harness"
	"agentmail/integrations/harness/claude"
	"agentmail/integrations/harness/codex"
	"agentmail/integrations/harness/gemini"
	"agentmail/integrations/harness/kimi"
	"agentmail/integrations/harness/opencode"
)

// firstRelease is a harness as the first release set it up.
type firstRelease struct{ harness.Harness }

func (h firstRelease) Setup(in harness.Installation) harness.Setup {
	setup := h.Harness.Setup(in)
	later := []string{"Interrupt", "StopFailure", "Permission", "Notification", "PreCompress", "PostCompact", "request_user_input", `"^AskUserQuestion`}
	setup.Edits = slices.DeleteFunc(setup.Edits, func(e harness.Edit) bool {
		entry := strings.Join(e.Path, ".") + e.Value
		return e.Supporting || (e.InList && slices.ContainsFunc(later, func(event string) bool { return strings.Contains(entry, event) }))
	})
	for i := range setup.Edits {
		setup.Edits[i].Value = strings.ReplaceAll(setup.Edits[i].Value, "|^AskUserQuestion$", "")
	}
	return setup
}

func TestInstallUpgradesTheFirstReleasesHooks(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]installTree{"configured": installSamples(), "new": installFolders()} {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, files)
			original := installSnapshot(u)
			old := installer.Installer{Journal: u.Path(".local/state/agent-mail/install.json")}
			old.Exe, old.Getenv = binary, func(name string) string { return map[string]string{"HOME": u.Dir}[name] }
			for _, h := range []harness.Harness{claude.Harness{}, codex.Harness{}, gemini.Harness{}, kimi.Harness{}, opencode.Harness{}} {
				old.Apply(t.Context(), firstRelease{h}, installer.Choice{Add: []harness.Part{harness.Server, harness.Hooks}})
			}
			wantIn(t, u.run("hooks", "status"), "claude: outdated", "codex: outdated", "gemini: outdated", "kimi: outdated", "opencode: outdated")

			installRun(u)
			wantNotIn(t, u.run("hooks", "status"), "outdated")
			wantIn(t, installGet(u, ".codex/hooks.json", "hooks.Interrupt").Raw, "remind --harness codex")
			wantIn(t, installGet(u, ".kimi-code/config.toml", `hooks.#(event=="Interrupt").command`).Str, "remind --harness kimi")
			for file, event := range map[string]string{
				".claude/settings.json": "PermissionRequest", ".codex/hooks.json": "PermissionRequest", ".gemini/settings.json": "Notification",
			} {
				wantIn(t, installGet(u, file, "hooks."+event).Raw, "remind --harness")
			}
			wantSame(t, "Codex's delay", installGet(u, ".codex/config.toml", "thread_unload_delay_secs").Raw, "0")
			wantIn(t, installGet(u, openCodeFolder+"tui.jsonc", "plugin").Raw, "./agent-mail-screen.js")
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallLeavesTheUsersOwnCodexDelay(t *testing.T) {
	u := installUser(t, installTree{".codex/config.toml": "thread_unload_delay_secs = 600\n"})
	original := installSnapshot(u)
	installRun(u)
	wantSame(t, "the delay", installGet(u, ".codex/config.toml", "thread_unload_delay_secs").Raw, "600")
	wantIn(t, u.run("hooks", "status"), "codex: installed")
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}
