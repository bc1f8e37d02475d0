package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"agentmail/daemon/api"
)

func (r *replies) allowed(user string) bool { return slices.Contains(r.settings.SlackUsers, user) }

// hear deals with one of the channel's messages, once. It fails only if the store does.
func (r *replies) hear(ctx context.Context, s api.Service, m slackapi.Msg) error {
	written := slices.Contains([]string{"", "thread_broadcast", "file_share", "me_message"}, m.SubType)
	if !written || m.BotID != "" || m.User == "" || earlier(m.Timestamp, r.since) {
		return nil
	}
	// What was refused or passed over must stay so, though its agent may appear later.
	key := r.key("heard", m.Timestamp)
	if heard, err := recall[bool](ctx, s, key); heard || err != nil {
		return err
	}
	a, err := r.deliver(ctx, s, m)
	if isRefusal(err) {
		a, err = r.notDelivered(err.Error()), nil
	}
	if err == nil {
		err = notes{}.with(key, true).keep(ctx, s, 2*lookBack)
	}
	if err == nil && a != (answer{}) {
		a.ts, a.root = m.Timestamp, cmp.Or(m.ThreadTimestamp, m.Timestamp)
		r.enqueue(a)
	}
	return err
}

// isRefusal tells the engine's objection to a message from a fault of the store.
func isRefusal(err error) bool {
	return err != nil && !slices.Contains([]api.Code{api.Internal, api.StoreUnavailable, api.StoreTooNew}, api.AsError(err).Code)
}

// deliver makes mail of a message, if it is meant as mail, and says how to answer it.
func (r *replies) deliver(ctx context.Context, s api.Service, m slackapi.Msg) (answer, error) {
	root := cmp.Or(m.ThreadTimestamp, m.Timestamp)
	voices, err := r.voices(ctx, s, root, m.Timestamp)
	if err != nil {
		return answer{}, err
	}
	req, err := address(ctx, s, unescape(m.Text), voices)
	switch {
	case err != nil && !isRefusal(err):
		return answer{}, err
	case !r.allowed(m.User) && (len(voices) > 0 || len(req.To) > 0):
		return r.turnAway(m.User), nil
	case !r.allowed(m.User):
		return answer{}, nil
	case err != nil || len(req.To) == 0 && req.ReplyTo == 0:
		return answer{}, err
	}

	req.NoSlack, req.IdempotencyKey = true, "slack:"+r.settings.SlackChannel+":"+m.Timestamp
	req.Meta = map[string]string{"slack_user": m.User}
	sent, err := api.Send.Call(ctx, s, api.Caller{Via: api.ViaSlack}, req)
	if err != nil {
		return answer{}, err
	}
	// The agent's answer will nest under it.
	mail := api.Message{ID: sent.ID, Thread: sent.Thread, Project: sent.Project.Key, Origin: api.Origin{Kind: byPerson}}
	return r.delivered(sent, len(m.Files) > 0), r.file(ctx, s, notes{}, mail, root, m.Timestamp)
}

// address works out who a text is for, given the thread that it was written in.
// It is for nobody if the request has neither To nor ReplyTo.
func address(ctx context.Context, s api.Service, text string, voices []voice) (api.SendRequest, error) {
	last, found := answered(voices)
	req := api.SendRequest{Body: text, ReplyTo: last.Message, Project: api.ProjectRef{Place: api.Place{Project: last.Project}}}
	if names := garbledNames(text); len(names) > 0 {
		if meant, err := areAgents(ctx, s, req.Project, names); meant || err != nil {
			return req, cmp.Or(err, errGarbled)
		}
	}
	if name, body, ok := splitName(text); ok {
		list, err := api.ListAgents.Call(ctx, s, api.Caller{}, api.ListAgentsRequest{Project: req.Project, Name: name})
		switch {
		case err == nil && len(list.Agents) > 0:
			req.To, req.Body = []string{list.Agents[0].UID}, body
			return req, nil
		case err != nil && !api.Is(err, api.AgentNotRegistered):
			return req, err
		case err == nil || !looksLikeName(name):
		case !found || strings.Contains(err.Error(), "(nearest: "):
			// A mistyped name must not send an order to whoever wrote last.
			return req, err
		}
	}
	if !found && len(voices) > 0 {
		return req, api.Errorf(api.InvalidArgument, "no one agent wrote this post; start with a name and a colon, as in \"Quiet Lantern: go ahead\"")
	}
	return req, nil
}

// errGarbled keeps an order for one agent from going to whoever wrote last, or to nobody in silence.
var errGarbled error = &api.Error{
	Code: api.InvalidArgument, Message: `start with just one name, a colon and a space, as in "Quiet Lantern: go ahead"`,
}

// areAgents reports whether each of the names is that of an agent, or of several.
func areAgents(ctx context.Context, s api.Service, near api.ProjectRef, names []string) (bool, error) {
	for _, name := range names {
		switch _, err := api.ListAgents.Call(ctx, s, api.Caller{}, api.ListAgentsRequest{Project: near, Name: name}); {
		case err == nil || api.Is(err, api.AmbiguousName):
		case isRefusal(err):
			return false, nil
		default:
			return false, err
		}
	}
	return true, nil
}

// answered returns the post that a reply in a thread answers: the last that an
// agent wrote, or else the person's own, whose recipients get the follow-up. With
// neither, it is the last post of all, and found is false.
func answered(voices []voice) (last voice, found bool) {
	for _, kind := range []string{byAgent, byPerson} {
		for _, v := range slices.Backward(voices) {
			if v.Kind == kind {
				return v, true
			}
		}
	}
	if len(voices) > 0 {
		last = voices[len(voices)-1]
	}
	return last, false
}
