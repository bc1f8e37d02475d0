package compat

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/mcp/tool"
)

func ackCommands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		acksCommand(env, "pending", "List all unacknowledged mail", "", 0),
		acksCommand(env, "overdue", "List unacknowledged mail that is older than --ttl-minutes", "ttl-minutes", 60),
		acksCommand(env, "remind", "List unacknowledged mail that is older than --min-age-minutes; this sends nothing", "min-age-minutes", 30),
	}
}

// acksCommand lists unacknowledged mail that is at least as old as a flag says, if it has that flag.
func acksCommand(env *cmdutil.Env, name, short, ageFlag string, minutes uint32) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " [PROJECT [AGENT]]", Short: short,
		Example: cmdutil.Example("acks " + name + " ~/code/app GreenCastle"), Args: positions(&env.Project, &env.As),
	}
	agentFlag(env, cmd)
	limit := cmd.Flags().Int("limit", tool.DefaultLimit, "show at most this many messages")
	if ageFlag != "" {
		cmd.Flags().Uint32Var(&minutes, ageFlag, minutes, "only mail that is at least this old")
	}
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Page, error) {
		filter := api.MailFilter{Unanswered: true}
		if minutes > 0 {
			filter.Until = minutesFromNow(-int64(minutes))
		}
		return client.Select(ctx, byFlags(env), filter, *limit, false)
	}, pageText("nothing to acknowledge"))
}

func minutesFromNow(minutes int64) api.Time {
	return api.At(time.UnixMilli(time.Now().UnixMilli() + minutes*time.Minute.Milliseconds()))
}
