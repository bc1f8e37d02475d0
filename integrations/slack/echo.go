package slack

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"agentmail/daemon/api"
)

const (
	// echoedKey holds the id of the last event whose message Slack has. The
	// daemon's cursor moves only after a whole batch.
	echoedKey = "slack.echoed"
	// mostSingles is how many waiting messages still get a post each.
	mostSingles = 5
)

// echo is the plugin that posts each message.
type echo struct {
	*link
	log *slog.Logger
	// echoed also keeps a store that cannot be written from repeating a post.
	echoed int64
}

func (*echo) Name() string { return "slack" }

func (e *echo) Handle(ctx context.Context, s api.Service, events []api.Event) error {
	waiting, eventOf, err := e.waiting(ctx, s, events)
	if err != nil {
		return err
	}
	for _, group := range fold(waiting) {
		if err := e.deliver(ctx, s, group, eventOf[group[len(group)-1].ID]); err != nil {
			return err
		}
	}
	return nil
}

// waiting returns the batch's messages that are still to be posted, and the event of each.
func (e *echo) waiting(ctx context.Context, s api.Service, events []api.Event) ([]api.Message, map[int64]int64, error) {
	if !slices.ContainsFunc(events, func(event api.Event) bool { return event.Kind == api.MessageSent }) {
		return nil, nil, nil
	}
	echoed, err := recall[int64](ctx, s, echoedKey)
	var ids []int64
	eventOf := map[int64]int64{}
	for _, event := range events {
		if event.Kind == api.MessageSent && event.ID > max(echoed, e.echoed) {
			ids, eventOf[event.Message] = append(ids, event.Message), event.ID
		}
	}
	if err != nil || len(ids) == 0 {
		return nil, nil, err
	}
	list, err := api.ListMessages.Call(ctx, s, api.Caller{}, api.ListMessagesRequest{IDs: ids, Preview: sectionLimit})
	waiting := slices.DeleteFunc(list.Messages, func(m api.Message) bool {
		return m.NoSlack || e.settings.SlackEcho == "important" && !important(m)
	})
	if err == nil {
		waiting, err = scrubbed(ctx, s, e.scrubber(), waiting)
	}
	return waiting, eventOf, err
}

func important(m api.Message) bool {
	return pressing(m) || m.AckRequired || slices.Contains(named(m), api.Overseer)
}

// fold groups messages into posts, in order. In a backlog the few important
// ones still stand alone, where they can be read in full and answered.
func fold(messages []api.Message) (groups [][]api.Message) {
	few := len(slices.DeleteFunc(slices.Clone(messages), func(m api.Message) bool { return !important(m) })) <= mostSingles
	alone := func(m api.Message) bool { return len(messages) <= mostSingles || few && important(m) }
	for rest := messages; len(rest) > 0; {
		n := 1
		if !alone(rest[0]) {
			n = digestRoom(rest)
			if next := slices.IndexFunc(rest[:n], alone); next > 0 {
				n = next
			}
		}
		groups, rest = append(groups, rest[:n]), rest[n:]
	}
	return groups
}

// deliver makes one post, and records that everything up to an event is in Slack.
func (e *echo) deliver(ctx context.Context, s api.Service, group []api.Message, event int64) error {
	p, err := e.compose(ctx, s, group)
	if err != nil {
		return err
	}
	_, ts, err := e.post(ctx, s, p)
	if p.under != "" && failedWith(err, "thread_not_found", "invalid_thread_ts", "cannot_reply_to_message", "restricted_action_thread_locked") {
		p.under = ""
		_, ts, err = e.post(ctx, s, p)
	}
	if malformed(err) {
		// If Slack refuses even this, the message is not at fault, and it waits.
		e.log.Warn("posting a stand-in to Slack", "message", group[0].ID, "error", err)
		_, ts, err = e.post(ctx, s, post{text: standIn(group), under: p.under})
	}
	if err != nil {
		return err
	}

	e.echoed = event
	n := notes{}.with(echoedKey, event)
	switch {
	case !e.hasBot():
	case len(group) == 1:
		return e.file(ctx, s, n, group[0], cmp.Or(p.under, ts), ts)
	default:
		n.with(e.key("voices", ts), []voice{{TS: ts}})
	}
	return n.keep(ctx, s, threadMemory)
}

func (e *echo) compose(ctx context.Context, s api.Service, group []api.Message) (post, error) {
	if len(group) > 1 {
		return digest(group), nil
	}
	list, err := api.ListAgents.Call(ctx, s, api.Caller{}, api.ListAgentsRequest{AllProjects: true})
	p := single(group[0], scrubbedAgents(e.scrubber(), list.Agents))
	if err == nil && e.hasBot() {
		p.under, err = e.rootFor(ctx, s, group[0])
	}
	return p, err
}
