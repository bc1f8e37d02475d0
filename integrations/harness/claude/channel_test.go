package claude

import (
	"strings"
	"testing"

	"agentmail/daemon/api"
)

func TestChannelStateFollowsTheLaunchFlags(t *testing.T) {
	for _, c := range []struct {
		line, pluginRoot string
		want             api.Channel
	}{
		{"", "", api.ChannelUnknown},
		{"claude --resume server:agent-mail", "", api.ChannelNotLoaded},
		{"claude -- --channels server:agent-mail", "", api.ChannelNotLoaded},
		{"claude --channels", "", api.ChannelUnauthorized},
		{"claude --channels server:agent-mail2 --name server:agent-mail", "", api.ChannelUnauthorized},
		{"claude --channels plugin:agent-mail@agent-mail", "", api.ChannelUnauthorized},
		{"claude --channels server:agent-mail", "/plugins/agent-mail", api.ChannelUnauthorized},
		{"claude --channels=plugin:x@y,server:agent-mail", "", api.ChannelAuthorized},
		{"claude --channels plugin:x@y --dangerously-load-development-channels server:x server:agent-mail -c", "", api.ChannelAuthorized},
		{"claude --channels plugin:agent-mail@agent-mail", "/cache/agent-mail/1.0.0", api.ChannelAuthorized},
		{"claude --channels plugin:renamed@local", "/plugins/renamed/", api.ChannelAuthorized},
	} {
		env := map[string]string{"CLAUDE_PLUGIN_ROOT": c.pluginRoot}
		if got := channelState(strings.Fields(c.line), func(name string) string { return env[name] }).Status; got != c.want {
			t.Errorf("%q with the plugin at %q is %s, want %s", c.line, c.pluginRoot, got, c.want)
		}
	}
}
