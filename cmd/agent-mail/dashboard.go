package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
	"agentmail/integrations/mcp"
	"agentmail/integrations/resolve"
)

func newWebServer(paths configs.Paths, log *slog.Logger) *web.Server {
	return &web.Server{Paths: paths, Version: version, Log: log, Resolve: resolve.ProjectRef, Tools: mcp.NewHTTPServer(toolOptions())}
}

type dashboardOptions struct {
	open bool
	// port is nil unless one was asked for.
	port *int
}

func (a *app) dashboardCommand() *cobra.Command {
	var o dashboardOptions
	var port uint16
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Watch and steer the agents in a browser",
		Long: "Print a link that signs one browser in to the dashboard; it works once, within ten minutes.\n" +
			"The daemon serves it. With no daemon, or with --port, this command does until you stop it.",
		Example: "  agent-mail dashboard --open",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := onDaemonsMachine(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("port") {
				o.port = new(int(port))
			}
			return a.dashboard(cmd.Context(), o)
		},
	}
	cmd.Flags().BoolVar(&o.open, "open", false, "open the link in your browser, and turn the dashboard on if it is off")
	cmd.Flags().Uint16Var(&port, "port", 0, "serve it here, from this command (default: the daemon's port, or with no daemon the next)")
	cmd.Flags().Bool("no-tui", false, "")
	_ = cmd.Flags().MarkHidden("no-tui") // the session bus's, and true of us anyway
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) dashboard(ctx context.Context, o dashboardOptions) error {
	store, err := a.connect()
	if err != nil {
		return err
	}
	loaded, err := a.loadConfig()
	if err != nil {
		return err
	}
	store.Warn = nil                                                                  // loadConfig has
	status, _ := api.DaemonStatus.Call(ctx, store.Daemon(), api.Caller{}, api.None{}) // with no answer, we serve
	if !o.open && !loaded.Settings.Dashboard && !status.HTTP.Dashboard {
		return errors.New("the dashboard is off; add --open, or keep it on with 'agent-mail config set dashboard true'")
	}
	if status.HTTP.URL != "" && (o.port == nil || *o.port == status.HTTP.Port) {
		link, err := api.OpenDashboard.Call(ctx, store.Daemon(), api.Caller{}, api.None{})
		if err != nil {
			return err
		}
		return a.offerLink(ctx, link, true, o.open)
	}

	if _, err := api.CheckStore.Call(ctx, store, api.Caller{}, api.None{}); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	server, settings := newWebServer(store.Paths, slog.New(slog.DiscardHandler)), loaded.Settings
	defer server.Close()
	// The daemon's own port stays free, in case it starts.
	ports := []int{settings.Port + 1, 0}
	if o.port != nil || settings.Port == 0 {
		ports = []int{*cmp.Or(o.port, new(0))}
	}
	for _, settings.Port = range ports {
		if server.Serve(store, settings); server.Status().URL != "" {
			break
		}
	}
	link, err := server.OpenDashboard()
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "; ")
		return fmt.Errorf("%s; choose another --port", cause)
	}
	if err := a.offerLink(ctx, link, false, o.open); err != nil {
		return err
	}
	a.note("serving it from this command; Ctrl-C stops it")
	<-ctx.Done()
	return nil
}

func (a *app) offerLink(ctx context.Context, link string, byDaemon, open bool) error {
	// Whoever has the link can write as the person, so a model is not shown it.
	shown := link
	if me, _ := ask(ctx, a, api.WhoAmI, api.None{}); me.Agent != nil {
		shown, _, _ = strings.Cut(link, "#")
		a.note("in an agent's session the link that signs in is not printed; for that, run this in a terminal of your own")
	}
	line := "agent-mail dashboard → " + shown
	if byDaemon {
		line += " (persistent daemon)"
	}
	err := a.print(struct {
		URL    string `json:"url"`
		Daemon bool   `json:"daemon"`
	}{shown, byDaemon}, line)
	if err == nil && open {
		if err := openBrowser(link); err != nil {
			a.note("%v; open the link yourself", err)
		}
	}
	return err
}

// openBrowser asks the user's browser to show a page. Some openers return at
// once and others are the browser itself, so only an early failure is one.
func openBrowser(url string) error {
	opener := []string{"xdg-open"}
	if chosen, _, _ := strings.Cut(os.Getenv("BROWSER"), ":"); strings.TrimSpace(chosen) != "" {
		opener = strings.Fields(strings.ReplaceAll(chosen, "%s", ""))
	} else if runtime.GOOS == "darwin" {
		opener = []string{"open"}
	}
	cmd := exec.Command(opener[0], append(opener[1:], url)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // our Ctrl-C must not close it
	err := cmd.Start()
	if err == nil {
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		select {
		case err = <-ended:
		case <-time.After(time.Second):
		}
	}
	if err != nil {
		return fmt.Errorf("cannot open a browser with %s (%w)", opener[0], err)
	}
	return nil
}
