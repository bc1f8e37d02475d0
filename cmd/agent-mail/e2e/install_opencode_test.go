package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

const (
	openCodeFolder = ".config/opencode/"
	openCodePlugin = openCodeFolder + "plugins/agent-mail.js"
)

func TestInstallEditsTheOpenCodeFileThatTheUserHas(t *testing.T) {
	t.Parallel()
	const mine = "{\n  // \"agent-mail\": {},\n  \"model\": \"big\",\n}\n"
	for want, files := range map[string][]string{
		"opencode.json":  {"opencode.json", "opencode.jsonc", "config.json"},
		"opencode.jsonc": {"opencode.jsonc", "config.json"},
		"config.json":    {"config.json"},
	} {
		t.Run(want, func(t *testing.T) {
			u := installUser(t, nil)
			for _, file := range files {
				installWrite(u, installTree{openCodeFolder + file: mine})
			}
			original := installSnapshot(u)
			wantEntry := func(exe string) {
				t.Helper()
				wantSame(t, "the entry", installGet(u, openCodeFolder+want, "mcp.agent-mail").Raw,
					`{"type":"local","command":[`+harness.JSON(exe)+`,"mcp","--harness","opencode","--tools","core"]}`)
				for file, text := range installSnapshot(u) {
					if file != openCodeFolder+want {
						wantNotIn(t, text, `"local"`)
					}
				}
			}
			installRun(u)
			wantEntry(binary)

			// Our entry is found again when a file that we would have preferred appears.
			original[openCodeFolder+"opencode.json"] = mine
			if want != "opencode.json" {
				installWrite(u, installTree{openCodeFolder + "opencode.json": mine})
			}
			wantEntry(installFrom(u, "new"))
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallLeavesAForeignPlugin(t *testing.T) {
	const theirs = "export const Mine = async () => ({});\n"
	u := installUser(t, installTree{openCodePlugin: theirs})
	original := installSnapshot(u)
	wantIn(t, installFails(u, "install", "--no-service", "--replace-opencode").errs, u.Path(openCodePlugin), "not ours")
	wantSame(t, "their plugin", installRead(u, openCodePlugin), theirs)
	wantIn(t, u.run("hooks", "status"), "opencode: not installed")
	installRun(u, "--no-hooks")
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}

func TestInstallRepairsOurPluginAndSparesItsNeighbors(t *testing.T) {
	u := installUser(t, installTree{openCodeFolder: ""})
	want := installSnapshot(u)
	installRun(u)
	current := installRead(u, openCodePlugin)
	installWrite(u, installTree{openCodePlugin: current + "// an older release\n", openCodeFolder + "plugins/other.js": "mine"})
	wantIn(t, u.run("hooks", "status"), "opencode: outdated")
	installRun(u, "--no-hooks")
	wantSame(t, "the repaired plugin", installRead(u, openCodePlugin), current)

	u.run("uninstall")
	want[openCodeFolder+"plugins/"], want[openCodeFolder+"plugins/other.js"] = "", "mine"
	installWantTree(u, "after uninstall", want)
}

func TestInstallPrintShowsAnEntryAndChangesNothing(t *testing.T) {
	u := installUser(t, installSamples())
	original := installSnapshot(u)
	for flags, args := range map[string]string{"": `"mcp","--tools","core"`, "--json": `"mcp","--tools","core"`, "--tools team": `"mcp","--tools","team"`} {
		printed := u.run(strings.Fields("install --print " + flags)...)
		wantSame(t, "the entry", gjson.Get(printed, "@ugly").Raw, `{"mcpServers":{"agent-mail":{"command":`+harness.JSON(binary)+`,"args":[`+args+`]}}}`)
	}
	wantIn(t, installFails(u, "install", "--print", "--tools", "cor").errs, `"cor"`)
	wantIn(t, installFails(u, "install", "--print", "--codex").errs, "--dry-run")
	installWantTree(u, "after printing", original)
	if installExists(u, ".local") || installExists(u, ".config/agent-mail") {
		t.Fatal("printing made our own directories")
	}
}
