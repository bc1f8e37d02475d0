package agents

import (
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

func contactsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "contacts", Short: "Choose who may write to an agent, and answer those who ask",
		Example: "  agent-mail contacts list", Args: cmdutil.NoArguments, RunE: cmdutil.ShowHelp,
	}
	cmd.AddCommand(
		listContactsCommand(env), requestContactCommand(env),
		answerContactCommand(env, "accept", "Approve a contact, and deliver the mail that waits for it", true),
		answerContactCommand(env, "deny", "Deny a contact, and refuse the mail that waits for it", false),
		contactPolicyCommand(env),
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

func listContactsCommand(env *cmdutil.Env) *cobra.Command {
	return env.CallerFlags(&cobra.Command{
		Use: "list", Short: "List an agent's contacts and requests; outside a session, the whole project's",
		Example: "  agent-mail contacts list --as alice", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := cmdutil.Ask(cmd.Context(), env, api.ListContacts, env.ProjectRef())
			if err != nil {
				return err
			}
			return env.Print(list, render.Lines(list.Contacts, "no contacts", contactLine))
		},
	})
}

func requestContactCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ContactRequest
	var theirs string
	cmd := &cobra.Command{
		Use: "request NAME", Short: "Ask an agent for permission to write to it", Args: cmdutil.Arguments(1, 1),
		Example: "  agent-mail contacts request bob --as alice --to-project web --reason 'the users API'",
		RunE: func(cmd *cobra.Command, args []string) error {
			req.To, req.Project = args[0], resolve.ProjectRef(theirs)
			asked, err := cmdutil.Ask(cmd.Context(), env, api.RequestContact, req)
			if err != nil {
				return err
			}
			return env.Print(asked, contactLine(asked))
		},
	}
	f := cmd.Flags()
	f.StringVar(&theirs, "to-project", "", "its project, if the name alone does not say")
	f.StringVar(&req.Reason, "reason", "", "what to tell it")
	f.Var((*cmdutil.SpanFlag)(&req.TTL), "ttl", "how long the answer should hold (default 7d)")
	return env.CallerFlags(cmd)
}

func answerContactCommand(env *cmdutil.Env, name, short string, accept bool) *cobra.Command {
	req := api.ContactAnswer{Accept: accept}
	var theirs string
	cmd := &cobra.Command{
		Use: name + " NAME", Short: short, Args: cmdutil.Arguments(1, 1),
		Long:    short + ".\nNAME need not have asked yet. At a terminal, you can answer --for any agent.",
		Example: "  agent-mail contacts " + name + " alice --for bob",
		RunE: func(cmd *cobra.Command, args []string) error {
			req.From, req.Project = args[0], resolve.ProjectRef(theirs)
			if req.For != "" {
				list, err := cmdutil.Ask(cmd.Context(), env, api.ListAgents, api.ListAgentsRequest{Project: env.ProjectRef(), Name: req.For})
				if err != nil {
					return err
				}
				req.For = list.Agents[0].UID
			}
			answered, err := cmdutil.Ask(cmd.Context(), env, api.AnswerContact, req)
			if api.Is(err, api.AgentNotRegistered) && req.For == "" && env.As == "" {
				err = fmt.Errorf("%w\nat a terminal, --for names the agent that you answer for", err)
			}
			if err != nil {
				return err
			}
			return env.Print(answered, contactLine(answered))
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.For, "for", "", "the agent that was asked (default: the caller)")
	f.StringVar(&theirs, "from-project", "", "the project of NAME, if the name alone does not say")
	f.Var((*cmdutil.SpanFlag)(&req.TTL), "ttl", "how long the answer holds (default: as was asked, or 7d)")
	return env.CallerFlags(cmd)
}

func contactPolicyCommand(env *cmdutil.Env) *cobra.Command {
	var req api.AttentionRequest
	return attentionCommand(env, &cobra.Command{
		Use:     "policy [open|auto|contacts_only|block_all]",
		Short:   "Show or set who may write to an agent",
		Example: `  agent-mail contacts policy contacts_only --session "Quiet Lantern"`,
		Args:    cmdutil.Arguments(0, 1),
		PreRun: func(_ *cobra.Command, args []string) {
			if len(args) > 0 {
				req.Contact = api.ContactPolicy(args[0])
			}
		},
	}, &req, func(agent api.Agent) string {
		return fmt.Sprintf("%s — contact policy %s", render.Names(agent), agent.Contact)
	})
}
