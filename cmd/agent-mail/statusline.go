package main

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/hooks"
	"agentmail/statusline"
)

func (a *app) statusLineCommand() *cobra.Command {
	var opts statusline.Options
	var debug bool
	cmd := &cobra.Command{
		Use:   "status-line",
		Short: "Print a session's name and mail, for a status line or prompt",
		Long: "Print the calling session's name, reading Claude Code's or Kimi's JSON on stdin if there is any.\n" +
			"It prints nothing for an unknown session, gives up after 250 ms, and always exits 0.",
		Example:     "  agent-mail status-line --format full\n  agent-mail status-line --summary",
		Annotations: map[string]string{neverFails: "yes"},
		Args:        noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.drawStatusLine(cmd.Context(), opts, debug); debug {
				return err
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.BoolVar(&opts.Fields, "fields", false, "print name, peers, unread, delivery and jobs, separated by tabs")
	f.StringVar(&opts.Format, "format", "", "full, or a template of {name} {unread} {peers} {delivery} {jobs} {full} {model} {dir}")
	f.BoolVar(&opts.Summary, "summary", false, "the project's agents and waiting mail, for a shell prompt")
	f.StringVar(&opts.Session, "session", "", "a session id or an agent's name (default: the calling session)")
	f.StringVar(&opts.Project, "project", "", "a project's path (default: the payload's, or the working directory's)")
	f.BoolVar(&opts.JSON, "json", false, "print JSON")
	f.BoolVar(&debug, "debug", false, "say on stderr how the session was found, and what went wrong")
	harnessFlag(cmd, &opts.Harness)
	return cmd
}

func (a *app) drawStatusLine(ctx context.Context, opts statusline.Options, debug bool) error {
	start := time.Now()
	var payload gjson.Result
	var unreadable error
	if !opts.Summary { // a prompt's stdin is the person's, not ours
		payload, unreadable = a.payload(statusline.InputWait, nil)
	}
	line := statusline.New(harnesses, opts, payload)

	left := statusline.Deadline - time.Since(start)
	var once sync.Once
	screen := app{out: raw(a.out)} // the user's format may have colours, and the line escapes what it fills in
	draw := func(status api.Status) { once.Do(func() { _ = screen.print(nil, line.Draw(status)) }) }
	err := hooks.Within(ctx, func() time.Duration { return left }, func(ctx context.Context) error {
		defer a.close()
		service, err := a.hurried(100 * time.Millisecond)
		if err != nil {
			return err
		}
		status, err := line.Fetch(ctx, service)
		draw(status)
		if debug {
			a.note("session %q in %s is %q; daemon answered: %t; took %s",
				cmp.Or(opts.Session, line.Input.SessionID), line.Caller.Place.Project, status.Name, err == nil && !a.client.Direct(), time.Since(start).Round(time.Microsecond))
		}
		return err
	})
	draw(api.Status{})
	return errors.Join(unreadable, err, checkHarness(opts.Harness))
}
