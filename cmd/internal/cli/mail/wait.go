package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/claims"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func waitCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ArrivalsRequest
	var paths []string
	timeout := cmdutil.DurationFlag{Value: new(10 * time.Minute)}
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait for new mail, a reply to one message, or a path to be free",
		Long: "Wait for mail or a path, and exit 1 if time runs out. Without --json only a fixed notice is printed,\n" +
			"because some harnesses pass a background command's output on as the user's own words.",
		Example: "  agent-mail wait --reply-to 7 --timeout 5m\n  agent-mail wait --path src/auth/token.go",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(paths) > 0 && req.ReplyTo != 0 {
				return cmdutil.UsageError(cmd, "wait for a reply or for a path, not both")
			}
			if len(paths) > 0 {
				return waitForPaths(cmd.Context(), env, paths, *timeout.Value)
			}
			req.Project = env.ProjectRef()
			return wait(cmd.Context(), env, req, *timeout.Value)
		},
	}
	cmd.Flags().Var(env.MessageID(&req.ReplyTo), "reply-to", "wait for a reply to this message")
	cmd.Flags().StringArrayVar(&paths, "path", nil, "wait until no other agent's claim blocks this path; repeat it for more")
	cmd.Flags().Var(&timeout, "timeout", "how long to wait; 0 is for ever")
	return env.CallerFlags(cmd)
}

func waitForPaths(ctx context.Context, env *cmdutil.Env, typed []string, timeout time.Duration) error {
	paths, err := claims.ClaimPaths(ctx, env, typed)
	if err != nil {
		return err
	}
	req := api.CheckRequest{Acting: api.Acting{Project: env.ProjectRef()}, Paths: paths}
	checked, err := api.Await(ctx, api.CheckPaths, env.Client, env.Caller(ctx, env.Client), req, cmp.Or(timeout, cmdutil.ForEver))
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(checked.Conflicts, api.Conflict.Blocks); at >= 0 {
		// Not render.Conflict, which quotes what the holder wrote.
		c := checked.Conflicts[at]
		return fmt.Errorf("%s is still claimed by %q (%d) after %s; write to it, or raise --timeout", c.Path, c.Claim.Owner.Name, c.Claim.ID, timeout)
	}
	return env.Print(checked, render.Line(fmt.Sprintf("agent-mail: no claim blocks %s now. Claim it before you edit it.", strings.Join(typed, ", "))))
}

func wait(ctx context.Context, env *cmdutil.Env, req api.ArrivalsRequest, timeout time.Duration) error {
	arrived, err := cmdutil.Ask(ctx, env, api.Arrivals, req)
	if err == nil && !arrived.Ready() {
		req.After = new(arrived.Latest)
		arrived, err = api.Await(ctx, api.Arrivals, env.Client, env.Caller(ctx, env.Client), req, cmp.Or(timeout, cmdutil.ForEver))
	}
	switch {
	case err != nil:
		return err
	case !arrived.Ready():
		return fmt.Errorf("nothing arrived in %s; wait again, or raise --timeout", timeout)
	case !env.JSON:
		return env.Print(nil,
			fmt.Sprintf("agent-mail: mail has arrived (id %s). Call check_inbox, or run 'agent-mail inbox --unread', to read it.", render.IDs(arrived.IDs)))
	}
	list := api.MessageList{Messages: []api.Message{}}
	for _, id := range arrived.IDs {
		inbox, err := cmdutil.Ask(ctx, env, api.Fetch, api.InboxRequest{Project: req.Project, ID: id})
		if api.Is(err, api.NotFound) {
			continue // it has just expired or been replaced
		}
		if err != nil {
			return err
		}
		list.Messages, list.Now = append(list.Messages, inbox.Messages...), inbox.Now
	}
	return env.Print(list, "")
}
