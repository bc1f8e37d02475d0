package agents

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/core"
)

func takeoverCommand(env *cmdutil.Env) *cobra.Command {
	return env.CallerFlags(&cobra.Command{
		Use:   "takeover NAME",
		Short: "Carry on an ended agent's work: its mail, claims, leases and uncommitted changes",
		Long: "Give the calling session what another agent has left, and print it. Mail to the old name then comes here too.\n" +
			"To hand on the work of an agent that is still running, run this at a terminal, with --as for the agent that gets it.",
		Example: cmdutil.Example(`takeover "Quiet Lantern"`, `takeover "Quiet Lantern" --as "Ready Cloud"`),
		Args:    cmdutil.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			got, err := cmdutil.Ask(cmd.Context(), env, api.TakeOver, api.TakeOverRequest{Project: env.ProjectRef(), Name: args[0]})
			if err != nil {
				return err
			}
			if got.Unread > 0 {
				// Mail that the person reads for an agent must stay new to that agent.
				read := map[bool]api.Op[api.InboxRequest, api.Inbox]{true: api.Fetch, false: api.Peek}[env.As == ""]
				inbox, err := cmdutil.Ask(cmd.Context(), env, read, api.InboxRequest{Unread: true, Limit: 20})
				if err != nil {
					return err
				}
				got.Messages = inbox.Messages
			}
			return env.Print(got, inheritanceText(got))
		},
	})
}

func inheritanceText(got api.Inheritance) string {
	const mostChanges = 50
	lines := []string{render.Line(fmt.Sprintf("%s has taken over from %s, and gets its mail from now on.", got.To, got.From))}
	section := func(title string, rows []string) {
		if len(rows) > 0 {
			lines = append(append(lines, "", title), rows...)
		}
	}
	section("Claims and leases:", render.Each(got.Claims, render.Claim))
	section(render.Count(len(got.Changes), "uncommitted or lost change")+" ('agent-mail changes --mine --patch' shows the lines):",
		render.Each(got.Changes[:min(len(got.Changes), mostChanges)], func(c api.Change) string {
			return render.Change(c, got.Now) + ", in " + render.Line(c.Checkout)
		}))
	section("Mail that is unread or unanswered:", core.Brief().Rows(got.Messages, got.Now))
	return strings.Join(lines, "\n")
}
