package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const settingsFile = ".config/agent-mail/config.toml"

func TestInstallPortKeepsAConfiguredClientWorking(t *testing.T) {
	port := unusedPort(t)
	tree := installTree{".claude.json": claudeHTTPEntry("127.0.0.1:"+port, "their-own")}
	u := installUser(t, tree)
	wantNotIn(t, u.run("install", "--port", port, "--dry-run"), "their-own")
	if installExists(u, settingsFile) {
		t.Fatal("a dry run wrote the settings")
	}

	said := u.run("install", "--port", port, "--json")
	wantIn(t, said, "port = "+port, `http_token, from the entry \"mcp-agent-mail\"`, "unset AGENT_MAIL_PORT")
	wantNotIn(t, said, "their-own")
	wantHTTP(t, 200, "GET http://127.0.0.1:"+port+"/registry", "their-own", "")
	wantIn(t, installRead(u, ".claude.json"), "Bearer their-own", `"agent-mail"`)
	u.run("uninstall")
	installWantTree(u, "after uninstall", tree)
}

func TestInstallAdoptsOnlyTheRightToken(t *testing.T) {
	t.Parallel()
	const url = `"http://localhost:8765/mcp"`
	claude := func(address, token string) installTree {
		return installTree{".claude.json": claudeHTTPEntry(address, token)}
	}
	for name, c := range map[string]struct {
		tree       installTree
		want, says string
	}{
		"one project's": {tree: installTree{".claude.json": `{"projects": {"/a.b": ` + claudeHTTPEntry("[::1]:8765", "t1") + `}}`}, want: "t1"},
		"Codex's":       {tree: installTree{".codex/config.toml": "[mcp_servers.m]\nurl = " + url + "\nhttp_headers = { Authorization = 'Bearer t2' }\n"}, want: "t2"},
		"by its name":   {tree: installTree{".codex/config.toml": "[mcp_servers.m]\nurl = " + url + "\nbearer_token_env_var = 'MINE'\n"}, want: "t3"},
		"Gemini's":      {tree: installTree{".gemini/settings.json": `{"mcpServers": {"m": {"httpUrl": ` + url + `, "headers": {"authorization": "Bearer ${MINE}"}}}}`}, want: "t3"},
		"OpenCode's":    {tree: installTree{".config/opencode/opencode.json": `{"mcp": {"m": {"url": ` + url + `, "headers": {"Authorization": "Bearer {env:MINE}"}}}}`}, want: "t3"},
		"unset":         {tree: claude("127.0.0.1:8765", "${OTHER}")},
		"another port":  {tree: claude("127.0.0.1:8766", "t4")},
		"another host":  {tree: claude("mail.example:8765", "t4")},
		"rotated away":  {tree: claude("127.0.0.1:8765", strings.Repeat("a2", 26)), says: "it has another"},
		"chosen already": {
			tree: installTree{".claude.json": claudeHTTPEntry("127.0.0.1:8765", "t4"), settingsFile: "http_token = 't5'\n"}, want: "t5", says: "it has another",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, c.tree)
			wantIn(t, installRun(u.with("MINE=t3"), "--port", "8765"), c.says)
			wantSame(t, "http_token", installGet(u, settingsFile, "http_token").Str, c.want)
		})
	}
}

func TestInstallSavesTheHTTPVariables(t *testing.T) {
	u := installUser(t, installTree{settingsFile: "# mine\n", ".codex/": ""})
	check(t, os.Chmod(u.Path(settingsFile), 0o644))
	am := filepath.Join(t.TempDir(), "am")
	check(t, os.Symlink(binary, am))
	shell := u.with("AGENT_MAIL_PORT=", "HTTP_HOST=localhost", "HTTP_PORT=9001", "HTTP_BEARER_TOKEN=from-the-shell")
	wantFailure(t, shell.with("HTTP_PORT=many").exec("", am, "install", "--no-service"), "HTTP_PORT must be")
	wantFailure(t, u.try("install", "--no-service", "--port", "70000"), "--port")
	installWantTree(u, "after a bad port", installTree{".codex/": ""})

	wantNotIn(t, installRun(shell)+installRead(u, settingsFile), "HTTP_", "9001")
	said := shell.exec("", am, "install", "--no-service").out
	wantIn(t, said, "port = 9001, from HTTP_PORT", "HTTP_HOST", "http_token, from HTTP_BEARER_TOKEN")
	wantNotIn(t, said, "from-the-shell")
	wantSame(t, "the settings", installGet(u, settingsFile, "[http_host,port,http_token]").Raw, `["localhost",9001,"from-the-shell"]`)
	info, err := os.Stat(u.Path(settingsFile))
	check(t, err)
	wantSame(t, "their mode", info.Mode().Perm(), 0o600)
}

