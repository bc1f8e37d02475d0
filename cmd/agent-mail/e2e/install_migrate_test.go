package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"agentmail/integrations/harness"
)

const busScript = "/opt/lib/node_modules/agent-mail/dist/"

// busSamples are the files of someone who uses the session bus in every harness.
func busSamples() installTree {
	const (
		remind = `{ "type": "command", "command": "node ` + busScript + `cli.js remind" }`
		notify = `{ "type": "command", "command": "agent-mail notify --project . --message done" }`
	)
	tree := installSamples()
	maps.Copy(tree, installTree{
		".claude.json": `{"mcpServers": {"agent-mail": {"command": "node", "args": ["` + busScript + `cli.js", "mcp"]}, "docs": {}}}`,
		".claude/settings.json": `{
  "enabledPlugins": {"agent-mail@osteele-local": true, "other@market": true},
  "hooks": {
    "PostToolUse": [
      {"matcher": "SendMessage", "hooks": [{"type": "command", "command": "node", "args": ["` + busScript + `native-audit.js"], "timeout": 10}]},
      {"matcher": "Bash", "hooks": [` + notify + `]}
    ]
  }
}
`,
		".codex/config.toml":    "[mcp_servers.agent-mail] # theirs\ncommand = 'npx'\nargs = ['-y', 'github:osteele/agent-mail', 'mcp']\n\n[tui]\ntheme = 'dark'\n",
		".codex/hooks.json":     `{"hooks": {"UserPromptSubmit": [ {"hooks": [` + remind + `]} ]}}`,
		".gemini/settings.json": `{"mcpServers": {"mail": /* mine */ {"command": "npx", "args": ["github:osteele/agent-mail", "mcp"]}, "docs": {}},` + "\n" + `"hooks": {"BeforeAgent": [{"hooks": [` + remind + `, ` + notify + `]}]}}`,
		".kimi-code/config.toml": "[[hooks]]\nevent = 'UserPromptSubmit'\ncommand = 'node " + busScript + "cli.js remind'\n\n" +
			"[providers.local]\ntype = 'openai'\n\n[[hooks]]\nevent = 'Stop'\ncommand = 'bell'\n",
		".config/opencode/opencode.json": `{"mcp": {"agent-mail": {"type": "local", "command": ["/opt/bin/agent-mail", "mcp"]}}}`,
	})
	return tree
}

func TestInstallAndDoctorWarnOfTheSessionBus(t *testing.T) {
	u := installUser(t, busSamples())
	r := installFails(u, "install", "--no-service")
	wantIn(t, r.errs, "--migrate")
	for _, out := range []string{r.out, installFails(u, "doctor", "--no-codex").out} {
		wantIn(t, out, "two stores", "install --migrate", `MCP entry "agent-mail"`, `MCP entry "mail"`, "PostToolUse hook", "BeforeAgent hook",
			"plugin agent-mail@osteele-local", ".kimi-code/config.toml", "opencode.json")
	}
	wantIn(t, installRun(u, "--migrate", "--codex"), "two stores", "plugin agent-mail@osteele-local")
}

func TestMigrateAfterAnInstallGivesTheBusToolsUnlessASetWasChosen(t *testing.T) {
	for want, flags := range map[string][]string{"session": {"--gemini"}, "core": {"--gemini", "--tools", "core"}} {
		t.Run(want, func(t *testing.T) {
			u := installUser(t, busSamples())
			installRun(u, flags...)
			installRun(u, "--gemini", "--migrate")
			wantSame(t, "the set", installGet(u, ".gemini/settings.json", "mcpServers.agent-mail.args.4").Str, want)
		})
	}
}

