// Package statusline draws one line about a session's mail, for a harness's
// footer or a person's prompt. It imports integrations and the leaves.
package statusline

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
)

const (
	// Deadline is when the status line gives up. Kimi kills it at 300 ms.
	Deadline = 250 * time.Millisecond
	// InputWait is how long it waits for a payload that may never come.
	InputWait = 80 * time.Millisecond
	// placeholder is for a harness that would otherwise keep showing an old count.
	placeholder = "agent-mail"
)

// Options are the status line's flags.
type Options struct {
	Harness string
	Project string
	// Session is any address of an agent, in place of the calling session.
	Session string
	Fields  bool
	Summary bool
	JSON    bool
	// Format is a template, "full", or empty for the name alone.
	Format string
}

// A Line is a status line being drawn.
type Line struct {
	Options
	Caller api.Caller
	Input  harness.StatusInput
}

// New works out whose line this is, from the flags and the harness's payload.
func New(table harness.Table, self harness.Self, opts Options, payload gjson.Result) Line {
	l := Line{Options: opts, Caller: api.Caller{Via: api.ViaHook, As: opts.Session}}
	for _, h := range table {
		reader, ok := h.(harness.StatusReader)
		if !ok || (opts.Harness != "" && opts.Harness != h.Traits().Name) {
			continue
		}
		if input, fits := reader.DecodeStatus(payload); fits || opts.Harness != "" {
			l.Input, l.Caller.Session = input, &api.Session{Harness: h.Traits().Name, ID: input.SessionID}
			break
		}
	}
	if l.Input.SessionID == "" {
		l.Caller.Session = nil
	}
	l.Caller.Place = self.Place(cmp.Or(opts.Project, l.Input.Dir))
	if !opts.Summary && opts.Session == "" {
		l.Caller.Shell = self.Shell(table, false)
	}
	return l
}

// Fetch asks for the line's figures.
func (l Line) Fetch(ctx context.Context, s api.Service) (api.Status, error) {
	return api.Glance.Call(ctx, s, l.Caller, api.GlanceRequest{Project: resolve.ProjectRef(l.Project), Summary: l.Summary})
}

// Draw returns the line for a status, which is zero if nothing is known.
func (l Line) Draw(status api.Status) string {
	switch {
	case l.JSON:
		return harness.JSON(status)
	case l.Fields && status.Name == "" && !l.Summary:
		return ""
	case l.Fields:
		// Fields are only ever appended.
		return strings.Join(
			[]string{render.Line(status.Name), strconv.Itoa(status.Peers), strconv.Itoa(status.Unread), string(status.Delivery), jobs(status)}, "\t")
	}
	text := l.expand(status)
	if text == "" && l.Input.KeepsLastLine {
		return placeholder
	}
	return text
}

const separator = " · "

func (l Line) expand(status api.Status) string {
	format := l.Format
	switch {
	case format == "full" || (format == "" && l.Summary):
		format = "{full}"
	case format == "":
		format = "{name}"
	}
	peers, unread := strconv.Itoa(status.Peers), strconv.Itoa(status.Unread)
	if status.Name == "" && !l.Summary {
		// Of an unknown session, only what the harness itself told us can be shown.
		if !strings.Contains(format, "{model}") && !strings.Contains(format, "{dir}") {
			return ""
		}
		peers, unread = "", ""
	}
	values := strings.NewReplacer(
		"{full}", l.full(status), "{name}", render.Line(status.Name), "{peers}", peers, "{unread}", unread,
		"{delivery}", string(status.Delivery), "{jobs}", jobs(status), "{model}", render.Line(l.Input.Model),
		"{dir}", render.Line(filepath.Base(cmp.Or(l.Input.Dir, l.Caller.Place.Checkout))))
	parts := strings.Split(format, separator)
	for i, part := range parts {
		parts[i] = values.Replace(part)
	}
	return join(parts...)
}

// full is "Quiet Lantern ↻ · 2 unread · 1 peer", or for a summary "3 agents · 2 waiting".
func (l Line) full(status api.Status) string {
	when := func(applies bool, text string) string {
		if applies {
			return text
		}
		return ""
	}
	if l.Summary {
		return join(when(status.Peers > 0, render.Count(status.Peers, "agent")), when(status.Unread > 0, strconv.Itoa(status.Unread)+" waiting"))
	}
	return join(
		render.Line(status.Name)+when(status.Delivery == api.Pull, " ↻"),
		when(status.Muted, "muted"),
		when(status.Unread > 0, strconv.Itoa(status.Unread)+" unread"),
		when(status.Jobs != nil && *status.Jobs > 0, jobs(status)+" unprocessed"),
		when(status.Peers > 0, render.Count(status.Peers, "peer")))
}

// jobs is the count of unprocessed weft jobs, or empty if that is unknown.
func jobs(status api.Status) string {
	if status.Jobs == nil {
		return ""
	}
	return strconv.Itoa(*status.Jobs)
}

// join leaves out the parts that are empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
