package slack

import (
	"context"
	"log/slog"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"agentmail/daemon/api"
)

const (
	watermarkKey = "slack.watermark"
	// lookBack keeps an order that is long out of date from being delivered.
	lookBack = 7 * 24 * time.Hour
	page     = 200
)

// A watermark says from when, and up to when, a channel has been read.
type watermark struct {
	Channel string `json:"channel"`
	Since   string `json:"since"`
	Read    string `json:"read"`
}

// watermark starts at the present, for a channel that was not being read.
func (r *replies) watermark(ctx context.Context, s api.Service) (watermark, error) {
	mark, err := recall[watermark](ctx, s, watermarkKey)
	if err != nil || mark.Channel == r.settings.SlackChannel {
		return mark, err
	}
	now := timestamp(r.clock.Now())
	mark = watermark{r.settings.SlackChannel, now, now}
	return mark, notes{}.with(watermarkKey, mark).keep(ctx, s, 0)
}

// repliesOff forgets the watermark, so that nothing written while replies are
// off is delivered once they are on again.
type repliesOff struct{ log *slog.Logger }

func (o repliesOff) Run(ctx context.Context, s api.Service) {
	ctx, done := graceful(ctx)
	defer done()
	mark, err := recall[watermark](ctx, s, watermarkKey)
	if mark != (watermark{}) {
		err = notes{watermarkKey: ""}.keep(ctx, s, 0)
	}
	if err != nil {
		o.log.Error("cannot record that Slack replies are off", "error", err)
	}
}

// catchUp hears what was written while we were not connected, in order.
func (r *replies) catchUp(ctx context.Context, s api.Service) error {
	mark, err := r.watermark(ctx, s)
	if err != nil {
		return err
	}
	oldest := timestamp(r.clock.Now().Add(-lookBack))
	after := latest(mark.Read, oldest)
	history, err := r.history(ctx, s, oldest, after)
	if err != nil {
		return err
	}
	var missed []slackapi.Message
	read := mark.Read
	for _, m := range history {
		read = latest(read, m.Timestamp)
		missed = append(missed, m)
		if earlier(after, m.LatestReply) && slices.ContainsFunc(m.ReplyUsers, r.allowed) {
			thread, err := r.thread(ctx, s, m.Timestamp, after)
			if err != nil {
				return err
			}
			missed, read = append(missed, thread...), latest(read, m.LatestReply)
		}
	}
	missed = slices.DeleteFunc(missed, func(m slackapi.Message) bool { return !earlier(after, m.Timestamp) })
	slices.SortFunc(missed, func(a, b slackapi.Message) int { return compareTimestamps(a.Timestamp, b.Timestamp) })
	for _, m := range missed {
		if err := r.hear(ctx, s, m.Msg); err != nil {
			return err
		}
	}
	if read == mark.Read {
		return nil
	}
	mark.Read = read
	return notes{}.with(watermarkKey, mark).keep(ctx, s, 0)
}

// history returns the channel's posts since after, and about a page of those
// before it, whose threads may have grown.
func (r *replies) history(ctx context.Context, s api.Service, oldest, after string) (all []slackapi.Message, err error) {
	request := slackapi.GetConversationHistoryParameters{ChannelID: r.settings.SlackChannel, Oldest: oldest, Limit: page}
	for {
		err := r.call(ctx, s, methodHistory, func(ctx context.Context) error {
			response, err := r.web.GetConversationHistoryContext(ctx, &request)
			if err == nil {
				all, request.Cursor = append(all, response.Messages...), response.ResponseMetaData.NextCursor
			}
			return err
		})
		if err != nil || request.Cursor == "" || len(all) >= page && !earlier(after, all[len(all)-page].Timestamp) {
			return all, err
		}
	}
}

// thread returns a thread's replies since after. Slack's reference leaves it
// open whether a bot may read them, so a refusal is no failure.
func (r *replies) thread(ctx context.Context, s api.Service, root, after string) (all []slackapi.Message, err error) {
	request := slackapi.GetConversationRepliesParameters{ChannelID: r.settings.SlackChannel, Timestamp: root, Oldest: after, Limit: page}
	for {
		err := r.call(ctx, s, methodThread, func(ctx context.Context) error {
			messages, _, cursor, err := r.web.GetConversationRepliesContext(ctx, &request)
			if err == nil {
				all, request.Cursor = append(all, messages...), cursor
			}
			return err
		})
		if failedWith(err, "missing_scope", "not_allowed_token_type", "thread_not_found") {
			r.log.Warn("cannot catch up on a Slack thread", "thread", root, "error", err)
			return all, nil
		}
		if err != nil || request.Cursor == "" {
			return all, err
		}
	}
}
