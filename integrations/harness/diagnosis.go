package harness

import (
	"context"

	"agentmail/daemon/api"
)

// A Finding is the outcome of one check on the user's set-up.
type Finding struct {
	// Check is a short, stable name for what was checked.
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	// Fix is the next step, for anything but a pass.
	Fix string `json:"fix,omitzero"`
}

// A Level says how much a finding matters.
type Level string

// The levels.
const (
	Pass Level = "ok"
	// Note is for something optional that is off, or that could not be checked.
	Note Level = "note"
	// Fail is for something that keeps mail from being seen.
	Fail Level = "fail"
)

// An Examination is what a harness needs to check its own set-up.
type Examination struct {
	Installation
	// Dir is the directory that the user works in.
	Dir string
	// Agents are the harness's running sessions.
	Agents []api.Agent
}

// A Diagnoser is a harness with conditions of its own, such as trust.
type Diagnoser interface {
	Diagnose(context.Context, Examination) []Finding
}
