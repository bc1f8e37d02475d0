// Package daemonctl has the commands that run and control the daemon.
// It may import anything but compat and the package above it.
package daemonctl

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/hook"
	"agentmail/cmd/internal/cli/storage"
	"agentmail/configs"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
	"agentmail/integrations/notify"
	"agentmail/integrations/wake"
	"agentmail/integrations/weft"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		ControlCommand(env, "start", "Start the daemon", cmdutil.Control.Start),
		ControlCommand(env, "stop", "Stop the daemon; mail goes on working without it", cmdutil.Control.Stop),
		ControlCommand(env, "restart", "Stop the daemon and start it again", cmdutil.Control.Restart),
		GracefulCommand(env), StatusCommand(env), logsCommand(env), foregroundCommand(env),
	}
}

func foregroundCommand(env *cmdutil.Env) *cobra.Command {
	var asService bool
	cmd := &cobra.Command{
		Use: "daemon", Short: "Run the daemon in the foreground", Example: "  agent-mail daemon", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asService {
				if err := takeOver(cmd.Context()); err != nil {
					return err
				}
			}
			return RunDaemon(env, cmd, func(server *web.Server) daemon.Web { return server })
		},
	}
	cmd.Flags().BoolVar(&asService, "service", false, "")
	_ = cmd.Flags().MarkHidden("service") // it is for our own service definitions
	return cmd
}

// takeOver prepares a service's daemon. One that was started detached, before anyone had logged in, gives way to it.
func takeOver(ctx context.Context) error {
	paths, err := cmdutil.Locate()
	if err != nil {
		return err
	}
	network := configs.SavedNetwork(paths)
	if err := daemon.Stop(ctx, paths); err != nil || len(network) == 0 {
		return err
	}
	// Go has read the proxy variables already, and does so only once.
	return syscall.Exec(os.Args[0], []string{os.Args[0], "daemon"}, append(network, os.Environ()...))
}

// RunDaemon runs until it is signalled. Wrap may change how HTTP is served.
func RunDaemon(env *cmdutil.Env, cmd *cobra.Command, wrap func(*web.Server) daemon.Web) error {
	if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
		return err
	}
	paths, err := cmdutil.Locate()
	if err != nil {
		return err
	}
	file, err := daemon.OpenLog(paths)
	if err != nil {
		return err
	}
	defer file.Close()
	var to io.Writer = file
	if cmdutil.IsTerminal(env.Errs) {
		to = io.MultiWriter(env.Errs, file)
	}
	log := slog.New(slog.NewTextHandler(to, nil))

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	err = daemon.Run(ctx, daemon.Options{
		Paths: paths, Version: env.Version, Log: log, Profile: env.Harnesses.Profile, Reload: reload, Relay: hook.Relay(env.Harnesses),
		Plugins: []api.Plugin{daemon.ActivityLog{Log: log}, wake.Plugin{Table: env.Harnesses, Log: log}},
		Runners: []api.Runner{weft.Runner{Config: paths.Config, Log: log}},
		Optional: func(s configs.Settings) ([]api.Plugin, []api.Runner) {
			plugins, runners := slackExtensions(s, log)
			return plugins, slices.Concat(runners, notify.Runners(s, log), storage.ArchiveRunners(s, log), linkRunners(s, env.Version, log))
		},
		Web: wrap(env.WebServer(paths, log)),
	})
	if err != nil {
		log.Error("exiting", "error", err)
	}
	return err
}

// ControlCommand is a command that starts, stops or signals the daemon.
func ControlCommand(env *cmdutil.Env, name, short string, action func(cmdutil.Control, context.Context) (cmdutil.Outcome, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: "  agent-mail " + name, Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
				return err
			}
			c, err := cmdutil.NewControl()
			if err == nil {
				err = env.Confinement(c.Paths)
			}
			if err != nil {
				return err
			}
			if name != "stop" && name != "graceful" { // the daemon itself warns of a reload
				_, _ = env.LoadConfig() // for its warnings; the action reports an error
			}
			done, err := action(c, cmd.Context())
			if err != nil {
				return err
			}
			return env.Print(done, done.Text)
		},
	}
	env.JSONFlag(cmd)
	return cmd
}

// GracefulCommand has the daemon read its settings again.
func GracefulCommand(env *cmdutil.Env) *cobra.Command {
	return ControlCommand(env, "graceful", "Have the daemon read its settings again", func(_ cmdutil.Control, ctx context.Context) (cmdutil.Outcome, error) {
		running, err := env.Reload(ctx)
		if err == nil && !running {
			err = errors.New("daemon not running; commands read the settings themselves, and 'agent-mail start' starts it")
		}
		return cmdutil.Outcome{Running: true, Text: "daemon reloaded its settings"}, err
	})
}
