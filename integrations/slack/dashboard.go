package slack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// A Dashboard is the one message in the channel that sums everything up. All
// the processes of a store edit the same one.
type Dashboard struct{ link *link }

// NewDashboard fails if the settings are not enough for one. What secrets returns is kept out of it.
func NewDashboard(s configs.Settings, secrets func() []string) (Dashboard, error) {
	if problem := botProblem(s); problem != "" {
		return Dashboard{}, errors.New("the Slack dashboard needs a bot, but " + problem)
	}
	return Dashboard{newLink(s, secrets, systemClock{})}, nil
}

// Refreshed says what became of the dashboard's message.
type Refreshed struct {
	// Action is posted, updated or [Unchanged].
	Action  string `json:"action"`
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// event is the newest event that it reflects.
	event int64
}

// Unchanged is the action of a refresh that asked nothing of Slack.
const Unchanged = "unchanged"

// shown is the note of where the dashboard is, and a hash of what it says.
type shown struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	Content string `json:"content"`
}

// Refresh brings the message up to date. With always, it edits one that says the
// same already, which is the only way to find that it has been deleted.
func (d Dashboard) Refresh(ctx context.Context, s api.Service, always bool) (Refreshed, error) {
	o, err := shareable(ctx, s)
	if err == nil {
		err = scrubOverview(ctx, s, d.link.scrubber(), &o)
	}
	if err != nil {
		return Refreshed{}, err
	}
	key := d.link.key("dashboard", "message")
	at, err := recall[shown](ctx, s, key)
	if err != nil {
		return Refreshed{}, err
	}
	sections := overviewSections(o)
	content := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", sections)))
	if content == at.Content && !always {
		return Refreshed{Unchanged, at.Channel, at.TS, o.Event}, nil
	}

	p, action := dashboardPost(o, sections), "updated"
	if at.TS != "" {
		err = d.link.call(ctx, s, methodUpdate, func(ctx context.Context) error {
			_, _, _, err := d.link.web.UpdateMessageContext(ctx, at.Channel, at.TS, p.options()...)
			return err
		})
	}
	// A channel that is set by name may have been made anew, and is then not found.
	if at.TS == "" || failedWith(err, "message_not_found", "cant_update_message", "edit_window_closed", "channel_not_found") {
		action = "posted"
		at.Channel, at.TS, err = d.link.post(ctx, s, p)
	}
	if err != nil {
		return Refreshed{}, err
	}
	at.Content = content
	return Refreshed{action, at.Channel, at.TS, o.Event}, notes{}.with(key, at).keep(ctx, s, 0)
}

// shareable returns the overview without the mail that is to stay out of Slack,
// and without the needs that would give a blind copy away.
func shareable(ctx context.Context, s api.Service) (api.Overview, error) {
	o, err := api.GetOverview.Call(ctx, s, api.Caller{}, api.OverviewRequest{})
	o.Log = slices.DeleteFunc(o.Log, func(m api.Message) bool { return m.NoSlack })
	var ids []int64
	for _, need := range o.Needs {
		if need.Message != 0 {
			ids = append(ids, need.Message)
		}
	}
	if err != nil || len(ids) == 0 {
		return o, err
	}
	list, err := api.ListMessages.Call(ctx, s, api.Caller{}, api.ListMessagesRequest{IDs: ids, Preview: 1})
	for _, m := range list.Messages {
		o.Needs = slices.DeleteFunc(o.Needs, func(need api.Need) bool {
			recipient := need.Agent
			if need.Kind == api.NeedAnswer {
				recipient = api.Overseer
			}
			blind := !m.Broadcast && recipient != m.From && !slices.Contains(named(m), recipient)
			return need.Message == m.ID && (m.NoSlack || blind)
		})
	}
	return o, err
}

const (
	// presenceTick catches what changes with time alone, and so emits no event.
	presenceTick = 30 * time.Second
	// settle lets a burst of events become one edit.
	settle       = 3 * time.Second
	slowestRetry = time.Minute
)

// A keeper is the runner that keeps the dashboard current.
type keeper struct {
	Dashboard
	health
	tick time.Duration
}

func (k *keeper) Run(ctx context.Context, s api.Service) {
	for pause := settle; ; {
		done, err := k.Refresh(ctx, s, false)
		k.report(ctx, err)
		pause = min(2*pause, slowestRetry)
		if err == nil {
			pause = settle
		}
		if sleep(ctx, k.link.clock, pause) != nil {
			return
		}
		if err == nil {
			// If the store fails, the next refresh says so.
			_, _ = api.Await(ctx, api.Events, s, api.Caller{}, api.EventsRequest{After: done.event}, k.tick)
		}
	}
}
