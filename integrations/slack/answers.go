package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// An answer shows a writer what became of their message.
type answer struct {
	// ts is the message, and root its thread.
	ts, root string
	reaction string
	// text is posted if it says more than the reaction does.
	text string
}

const (
	reactionDelivered = "white_check_mark"
	reactionFailed    = "x"
	reactionStranger  = "no_entry_sign"
)

func (l *link) notDelivered(why string) answer {
	return answer{reaction: reactionFailed, text: "Not delivered: " + inert(l.scrubber().Text(why), 1500)}
}

// delivered adds words to the tick only if the mail will not be seen soon.
func (l *link) delivered(sent api.Sent, hadFiles bool) answer {
	sent.Crossed = nil
	outlooks := strings.Join(render.Outlooks(sent), ";")
	if len(sent.Recipients) > 0 && !slices.ContainsFunc(sent.Recipients, func(r api.Recipient) bool { return r.Outlook != api.Never }) {
		return l.notDelivered(outlooks)
	}
	slow := slices.ContainsFunc(sent.Recipients, func(r api.Recipient) bool {
		return !slices.Contains([]api.Outlook{api.AlreadySeen, api.WakingNow, api.AfterItsTool, api.AtTurnEnd}, r.Outlook)
	})
	return answer{reaction: reactionDelivered, text: joined("\n",
		when(slow, fmt.Sprintf("Sent as `%d`. %s", sent.ID, inert(l.scrubber().Text(outlooks), 1500))),
		when(hadFiles, "Only the text was sent: files stay in Slack."))}
}

// turnAway explains itself once, and so stays out of a discussion under a post.
func (r *replies) turnAway(user string) answer {
	a := answer{reaction: reactionStranger, text: when(!r.told[user], "Not delivered: "+inert(user, nameLength)+" is not in `slack_allowed_users`.")}
	r.told[user] = true
	return a
}

// enqueue leaves the answer to another goroutine: Slack paces it, but wants the
// event acknowledged within three seconds.
// The queue is in memory: a stop or a reload loses a reaction, but never the mail.
func (r *replies) enqueue(a answer) {
	select {
	case r.answers <- a:
	default:
		r.log.Warn("too many answers wait for Slack, so one is dropped", "ts", a.ts)
	}
}

func (r *replies) answerAll(ctx context.Context, s api.Service) {
	for {
		select {
		case <-ctx.Done():
			return
		case a := <-r.answers:
			for pause := time.Second; ; pause = min(2*pause, slowestRetry) {
				err := r.answer(ctx, s, a)
				r.answering.report(ctx, err)
				if !Passing(err) || sleep(ctx, r.clock, pause) != nil {
					break
				}
			}
		}
	}
}

func (r *replies) answer(ctx context.Context, s api.Service, a answer) error {
	err := r.call(ctx, s, methodReact, func(ctx context.Context) error {
		return r.web.AddReactionContext(ctx, a.reaction, slackapi.NewRefToMessage(r.settings.SlackChannel, a.ts))
	})
	switch {
	case Passing(err):
		return err
	case failedWith(err, "message_not_found"):
		return nil // its writer has deleted it
	case err != nil && !failedWith(err, "already_reacted") && a.text == "" && a.reaction == reactionDelivered:
		a.text = "Delivered." // an app that may not react can still say so
	}
	if a.text == "" {
		return nil
	}
	_, _, err = r.post(ctx, s, post{text: a.text, blocks: []slackapi.Block{section(a.text)}, under: a.root})
	return err
}
