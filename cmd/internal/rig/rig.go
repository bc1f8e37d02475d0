// Package rig drives real coding harnesses against a scripted model on
// loopback, for tests.
//
// Start with [NewHome], then use [Home.Session] for one-shot runs or
// [Home.Open] for a terminal. The rig allows only each harness's shell and
// edit tools, so an MCP tool that needs approval runs only if the test's own
// configuration grants it.
//
// The harnesses come from the directory that AGENT_MAIL_TEST_HARNESSES names,
// which install.sh fills. A harness on the caller's PATH is never run.
// Of ours, it imports only the sandbox.
package rig

import "regexp"

// A Harness is one coding tool and the way to drive it.
type Harness struct {
	Name string // also the name of its program

	wire wire
	// prepare writes the files that a first run needs.
	prepare func(*Home, *Harness)
	// env points the harness at a model and keeps it off the network.
	env func(modelURL string) []string

	// oneShot gives the arguments that run one prompt, resuming the
	// conversation if the session has an ID.
	oneShot func(s *Session, prompt string) []string
	// id finds the conversation's ID in the output of a one-shot run.
	id *regexp.Regexp

	interactive []string // the arguments that open a terminal
	ready       string   // shows on the screen once the terminal takes input
	// asking has the harness ask before it runs sh, and gives the arguments to use in place of interactive.
	asking func(*Home) []string
	// openModel, if set, supplies a terminal's model in place of a new one.
	openModel func(*Home) *model

	mcp   func(server, tool string, args any) toolCall
	shell func(command string) toolCall
	write func(path, content string) toolCall
}

// All lists every harness.
var All = []*Harness{Claude, Codex, Gemini, Kimi, OpenCode, Pi, Copilot, Qwen}
