package harness

import "agentmail/daemon/api"

// A Channeler is a harness that takes mail as a notification from its MCP server.
type Channeler interface {
	ChannelProtocol() ChannelProtocol
	// ChannelState runs in the MCP server. The host's command line is nil if it
	// could not be read.
	ChannelState(commandLine []string, getenv func(string) string) ChannelState
}

// A ChannelProtocol names a harness's extension of MCP.
type ChannelProtocol struct {
	// Capability is the experimental one that a server declares.
	Capability string
	// Method is that of the notification, whose params are content and meta.
	Method string
}

// A ChannelState says in which ways a session can be reached.
type ChannelState struct {
	Status api.Channel
	// NativePeer is true if it also takes the harness's own messages.
	NativePeer bool
}
