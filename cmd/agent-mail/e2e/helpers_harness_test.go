//go:build harness || interactive

package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

var supported = []*rig.Harness{rig.Claude, rig.Codex, rig.Gemini, rig.Kimi, rig.Pi, rig.Copilot, rig.Qwen}

// installed returns a home in which the real install has set up the harnesses.
func installed(t *testing.T, harnesses ...*rig.Harness) (*rig.Home, *user) {
	t.Helper()
	home := rig.NewHome(t, filepath.Dir(binary), harnesses...)
	u := userOf(t, home.Home, home.Project)
	u.run("install", "--status-line")
	return home, u
}

func tool(name, arguments string) rig.Step {
	return rig.Call("agent-mail", name, json.RawMessage(arguments))
}

func last[T any](items []T) T { return items[len(items)-1] }

func lastResult(r rig.Request) string {
	if len(r.ToolResults) == 0 {
		return ""
	}
	return last(r.ToolResults)
}

// notices counts what our hooks have told the model.
func notices(r rig.Request) int { return strings.Count(r.Context, "Call check_inbox to read") }

// introduced returns the name that the model was told, which must be once.
func introduced(t *testing.T, r rig.Request) string {
	t.Helper()
	found := regexp.MustCompile(`agent-mail: You are "([^"]+)"`).FindAllStringSubmatch(r.Context, -1)
	if len(found) != 1 {
		t.Fatalf("the model was told its name %d times:\n%s", len(found), tail(r.Context))
	}
	return found[0][1]
}

// wantNoExtension sends urgent mail during the last model call of a one-shot run.
func wantNoExtension(t *testing.T, harness *rig.Harness, prompt func(*rig.Session, string, ...rig.Step) []rig.Request) {
	t.Helper()
	home, u := installed(t, harness)
	u.run("agents", "register", "--id", "alice")
	sending := make(chan result, 1)
	requests := prompt(home.Session(harness), "work", rig.Then(func(rig.Request) rig.Step {
		sending <- u.try("send", "--as", "alice", "--importance", "urgent", "--json", "PEER-BODY")
		return rig.Say("the answer")
	}))
	wantSame(t, "the number of requests", len(requests), 1)
	var sent api.Sent
	check(t, json.Unmarshal([]byte((<-sending).out), &sent))
	wantSame(t, "the outlook", sent.Recipients[0].Outlook, api.Unattended)
	wantIn(t, u.run("inbox", "--as", sent.Recipients[0].Name), "PEER-BODY")
}
