package hook

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/hooks"
	"agentmail/integrations/harness"
	"agentmail/statusline"
)

// StatusLineCommand is what a harness or a prompt runs to draw its line.
func StatusLineCommand(env *cmdutil.Env) *cobra.Command {
	var opts statusline.Options
	var debug bool
	cmd := &cobra.Command{
		Use:   "status-line",
		Short: "Print a session's name and mail, for a status line or prompt",
		Long: "Print the calling session's name, reading its harness's JSON on stdin if there is any.\n" +
			"It prints nothing for an unknown session, gives up after 250 ms, and always exits 0.",
		Example:     "  agent-mail status-line --format full\n  agent-mail status-line --summary",
		Annotations: map[string]string{cmdutil.NeverFails: "yes"},
		Args:        cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := drawStatusLine(cmd.Context(), env, opts, debug); debug {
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
	harnessFlag(env, cmd, &opts.Harness)
	return cmd
}

func drawStatusLine(ctx context.Context, env *cmdutil.Env, opts statusline.Options, debug bool) error {
	start := time.Now()
	var payload gjson.Result
	var unreadable error
	if !opts.Summary { // a prompt's stdin is the person's, not ours
		payload, unreadable = readPayload(env, statusline.InputWait, nil)
	}
	line := statusline.New(env.Harnesses, harness.ThisProcess(), opts, payload)

	left := statusline.Deadline - time.Since(start)
	var once sync.Once
	screen := cmdutil.Env{Out: cmdutil.Raw(env.Out)} // the user's format may have colours, and the line escapes what it fills in
	draw := func(status api.Status) { once.Do(func() { _ = screen.Print(nil, line.Draw(status)) }) }
	err := hooks.Within(ctx, func() time.Duration { return left }, func(ctx context.Context) error {
		defer env.Close()
		service, err := connectBriefly(env, 100*time.Millisecond)
		if err != nil {
			return err
		}
		status, err := line.Fetch(ctx, service)
		draw(status)
		if debug {
			env.Note(
				"session %q in %s is %q; daemon answered: %t; took %s",
				cmp.Or(opts.Session, line.Input.SessionID),
				line.Caller.Place.Project,
				status.Name,
				err == nil && !env.Client.Direct(),
				time.Since(start).Round(time.Microsecond),
			)
		}
		return err
	})
	draw(api.Status{})
	return errors.Join(unreadable, err, checkHarness(env, opts.Harness))
}
