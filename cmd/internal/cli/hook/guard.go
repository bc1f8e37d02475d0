package hook

import (
	"context"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/hooks"
)

// GuardCommand is the hook that runs before a tool.
func GuardCommand(env *cmdutil.Env) *cobra.Command {
	return hookCommand(env, &cobra.Command{
		Use:   "guard",
		Short: "Stop a tool call that would touch a claimed file, or take away another's work",
		Long: "Read a pre-tool hook's JSON on stdin and print a denial or a warning in the form that the harness obeys.\n" +
			"If no harness fits, it reads cwd and tool_input's file_path, patch or command, and prints plain text.\n" +
			"It always exits 0. A fault lets the tool run, unless work is known to be at risk.\n" +
			"The setting edit_guard is deny, warn or off.",
		Example: `  echo '{"tool_input": {"file_path": "go.mod"}}' | agent-mail guard --as bob`,
	}, func(ctx context.Context, hook hooks.Hook) (hooks.Answer, error) {
		text, err := hook.Guard(ctx)
		return hooks.Answer{Text: text}, err
	})
}
