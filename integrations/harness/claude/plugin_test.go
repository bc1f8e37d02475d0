package claude

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// An installed plugin is a copy that is refreshed only when its version changes,
// so raise that in plugin.json along with any change that this test asks for.
func TestThePluginHoldsWhatInstallWrites(t *testing.T) {
	home := t.TempDir()
	hooks, servers := map[string][]any{}, map[string]any{}
	for _, edit := range (Harness{}).Setup(harness.Installation{Exe: "agent-mail", ToolSet: "core", Getenv: func(string) string { return home }}).Edits {
		switch key, value := edit.Path[len(edit.Path)-1], gjson.Parse(edit.Value).Value(); edit.Part {
		case harness.Hooks:
			hooks[key] = append(hooks[key], value)
		case harness.Server:
			servers[key] = value
		}
	}
	for _, c := range []struct {
		file, path string
		want       any
	}{
		{"plugin/hooks/hooks.json", "hooks", hooks},
		{"plugin/.mcp.json", "mcpServers", servers},
		{"plugin/.claude-plugin/plugin.json", "[name,channels.0.server]", []string{pluginName, harness.ServerName}},
		{"../../../.claude-plugin/marketplace.json", "[name,plugins.0.name,plugins.0.source]", []string{marketplace, pluginName, "./integrations/harness/claude/plugin"}},
	} {
		data, err := os.ReadFile(c.file)
		want := harness.JSON(c.want)
		if got := gjson.GetBytes(data, c.path); err != nil || !gjson.ValidBytes(data) || !reflect.DeepEqual(got.Value(), gjson.Parse(want).Value()) {
			t.Errorf("%s (%v) has %s:\n%s\nwant:\n%s", c.file, err, c.path, strings.Join(strings.Fields(got.Raw), " "), want)
		}
	}
}
