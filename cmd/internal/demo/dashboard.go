package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/sandbox"
	"agentmail/configs"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/daemon/worktree"
	"agentmail/integrations/shell"
)

// demoDashboard runs a scripted team in a throw-away home until it is interrupted.
func demoDashboard(ctx context.Context, env *cmdutil.Env) (err error) {
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // dying of a closed pipe would leave the daemon behind

	home, err := sandbox.New("")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, home.Remove()) }()
	err = runDemoTeam(interrupted, env, home)
	if interrupted.Err() != nil {
		return nil
	}
	return err
}

func runDemoTeam(ctx context.Context, env *cmdutil.Env, home *sandbox.Home) error {
	paths, err := configs.Locate(func(name string) string { return map[string]string{"AGENT_MAIL_HOME": home.Dir}[name] })
	if err != nil {
		return err
	}
	// Mail counts as stuck after seconds, so that there is soon something to see.
	home = home.With("AGENT_MAIL_HOME="+home.Dir, "AGENT_MAIL_DASHBOARD=true", "AGENT_MAIL_UNSEEN_AFTER=4s")
	running, stop, err := startDemoDaemon(ctx, home, paths)
	if err != nil {
		return err
	}
	defer stop()

	service := (&client.Client{Paths: paths, Patience: time.Minute}).Daemon()
	team := newDemoTeam(&demoStage{ctx: running, service: service, home: home, harnesses: env.Harnesses, copies: worktree.Copies(paths.Copies())})
	team.catchUp()
	if team.err != nil {
		return fmt.Errorf("cannot set the demo's agents to work: %w", team.err)
	}
	url, err := api.OpenDashboard.Call(running, service, api.Caller{}, api.None{})
	if err != nil {
		return err
	}
	here := "AGENT_MAIL_HOME=" + shell.Quote(home.Dir)
	if os.Getenv("AGENT_MAIL_DB_PATH") != "" {
		here += " AGENT_MAIL_DB_PATH=" // it would win
	}
	fmt.Fprintf(env.Out, `agent-mail dashboard → %s

Scripted agents are at work in a throw-away home. Write to one, answer the
question that waits for you, or release the claim that is in someone's way.

  In a terminal:    %[2]s agent-mail top
  Another browser:  %[2]s agent-mail dashboard

Ctrl-C stops them and removes everything.
`, url, here)
	if err := cmdutil.OpenBrowser(url); err != nil {
		env.Note("%v; open the link yourself", err)
	}

	team.live(func(err error) { env.Note("a scripted agent missed its cue: %v", err) })
	return context.Cause(running)
}

// startDemoDaemon runs a daemon as our child. The context ends if it does, and
// stop returns once it has gone.
func startDemoDaemon(ctx context.Context, home *sandbox.Home, paths configs.Paths) (running context.Context, stop func(), err error) {
	exe, err := cmdutil.Executable()
	if err != nil {
		return nil, nil, err
	}
	running, cancel := context.WithCancelCause(ctx)
	var said strings.Builder
	cmd := home.Command(running, home.Dir, exe, "daemon")
	cmd.Stderr, cmd.WaitDelay = &said, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop it
	if err := cmd.Start(); err != nil {
		cancel(err)
		return nil, nil, fmt.Errorf("cannot start the demo's daemon: %w", err)
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = cmd.Wait() // any end that we did not ask for is a failure
		cancel(fmt.Errorf("the demo's daemon has stopped (%s); run the demo again\n%s", cmd.ProcessState, &said))
	}()
	stop = func() {
		cancel(nil)
		<-gone
	}
	if daemon.AwaitListening(running, paths) != nil {
		err = cmp.Or(context.Cause(running), errors.New("the demo's daemon did not start in time; run the demo again"))
		stop()
		return nil, nil, err
	}
	return running, stop, nil
}
