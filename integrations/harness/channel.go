package harness

import "agentmail/daemon/api"

// A Channel is a harness's extension of MCP, by which it takes mail as a notification from its server.
type Channel struct {
	// Capability is the experimental one that a server declares.
	Capability string
	// Method is that of the notification, whose params are content and meta.
	Method string
	// State runs in the MCP server. The host's command line is nil if it could not be read.
	State func(commandLine []string, getenv func(string) string) ChannelState
	// Report checks what the user must set up. It is quick, and runs no program.
	Report func(Examination) []Finding
}

// A ChannelState says in which ways a session can be reached.
type ChannelState struct {
	Status api.Channel
	// NativePeer is true if it also takes the harness's own messages.
	NativePeer bool
}

// ChannelOf returns nil for a harness with no channel, and for no harness.
func ChannelOf(h Harness) *Channel {
	if h == nil {
		return nil
	}
	return h.Traits().Channel
}
