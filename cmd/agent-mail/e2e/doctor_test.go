package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/installer/service"
	"agentmail/integrations/harness"
)

func doctorScript(u *user, name, body string) {
	u.t.Helper()
	check(u.t, os.WriteFile(u.Path(name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func doctorReplace(u *user, file, old, with string) {
	u.t.Helper()
	text := installRead(u, file)
	wantIn(u.t, text, old)
	installWrite(u, installTree{file: strings.ReplaceAll(text, old, with)})
}

func TestDoctorPassesAHealthyInstallAndLeavesNothing(t *testing.T) {
	u := doctorUser(t)
	// None of these may upset the probe, or lead it to the user's own store.
	u.run("config", "set", "inbound_policy", "hold")
	installSet(u, ".claude.json", "mcpServers.agent-mail.env", fmt.Sprintf(`{"AGENT_MAIL_DB_PATH":%q}`, u.locations().Database))
	u.run("start")
	files := installSnapshot(u)

	passed := strings.Join(doctorFindings(u, harness.Pass), "\n")
	wantIn(t, passed, "agent-mail store:", "agent-mail daemon: pid", "agent-mail waking: on (direct); Gemini CLI and Kimi Code cannot", "gemini trust:", "codex approvals:")
	for _, name := range []string{"claude", "codex", "gemini", "kimi", "opencode", "pi", "copilot", "qwen"} {
		wantIn(t, passed, name+" server: "+binary+" answers with", name+" hooks: give notice")
	}
	text := u.run("doctor", "check")
	wantIn(t, text, "\nCodex\n  ok    server: ", "note  trust: not checked: codex is not on PATH", "note  channel-plugin: ", "\nNo check failed.")

	installWantTree(u, "after doctor", files)
	if _, err := os.Stat(u.locations().Bells()); err == nil {
		t.Error("the probe made a bell beside the user's store")
	}
	// Every agent and message would have left an event.
	events, err := api.Events.Call(t.Context(), (&client.Client{Paths: u.locations()}).Daemon(), api.Caller{}, api.EventsRequest{})
	check(t, err)
	if len(events.Events) > 0 {
		t.Errorf("the probe reached the user's store: %+v", events.Events)
	}
}

func TestDoctorFindsEachBreakage(t *testing.T) {
	t.Parallel()
	set := func(file, path, value string) func(*user) {
		return func(u *user) { installSet(u, file, path, value) }
	}
	write := func(file, content string) func(*user) {
		return func(u *user) { installWrite(u, installTree{file: content}) }
	}
	replace := func(file, old, with string) func(*user) {
		return func(u *user) { doctorReplace(u, file, old, with) }
	}
	run := func(args ...string) func(*user) { return func(u *user) { u.run(args...) } }
	const install, plugin = "=> run 'agent-mail install'", ".config/opencode/plugins/agent-mail.js"
	for _, c := range []struct {
		harness, name string
		damage        func(*user)
		want          string
	}{
		{"codex", "never installed", run("uninstall", "--codex"), "codex installed:*" + install},
		{"kimi", "no hooks", run("hooks", "uninstall"), "kimi hooks: not in*config.toml " + install},
		{"claude", "a hook gone", set(".claude/settings.json", "hooks.Stop", "[]"), "claude hooks: incomplete*" + install},
		{"kimi", "no server", write(".kimi-code/mcp.json", "{}"), "kimi server: not in*" + install},
		{"kimi", "another's server", set(".kimi-code/mcp.json", "mcpServers.agent-mail", `{"command":"other"}`), "another program's*--replace-kimi"},
		{"codex", "bad syntax", write(".codex/config.toml", "a = 1\n[b\n"), "codex config:*config.toml: line 2*correct the file"},
		{"claude", "a comment", replace(".claude/settings.json", `"permissions"`, `/* mine */ "permissions"`), "strict JSON*remove its comments"},
		{"gemini", "a trailing comma", replace(".gemini/settings.json", `"1"]`, `"1",]`), "trailing comma*remove it"},
		{"codex", "a stray key", set(".codex/hooks.json", "version", "1"), `"version" makes Codex discard*remove that key`},
		{"codex", "server's binary gone", replace(".codex/config.toml", binary, "/gone/agent-mail"), `codex server: "/gone/agent-mail" is missing*` + install},
		{"codex", "hooks' binary gone", replace(".codex/hooks.json", binary, "/gone/agent-mail"), `codex hooks: "/gone/agent-mail" is missing*` + install},
		{"opencode", "plugin's binary gone", replace(plugin, binary, "/gone/agent-mail"), `opencode hooks: "/gone/agent-mail" is missing*` + install},
		{"opencode", "plugin edited", replace(plugin, "limitMs = 5000", "limitMs = 1"), "opencode hooks: incomplete*" + install},
		{"opencode", "another's plugin", write(plugin, "// mine\n"), "is not ours*rename it"},
		{"kimi", "no handshake", set(".kimi-code/mcp.json", "mcpServers.agent-mail.args.+", `"--nonsense"`), "fails the MCP handshake: unknown flag: --nonsense*take out"},
		{"claude", "another store", set(".claude.json", "mcpServers.agent-mail.env", `{"AGENT_MAIL_HOME":"${HOME}/other"}`), "claude store:*other/mail.db*remove the variable"},
		{"opencode", "another store", set(".config/opencode/opencode.json", "mcp.agent-mail.environment", `{"AGENT_MAIL_DB_PATH":"~/other.db"}`), "opencode store:*other.db"},
		{"opencode", "server off", set(".config/opencode/opencode.json", "mcp.agent-mail.enabled", "false"), `switched off*remove "enabled"`},
		{"codex", "server off", set(".codex/config.toml", "mcp_servers.agent-mail.enabled", "false"), "server is switched off*'enabled = false'"},
		{"codex", "hooks off", set(".codex/config.toml", "features.hooks", "false"), "hooks are switched off*[features]"},
		{"claude", "hooks off", set(".claude/settings.json", "disableAllHooks", "true"), "remove disableAllHooks"},
		{"claude", "hooks off here", write("app/.claude/settings.local.json", `{"disableAllHooks":true}`), "remove disableAllHooks*settings.local.json"},
		{"gemini", "hooks off", set(".gemini/settings.json", "hooksConfig.enabled", "false"), "remove hooksConfig.enabled"},
		{"gemini", "our hook off", set(".gemini/settings.json", "hooksConfig.disabled", `["agent-mail-remind"]`), "from hooksConfig.disabled"},
		{"gemini", "untrusted", write(".gemini/trustedFolders.json", `{"/elsewhere": "TRUST_FOLDER"}`), "gemini trust:*trust the folder"},
		{"kimi", "a key too many", set(".kimi-code/config.toml", "hooks.0.name", `"mine"`), `hook 1 in*unknown key "name"*correct that hook`},
		{"kimi", "milliseconds", set(".kimi-code/config.toml", "hooks.0.timeout", "5000"), "hook 1 in*1 to 600 seconds"},
		{"kimi", "a bad setting", write(".config/agent-mail/config.toml", "hook_timeout = \"15s\"\nwake = \"loudly\"\n"), "agent-mail settings:*loudly"},
		{"kimi", "a damaged store", write(".local/state/agent-mail/mail.db", strings.Repeat("not a database ", 100)), "agent-mail store:*=> it is damaged"},
		{"kimi", "another store's service", func(u *user) {
			other := service.Service{Home: u.Dir, Exe: binary, Store: "/elsewhere/mail.db"}
			write(strings.TrimPrefix(other.File(), u.Dir), other.Definition())(u)
		}, "agent-mail service:*does not serve*agent-mail install"},
		{"kimi", "a service that has stopped", func(u *user) {
			ours := service.Service{Home: u.Dir, Exe: binary, Store: u.locations().Database}
			write(strings.TrimPrefix(ours.File(), u.Dir), ours.Definition())(u)
		}, "agent-mail daemon: stopped*agent-mail start"},
		{"kimi", "no socket", func(u *user) {
			u.run("start")
			check(u.t, os.Remove(u.locations().Socket))
		}, "agent-mail socket:*agent-mail restart"},
		{"pi", "extension's binary gone", replace(".pi/agent/extensions/agent-mail.js", binary, "/gone/agent-mail"), `pi hooks: "/gone/*` + install},
		{"pi", "tools unlisted", set(".pi/agent/mcp.json", "mcpServers.agent-mail.exposure", `"codemode"`), "pi server:*" + install},
		{"pi", "server off", set(".pi/agent/mcp.json", "mcpServers.agent-mail.enabled", "false"), `switched off*remove "enabled"`},
		{"pi", "server off here", write("app/.pi/mcp.json", `{"mcpServers":{"agent-mail":{"enabled":false}}}`), "switched off*app/.pi/mcp.json"},
		{"pi", "MCP off", write(".pi/agent/settings.json", `{"extensions":["-builtin:mcp"]}`), `MCP is switched off*remove "-builtin:mcp"`},
		{"pi", "extension off", write(".pi/agent/settings.json", `{"extensions":["-extensions/agent-mail.js"]}`), "extension is switched off"},
		{"pi", "extension left out", write(".pi/agent/settings.json", `{"extensions":["!other.js","!agent-*"]}`), `switched off*remove "!agent-`},
		{"copilot", "a hook gone", set(".copilot/hooks/agent-mail.json", "hooks.agentStop", "[]"), "copilot hooks: incomplete*" + install},
		{"copilot", "hooks off", set(".copilot/settings.json", "disableAllHooks", "true"), "remove disableAllHooks"},
		{"copilot", "server off", set(".copilot/settings.json", "disabledMcpServers", `["agent-mail"]`), "switched off*from disabledMcpServers"},
		{"qwen", "a trailing comma", replace(".qwen/settings.json", `"1"]`, `"1",]`), "trailing comma*remove it"},
		{"qwen", "hooks off here", write("app/.qwen/settings.json", `{"disableAllHooks":true}`), "remove disableAllHooks*app/.qwen"},
		{"qwen", "server off", set(".qwen/settings.json", "mcp.excluded", `["agent-*"]`), "out of mcp.excluded"},
		{"qwen", "server not allowed", set(".qwen/settings.json", "mcp.allowed", `["docs"]`), "add agent-mail to mcp.allowed"},
		{"qwen", "untrusted", set(".qwen/settings.json", "security.folderTrust.enabled", "true"), "qwen trust:*trust the folder"},
	} {
		t.Run(c.harness+" "+c.name, func(t *testing.T) {
			u := doctorUser(t)
			c.damage(u)
			flags := []string{"--" + c.harness}
			doctorWantFailures(u, flags, c.want)
			if strings.HasSuffix(c.want, install) {
				installRun(u)
				doctorWantFailures(u, flags)
			}
		})
	}
}

func TestDoctorNotesWhatIsOptional(t *testing.T) {
	u := doctorUser(t)
	installSet(u, ".claude/settings.json", "permissions.allow", "[]")
	installSet(u, ".gemini/settings.json", "hooksConfig.disabled", `["agent-mail-guard"]`)
	u.run("config", "set", "wake", "off")
	doctorScript(u, "bin/codex", "exit 1")
	doctorWantFailures(u, nil)
	wantIn(t, strings.Join(doctorFindings(u, harness.Note), "\n"),
		"agent-mail daemon: stopped", "agent-mail waking: off", "claude approvals:", "gemini enabled: the edit guard", "codex trust: not checked: 'codex app-server' did not")
}

func TestDoctorRunsNothingThatIsNotOurs(t *testing.T) {
	u := doctorUser(t)
	doctorScript(u, "bin/other", "echo >"+u.Path("ran"))
	other := u.Path("bin/other")
	installSet(u, ".kimi-code/mcp.json", "mcpServers.agent-mail.command", harness.JSON(other))
	doctorReplace(u, ".kimi-code/config.toml", binary, binary+" version; "+other)
	doctorReplace(u, ".codex/hooks.json", binary, other)
	doctorReplace(u, ".claude/settings.json", `"greet"`, harness.JSON(other))

	doctorWantFailures(u, nil, "codex hooks:*not our binary", "kimi server:*not our binary", "kimi hooks: incomplete")
	if installExists(u, "ran") {
		t.Fatal("doctor ran another program")
	}
}

func TestDoctorFollowsTheRegisteredBinary(t *testing.T) {
	u := doctorUser(t)
	link := installFrom(u, "it's here")
	doctorWantFailures(u, nil)
	wantIn(t, u.run("doctor", "--kimi"), link+" answers")

	// In its place comes another release, whose hooks print nothing.
	check(t, os.Remove(link))
	added, err := filepath.Abs("../fault.go")
	check(t, err)
	installWrite(u, installTree{
		"fault.go":     `package main; import "os"; func init() { if os.Args[1] == "remind" { os.Stdout = os.Stderr } }`,
		"overlay.json": fmt.Sprintf(`{"Replace": {%q: %q}}`, added, u.Path("fault.go")),
	})
	build := exec.Command("go", "build", "-trimpath", "-overlay", u.Path("overlay.json"), "-ldflags", "-s -w -X main.version=older", "-o", link, "..")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	u.exec("", link, "start")
	doctorWantFailures(u, []string{"--kimi"}, "agent-mail version: the daemon is older and this command is test",
		"kimi version: "+link+" is older", `kimi hooks:*gave no notice of a probe message: it printed ""`)
}

func TestDoctorTriesWhatClaudesPluginWouldRun(t *testing.T) {
	u, claude := doctorUser(t), []string{"--claude"}
	installSet(u, ".claude/settings.json", "enabledPlugins", `{"agent-mail@agent-mail":true}`)
	doctorWantFailures(u, claude, "claude server: supplied both*agent-mail install", "claude hooks: supplied both")
	installRun(u)
	doctorWantFailures(u, claude, "claude server:*on PATH", "claude hooks:*on PATH")
	installWrite(u, installTree{"bin/agent-mail": "-> " + binary})
	wantIn(t, u.run("doctor", "--claude"), "server: agent-mail answers", "ok    approvals", "hooks: give notice")
}

func TestDoctorDecidesFolderTrustAsGeminiDoes(t *testing.T) {
	u := doctorUser(t)
	trusted := func(u *user, rules map[string]string) bool {
		installWrite(u, installTree{".gemini/trustedFolders.json": "// mine\n" + harness.JSON(rules)})
		return !slices.ContainsFunc(doctorFindings(u, harness.Fail, "--gemini"), func(line string) bool { return strings.HasPrefix(line, "gemini trust:") })
	}
	wantSame(t, "below a rule's parent", trusted(u, map[string]string{u.Path("bin"): "TRUST_PARENT"}), true)
	wantSame(t, "beside a rule", trusted(u, map[string]string{u.Path("ap"): "TRUST_FOLDER"}), false)
	wantSame(t, "refused by a longer rule", trusted(u, map[string]string{u.Dir: "TRUST_FOLDER", u.cwd: "DO_NOT_TRUST"}), false)
	wantSame(t, "by the variable", trusted(u.with("GEMINI_CLI_TRUST_WORKSPACE=true"), nil), true)
	installSet(u, ".gemini/settings.json", "security.folderTrust.enabled", "false")
	wantSame(t, "with folder trust off", trusted(u, nil), true)
}

func TestDoctorBlamesNoSandboxForADamagedStore(t *testing.T) {
	u := doctorUser(t).with("CODEX_THREAD_ID=thread")
	installWrite(u, installTree{".local/state/agent-mail/mail.db": strings.Repeat("not a database ", 100)})
	wantIn(t, installFails(u, "inbox").errs, "it is damaged")
	wantIn(t, installFails(u, "doctor", "--kimi").out, "FAIL  store: ", "fix: it is damaged", "\n1 check failed.")
}
