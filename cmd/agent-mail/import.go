package main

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

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/client"
	"agentmail/daemon/local"
	"agentmail/installer"
	"agentmail/integrations/archive"
	"agentmail/integrations/bus"
)

const (
	// skipsShown bounds the screen. The JSON has them all.
	skipsShown = 20
	// progressStep is how many messages make a line of progress where one cannot be redrawn.
	progressStep = 10_000
	// restTime is longer than the store waits between two tries at a lock.
	restTime = 25 * time.Millisecond
)

func (a *app) importCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import [DIR]",
		Short: "Bring over the session bus's mail, or a Markdown archive",
		Long: "Import the session bus's directory (default: ~/.claude/agent-mail), or a Markdown archive of ours or of MCP Agent Mail.\n" +
			"The directory is only read. Running this again adds what is new, and nobody is woken.",
		Example: "  agent-mail import --dry-run\n  agent-mail import ~/mail-archive",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := installer.BusFolder("~")
			if len(args) > 0 {
				dir = args[0]
			}
			done, err := a.importFrom(cmd.Context(), dir, dryRun)
			if err != nil {
				return err
			}
			return a.print(done, done.summary())
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count what the directory holds, and store nothing")
	a.jsonFlag(cmd)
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

type recordReader func(dir string, skip func(file string, line int, reason string)) iter.Seq2[api.Records, error]

func readerOf(dir string) (format string, read recordReader, err error) {
	switch _, err := os.ReadDir(dir); {
	case err != nil:
		return "", nil, fmt.Errorf("%w; give a directory that you can read", err)
	case bus.IsState(dir):
		return "session-bus", bus.Read, nil
	case archive.IsArchive(dir):
		return "archive", archive.Read, nil
	}
	return "", nil, fmt.Errorf("%s holds nothing to import; give the session bus's directory, which has inbox/, or an archive's, which has projects/", dir)
}

func (a *app) importFrom(ctx context.Context, typed string, dryRun bool) (*importReport, error) {
	dir, err := local.Canonical(typed)
	if err != nil || typed == "" {
		return nil, fmt.Errorf("%q is no directory; give the session bus's, or an archive's", typed)
	}
	format, read, err := readerOf(dir)
	if err != nil {
		return nil, err
	}
	r := &importReport{Source: dir, Format: format, DryRun: dryRun, Skipped: []skip{}}
	if dryRun {
		var discard func()
		if ctx, discard, err = a.useScratchStore(ctx); err != nil {
			return nil, err
		}
		defer discard()
	}
	progress := importProgress{app: a}
	progress.show(0)
	err = a.storeAll(ctx, r, progress.show, read(dir, func(file string, line int, reason string) {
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
			a.note("and %d more; 'agent-mail import --json' lists them all", len(r.Skipped)-i)
			break
		}
		a.note("%s", s)
	}
	return r, nil
}

// useScratchStore turns the command to an empty store, which discard deletes. Only the
// engine knows which names are one agent, and which records it would turn down.
func (a *app) useScratchStore(ctx context.Context) (_ context.Context, discard func(), err error) {
	dir, err := os.MkdirTemp("", "agent-mail-dry-run-")
	if err != nil {
		return nil, nil, fmt.Errorf("a dry run needs a temporary directory (%w); set TMPDIR", err)
	}
	a.client = &client.Client{Paths: configs.Paths{Database: filepath.Join(dir, "mail.db"), Socket: filepath.Join(dir, "none")}, Lenient: true}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return ctx, func() {
		a.close()
		_ = os.RemoveAll(dir) // it is private, and the system clears it in time
		stop()
	}, nil
}

func (a *app) storeAll(ctx context.Context, r *importReport, progress func(messages int), batches iter.Seq2[api.Records, error]) error {
	handled, rested := 0, time.Now()
	for batch, err := range batches {
		if err != nil {
			return err
		}
		result, err := ask(ctx, a, api.Import, batch)
		if err != nil {
			return err
		}
		r.Agents, r.Messages, r.Claims, r.Known = r.Agents+result.Agents, r.Messages+result.Messages, r.Claims+result.Claims, r.Known+result.Known
		for _, rejected := range result.Rejected {
			r.Skipped = append(r.Skipped, skip{Record: rejected.UID, Reason: rejected.Reason})
		}
		// With no daemon to queue them, senders poll for the lock, and would keep missing the gaps between batches.
		if !r.DryRun && a.client.Direct() && time.Since(rested) > 8*restTime {
			time.Sleep(restTime)
			rested = time.Now()
		}
		handled += len(batch.Messages)
		progress(handled)
	}
	return nil
}

type importProgress struct {
	*app
	shown int
}

func (p *importProgress) show(messages int) {
	switch {
	case isTerminal(p.errs):
		fmt.Fprintf(raw(p.errs), "\r\x1b[Kagent-mail: reading; %s so far", render.Count(messages, "message"))
	case messages/progressStep > p.shown/progressStep:
		p.note("%d messages so far", messages)
	}
	p.shown = messages
}

func (p *importProgress) clear() {
	if isTerminal(p.errs) {
		fmt.Fprint(raw(p.errs), "\r\x1b[K")
	}
}
