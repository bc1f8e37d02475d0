package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/tool"
)

// After a failure, pushing resumes after a pause that doubles between these.
const (
	firstRetry   = 250 * time.Millisecond
	slowestRetry = 30 * time.Second
)

// escapedBracket stands for every < in a push. The host wraps the content in an
// element, which a peer could otherwise close or imitate.
const escapedBracket = "&lt;"

// channelCapabilities are declared to every client; the others ignore them. A
// set without session tools has none, since a push says to answer with those.
func channelCapabilities(table harness.Table, set tool.Set) map[string]any {
	capabilities := map[string]any{}
	for _, h := range table {
		if channel := h.Traits().Channel; channel != nil && set.NeedsSession() {
			capabilities[channel.Capability] = struct{}{}
		}
	}
	return capabilities
}

// A pusher sends one session's new mail down its channel. Nothing acknowledges
// a push, so the mail stays unfetched and hooks still announce it.
type pusher struct {
	rows    func([]api.Message, api.Time) []string
	service api.Service
	caller  api.Caller
	since   api.Time
	method  string
	// out is written to directly, since the SDK cannot send a notification of ours.
	out io.Writer
}

// run pushes until ctx ends. It keeps errors to itself: a tool call reports them.
func (p pusher) run(ctx context.Context) {
	for retry := firstRetry; ctx.Err() == nil; {
		if p.pushNext(ctx) == nil {
			retry = firstRetry
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(retry):
		}
		retry = min(2*retry, slowestRetry)
	}
}

func (p pusher) pushNext(ctx context.Context) (err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = fmt.Errorf("panic: %v", raised) // the tools must outlive it
		}
	}()
	// The budget holds even for a body in which every byte is escaped.
	req := api.PushRequest{Since: p.since, Budget: tool.PageBudget / len(escapedBracket)}
	pushes, err := api.Await(ctx, api.TakePushes, p.service, p.caller, req, time.Hour)
	for _, m := range pushes.Messages {
		push := notification{"2.0", p.method, pushParams{p.content(m, pushes.Now), pushMetaOf(m)}}
		if _, err := io.WriteString(p.out, harness.JSON(push)+"\n"); err != nil {
			return err
		}
	}
	return err
}

type notification struct {
	JSONRPC string     `json:"jsonrpc"`
	Method  string     `json:"method"`
	Params  pushParams `json:"params"`
}

type pushParams struct {
	Content string   `json:"content"`
	Meta    pushMeta `json:"meta"`
}

func (p pusher) content(m api.Message, now api.Time) string {
	lines := p.rows([]api.Message{m}, now)
	if m.From != api.Postmaster {
		lines = append(lines, fmt.Sprintf("Answer with send_mail and reply_to %d, or else mark_read it once dealt with.", m.ID))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "<", escapedBracket)
}

// A pushMeta has the session bus's keys, and the id. The host makes attributes of them.
type pushMeta struct {
	ID        string   `json:"messageId"`
	From      string   `json:"from"`
	FromName  string   `json:"fromName"`
	Session   string   `json:"sessionId,omitzero"`
	Time      api.Time `json:"ts"`
	Origin    string   `json:"origin"`
	Authority string   `json:"authority"`
}

type pushOrigin struct {
	Kind      string `json:"kind"`
	Transport string `json:"transport"`
	Session   string `json:"sessionId,omitzero"`
	Authority string `json:"authority"`
}

func pushMetaOf(m api.Message) pushMeta {
	authority := map[bool]string{true: "user", false: "untrusted"}[m.FromUser]
	origin := pushOrigin{attribute(m.Origin.Kind), attribute(string(m.Origin.Transport)), attribute(m.Origin.Session), authority}
	meta := pushMeta{
		ID: strconv.FormatInt(m.ID, 10), From: attribute(cmp.Or(m.FromProject, m.From)), FromName: attribute(m.From),
		Session: origin.Session, Time: m.Time, Origin: harness.JSON(origin), Authority: authority,
	}
	if m.Unverified {
		meta.From, meta.FromName = meta.FromName, meta.FromName+" (unverified)"
	}
	return meta
}

// attribute leaves nothing that could end an attribute or start another,
// whether or not the host escapes it.
func attribute(text string) string {
	const longest = 1024
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -_./:@+~", r) {
			return r
		}
		return '_'
	}, text[:min(len(text), longest)])
}
