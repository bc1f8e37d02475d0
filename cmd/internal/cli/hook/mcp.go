package hook

import (
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/integrations/mcp"
)

// MCPCommand is the server that a harness starts.
func MCPCommand(env *cmdutil.Env) *cobra.Command {
	opts := env.ToolOptions()
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the agents' tools on stdin and stdout", Example: "  agent-mail mcp --tools core", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := checkHarness(env, opts.Harness); err != nil {
				return err
			}
			if opts.Service, err = env.Connect(); err != nil {
				return err
			}
			opts.Remote = configs.IsRemote()
			defer vouch(pulses(env), opts.Harness == "")()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return mcp.Serve(ctx, opts, env.In, cmdutil.Raw(env.Out))
		},
	}
	harnessFlag(env, cmd, &opts.Harness)
	cmd.Flags().StringVar(&opts.ToolSet, "tools", opts.Catalog.OnStdio, "the tool set: "+strings.Join(opts.Catalog.Names(), ", "))
	cmd.Flags().String("server-name", "", "the name of the entry that runs this, by which install knows it for its own")
	return cmd
}
