package hook

import (
	"context"
	"io"

	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/early"
	"agentmail/daemon/api"
	"agentmail/hooks"
	"agentmail/integrations/harness"
	"agentmail/statusline"
)

// Relay returns the daemon's way to stand in for a hook. That gives the bytes to answer with, or nil to decline.
func Relay(table harness.Table) func(context.Context, api.Service, []byte) []byte {
	build := early.Build()
	return func(ctx context.Context, service api.Service, frame []byte) []byte {
		run, ok := early.Decode(frame)
		if !ok || build == 0 || run.Build != build || !gjson.ValidBytes(run.Payload) {
			return nil
		}
		var opts statusline.Options
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		flags.StringVar(&opts.Harness, "harness", "", "")
		if run.Args[0] == "status-line" {
			flags.StringVar(&opts.Format, "format", "", "")
			flags.BoolVar(&opts.Fields, "fields", false, "")
		}
		if flags.Parse(run.Args[1:]) != nil || flags.NArg() > 0 {
			return nil
		}
		self, payload := harness.Self{Getenv: run.Getenv, Parent: run.Parent, Relayed: true}, gjson.ParseBytes(run.Payload)
		text := ""
		if run.Args[0] == "status-line" {
			text, ok = relayedLine(ctx, service, statusline.New(table, self, opts, payload))
		} else {
			ok = hooks.Hook{Service: service, Table: table, Self: self, Harness: opts.Harness, Payload: payload}.StaysQuiet(ctx, run.Args[0] == "guard")
		}
		if !ok {
			return nil
		}
		return append([]byte(text), early.Mark)
	}
}

func relayedLine(ctx context.Context, service api.Service, line statusline.Line) (string, bool) {
	if line.Input.SessionID == "" || line.Input.Dir == "" {
		return "", false
	}
	status, err := line.Fetch(ctx, service)
	text := line.Draw(status)
	return text + "\n", err == nil && status.Name != "" && text != ""
}
