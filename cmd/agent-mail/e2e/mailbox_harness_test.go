//go:build harness

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

// installedWithAllTools returns a home where alice works, and the harness has every tool over stdio.
func installedWithAllTools(t *testing.T, harness *rig.Harness) (*rig.Home, *user) {
	t.Helper()
	home := rig.NewHome(t, filepath.Dir(binary), harness)
	home.Env = append(home.Env, "AGENT_MAIL_HOOK_TIMEOUT=1m") // on a busy machine the guard would rightly give up
	u := userOf(t, home.Home, home.Project)
	u.run("install", "--tools", "all")
	u.run("agents", "register", "--id", "alice")
	return home, u
}

// workAsGreenCastle has a session take that name, and checks that its hooks
// follow. It returns the session's first request.
func workAsGreenCastle(t *testing.T, home *rig.Home, u *user, harness *rig.Harness) rig.Request {
	t.Helper()
	other := u.editor("other")
	requests := home.Session(harness).Prompt("work",
		tool("macro_start_session", fmt.Sprintf(`{"human_key":%q,"program":"cli","model":"m1","agent_name":"GreenCastle","file_reservation_paths":["mine.txt"]}`, u.cwd)),
		rig.Then(func(r rig.Request) rig.Step {
			wantIn(t, lastResult(r), "GreenCastle", "mine.txt")
			other.edits("mine.txt").denied("GreenCastle")
			u.run("send", "--as", "alice", "--to", "GreenCastle", "PEER-BODY")
			return rig.WriteFile(home.Path("project/mine.txt"), "mine\n")
		}),
		tool("fetch_inbox", fmt.Sprintf(`{"project_key":%q,"agent_name":"GreenCastle"}`, u.cwd)),
		tool("send_message", fmt.Sprintf(`{"project_key":%q,"sender_name":"GreenCastle","to":["alice"],"body_md":"the answer"}`, u.cwd)))
	wantSame(t, "the file that it reserved", installRead(u, "project/mine.txt"), "mine\n")
	wantSame(t, "requests", len(requests), 5)
	if harness != rig.Kimi { // which hears nothing in the middle of a turn
		wantIn(t, guardHeard(requests[2]), `1 unread message from "alice"`)
	}
	wantIn(t, lastResult(requests[3]), "PEER-BODY")
	wantIn(t, u.run("inbox", "--as", "alice"), "GreenCastle", "the answer")
	return requests[0]
}

// Gemini and Kimi send every tool's schema with every request.
func TestHarnessMailboxOverStdio(t *testing.T) {
	for _, harness := range []*rig.Harness{rig.Gemini, rig.Kimi, rig.Pi, rig.Copilot, rig.Qwen} {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installedWithAllTools(t, harness)
			if harness == rig.Gemini { // with nobody to ask, it hides the tools that install leaves unapproved
				installWrite(u, installTree{".gemini/policies/rest.toml": "[[rule]]\nmcpName = \"agent-mail\"\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 200\n"})
			}
			offered := workAsGreenCastle(t, home, u, harness).Tools
			for tool, err := range u.mailboxOverStdio("all").Tools(t.Context(), nil) {
				check(t, err)
				if !slices.ContainsFunc(offered, func(name string) bool { return strings.HasSuffix(strings.ReplaceAll(name, "-", "_"), "_"+tool.Name) }) {
					t.Fatalf("the model was not offered %s", tool.Name)
				}
			}
		})
	}
}

// The server cannot tell who is calling, so the after-tool hook ties the name to the session.
func TestHarnessMailboxOverHTTP(t *testing.T) {
	for _, harness := range []*rig.Harness{rig.Claude, rig.Codex, rig.Pi, rig.Copilot} {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installedWithAllTools(t, harness)
			u.run("start")
			entry := `{"type":"http","url":%q,"headers":{"Authorization":%q}}`
			if harness == rig.Codex {
				entry = `{"url":%q,"http_headers":{"Authorization":%q},"default_tools_approval_mode":"approve"}`
			}
			if harness == rig.Pi {
				entry = `{"url":%q,"headers":{"Authorization":%q},"exposure":"direct"}`
			}
			config := installTargets[slices.IndexFunc(installTargets, func(h installTarget) bool { return h.name == harness.Name })]
			installSet(u, config.server, config.serverKey, fmt.Sprintf(entry, u.site()+"/mcp", "Bearer "+u.run("token")))
			workAsGreenCastle(t, home, u, harness)
			u.mailboxOverHTTP("/mcp", addedHeaders{}).read("resource://tooling/metrics").has(`tools.#(name=="send_message").calls`, "1")
		})
	}
}
