package cli

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
)

func versionCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  agent-mail version", Args: cmdutil.NoArguments,
		RunE: func(*cobra.Command, []string) error {
			return env.Print(struct {
				Version string `json:"version"`
			}{env.Version}, "agent-mail "+env.Version)
		},
	}
	env.JSONFlag(cmd)
	return cmd
}

// builtVersion is what the Go toolchain has recorded of the checkout or module.
func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0+dev" // built outside a checkout
}
