package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/data"
	"agentmail/daemon/worktree"
	"agentmail/integrations/resolve"
)

func pruneCommand(env *cmdutil.Env) *cobra.Command {
	var olderThan string
	var dryRun bool
	var paths []string
	cmd := &cobra.Command{
		Use: "prune (--older-than TIME | --path PATH)", Short: "Delete old mail that has been dealt with, and old copies of uncommitted work",
		Long: "Delete old mail, and give its space back. Mail that anyone has yet to mark read, or to acknowledge, is kept.\n" +
			"Old copies of files go too, but for those of work that is still uncommitted or lost. --path deletes every copy of one path, and no mail.",
		Example: "  agent-mail prune --older-than 90d --dry-run", Args: cmdutil.NoArguments,
		RunE: onStore(env, func(cmd *cobra.Command, store *data.Store, _ []string) error {
			switch {
			case len(paths) > 0 && olderThan != "":
				return cmdutil.UsageError(cmd, "--path forgets every version, so it cannot go with --older-than")
			case len(paths) > 0:
				return forgetPaths(cmd.Context(), env, paths, dryRun)
			case olderThan == "":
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
			text = fmt.Sprintf("%s; %d as old are unread or unacknowledged, and stay", text, pruned.Kept)
			copies, err := pruneCopies(cmd.Context(), env, api.PruneChangesRequest{Before: api.At(before), DryRun: dryRun})
			if err != nil {
				return err
			}
			if copies.Changes > 0 {
				text += "\n" + copiesText(copies, dryRun)
			}
			return env.Print(struct {
				DryRun bool `json:"dry_run"`
				data.Pruned
				Copies worktree.Tidied `json:"copies"`
			}{dryRun, pruned, copies}, text)
		}),
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "a `time` such as 90d")
	cmd.Flags().StringArrayVar(&paths, "path", nil, "a file, folder or glob whose copies to delete, such as one that held a secret; may be repeated")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count, and delete nothing")
	env.JSONFlag(cmd)
	return cmd
}

func pruneCopies(ctx context.Context, env *cmdutil.Env, req api.PruneChangesRequest) (worktree.Tidied, error) {
	if _, err := env.Connect(); err != nil {
		return worktree.Tidied{}, err
	}
	return env.Recorder(api.Caller{}).Tidy(ctx, req)
}

func copiesText(done worktree.Tidied, dryRun bool) string {
	if dryRun {
		return "would forget " + render.Count(done.Changes, "change") + " to files"
	}
	return fmt.Sprintf("forgot %s to files, and freed %s of copies", render.Count(done.Changes, "change"), humanize.Bytes(uint64(done.Freed)))
}

func forgetPaths(ctx context.Context, env *cmdutil.Env, typed []string, dryRun bool) error {
	paths, err := resolve.Site{Place: resolve.Here("."), Dir: "."}.Paths(typed, false)
	if err != nil {
		return err
	}
	done, err := pruneCopies(ctx, env, api.PruneChangesRequest{Paths: paths, DryRun: dryRun})
	if err != nil {
		return err
	}
	return env.Print(struct {
		DryRun bool            `json:"dry_run"`
		Copies worktree.Tidied `json:"copies"`
	}{dryRun, done}, copiesText(done, dryRun)+"; a file that is still uncommitted is copied again unless git ignores it")
}
