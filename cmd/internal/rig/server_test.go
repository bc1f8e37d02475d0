//go:build harness || interactive

package rig

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	serverName = "test-server"
	serveArg   = "serve-mcp"
)

type shoutArgs struct {
	Text string `json:"text"`
	// Gemini CLI adds this argument to every tool.
	Wait bool `json:"wait_for_previous,omitempty"`
}

// TestMain doubles as an MCP server, which starts after the delay it is given.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != serveArg {
		os.Exit(m.Run())
	}
	delay, err := time.ParseDuration(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(delay)
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "shout", Description: "Repeats text in capitals."},
		func(_ context.Context, _ *mcp.CallToolRequest, args shoutArgs) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.ToUpper(args.Text)}}}, nil, nil
		})
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func shout(text string) Step { return Call(serverName, "shout", shoutArgs{Text: text}) }

// addServer registers the test's MCP server, as an installer would.
func addServer(h *Home, harness *Harness, delay time.Duration, approved bool) {
	exe, err := os.Executable()
	h.check(err)
	args := []string{serveArg, delay.String()}
	servers := jsonf(`"mcpServers": {%s: {"command": %s, "args": %s}}`, serverName, exe, args)
	switch harness {
	case Claude:
		addMember(h, ".claude.json", servers)
		if approved {
			h.writeFile(".claude/settings.json", jsonf(`{"permissions": {"allow": [%s]}}`, "mcp__"+serverName))
		}
	case Codex:
		entry := jsonf("\n[mcp_servers.%s]\ncommand = %s\nargs = %s\n", serverName, exe, args)
		if approved {
			entry += "default_tools_approval_mode = \"approve\"\n"
		}
		h.writeFile(".codex/config.toml", readFile(h, h.Path(".codex/config.toml"))+entry)
	case Gemini:
		addMember(h, ".gemini/settings.json", strings.Replace(servers, `"args"`, fmt.Sprintf(`"trust": %t, "args"`, approved), 1))
	case Kimi:
		h.writeFile(".kimi-code/mcp.json", "{"+servers+"}")
	case OpenCode:
		addMember(h, ".config/opencode/opencode.json", jsonf(`"mcp": {%s: {"type": "local", "command": %s}}`, serverName, append([]string{exe}, args...)))
	case Pi:
		h.writeFile(".pi/agent/mcp.json", "{"+strings.Replace(servers, `"args"`, `"exposure": "direct", "args"`, 1)+"}")
	case Copilot:
		h.writeFile(".copilot/mcp-config.json", "{"+servers+"}")
	case Qwen:
		addMember(h, ".qwen/settings.json", strings.Replace(servers, `"args"`, fmt.Sprintf(`"trust": %t, "alwaysLoadTools": true, "args"`, approved), 1))
	}
}

// addMember adds a member to the JSON object in a file.
func addMember(h *Home, name, member string) {
	h.writeFile(name, strings.Replace(readFile(h, h.Path(name)), "{", "{"+member+",", 1))
}

func readFile(h *Home, path string) string {
	h.t.Helper()
	data, err := os.ReadFile(path)
	h.check(err)
	return string(data)
}

func each(t *testing.T, hs []*Harness, test func(*testing.T, *Home, *Harness)) {
	for _, harness := range hs {
		t.Run(harness.Name, func(t *testing.T) { test(t, NewHome(t, "", harness), harness) })
	}
}

// wantResults checks that r has one tool result for each of want, holding it.
func wantResults(t *testing.T, r Request, want ...string) {
	t.Helper()
	if len(r.ToolResults) != len(want) {
		t.Fatalf("tool results are %q, want %q", r.ToolResults, want)
	}
	for i, result := range r.ToolResults {
		if !strings.Contains(result, want[i]) {
			t.Errorf("tool result %d is %q, want %q in it", i, result, want[i])
		}
	}
}
