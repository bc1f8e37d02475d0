//go:build harness

package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/integrations/harness"
)

func TestHarnessDoctorAsksCodexAboutTrust(t *testing.T) {
	home, u := installed(t, rig.Codex)
	proxy := httptest.NewServer(http.NotFoundHandler()) // keeps the Codex that doctor starts off the network
	defer proxy.Close()
	u = u.with("HTTPS_PROXY="+proxy.URL, "AGENT_MAIL_HOOK_TIMEOUT=15s")
	doctorWantFailures(u, nil, "codex trust:*untrusted*/hooks")

	home.TrustCodexHooks()
	wantIn(t, u.run("doctor"), "ok    trust: Codex trusts our")

	// Trust goes by position, so a hook of the user's ahead of ours revokes it.
	installSet(u, ".codex/hooks.json", "hooks.Stop", `[{"hooks":[{"type":"command","command":"true"}]},`+installGet(u, ".codex/hooks.json", "hooks.Stop.0").Raw+`]`)
	doctorWantFailures(u, nil, "Codex skips 1 of our")
}

func TestHarnessDoctorExplainsCodexsSandbox(t *testing.T) {
	const explanation = "Codex's sandbox keeps shell commands from the mail store; use the agent-mail MCP tools"
	home, u := installed(t, rig.Codex)
	// This test's process is the host of a session that stays alive throughout.
	u.with("AGENT_MAIL_HOOK_TIMEOUT=15s").exec(harness.EventPayload("UserPromptSubmit", "peer", u.cwd), binary, "remind", "--harness", "kimi")
	peer := u.run("whoami", "--as", "peer")
	session := home.Session(rig.Codex)
	session.Sandboxed = true
	shell := func(args string) rig.Step { return rig.Shell(binary + " " + args) }

	results := last(session.Prompt("hello",
		shell("send --to peer FROM-SHELL"), shell("doctor"), tool("send_mail", `{"session":"peer","message":"FROM-TOOL"}`))).ToolResults
	wantIn(t, results[0], explanation)
	wantIn(t, results[1], explanation)
	inbox := u.run("inbox", "--as", "peer")
	wantIn(t, inbox, "FROM-TOOL")
	wantNotIn(t, inbox, "FROM-SHELL")

	u.run("stop")
	wantIn(t, lastResult(last(session.Prompt("go on", shell("send --to peer FROM-SHELL")))), explanation)

	// Let in to the store, a command still sees no process outside, and must bury nobody.
	installSet(u, ".codex/config.toml", "sandbox_workspace_write.writable_roots", harness.JSON([]string{u.locations().State}))
	session = home.Session(rig.Codex) // a resumed one keeps its sandbox
	session.Sandboxed = true
	results = last(session.Prompt("hello", shell("send --to peer LET-IN"), shell("who"), shell("doctor"))).ToolResults
	wantIn(t, results[1], peer, "unverifiable")
	wantIn(t, results[2], "sandbox keeps shell commands from the daemon")
	wantIn(t, u.run("who"), peer)
	wantIn(t, u.run("inbox", "--as", "peer"), "LET-IN")
}
