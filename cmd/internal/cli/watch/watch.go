// Package watch has the commands that show what is going on.
// It may import anything but compat and the package above it.
package watch

import (
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/hook"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		hook.StatusLineCommand(env),
		dashboardCommand(env),
		slackDashboardCommand(env),
		topCommand(env),
		statsCommand(env),
		eventsCommand(env),
		productsCommand(env),
	}
}
