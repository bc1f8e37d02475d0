package storage

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api/render"
	"agentmail/daemon/data"
)

func pruneCommand(env *cmdutil.Env) *cobra.Command {
	var olderThan string
	var dryRun bool
	cmd := &cobra.Command{
		Use: "prune --older-than TIME", Short: "Delete old mail that has been dealt with",
		Long:    "Delete old mail, and give its space back. Mail that anyone has yet to mark read, or to acknowledge, is kept.",
		Example: "  agent-mail prune --older-than 90d --dry-run", Args: cmdutil.NoArguments,
		RunE: onStore(env, func(cmd *cobra.Command, store *data.Store, _ []string) error {
			if olderThan == "" {
				return cmdutil.UsageError(cmd, "--older-than is required")
			}
			age, err := configs.ParseAge(olderThan)
			if err != nil {
				return cmdutil.UsageError(cmd, "--older-than %v", err)
			}
			before := time.Now().Add(-age)
			if !dryRun {
				if err := catchUpArchive(cmd.Context(), env); err != nil {
					return fmt.Errorf("nothing was deleted, because the archive may lack it: %w", err)
				}
			}
			told := time.Now()
			pruned, err := store.Prune(cmd.Context(), before, dryRun, func(so data.Pruned) {
				if time.Since(told) > 2*time.Second {
					told = time.Now()
					env.Note("looked at %d old messages so far", so.Deleted+so.Kept)
				}
			})
			if err != nil {
				return fmt.Errorf("stopped after %s: %w", render.Count(pruned.Deleted, "message"), err)
			}
			text := fmt.Sprintf("deleted %s and freed %s", render.Count(pruned.Deleted, "message"), humanize.Bytes(uint64(pruned.Freed)))
			if dryRun {
				text = "would delete " + render.Count(pruned.Deleted, "message")
			}
			return env.Print(struct {
				DryRun bool `json:"dry_run"`
				data.Pruned
			}{dryRun, pruned}, fmt.Sprintf("%s; %d as old are unread or unacknowledged, and stay", text, pruned.Kept))
		}),
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "a `time` such as 90d")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count, and delete nothing")
	env.JSONFlag(cmd)
	return cmd
}
