package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
)

type dashboardOptions struct {
	open bool
	// port is nil unless one was asked for.
	port *int
}

func dashboardCommand(env *cmdutil.Env) *cobra.Command {
	var o dashboardOptions
	var port uint16
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Watch and steer the agents in a browser",
		Long: "Print a link that signs one browser in to the dashboard; it works once, within ten minutes.\n" +
			"The daemon serves it. With no daemon, or with --port, this command does until you stop it.",
		Example: "  agent-mail dashboard --open",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("port") {
				o.port = new(int(port))
			}
			return dashboard(cmd.Context(), env, o)
		},
	}
	cmd.Flags().BoolVar(&o.open, "open", false, "open the link in your browser, and turn the dashboard on if it is off")
	cmd.Flags().Uint16Var(&port, "port", 0, "serve it here, from this command (default: the daemon's port, or with no daemon the next)")
	cmd.Flags().Bool("no-tui", false, "")
	_ = cmd.Flags().MarkHidden("no-tui") // the session bus's, and true of us anyway
	env.JSONFlag(cmd)
	return cmd
}

func dashboard(ctx context.Context, env *cmdutil.Env, o dashboardOptions) error {
	store, err := env.Connect()
	if err != nil {
		return err
	}
	loaded, err := env.LoadConfig()
	if err != nil {
		return err
	}
	store.Warn = nil                                                                  // LoadConfig has warned
	status, _ := api.DaemonStatus.Call(ctx, store.Daemon(), api.Caller{}, api.None{}) // with no answer, we serve
	if !o.open && !loaded.Settings.Dashboard && !status.HTTP.Dashboard {
		return errors.New("the dashboard is off; add --open, or keep it on with 'agent-mail config set dashboard true'")
	}
	if status.HTTP.URL != "" && (o.port == nil || *o.port == status.HTTP.Port) {
		link, err := api.OpenDashboard.Call(ctx, store.Daemon(), api.Caller{}, api.None{})
		if err != nil {
			return err
		}
		return offerLink(ctx, env, link, true, o.open)
	}

	if _, err := api.CheckStore.Call(ctx, store, api.Caller{}, api.None{}); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	server, settings := env.WebServer(store.Paths, slog.New(slog.DiscardHandler)), loaded.Settings
	server.Alone = true
	defer server.Close()
	// The daemon's own port stays free, in case it starts.
	ports := []int{settings.Port + 1, 0}
	if o.port != nil || settings.Port == 0 {
		ports = []int{*cmp.Or(o.port, new(0))}
	}
	for _, settings.Port = range ports {
		server.Serve(store, settings)
		if server.Status().URL != "" {
			break
		}
	}
	link, err := server.OpenDashboard()
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "; ")
		return fmt.Errorf("%s; choose another --port", cause)
	}
	if err := offerLink(ctx, env, link, false, o.open); err != nil {
		return err
	}
	env.Note("serving it from this command; Ctrl-C stops it")
	<-ctx.Done()
	return nil
}

func offerLink(ctx context.Context, env *cmdutil.Env, link string, byDaemon, open bool) error {
	// Whoever has the link can write as the person, so a model is not shown it.
	shown := link
	if me, _ := cmdutil.Ask(ctx, env, api.WhoAmI, api.None{}); me.Agent != nil {
		shown, _, _ = strings.Cut(link, "#")
		env.Note("in an agent's session the link that signs in is not printed; for that, run this in a terminal of your own")
	}
	line := "agent-mail dashboard → " + shown
	if byDaemon {
		line += " (persistent daemon)"
	}
	err := env.Print(struct {
		URL    string `json:"url"`
		Daemon bool   `json:"daemon"`
	}{shown, byDaemon}, line)
	if err == nil && open {
		if err := cmdutil.OpenBrowser(link); err != nil {
			env.Note("%v; open the link yourself", err)
		}
	}
	return err
}
