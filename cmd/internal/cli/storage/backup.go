package storage

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api/render"
	"agentmail/daemon/data"
)

func describeBackup(b data.Backup) string {
	about := fmt.Sprintf("%s (%s, %s, from %s", b.File, render.Count(b.Messages, "message"), humanize.Bytes(uint64(b.Size)), b.Created)
	if b.Label != "" {
		about += fmt.Sprintf(", labelled %q", b.Label)
	}
	if b.Damage != "" {
		about += ", of a damaged store"
	}
	return render.Line(about + ")")
}

func backupCommand(env *cmdutil.Env) *cobra.Command {
	cmd := SaveCommand(env)
	cmd.AddCommand(BackupsCommand(env))
	return cmd
}

// SaveCommand makes a backup.
func SaveCommand(env *cmdutil.Env) *cobra.Command {
	var label, dir string
	cmd := &cobra.Command{
		Use: "backup", Short: "Save all mail, agents, claims and attachments in one zip",
		Example: "  agent-mail backup --label nightly\n  agent-mail backup list", Args: cmdutil.NoArguments,
		RunE: onStore(env, func(cmd *cobra.Command, store *data.Store, _ []string) error {
			env.Working("saving")
			b, err := store.Backup(cmd.Context(), dir, label)
			if err == nil {
				err = env.Print(b, "saved "+describeBackup(b))
			}
			if err == nil && b.Damage != "" {
				err = errors.New("the store is damaged, and so this copy of it cannot be restored; run 'agent-mail doctor repair'")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&label, "label", "", "a word to know it by")
	cmd.Flags().StringVar(&dir, "backup-dir", "", "the directory to put it in (default: beside the store)")
	env.JSONFlag(cmd)
	return cmd
}

// BackupsCommand lists the backups.
func BackupsCommand(env *cmdutil.Env) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use: "list", Short: "List the backups, newest first", Example: "  agent-mail backup list", Args: cmdutil.NoArguments,
		RunE: onStore(env, func(_ *cobra.Command, store *data.Store, _ []string) error {
			backups, unreadable, err := store.Backups(dir)
			if err != nil {
				return fmt.Errorf("cannot list the backups (%w); check the directory", err)
			}
			for _, file := range unreadable {
				env.Note("warning: %s is damaged, or is no backup of ours", file)
			}
			return env.Print(struct {
				Backups []data.Backup `json:"backups"`
			}{backups}, render.Lines(backups, "no backups; 'agent-mail backup' makes one", describeBackup))
		}),
	}
	cmd.Flags().StringVar(&dir, "backup-dir", "", "the directory to look in (default: beside the store)")
	env.JSONFlag(cmd)
	return cmd
}
