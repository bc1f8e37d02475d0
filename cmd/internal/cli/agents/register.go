package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func registerCommand(env *cmdutil.Env) *cobra.Command {
	var req api.RegisterRequest
	var decline []string
	var autoRespond bool
	cmd := &cobra.Command{
		Use:   "register [--id NAME]",
		Short: "Name the calling session, or make an agent",
		Long: "Inside a session, give it a name of your choice; its generated one keeps working. Outside one, or with\n" +
			"--detached, make an agent that scripts can act as. Sessions never need to register.\n" +
			"Registering again changes only what is given.",
		Example: cmdutil.Example("agents register --id alice --role reviewer", "agents register --id alice --status away --decline broadcasts,low"),
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			wanted, err := declining(decline)
			if err != nil {
				return err
			}
			req.Project = env.ProjectRef()
			if !req.Detached {
				req.Name = cmp.Or(req.Name, env.As)
			}
			agent, err := cmdutil.Ask(cmd.Context(), env, api.Register, req)
			// Preferences are replaced whole, so what no flag gives has to be known first.
			if given := cmd.Flags().Changed; err == nil && (given("decline") || given("auto-respond")) {
				if !given("decline") {
					wanted = agent.Preferences
				}
				wanted.AutoRespond = autoRespond || (agent.Preferences.AutoRespond && !given("auto-respond"))
				agent, err = cmdutil.Ask(cmd.Context(), env, api.Register,
					api.RegisterRequest{Project: req.Project, Name: agent.Name, Detached: req.Detached, Preferences: &wanted})
			}
			if err != nil {
				return err
			}
			return env.Print(agent, render.Line(fmt.Sprintf("registered %s (%s) in %s", agent.Name, agent.FullName, agent.Project.Key)))
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Name, "id", "", "one word of up to 32 letters, digits, -, _ and . (default: generated)")
	f.StringVar(&req.Role, "role", "", "its role, such as reviewer")
	f.StringSliceVar(&req.Capabilities, "capability", nil, "something that it can do; may be repeated")
	f.StringVar(&req.Task, "task", "", "what it is working on")
	f.StringVar(&req.Nickname, "name", "", "a display name, which is also an address")
	f.StringVar(&req.Status, "status", "", "a status of its own, such as reviewing")
	f.StringSliceVar(&decline, "decline", nil, "all the mail that it declines: direct, broadcasts, low, normal, high, urgent, or none")
	f.BoolVar(&autoRespond, "auto-respond", false, "shown to others; nothing is sent")
	f.BoolVar(&req.Detached, "detached", false, "make an agent apart from the calling session")
	return env.CallerFlags(cmd)
}

// declined lists what an agent declines, in the words of --decline.
func declined(p api.Preferences) (words []string) {
	if p.NoDirect {
		words = append(words, "direct")
	}
	if p.NoBroadcasts {
		words = append(words, "broadcasts")
	}
	for _, importance := range p.NoImportances {
		words = append(words, string(importance))
	}
	return words
}

// declining is the reverse of [declined].
func declining(words []string) (p api.Preferences, err error) {
	for _, word := range words {
		switch word = strings.ToLower(strings.TrimSpace(word)); {
		case word == "none":
		case word == "direct":
			p.NoDirect = true
		case word == "broadcasts" || word == api.Broadcast:
			p.NoBroadcasts = true
		case api.Importance(word).Rank() < 0:
			return p, fmt.Errorf("--decline takes direct, broadcasts, low, normal, high, urgent or none, not %q", word)
		case !slices.Contains(p.NoImportances, api.Importance(word)):
			p.NoImportances = append(p.NoImportances, api.Importance(word))
		}
	}
	return p, nil
}
