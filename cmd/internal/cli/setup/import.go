package setup

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/client"
	"agentmail/daemon/local"
	"agentmail/installer"
	"agentmail/integrations/archive"
)

const (
	// skipsShown bounds the screen. The JSON has them all.
	skipsShown = 20
	// progressStep is how many messages make a line of progress where one cannot be redrawn.
	progressStep = 10_000
	// restTime is longer than the store waits between two tries at a lock.
	restTime = 25 * time.Millisecond
)

func importCommand(env *cmdutil.Env) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import [DIR]",
		Short: "Bring over the session bus's mail, or a Markdown archive",
		Long: "Import the session bus's directory (default: ~/.claude/agent-mail), or a Markdown archive of ours or of MCP Agent Mail.\n" +
			"The directory is only read. Running this again adds what is new, and nobody is woken.",
		Example: "  agent-mail import --dry-run\n  agent-mail import ~/mail-archive",
		Args:    cmdutil.Arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := installer.BusFolder("~")
			if len(args) > 0 {
				dir = args[0]
			}
			done, err := importFrom(cmd.Context(), env, dir, dryRun)
			if err != nil {
				return err
			}
			return env.Print(done, done.summary())
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count what the directory holds, and store nothing")
	env.JSONFlag(cmd)
	return cmd
}

// An importReport counts what was new or, in a dry run, what would be to an empty store.
type importReport struct {
	Source   string `json:"source"`
	Format   string `json:"format"`
	DryRun   bool   `json:"dry_run"`
	Agents   int    `json:"agents"`
	Messages int    `json:"messages"`
	Claims   int    `json:"claims"`
	Known    int    `json:"known"`
	Skipped  []skip `json:"skipped"`
}

// A skip is a line or a part of one that was not read, or a record that the store turned down.
type skip struct {
	File   string `json:"file,omitzero"`
	Line   int    `json:"line,omitzero"`
	Record string `json:"record,omitzero"`
	Reason string `json:"reason"`
}

func (s skip) String() string {
	if s.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", s.File, s.Line, s.Reason)
	}
	return cmp.Or(s.File, s.Record) + ": " + s.Reason
}

func (r *importReport) summary() string {
	counts := fmt.Sprintf("%s, %s and %s", render.Count(r.Messages, "message"), render.Count(r.Agents, "agent"), render.Count(r.Claims, "claim"))
	parts := []string{"imported " + counts + " from " + render.Line(r.Source)}
	if r.DryRun {
		parts = []string{"found " + counts + " in " + render.Line(r.Source), "nothing was stored"}
	}
	if r.Known > 0 && !r.DryRun {
		parts = append(parts, fmt.Sprintf("%d had been imported before", r.Known))
	}
	if len(r.Skipped) > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped in whole or part", len(r.Skipped)))
	}
	return strings.Join(parts, "; ")
}

func importerOf(env *cmdutil.Env, dir string) (cmdutil.Importer, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return cmdutil.Importer{}, fmt.Errorf("%w; give a directory that you can read", err)
	}
	for _, importer := range []cmdutil.Importer{env.Predecessor, {Format: "archive", Holds: archive.IsArchive, Read: archive.Read}} {
		if importer.Holds(dir) {
			return importer, nil
		}
	}
	return cmdutil.Importer{}, fmt.Errorf(
		"%s holds nothing to import; give the session bus's directory, which has inbox/, or an archive's, which has projects/", dir)
}

func importFrom(ctx context.Context, env *cmdutil.Env, typed string, dryRun bool) (*importReport, error) {
	dir, err := local.Canonical(typed)
	if err != nil || typed == "" {
		return nil, fmt.Errorf("%q is no directory; give the session bus's, or an archive's", typed)
	}
	importer, err := importerOf(env, dir)
	if err != nil {
		return nil, err
	}
	r := &importReport{Source: dir, Format: importer.Format, DryRun: dryRun, Skipped: []skip{}}
	if dryRun {
		var discard func()
		if ctx, discard, err = useScratchStore(ctx, env); err != nil {
			return nil, err
		}
		defer discard()
	}
	progress := importProgress{Env: env}
	progress.show(0)
	err = storeAll(ctx, env, r, progress.show, importer.Read(dir, func(file string, line int, reason string) {
		if below, err := filepath.Rel(dir, file); err == nil {
			file = below
		}
		r.Skipped = append(r.Skipped, skip{File: file, Line: line, Reason: reason})
	}))
	progress.clear()
	if err != nil {
		return nil, fmt.Errorf("the import stopped after %s, and can be run again: %w", render.Count(r.Messages, "new message"), err)
	}
	for i, s := range r.Skipped {
		if i == skipsShown {
			env.Note("and %d more; 'agent-mail import --json' lists them all", len(r.Skipped)-i)
			break
		}
		env.Note("%s", s)
	}
	return r, nil
}

// useScratchStore turns the command to an empty store, which discard deletes. Only the
// engine knows which names are one agent, and which records it would turn down.
func useScratchStore(ctx context.Context, env *cmdutil.Env) (_ context.Context, discard func(), err error) {
	dir, err := os.MkdirTemp("", "agent-mail-dry-run-")
	if err != nil {
		return nil, nil, fmt.Errorf("a dry run needs a temporary directory (%w); set TMPDIR", err)
	}
	env.Client = &client.Client{Paths: configs.Paths{Database: filepath.Join(dir, "mail.db"), Socket: filepath.Join(dir, "none")}, Lenient: true}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return ctx, func() {
		env.Close()
		_ = os.RemoveAll(dir) // it is private, and the system clears it in time
		stop()
	}, nil
}

func storeAll(ctx context.Context, env *cmdutil.Env, r *importReport, progress func(messages int), batches iter.Seq2[api.Records, error]) error {
	handled, rested := 0, time.Now()
	for batch, err := range batches {
		if err != nil {
			return err
		}
		result, err := cmdutil.Ask(ctx, env, api.Import, batch)
		if err != nil {
			return err
		}
		r.Agents, r.Messages, r.Claims, r.Known = r.Agents+result.Agents, r.Messages+result.Messages, r.Claims+result.Claims, r.Known+result.Known
		for _, rejected := range result.Rejected {
			r.Skipped = append(r.Skipped, skip{Record: rejected.UID, Reason: rejected.Reason})
		}
		// With no daemon to queue them, senders poll for the lock, and would keep missing the gaps between batches.
		if !r.DryRun && env.Client.Direct() && time.Since(rested) > 8*restTime {
			time.Sleep(restTime)
			rested = time.Now()
		}
		handled += len(batch.Messages)
		progress(handled)
	}
	return nil
}

type importProgress struct {
	*cmdutil.Env
	shown int
}

func (p *importProgress) show(messages int) {
	switch {
	case cmdutil.IsTerminal(p.Errs):
		fmt.Fprintf(cmdutil.Raw(p.Errs), "\r\x1b[Kagent-mail: reading; %s so far", render.Count(messages, "message"))
	case messages/progressStep > p.shown/progressStep:
		p.Note("%d messages so far", messages)
	}
	p.shown = messages
}

func (p *importProgress) clear() {
	if cmdutil.IsTerminal(p.Errs) {
		fmt.Fprint(cmdutil.Raw(p.Errs), "\r\x1b[K")
	}
}
