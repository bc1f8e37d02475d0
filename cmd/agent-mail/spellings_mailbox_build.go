package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/mailbox"
	"agentmail/integrations/shell"
)

// A buildEnv holds the variables by which a script keeps one agent's build apart from another's.
type buildEnv map[string]string

func (env buildEnv) pairs(quote func(string) string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+quote(env[name]))
	}
	return pairs
}

// buildEnv takes --agent as it is given, since a script need not have registered.
func (a *app) buildEnv(ctx context.Context, desk mailbox.Desk) (buildEnv, error) {
	me, site, err := desk.Identify(ctx, mailbox.By{In: a.byFlags().In})
	if err != nil {
		return nil, err
	}
	project, err := desk.EnsureProject(ctx, mailbox.ProjectArgs{HumanKey: a.project})
	agent := a.as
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

func (a *app) buildFlags(cmd *cobra.Command) {
	a.agentFlag(cmd)
	cmd.Flags().StringVar(&a.project, "path", "", "the same as --project")
}

func (a *app) buildEnvCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "env", Short: "Print a build's variables, quoted for a shell", Example: example("amctl env --path . --agent GreenCastle")}
	a.buildFlags(cmd)
	return deskCommand(a, cmd, a.buildEnv, func(env buildEnv) string {
		return render.Lines(env.pairs(shell.Quote), "", render.Line)
	})
}

func (a *app) amRunCommand() *cobra.Command {
	req := api.AcquireRequest{Kind: api.BuildSlot, TTL: mailbox.UsualTTL}
	cmd := &cobra.Command{
		Use:     "am-run SLOT -- COMMAND...",
		Short:   "Run a command with a build's variables, holding the slot if it is free",
		Long:    "Run a command with the variables of 'amctl env' and BUILD_SLOT. If another holds the slot, warn and run without it.",
		Example: example("am-run frontend-build -- npm run dev"),
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			child, err := a.slotAndChild(cmd, args, &req)
			if err != nil {
				return err
			}
			desk, err := a.mailboxDesk(ctx)
			if err != nil {
				return err
			}
			env, err := a.buildEnv(ctx, desk)
			if err != nil {
				return err
			}
			env["BUILD_SLOT"] = req.Key
			child.Env = append(os.Environ(), env.pairs(func(value string) string { return value })...)
			req.Acting, a.as = api.Acting{Project: a.projectRef(), Owner: a.as}, "" // an owner needs no registering
			got, err := ask(ctx, a, api.Acquire, req)
			if err != nil {
				return err
			}
			for _, conflict := range got.Conflicts {
				a.note("warning: running without the slot: %s", render.Conflict(conflict, got.Now))
			}
			if got.Ready() {
				defer a.keepSlot(ctx, api.Selection{Acting: req.Acting, IDs: []int64{got.Claim.ID}}, req.TTL)()
			}
			return supervise(child)
		},
	}
	a.projectFlag(cmd)
	a.buildFlags(cmd)
	cmd.Flags().BoolVar(&req.Shared, "shared", false, "run beside other shared holders")
	cmd.Flags().Var((*spanFlag)(&req.TTL), "ttl", "how long the slot lasts if renewing it stops (default 1h)")
	return cmd
}
