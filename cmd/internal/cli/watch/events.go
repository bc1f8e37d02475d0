package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/mail"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func eventsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := cmdutil.CommandGroup(
		"events",
		"Emit and subscribe to a product's events, or follow the event log",
		emitCommand(env),
		subscribeCommand(env, "subscribe", "Be sent a product's events, as mail"),
		subscribeCommand(env, "unsubscribe", "Stop being sent a product's events"),
		tailCommand(env),
	)
	cmd.Example = cmdutil.Example("events subscribe --product shop --events deployment", "events emit --product shop --event deployment")
	return cmd
}

func emitCommand(env *cmdutil.Env) *cobra.Command {
	var req api.EmitRequest
	cmd := &cobra.Command{
		Use:     "emit --product NAME --event NAME",
		Short:   "Send an event to its subscribers, in whatever project they are",
		Example: cmdutil.Example(`events emit --product shop --event deployment --payload '{"version":"1.4"}'`),
		Args:    cmdutil.RequireFlags("product", "event"),
	}
	f := cmd.Flags()
	f.StringVar(&req.Product, "product", "", "the product, which is made if it is new")
	f.StringVar(&req.Event, "event", "", "one word, such as deployment")
	f.StringVar((*string)(&req.Importance), "importance", "", "low, normal (default), high or urgent")
	payload := f.String("payload", "", "any JSON; - reads stdin")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		text := mail.SendOptions{SendRequest: api.SendRequest{Body: *payload}}
		if err := mail.Complete(env, &text); err != nil {
			return err
		}
		if text.Body != "" {
			if err := json.Unmarshal([]byte(text.Body), &req.Payload); err != nil {
				return cmdutil.UsageError(cmd, "--payload is not JSON: %v", err)
			}
		}
		emitted, err := cmdutil.Ask(cmd.Context(), env, api.Emit, req)
		if err != nil {
			return err
		}
		head := render.Line(fmt.Sprintf("emitted %s for %s; ", emitted.Event, emitted.Product))
		if emitted.Sent == nil {
			return env.Print(emitted, head+"nobody else subscribes to it")
		}
		return env.Print(emitted, head+render.Sent(*emitted.Sent))
	}
	return env.CallerFlags(cmd)
}

func subscriptionLine(s api.Subscription) string {
	events := strings.Join(s.Events, ", ")
	switch {
	case len(s.Events) == 0:
		events = "no event"
	case slices.Contains(s.Events, api.EveryEvent):
		events = "every event"
	}
	return render.Line(fmt.Sprintf("%s is sent %s of %s", s.Agent.Name, events, s.Product))
}

func subscribeCommand(env *cmdutil.Env, name, short string) *cobra.Command {
	req := api.SubscribeRequest{Cancel: name == "unsubscribe"}
	cmd := &cobra.Command{
		Use:     name + " --product NAME",
		Short:   short,
		Example: cmdutil.Example("events " + name + " --product shop --events deployment,build_failure"), Args: cmdutil.RequireFlags("product"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("events") && len(req.Events) == 0 {
				return cmdutil.UsageError(cmd, "--events is empty; name some, or leave it out for all")
			}
			subscription, err := cmdutil.Ask(cmd.Context(), env, api.Subscribe, req)
			if err != nil {
				return err
			}
			return env.Print(subscription, subscriptionLine(subscription))
		},
	}
	cmd.Flags().StringVar(&req.Product, "product", "", "the product")
	cmd.Flags().StringSliceVar(&req.Events, "events", nil, "the events; repeat the flag or separate with commas (default: all)")
	return env.CallerFlags(cmd)
}

func tailCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tail",
		Short:   "Follow the log of every change in the store",
		Long:    "Print the newest entries of the event log, then each new one until Ctrl-C. They hold no peer's text.\nWith --json, each is one line.",
		Example: cmdutil.Example("events tail", "events tail --after 0 --no-follow --json"),
		Args:    cmdutil.NoArguments,
	}
	f := cmd.Flags()
	lines := f.Uint32P("lines", "n", 10, "start with this many of the newest")
	after := f.Int64("after", 0, "start after the entry with this id instead; 0 is all that are kept")
	noFollow := f.Bool("no-follow", false, "stop at the end of the log")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		end, err := cmdutil.Ask(ctx, env, api.Events, api.EventsRequest{After: -1})
		if err != nil {
			return err
		}
		if !f.Changed("after") {
			*after = max(0, end.Latest-int64(*lines))
		}
		// A write to a pipe that nobody reads must not outlast Ctrl-C.
		printed := make(chan error, 1)
		go func() { printed <- printEvents(ctx, env, *after, !*noFollow) }()
		select {
		case err = <-printed:
		case <-ctx.Done():
		}
		if ctx.Err() == nil {
			return err
		}
		return nil
	}
	env.JSONFlag(cmd)
	return cmd
}

func printEvents(ctx context.Context, env *cmdutil.Env, after int64, follow bool) error {
	var patience time.Duration
	if follow {
		patience = time.Hour
	}
	for {
		list, err := api.Await(ctx, api.Events, env.Client, api.Caller{}, api.EventsRequest{After: after}, patience)
		if err != nil {
			return err
		}
		for _, event := range list.Events {
			if err := env.Print(event, eventLine(event)); err != nil {
				return err
			}
			after = event.ID
		}
		if !follow && (!list.Ready() || after >= list.Latest) {
			return nil
		}
	}
}

func eventLine(e api.Event) string {
	line := fmt.Sprintf("%d [%s] %s", e.ID, e.Time, e.Kind)
	if e.Message != 0 {
		line += fmt.Sprintf(" message=%d", e.Message)
	}
	if e.Agent != "" {
		line += fmt.Sprintf(" agent=%q", e.Agent)
	}
	if e.Project != "" {
		line += " project=" + e.Project
	}
	return render.Line(line)
}
