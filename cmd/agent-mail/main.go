// Command agent-mail passes mail between coding agents, and keeps them from
// destroying each other's work. It imports the command line and the harnesses.
package main

import (
	"os"

	"agentmail/cmd/internal/cli"
	"agentmail/integrations/harness"
	"agentmail/integrations/harness/claude"
	"agentmail/integrations/harness/codex"
	"agentmail/integrations/harness/copilot"
	"agentmail/integrations/harness/gemini"
	"agentmail/integrations/harness/kimi"
	"agentmail/integrations/harness/opencode"
	"agentmail/integrations/harness/pi"
	"agentmail/integrations/harness/qwen"
)

// version may be set when building.
var version string

// harnesses is the table of every harness that we integrate with.
var harnesses = harness.Table{
	opencode.Harness{}, kimi.Harness{}, gemini.Harness{}, codex.Harness{}, pi.Harness{}, copilot.Harness{}, qwen.Harness{}, claude.Harness{},
}

func main() { os.Exit(cli.Run(os.Args, version, harnesses)) }
