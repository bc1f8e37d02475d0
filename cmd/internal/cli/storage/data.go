// Package storage has the commands that work on the store as a whole.
// It may import anything but compat and the package above it.
package storage

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/data"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		backupCommand(env), RestoreCommand(env), shareCommand(env), pruneCommand(env), ResetCommand(env), archiveCommand(env),
	}
}

// onStore runs a command on this machine's store as a whole.
func onStore(env *cmdutil.Env, run func(*cobra.Command, *data.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		paths, err := cmdutil.Locate()
		if err = cmp.Or(cmdutil.OnDaemonsMachine(cmd), err, env.Confinement(paths)); err != nil {
			return err
		}
		// An interrupted command still removes its scratch copy of the mail. A second signal ends it at once.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		context.AfterFunc(ctx, stop)
		cmd.SetContext(ctx)
		store := data.Open(paths.Database)
		defer store.Close()
		return run(cmd, store, args)
	}
}
