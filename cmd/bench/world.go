package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"agentmail/cmd/internal/sandbox"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/daemon/local"
)

// A world is a home with a seeded store and a running daemon.
type world struct {
	size
	ctx    context.Context
	binary string
	home   *sandbox.Home
	paths  configs.Paths
	// checkout is a working tree of agent 0's project.
	checkout string
	hosts    []api.Process
	daemon   api.Service

	claimed bool
	sent    int
}

// startHosts starts a process for each live agent's harness. This process plays
// the harnesses of agent 0 and its neighbour, whose hooks it runs.
func startHosts(ctx context.Context) (hosts []api.Process, stop func(), err error) {
	// They end when the pipe closes, so none outlives us.
	input, hold, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer input.Close()
	var started []*exec.Cmd
	stop = func() {
		_ = hold.Close() // nothing was written to it
		for _, cmd := range started {
			_ = cmd.Wait() // how it ended does not matter
		}
	}
	for agent := range live {
		pid := os.Getpid()
		if agent != 0 && agent != neighbour {
			cmd := exec.CommandContext(ctx, "cat")
			cmd.Stdin = input
			if err := cmd.Start(); err != nil {
				stop()
				return nil, nil, err
			}
			started, pid = append(started, cmd), cmd.Process.Pid
		}
		host, _ := local.Find(pid)
		hosts = append(hosts, api.Process(host))
	}
	return hosts, stop, nil
}

// neighbour is a live agent in agent 0's project, with no mail waiting.
const neighbour = projects

func newWorld(ctx context.Context, binary string, s size, hosts []api.Process, seeds string) (*world, error) {
	home, err := sandbox.New("")
	if err != nil {
		return nil, err
	}
	w := &world{size: s, ctx: ctx, binary: binary, home: home, checkout: home.Path("app"), hosts: hosts}
	w.paths, err = configs.Locate(func(name string) string { return map[string]string{"HOME": home.Dir}[name] })
	w.daemon = (&client.Client{Paths: w.paths}).Daemon()
	for _, step := range []func() error{
		home.Command(ctx, home.Dir, "git", "init", "--quiet", "app").Run,
		func() error {
			return os.WriteFile(home.Path("app", ".agent-mail-project"), []byte(projectKey(0)), 0o600)
		},
		w.command("", "set", "config", "set", "message_rate_limit_per_minute", "0"),
		w.command("", "set", "config", "set", "wake_budget", "0"),
		func() error { return w.fill(seeds) },
		w.command("", "started", "start"),
		w.resume,
	} {
		if err == nil {
			err = step()
		}
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *world) close() {
	w.ctx = context.WithoutCancel(w.ctx)
	if err := errors.Join(w.stopDaemon(), w.home.Remove()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

func (w *world) stopDaemon() error { return w.command("", "daemon", "stop")() }

// caller is a live agent's session. Agent 0 is a Claude Code window, and the rest are Codex threads.
func (w *world) caller(agent int) api.Caller {
	s := &api.Session{Harness: "codex", ID: sessionID(agent), Host: w.hosts[agent]}
	if agent == 0 {
		s.Harness, s.Window = "claude", true
	}
	return api.Caller{Place: api.Place{Project: projectKey(agent), Checkout: w.checkout}, Session: s}
}

// prompt starts a turn of an agent's, and so tells it of its mail.
func (w *world) prompt(agent int) error {
	_, err := api.Attend.Call(w.ctx, w.daemon, w.caller(agent), api.AttendRequest{Moment: api.Prompt})
	return err
}

// resume brings the live agents online.
func (w *world) resume() error {
	for agent := range live {
		if err := w.prompt(agent); err != nil {
			return err
		}
	}
	overview, err := api.GetOverview.Call(w.ctx, w.daemon, api.Caller{}, api.OverviewRequest{})
	if got := overview.Totals; err == nil && (got.Projects != projects || got.Agents != live || got.Messages != w.messages) {
		err = fmt.Errorf("the store of %s was seeded with %+v", w.size, got)
	}
	return err
}

func (w *world) send(from, to int, body string) error { return w.sendTo(from, sessionID(to), body) }

func (w *world) sendTo(from int, address, body string) error {
	sent, err := api.Send.Call(w.ctx, w.daemon, w.caller(from), api.SendRequest{To: []string{address}, Body: body})
	if err == nil && sent.Duplicate != "" {
		err = errors.New("a send was taken for a repeat")
	}
	return err
}

// freshBody is one that the duplicate window lets through.
func (w *world) freshBody() string {
	w.sent++
	return fmt.Sprintf("Step %d of the refactoring is done; please rebase before you touch the parser.", w.sent)
}

// command returns a function that runs the binary and checks what it prints, so
// that a hook which gives up early cannot pass for a fast one.
func (w *world) command(stdin, want string, args ...string) func() error {
	return w.program(w.binary, stdin, want, args...)
}

func (w *world) program(path, stdin, want string, args ...string) func() error {
	return func() error {
		cmd := w.home.Command(w.ctx, w.checkout, path, args...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) || (want == "" && len(out) > 0) {
			return errors.Join(fmt.Errorf("%s printed %.300q, not %q", cmd.Args, out, want), err)
		}
		return nil
	}
}
