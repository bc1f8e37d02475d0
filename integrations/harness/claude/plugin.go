package claude

import (
	"github.com/tidwall/gjson"

	"agentmail/daemon/plaintext"
)

// The names that the manifests give rise to.
const (
	pluginName  = "agent-mail"
	marketplace = "agent-mail"
	pluginID    = pluginName + "@" + marketplace
	// pluginTools starts the name of each tool of the plugin's server.
	pluginTools = "mcp__plugin_" + pluginName + "_agent-mail__"
)

func pluginEnabled(getenv func(string) string) bool {
	settings, _ := plaintext.ReadFile(settingsPath(getenv)) // the installer reports a file that cannot be read
	return gjson.GetBytes(settings, "enabledPlugins."+gjson.Escape(pluginID)).Type == gjson.True
}
