package setup

import (
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
)

func instructionsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "instructions", Short: "Print a section for AGENTS.md or CLAUDE.md on when to write, claim and wait",
		Long: "Print a short section for a project's AGENTS.md, CLAUDE.md, GEMINI.md or QWEN.md. Mail and the edit guard work without it;\n" +
			"it teaches an agent when to write, claim and wait of its own accord. It names the tools of the sets core, session and all.",
		Example: "  agent-mail instructions >> AGENTS.md", Args: cmdutil.NoArguments,
		RunE: func(*cobra.Command, []string) error {
			// The file that it is appended to may end in the middle of a line.
			return env.Print(struct {
				Instructions string `json:"instructions"`
			}{configs.Instructions}, "\n"+strings.TrimSpace(configs.Instructions))
		},
	}
	env.JSONFlag(cmd)
	return cmd
}
