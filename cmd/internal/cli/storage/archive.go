package storage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/archive"
)

// KeepArchive keeps the archive from this process, since there may be no daemon,
// or one without this process's variables. Stop writes what is outstanding.
func KeepArchive(ctx context.Context, env *cmdutil.Env) (stop func()) {
	// A client that closes our input may signal straight afterwards, which must not cut the last write short.
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if service, err := env.Connect(); err == nil && service.URL == "" {
		loaded, _ := configs.Load(service.Paths.Config) // a bad setting is reported by the first request
		for _, keeper := range ArchiveRunners(loaded.Settings, slog.New(slog.NewTextHandler(env.Errs, nil))) {
			running.Go(func() { keeper.Run(ctx, service) })
		}
	}
	return func() {
		cancel()
		running.Wait()
		release()
	}
}

func archiveCommand(env *cmdutil.Env) *cobra.Command {
	rebuild := &cobra.Command{
		Use: "rebuild", Short: "Write the git archive again from the store", Example: "  agent-mail archive rebuild", Args: cmdutil.NoArguments,
		Long: "Write whatever the archive in archive_path lacks or has wrong, and commit. The files of mail that\n" +
			"has been pruned are kept. It needs no daemon, and is safe beside one.",
		RunE: func(cmd *cobra.Command, _ []string) error { return rebuildArchive(env, cmd) },
	}
	env.JSONFlag(rebuild)
	cmd := &cobra.Command{
		Use:     "archive",
		Short:   "Look after the copy of the mail in git",
		Example: rebuild.Example,
		Args:    cmdutil.NoArguments,
		RunE:    cmdutil.ShowHelp,
	}
	cmd.AddCommand(rebuild)
	return cmd
}

func rebuildArchive(env *cmdutil.Env, cmd *cobra.Command) error {
	if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
		return err
	}
	loaded, err := env.LoadConfig()
	if err != nil {
		return err
	}
	if loaded.Settings.ArchivePath == "" {
		return errors.New("there is no archive; turn it on with 'agent-mail config set archive_path ~/agent-mail-archive'")
	}
	service, err := env.Connect()
	if err != nil {
		return err
	}
	service.Warn = nil // loading the settings has warned already
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	done, err := archive.Rebuild(ctx, service, loaded.Settings.ArchivePath, archiveProgress(env))
	if ctx.Err() != nil {
		return errors.New("stopped; run it again, and it keeps what it has written")
	} else if err != nil {
		return err
	}
	return env.Print(done,
		fmt.Sprintf("archived %s in %s (%s changed)", render.Count(done.Messages, "message"), render.Line(done.Dir), render.Count(done.Changed, "file")))
}

// catchUpArchive writes what the archive lacks, if it is on, before mail leaves the store.
func catchUpArchive(ctx context.Context, env *cmdutil.Env) error {
	dir := cmdutil.CurrentSettings().ArchivePath
	if dir == "" {
		return nil
	}
	service, err := env.Connect()
	if err != nil {
		return err
	}
	return archive.CatchUp(ctx, service, dir, archiveProgress(env))
}

// archiveBeforeReplacing only warns, since a restore or a reset is the way out of a damaged store.
func archiveBeforeReplacing(ctx context.Context, env *cmdutil.Env) {
	if err := catchUpArchive(ctx, env); err != nil {
		env.Note("warning: the archive may lack the newest mail: %v", err)
	}
}

// archiveProgress says how far a rebuild has got, every two seconds.
func archiveProgress(env *cmdutil.Env) func(messages int) {
	said := time.Now()
	return func(messages int) {
		if time.Since(said) >= 2*time.Second {
			said = time.Now()
			env.Note("archiving: %s so far", render.Count(messages, "message"))
		}
	}
}

// ArchiveRunners returns the archive's keeper, if the settings ask for one.
func ArchiveRunners(s configs.Settings, log *slog.Logger) []api.Runner {
	if s.ArchivePath == "" {
		return nil
	}
	return []api.Runner{&archive.Keeper{Dir: s.ArchivePath, Log: log}}
}
