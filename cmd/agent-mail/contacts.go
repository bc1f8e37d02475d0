package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

func (a *app) contactsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "contacts", Short: "Choose who may write to an agent, and answer those who ask", Example: "  agent-mail contacts list", Args: noArguments, RunE: showHelp,
	}
	cmd.AddCommand(
		a.listContactsCommand(), a.requestContactCommand(),
		a.answerContactCommand("accept", "Approve a contact, and deliver the mail that waits for it", true),
		a.answerContactCommand("deny", "Deny a contact, and refuse the mail that waits for it", false),
		a.contactPolicyCommand(),
	)
	return cmd
}

func contactLine(k api.Contact) string {
	line := fmt.Sprintf("%s (%s) → %s (%s): %s", k.From.Name, k.From.Project.Label, k.To.Name, k.To.Project.Label, k.Status)
	if k.Expires != 0 {
		line += " until " + k.Expires.String()
	}
	if k.Held > 0 {
		line += ", with " + render.Count(k.Held, "message") + " waiting"
	}
	if k.Reason != "" {
		line += fmt.Sprintf(" [reason %q]", k.Reason)
	}
	return render.Line(line)
}

func (a *app) listContactsCommand() *cobra.Command {
	return a.callerFlags(&cobra.Command{
		Use: "list", Short: "List an agent's contacts and requests; outside a session, the whole project's", Example: "  agent-mail contacts list --as alice", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := ask(cmd.Context(), a, api.ListContacts, a.projectRef())
			if err != nil {
				return err
			}
			return a.print(list, render.Lines(list.Contacts, "no contacts", contactLine))
		},
	})
}

func (a *app) requestContactCommand() *cobra.Command {
	var req api.ContactRequest
	var theirs string
	cmd := &cobra.Command{
		Use: "request NAME", Short: "Ask an agent for permission to write to it", Args: arguments(1, 1),
		Example: "  agent-mail contacts request bob --as alice --to-project web --reason 'the users API'",
		RunE: func(cmd *cobra.Command, args []string) error {
			req.To, req.Project = args[0], resolve.ProjectRef(theirs)
			asked, err := ask(cmd.Context(), a, api.RequestContact, req)
			if err != nil {
				return err
			}
			return a.print(asked, contactLine(asked))
		},
	}
	f := cmd.Flags()
	f.StringVar(&theirs, "to-project", "", "its project, if the name alone does not say")
	f.StringVar(&req.Reason, "reason", "", "what to tell it")
	f.Var((*spanFlag)(&req.TTL), "ttl", "how long the answer should hold (default 7d)")
	return a.callerFlags(cmd)
}

func (a *app) answerContactCommand(name, short string, accept bool) *cobra.Command {
	req := api.ContactAnswer{Accept: accept}
	var theirs string
	cmd := &cobra.Command{
		Use: name + " NAME", Short: short, Args: arguments(1, 1),
		Long:    short + ".\nNAME need not have asked yet. At a terminal, you can answer --for any agent.",
		Example: "  agent-mail contacts " + name + " alice --for bob",
		RunE: func(cmd *cobra.Command, args []string) error {
			req.From, req.Project = args[0], resolve.ProjectRef(theirs)
			if req.For != "" {
				list, err := ask(cmd.Context(), a, api.ListAgents, api.ListAgentsRequest{Project: a.projectRef(), Name: req.For})
				if err != nil {
					return err
				}
				req.For = list.Agents[0].UID
			}
			answered, err := ask(cmd.Context(), a, api.AnswerContact, req)
			if api.Is(err, api.AgentNotRegistered) && req.For == "" && a.as == "" {
				err = fmt.Errorf("%w\nat a terminal, --for names the agent that you answer for", err)
			}
			if err != nil {
				return err
			}
			return a.print(answered, contactLine(answered))
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.For, "for", "", "the agent that was asked (default: the caller)")
	f.StringVar(&theirs, "from-project", "", "the project of NAME, if the name alone does not say")
	f.Var((*spanFlag)(&req.TTL), "ttl", "how long the answer holds (default: as was asked, or 7d)")
	return a.callerFlags(cmd)
}

func (a *app) contactPolicyCommand() *cobra.Command {
	var req api.AttentionRequest
	return a.attentionCommand(&cobra.Command{
		Use:     "policy [open|auto|contacts_only|block_all]",
		Short:   "Show or set who may write to an agent",
		Example: `  agent-mail contacts policy contacts_only --session "Quiet Lantern"`,
		Args:    arguments(0, 1),
		PreRun: func(_ *cobra.Command, args []string) {
			if len(args) > 0 {
				req.Contact = api.ContactPolicy(args[0])
			}
		},
	}, &req, func(agent api.Agent) string {
		return fmt.Sprintf("%s — contact policy %s", render.Names(agent), agent.Contact)
	})
}
