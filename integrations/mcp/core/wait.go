package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

type waitArgs struct {
	ReplyTo  int64          `json:"reply_to" is:"message"`
	Timeout  *time.Duration `json:"timeout_seconds" about:"At most 50, the default"`
	MarkRead *bool          `json:"mark_read"`
}

func (m Manner) waitForMail(ctx context.Context, c tool.Client, a waitArgs) (string, error) {
	timeout := min(*cmp.Or(a.Timeout, new(longestWait)), longestWait)
	m.MarksRead = *cmp.Or(a.MarkRead, &m.MarksRead)
	if a.ReplyTo != 0 {
		text, _, err := m.awaitAnswer(ctx, c, a.ReplyTo, timeout)
		return text, err
	}
	req := api.InboxRequest{Unread: true, New: true, MarkRead: m.MarksRead, Limit: tool.DefaultLimit, Budget: tool.PageBudget}
	inbox, err := api.Await(ctx, api.Fetch, c.Service, c.Caller, req, timeout)
	if !inbox.Ready() {
		return fmt.Sprintf("nothing arrived in %s; %s", timeout, whatNext(ctx, c, "wait again")), err
	}
	return m.inboxText(inbox, m.MarksRead), err
}

// awaitAnswer returns the answer to a message or, failing that, what its recipients are doing.
func (m Manner) awaitAnswer(ctx context.Context, c tool.Client, id int64, timeout time.Duration) (text string, answered bool, err error) {
	arrived, err := api.Await(ctx, api.Arrivals, c.Service, c.Caller, api.ArrivalsRequest{ReplyTo: id, Conversing: m.Converses}, timeout)
	if err != nil {
		return "", false, err
	}
	doing := strings.Join(render.Each(arrived.Awaited, func(r api.Recipient) string { return render.Awaited(r, arrived.Now) }), "; ")
	unanswered := func(lead, again string) string {
		return strings.Join(slices.DeleteFunc([]string{lead, doing, whatNext(ctx, c, again)}, isEmpty), "; ")
	}
	fetch := func(id int64) (string, error) {
		return m.fetch(ctx, c, api.InboxRequest{ID: id, MarkRead: m.MarksRead})
	}
	answer, again, earlier := "answer", fmt.Sprintf("call %s with reply_to %d", WaitTool, id), arrived.Earlier
	if len(earlier) > 0 {
		answer = "further answer"
	}
	switch last := len(arrived.IDs) - 1; {
	case last >= 0:
		// The newest, or else waiting again might only ever bring the first.
		text, err = fetch(arrived.IDs[last])
		if answered, earlier = err == nil, arrived.IDs[:last]; doing != "" {
			text += "\n" + unanswered("not all have answered", "call "+WaitTool)
		}
	case arrived.Hopeless:
		text = fmt.Sprintf("no %s is coming: %s. Carry on without it.", answer, doing)
	case arrived.Other != 0:
		text, err = fetch(arrived.Other)
		text = fmt.Sprintf("Other mail came first, and its sender may be waiting for you.\n%s\n%s", text, unanswered("no "+answer+" yet", again))
	default:
		text = unanswered(fmt.Sprint("nothing arrived in ", timeout), again)
	}
	if len(earlier) > 0 {
		text += "\nearlier replies, for check_inbox with id: " + render.IDs(earlier)
	}
	return text, answered, err
}

func isEmpty(text string) bool { return text == "" }

// whatNext spares an agent that can be woken from waiting again.
func whatNext(ctx context.Context, c tool.Client, again string) string {
	me, _ := tool.Ask(ctx, c, api.WhoAmI, api.None{}) // without it, the advice that always holds is given
	if me.Agent != nil && me.Agent.Session != nil && me.Agent.Session.Delivery == api.Push && !me.Agent.Muted {
		return "do other work or simply end your turn, since mail will wake you"
	}
	return again + ", or carry on and you will be told when mail comes"
}