func TestInstallMigratesAndUninstallGivesBackTheBytes(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]func(*user){
		"at once":          func(*user) {},
		"after an install": func(u *user) { installFails(u, "install", "--no-service", "--status-line") },
		"twice":            func(u *user) { installRun(u, "--migrate", "--no-hooks") },
		"renamed":          func(u *user) { installRun(u, "--migrate", "--server-name", "post") },
	} {
		t.Run(name, func(t *testing.T) {
			u := withBusMail(installUser(t, busSamples()))
			original := installSnapshot(u)
			before(u)
			unmigrated := installSnapshot(u)
			wantIn(t, installRun(u, "--migrate", "--dry-run"), "found 9 messages")
			installWantTree(u, "after a dry run", unmigrated)

			out := installRun(u, "--migrate")
			wantIn(t, out, "Import: imported", "Old scripts:")
			wantNotIn(t, out, "two stores")
			wantIn(t, u.run("inbox"), "build 41 passed")
			for file := range busSamples() {
				wantNotIn(t, installRead(u, file), busScript, "github:osteele", "/opt/bin", `osteele-local": true`)
			}
			wantIn(t, installRead(u, ".claude/settings.json"), "agent-mail notify", `"other@market": true`)
			wantIn(t, installRead(u, ".gemini/settings.json"), "agent-mail notify", "remind --harness gemini")

			u.run("hooks", "uninstall", "--codex")
			wantIn(t, u.run("uninstall"), "put back its plugin")
			installWantTree(u, "after uninstall", original)
			if installExists(u, ".local/state/agent-mail/install.json") {
				t.Error("the journal is left")
			}
		})
	}
}

func TestUninstallPutsTheBusBackAmongLaterEdits(t *testing.T) {
	u := installUser(t, busSamples())
	wantIn(t, installRun(u, "--migrate", "--native-audit"), "has no mail", "set aside its PostToolUse hook")
	for file := range busSamples() {
		installSet(u, file, "later", `"edit"`)
	}
	u.run("uninstall")
	for file, was := range busSamples() {
		now := installRead(u, file)
		wantIn(t, now, "later")
		wantNotIn(t, now, "--harness")
		for _, sign := range []string{busScript, "github:osteele", `osteele-local": true`} {
			if strings.Count(now, sign) != strings.Count(was, sign) {
				t.Errorf("%s has lost or gained %s:\n%s", file, sign, now)
			}
		}
	}
}

func TestMigrateLeavesOtherProgramsEntries(t *testing.T) {
	entries := `{"mcpServers": {"agent-mail": {"command": "uvx", "args": ["mailer"]}, "second": {"command": "` + binary + `", "args": ["mcp"]}}}`
	u := installUser(t, installTree{".claude.json": entries})
	r := installFails(u, "install", "--no-service", "--migrate")
	wantIn(t, r.errs, "--replace-claude")
	wantNotIn(t, r.out, "two stores")
	if now := installRead(u, ".claude.json"); now != entries {
		t.Errorf("the entries became %s", now)
	}
}

func TestTheBusDaemonIsLeftToTheUser(t *testing.T) {
	answering := func(u *user, health string) *user {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, health) }))
		t.Cleanup(server.Close)
		return u.with(fmt.Sprint("AGENT_MAIL_PORT=", server.Listener.Addr().(*net.TCPAddr).Port))
	}
	// A pid file alone is no sign of life.
	u := withBusMail(installUser(t, nil))
	wantNotIn(t, installRun(answering(u, `{"ok":true,"status":"healthy","pid":1,"slack":"none"}`)), "two stores")

	taken := answering(u, `{"ok":true,"pid":1,"port":1,"slack":"none"}`)
	wantIn(t, installRun(taken, "--migrate"), "two stores", "its daemon has our port", "own 'agent-mail stop'")
	wantIn(t, strings.Join(doctorFindings(taken, harness.Fail), "\n"), "its daemon has our port")

	const plist = "Library/LaunchAgents/com.osteele.agent-mail.plist"
	installWrite(u, installTree{
		plist: "<plist/>", busFolder + "/presence.json": fmt.Sprintf(`{"generatedAt":%d}`, time.Now().Add(29*time.Second).UnixMilli()),
	})
	wantIn(t, installRun(u, "--migrate"), "its daemon was running", "LaunchAgent", "launchctl bootout")
	wantIn(t, installRead(u, plist), "<plist/>")
}
