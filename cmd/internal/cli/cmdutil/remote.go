package cmdutil

import (
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/configs"
)

// OnDaemonsMachine refuses a command that would act on a store here, which
// nothing uses while the daemon is elsewhere.
func OnDaemonsMachine(cmd *cobra.Command) error {
	if !configs.IsRemote() {
		return nil
	}
	return fmt.Errorf("'%s' belongs on the daemon's machine, and %s says that is elsewhere; run it there, or unset the variable",
		cmd.CommandPath(), configs.URLVariable)
}
