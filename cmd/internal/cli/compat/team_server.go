package compat

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/daemonctl"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/installer"
)

func serverCommands(env *cmdutil.Env) []*cobra.Command {
	commands := []*cobra.Command{
		serverStartCommand(env),
		daemonctl.ControlCommand(env, "stop", "Stop the daemon", cmdutil.Control.Stop),
		daemonctl.StatusCommand(env),
		serverHealthCommand(env),
	}
	for _, cmd := range commands {
		cmd.Example = cmdutil.Example("server " + cmd.Name())
	}
	return commands
}

func serverStartCommand(env *cmdutil.Env) *cobra.Command {
	var cmd *cobra.Command
	var port uint16
	cmd = daemonctl.ControlCommand(env, "start", "Start the daemon", func(c cmdutil.Control, ctx context.Context) (cmdutil.Outcome, error) {
		if !cmd.Flags().Changed("port") {
			return c.Start(ctx)
		}
		return startOnPort(ctx, env, c, strconv.Itoa(int(port)))
	})
	cmd.Flags().Uint16Var(&port, "port", 0, "the HTTP port, which is saved as the setting; a running daemon moves to it")
	return cmd
}

// startOnPort saves the port, since a service takes no flags and the next start should listen there too.
func startOnPort(ctx context.Context, env *cmdutil.Env, c cmdutil.Control, port string) (cmdutil.Outcome, error) {
	key, _ := configs.Find("port")
	if err := installer.SetSetting(c.Paths.Config, key, port); err != nil {
		return cmdutil.Outcome{}, err
	}
	for _, variable := range key.Variables() {
		_ = os.Unsetenv(variable) // in the daemon that we start, it would win over the flag
	}
	if _, err := env.Reload(ctx); err != nil {
		return cmdutil.Outcome{}, err
	}
	started, err := c.Start(ctx)
	if err != nil {
		return started, err
	}
	status, err := api.DaemonStatus.Call(ctx, env.Client.Daemon(), api.Caller{}, api.None{})
	if err == nil && port != "0" && strconv.Itoa(status.HTTP.Port) != port {
		err = errors.New(started.Text + ", but not on port " + port + ": " +
			cmp.Or(status.HTTP.Problem, "a variable that it was started with sets another; stop it, and try again"))
	}
	started.Text += ", at " + status.HTTP.URL
	return started, err
}

func serverHealthCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "health", Short: "Exit 1 unless the daemon is running and healthy", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := daemonctl.GatherStatus(cmd.Context(), env)
			if err != nil {
				return err
			}
			if !report.Running && !report.Remote {
				report.Healthy, report.Problems = false, append(report.Problems,
					"the daemon is not running; mail works without it, and 'agent-mail start' starts it")
			}
			if report.Healthy {
				return env.Print(report, "ok")
			}
			failures := []error{env.Print(report, "")}
			for _, problem := range report.Problems {
				failures = append(failures, errors.New(problem))
			}
			return errors.Join(failures...)
		},
	}
	env.JSONFlag(cmd)
	return cmd
}