func TestInstallAliasesSpareOtherFiles(t *testing.T) {
	u := installUser(t, installTree{".codex/": "", "app/bin/mcp-agent-mail": "theirs", "app/own/am": "-> agent-mail", "app/own/mcp-agent-mail": "-> gone"})
	installFrom(u, "own", "--aliases")
	exe := installFrom(u, "bin", "--aliases", "--dry-run")
	if installExists(u, "app/bin/am") {
		t.Fatal("a dry run made a link")
	}
	wantIn(t, u.exec("", exe, "install", "--no-service", "--aliases").out, "bin/am runs agent-mail", "bin/mcp-agent-mail is something else")
	wantIn(t, u.exec("", u.Path("app/bin/am"), "install", "--no-service").out, "already up to date")
	installWantWorking(u, installTargets[1], exe)

	u.run("uninstall", "--codex")
	wantIn(t, u.run("uninstall", "--dry-run"), "removed ~/app/bin/am")
	wantNotIn(t, u.run("uninstall"), "still has our entries")
	for name, stays := range map[string]bool{"bin/am": false, "own/am": true, "own/mcp-agent-mail": true} {
		wantSame(t, name+" exists", installExists(u, "app/"+name), stays)
	}
	wantSame(t, "their file", installRead(u, "app/bin/mcp-agent-mail"), "theirs")
}

func TestInstallServerNameComesAndGoes(t *testing.T) {
	t.Parallel()
	for shape, tree := range installShapes() {
		t.Run(shape, func(t *testing.T) {
			u := installUser(t, tree)
			original := installSnapshot(u)
			installRun(u, append([]string{"--tools", "all"}, installEverything...)...)
			installRun(u, "--server-name", "first-name")
			installRun(u, "--server-name", "post", "--tools", "core", "--no-approve")
			installed := installSnapshot(u)
			for _, h := range installTargets {
				if installGet(u, h.server, h.serverKey).Exists() {
					t.Errorf("%s keeps its first entry", h.name)
				}
				h.serverKey = strings.Replace(h.serverKey, "agent-mail", "post", 1)
				installWantWorking(u, h, binary)
			}
			for _, text := range installed {
				wantNotIn(t, text, "first-name", "mcp__agent-mail__", "fetch_inbox")
			}
			wantIn(t, installed[".claude/settings.json"], "mcp__post__send_mail")
			wantSame(t, "Codex's approval", installGet(u, ".codex/config.toml", "mcp_servers.post.tools.send_mail.approval_mode").Str, "approve")
			wantSame(t, "Gemini's approval", installGet(u, ".gemini/policies/agent-mail.toml", "rule.0.mcpName").Str, "post")
			wantIn(t, installed[".config/opencode/plugins/agent-mail.js"], `const server = "post"`)

			installRun(u)
			installWantTree(u, "after a plain install", installed)
			wantNotIn(t, u.run("hooks", "status"), "outdated")
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallServerNameSatisfiesDoctor(t *testing.T) {
	u := doctorUser(t)
	installRun(u, "--server-name", "mcp-agent-mail", "--tools", "mailbox")
	doctorWantFailures(u, nil)
	wantIn(t, u.run("doctor", "--claude"), "our tools run without asking", "server:mcp-agent-mail")
	wantIn(t, u.run("install", "--print", "--server-name", "post"), `"post"`)
	wantFailure(t, u.try("install", "--no-service", "--server-name", "a.b"), "--server-name must")

	installLoseJournal(u)
	u.run("uninstall")
	for _, text := range installSnapshot(u) {
		wantNotIn(t, text, "mcp-agent-mail")
	}
}

func TestInstallServerNameLeavesTheUsersEntries(t *testing.T) {
	u := installUser(t, installTree{".claude.json": claudeHTTPEntry("127.0.0.1:8765", "t"), ".claude/": ""})
	installSet(u, ".claude.json", "mcpServers.copy", `{"command": "agent-mail", "args": ["mcp", "--harness", "claude"]}`)
	original := installSnapshot(u)
	installRun(u)
	installed := installSnapshot(u)
	wantIn(t, installFails(u, "install", "--no-service", "--server-name", "mcp-agent-mail").errs, "still called agent-mail", "--replace-claude")
	installWantTree(u, "after a refused name", installed)

	installRun(u, "--server-name", "mcp-agent-mail", "--replace-claude")
	wantSame(t, "the servers", installGet(u, ".claude.json", "mcpServers.@keys").Raw, `["mcp-agent-mail","copy"]`)
	wantNotIn(t, installRead(u, ".claude.json"), "Bearer")
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}

func TestInstallApprovesTheMailboxToolsThatForceNothing(t *testing.T) {
	u := installUser(t, installFolders())
	for _, set := range []string{"all", "mailbox"} {
		installRun(u, "--tools", set)
		for _, h := range installTargets {
			if h.approvals != "" {
				approvals := installRead(u, h.approvals)
				wantIn(t, approvals, "macro_start_session", "send_message", "file_reservation_paths", "respond_contact")
				wantNotIn(t, approvals, "force_release", "precommit_guard", "recover_coordination")
				wantSame(t, h.name+" approves send_mail in "+set, strings.Contains(approvals, "send_mail"), set == "all")
			}
		}
	}
}
