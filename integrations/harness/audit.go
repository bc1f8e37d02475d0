package harness

import "github.com/tidwall/gjson"

// An Auditor is a harness with a tool of its own for messages between agents.
type Auditor interface {
	// DecodeNative reports false for a hook payload in which that tool sent nothing.
	DecodeNative(payload gjson.Result) (NativeMessage, bool)
}

// A NativeMessage is one that the harness itself carried.
type NativeMessage struct {
	// Call identifies the use of the tool.
	Call     string
	To, Text string
}
