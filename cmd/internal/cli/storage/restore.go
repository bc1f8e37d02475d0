package storage

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api/render"
	"agentmail/daemon/data"
)

func describeKept(kept data.Kept) (text string) {
	switch {
	case kept.Damaged != "":
		text = "\nthe store could not be read, and is kept as " + render.Line(kept.Damaged)
	case kept.Backup != nil:
		text = "\nthe state from before is saved as " + describeBackup(*kept.Backup)
	}
	if len(kept.Told) > 0 {
		text += "\ntold of the claims and mail that this changes: " + render.Line(strings.Join(kept.Told, ", "))
	}
	return text
}

// RestoreCommand puts a backup in place of the store.
func RestoreCommand(env *cmdutil.Env) *cobra.Command {
	var dryRun, yes bool
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Put the store back as a backup has it",
		Long:    "Check the backup, save the present state, and then replace it. Sessions and the daemon can go on running.",
		Example: "  agent-mail restore --dry-run 20300131-020000-nightly.zip", Args: cmdutil.Arguments(1, 1),
		RunE: onStore(env, func(cmd *cobra.Command, store *data.Store, args []string) error {
			file := args[0]
			if _, err := os.Stat(file); os.IsNotExist(err) && filepath.Base(file) == file {
				file = filepath.Join(store.BackupDir(), file)
				backups, _, _ := store.Backups("") // with none, the restore says that there is no such file
				if i := slices.IndexFunc(backups, func(b data.Backup) bool { return b.Label == args[0] }); i >= 0 {
					file = backups[i].File
				}
			}
			result := struct {
				DryRun bool        `json:"dry_run"`
				From   data.Backup `json:"from"`
				Kept   data.Kept   `json:"kept"`
			}{DryRun: dryRun}
			var err error
			var change string
			env.Working("checking " + file)
			result.Kept, err = store.Restore(cmd.Context(), file, func(b data.Backup) (bool, error) {
				present := "a store that cannot be read"
				if n, err := store.Messages(cmd.Context()); err == nil {
					present = "the present " + render.Count(n, "message")
				}
				result.From, change = b, present+" with "+describeBackup(b)
				if err := env.Agree(cmd.Context(), yes || dryRun, "Replace "+change+"? The present state is saved first."); err != nil || dryRun {
					return false, err
				}
				archiveBeforeReplacing(cmd.Context(), env)
				return true, nil
			})
			switch {
			case err != nil:
				return err
			case dryRun:
				return env.Print(result, "the backup is sound; a restore would replace "+change)
			}
			return env.Print(result, "restored "+describeBackup(result.From)+describeKept(result.Kept))
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the backup, and change nothing")
	cmdutil.YesFlag(cmd, &yes)
	env.JSONFlag(cmd)
	return cmd
}

// ResetCommand empties the store.
func ResetCommand(env *cmdutil.Env) *cobra.Command {
	var yes, noBackup bool
	cmd := &cobra.Command{
		Use: "reset", Short: "Delete all mail, agents and claims, after a backup",
		Long:    "Empty the store. Agents at work keep their names, and are told what they lost. The settings, the token, backups and the git archive stay.",
		Example: "  agent-mail reset", Args: cmdutil.NoArguments,
		RunE: onStore(env, func(cmd *cobra.Command, store *data.Store, _ []string) error {
			if err := env.Agree(cmd.Context(), yes, "Delete all mail, agents and claims?"); err != nil {
				return err
			}
			if !yes && !noBackup {
				var err error
				if noBackup, err = env.Confirm(cmd.Context(), "A backup is taken first. Do without one?"); err != nil {
					return err
				}
			}
			archiveBeforeReplacing(cmd.Context(), env)
			kept, err := store.Reset(cmd.Context(), !noBackup)
			if err != nil {
				return err
			}
			return env.Print(kept, "the store is empty"+describeKept(kept))
		}),
	}
	cmdutil.YesFlag(cmd, &yes)
	cmd.Flags().BoolVar(&noBackup, "no-backup", false, "take no backup first")
	env.JSONFlag(cmd)
	return cmd
}
