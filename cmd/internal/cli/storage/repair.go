package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/data"
	"agentmail/integrations/archive"
)

// ExamineData checks the store and the archive.
func ExamineData(ctx context.Context, env *cmdutil.Env, store *data.Store) ([]api.StoreCheck, error) {
	checks, err := store.Examine(ctx)
	dir := cmdutil.CurrentSettings().ArchivePath
	if err != nil || dir == "" {
		return checks, err
	}
	service, err := env.Connect()
	if err != nil {
		return nil, err
	}
	check := api.StoreCheck{Name: archiveCheck, Detail: dir + " has what the store does", Repairable: true}
	if check.Problems, err = archive.Check(ctx, service, dir); err != nil {
		check.Problems = []string{err.Error()}
	}
	return append(checks, check), nil
}

const archiveCheck = "archive"

func failing(checks []api.StoreCheck) []api.StoreCheck {
	return slices.DeleteFunc(slices.Clone(checks), func(c api.StoreCheck) bool { return len(c.Problems) == 0 })
}

func listProblems(heading string, checks []api.StoreCheck) string {
	return heading + ":\n" + render.Lines(checks, "", func(c api.StoreCheck) string {
		return render.Line("  " + c.Name + ": " + strings.Join(c.Problems, "; "))
	})
}

type repairReport struct {
	DryRun    bool             `json:"dry_run"`
	Found     []api.StoreCheck `json:"found"`
	Remaining []api.StoreCheck `json:"remaining"`
	Backup    *data.Backup     `json:"backup,omitzero"`
}

// RepairCommand mends what doctor finds in the store.
func RepairCommand(env *cmdutil.Env) *cobra.Command {
	var r repairReport
	var yes bool
	var dir string
	cmd := &cobra.Command{
		Use: "repair", Short: "Mend the store and the archive, after a backup",
		Example: "  agent-mail doctor repair --dry-run\n  agent-mail doctor repair --yes", Args: cmdutil.NoArguments,
		RunE: onStore(env, func(cmd *cobra.Command, store *data.Store, _ []string) error {
			ctx := cmd.Context()
			env.Working("checking")
			checks, err := ExamineData(ctx, env, store)
			r.Found, r.Remaining = failing(checks), failing(checks)
			switch {
			case err != nil:
				return err
			case len(r.Found) == 0:
				return env.Print(r, "nothing needs repair")
			case r.DryRun:
				return env.Print(r, listProblems("a repair would take a backup, and then try to mend", r.Found))
			}
			if !yes {
				fmt.Fprintln(env.Errs, listProblems("found", r.Found))
			}
			if err := env.Agree(ctx, yes, "Take a backup, and then mend these?"); err != nil {
				return err
			}
			if err := repair(ctx, env, store, dir, &r); err != nil {
				return err
			}
			text := "saved " + describeBackup(*r.Backup) + "\n" + listProblems("mended", r.Found)
			if len(r.Remaining) > 0 {
				text = "saved " + describeBackup(*r.Backup) + "\n" + listProblems("still wrong", r.Remaining)
			}
			if err := env.Print(r, text); err != nil || len(r.Remaining) == 0 {
				return err
			}
			return errors.New(
				"that cannot be mended in place; 'agent-mail backup list' shows the earlier backups, and 'agent-mail restore FILE' brings one back")
		}),
	}
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "say what is wrong, and change nothing")
	cmd.Flags().StringVar(&dir, "backup-dir", "", "the directory for the backup (default: beside the store)")
	cmdutil.YesFlag(cmd, &yes)
	env.JSONFlag(cmd)
	return cmd
}

func repair(ctx context.Context, env *cmdutil.Env, store *data.Store, dir string, r *repairReport) error {
	backup, err := store.Backup(ctx, dir, "before repair")
	if err != nil {
		return err
	}
	r.Backup = &backup
	env.Working("mending")
	if err := store.Repair(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Found, func(c api.StoreCheck) bool { return c.Name == archiveCheck }) {
		if _, err := archive.Rebuild(ctx, env.Client, cmdutil.CurrentSettings().ArchivePath, archiveProgress(env)); err != nil {
			return fmt.Errorf("the store has been seen to, but not the archive: %w", err)
		}
	}
	checks, err := ExamineData(ctx, env, store)
	r.Remaining = failing(checks)
	return err
}
