package hook

import (
	"context"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/hooks"
)

// AuditCommand is the hook that records a harness's own messages.
func AuditCommand(env *cmdutil.Env) *cobra.Command {
	return hookCommand(env, &cobra.Command{
		Use:     "audit",
		Short:   "Record a message that a harness itself carried",
		Long:    "Read a hook's JSON on stdin and record the native message in it. It prints nothing, and always exits 0.",
		Example: "  agent-mail audit --debug < payload.json",
	}, func(ctx context.Context, hook hooks.Hook) (hooks.Answer, error) {
		return hooks.Answer{}, hook.Audit(ctx)
	})
}
