package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const (
	channelsFlag    = "--channels"
	developmentFlag = "--dangerously-load-development-channels"
)

// serverChannel is our channel when install has registered the server.
func serverChannel(getenv func(string) string) string {
	state, _ := os.ReadFile(statePath(getenv)) // without it, the name is the usual one
	return "server:" + cmp.Or(harness.OurServerIn(gjson.GetBytes(state, "mcpServers")), harness.ServerName)
}

var channel = harness.Channel{Capability: "claude/channel", Method: "notifications/claude/channel", State: channelState, Report: channelReport}

// channelState goes by the launch flags, since Claude Code drops a push that it
// does not want without a word.
func channelState(commandLine []string, getenv func(string) string) harness.ChannelState {
	isOurs := func(channel string) bool {
		if root := getenv("CLAUDE_PLUGIN_ROOT"); root != "" {
			// The directory has the plugin's name only in some ways of installing it.
			return channel == "plugin:"+pluginName || channel == "plugin:"+filepath.Base(root)
		}
		return channel == serverChannel(getenv)
	}
	state := harness.ChannelState{Status: api.ChannelUnauthorized, NativePeer: getenv("CLAUDE_CODE_MESSAGING_SOCKET") != ""}
	switch channels, flagged := listedChannels(commandLine); {
	case len(commandLine) == 0:
		state.Status = api.ChannelUnknown
	case !flagged:
		state.Status = api.ChannelNotLoaded
	case slices.ContainsFunc(channels, isOurs):
		state.Status = api.ChannelAuthorized
	}
	return state
}

// listedChannels returns the values of both flags, without their marketplaces.
// Each flag takes the words up to the next flag.
func listedChannels(commandLine []string) (channels []string, flagged bool) {
	listing := false
	for _, word := range commandLine {
		if word == "--" {
			break
		}
		if strings.HasPrefix(word, "-") {
			flag, value, _ := strings.Cut(word, "=")
			word, listing = value, flag == channelsFlag || flag == developmentFlag
			flagged = flagged || listing
		}
		if listing {
			for entry := range strings.SplitSeq(word, ",") {
				channel, _, _ := strings.Cut(strings.TrimSpace(entry), "@")
				channels = append(channels, channel)
			}
		}
	}
	return channels, flagged
}
