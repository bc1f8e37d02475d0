package agents

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/client"
)

func machinesCommand(env *cmdutil.Env) *cobra.Command {
	list := func(name, short, example string) *cobra.Command {
		cmd := &cobra.Command{Use: name, Short: short, Example: example, Args: cmdutil.NoArguments, RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := GatherLink(cmd.Context(), env)
			if err != nil {
				return err
			}
			if !env.Client.Direct() && !configs.IsRemote() {
				_, _ = env.LoadConfig() // its warnings say why nothing is shared, and the daemon only logs them
			}
			return env.Print(report, report.text())
		}}
		env.JSONFlag(cmd)
		return cmd
	}
	cmd := list("machines", "Link this machine to others, through a NATS server",
		"  agent-mail machines link nats://devbox:4222 --name laptop\n  agent-mail machines list")
	cmd.AddCommand(linkMachineCommand(env), unlinkMachineCommand(env),
		list("list", "Show the link, the other machines and the backlog", "  agent-mail machines list"))
	return cmd
}

// A LinkReport is this machine's link, and what it knows of the others.
type LinkReport struct {
	api.LinkStatus
	api.MachineList
}

// GatherLink asks the daemon, and with none goes by the settings.
func GatherLink(ctx context.Context, env *cmdutil.Env) (r LinkReport, err error) {
	store, err := env.Connect()
	if err != nil {
		return r, err
	}
	r.LinkStatus, err = api.GetLink.Call(ctx, store.Daemon(), api.Caller{}, api.None{})
	if errors.Is(err, client.ErrNoDaemon) || api.Is(err, api.VersionSkew) {
		loaded, _ := configs.Load(store.Paths.Config) // the next request reports a bad setting
		if s := loaded.Settings; s.NATSURL != "" {
			r.LinkStatus = api.LinkStatus{
				Linked:  true,
				Machine: s.Machine(),
				Server:  s.NATSServer(),
				Problem: "the link needs the daemon; run 'agent-mail restart'",
			}
		}
	} else if err != nil {
		return r, err
	}
	r.MachineList, err = api.ListMachines.Call(ctx, store, api.Caller{}, api.None{})
	return r, err
}

func (r LinkReport) text() string {
	if !r.Linked {
		return "not linked; 'agent-mail machines link URL' links this machine to others"
	}
	return strings.Join(r.Lines(), "\n")
}

func (r LinkReport) Lines() []string {
	state := "connected"
	if !r.Connected {
		state = "down"
	}
	lines := []string{fmt.Sprintf("link: %s, to %s as %s", state, r.Server, r.Machine)}
	if r.Problem != "" {
		lines = append(lines, "  problem: "+render.Line(r.Problem))
	}
	if len(r.Shared) == 0 {
		lines = append(lines, "  shared: nothing yet; a project is shared once an agent runs in it, if it has a git remote or a named marker")
	} else {
		lines = append(lines, "  shared: "+render.Line(strings.Join(r.Shared, ", ")))
	}
	if len(r.Machines) == 0 {
		lines = append(lines, "  no other machine yet; run 'agent-mail machines link' on one")
	}
	for _, m := range r.Machines {
		lines = append(lines, "  "+render.Machine(m, r.Now))
	}
	return lines
}
