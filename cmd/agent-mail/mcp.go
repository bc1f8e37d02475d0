package main

import (
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/configs"
	"agentmail/integrations/mcp"
	"agentmail/integrations/mcp/mailbox"
)

func toolOptions() mcp.Options {
	machine := mailbox.Machine{SetGuard: setCommitGuard, Settings: currentSettings, Secrets: currentSecrets}
	return mcp.Options{Table: harnesses, Version: version, Machine: machine}
}

func (a *app) mcpCommand() *cobra.Command {
	opts := toolOptions()
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the agents' tools on stdin and stdout", Example: "  agent-mail mcp --tools core", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := checkHarness(opts.Harness); err != nil {
				return err
			}
			if opts.Service, err = a.connect(); err != nil {
				return err
			}
			opts.Remote = configs.IsRemote()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return mcp.Serve(ctx, opts, a.in, raw(a.out))
		},
	}
	harnessFlag(cmd, &opts.Harness)
	cmd.Flags().StringVar(&opts.ToolSet, "tools", "session", "the tool set: "+strings.Join(mcp.ToolSets(), ", "))
	cmd.Flags().String("server-name", "", "the name of the entry that runs this, by which install knows it for its own")
	return cmd
}
