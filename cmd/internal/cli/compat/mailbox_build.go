package compat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/claims"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/shell"
)

// A buildEnv holds the variables by which a script keeps one agent's build apart from another's.
type buildEnv map[string]string

func (variables buildEnv) pairs(quote func(string) string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		pairs = append(pairs, name+"="+quote(variables[name]))
	}
	return pairs
}

// buildVariables takes --agent as it is given, since a script need not have registered.
func buildVariables(ctx context.Context, env *cmdutil.Env, client mailbox.Client) (buildEnv, error) {
	me, site, err := client.Identify(ctx, mailbox.By{In: byFlags(env).In})
	if err != nil {
		return nil, err
	}
	project, err := client.EnsureProject(ctx, mailbox.ProjectArgs{HumanKey: env.Project})
	agent := cmp.Or(env.As, rememberedName(ctx, client, byFlags(env).In))
	if agent == "" && me.Agent != nil {
		agent = mailbox.AgentOf(*me.Agent).Name
	}
	out, _ := exec.CommandContext(ctx, "git", "-C", site.Place.Checkout, "branch", "--show-current").Output() // outside git there is none
	branch := strings.TrimSpace(string(out))
	key := sha256.Sum256([]byte(strings.Join([]string{site.Place.Checkout, agent, branch}, "\x00")))
	return buildEnv{
		"AGENT_NAME": agent, "PROJECT_KEY": project.HumanKey, "PROJECT_SLUG": project.Slug, "BRANCH": branch, "CACHE_KEY": fmt.Sprintf("%s-%.6x", project.Slug, key),
	}, err
}

func buildFlags(env *cmdutil.Env, cmd *cobra.Command) {
	agentFlag(env, cmd)
	cmd.Flags().StringVar(&env.Project, "path", "", "the same as --project")
}

func buildEnvCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "env",
		Short:   "Print a build's variables, quoted for a shell",
		Example: cmdutil.Example("amctl env --path . --agent GreenCastle"),
	}
	buildFlags(env, cmd)
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (buildEnv, error) {
		return buildVariables(ctx, env, client)
	}, func(variables buildEnv) string {
		return render.Lines(variables.pairs(shell.Quote), "", render.Line)
	})
}

func amRunCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.BuildSlot, TTL: mailbox.UsualTTL}
	cmd := &cobra.Command{
		Use:     "am-run SLOT -- COMMAND...",
		Short:   "Run a command with a build's variables, holding the slot if it is free",
		Long:    "Run a command with the variables of 'amctl env' and BUILD_SLOT. If another holds the slot, warn and run without it.",
		Example: cmdutil.Example("am-run frontend-build -- npm run dev"),
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			child, err := claims.SlotAndChild(env, cmd, args, &req)
			if err != nil {
				return err
			}
			client, err := mailboxClient(ctx, env)
			if err != nil {
				return err
			}
			variables, err := buildVariables(ctx, env, client)
			if err != nil {
				return err
			}
			variables["BUILD_SLOT"] = req.Key
			child.Env = append(os.Environ(), variables.pairs(func(value string) string { return value })...)
			req.Acting, env.As = api.Acting{Project: env.ProjectRef(), Owner: env.As}, "" // an owner needs no registering
			got, err := cmdutil.Ask(ctx, env, api.Acquire, req)
			if err != nil {
				return err
			}
			for _, conflict := range got.Conflicts {
				env.Note("warning: running without the slot: %s", render.Conflict(conflict, got.Now))
			}
			if got.Ready() {
				defer claims.KeepSlot(ctx, env, api.Selection{Acting: req.Acting, IDs: []int64{got.Claim.ID}}, req.TTL)()
			}
			return claims.Supervise(child)
		},
	}
	projectFlag(env, cmd)
	buildFlags(env, cmd)
	cmd.Flags().BoolVar(&req.Shared, "shared", false, "run beside other shared holders")
	cmd.Flags().Var((*cmdutil.SpanFlag)(&req.TTL), "ttl", "how long the slot lasts if renewing it stops (default 1h)")
	return cmd
}
