package engine

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/roster"
)

// serverPatience is less than a client's patience with the daemon.
const serverPatience = 4 * time.Second

// SetLink gives the engine its way to other machines, or with nil takes that away.
func (e *Engine) SetLink(link api.Link) { e.link.Store(&link) }

// Link returns that, or nil.
func (e *Engine) Link() api.Link {
	if link := e.link.Load(); link != nil {
		return *link
	}
	return nil
}

// decide is [Engine.once] for a request that may have questions for the server.
func (e *Engine) decide(ctx context.Context, req api.Request, op operation, run boundOperation) (json.RawMessage, bool, error) {
	result, ready, err := e.once(ctx, req, op, run, roster.Grant{})
	question, asks := errors.AsType[*claims.Question](err)
	if !asks {
		return result, ready, err
	}
	link := e.Link()
	if link == nil {
		return nil, false, linkDown(question, errors.New("no daemon is running; run 'agent-mail start'"))
	}
	asking, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	done, err := link.Turn(asking)
	if err != nil {
		return nil, false, linkDown(question, err)
	}
	defer done()

	// The first run is repeated, since whoever had the turn may have settled the matter.
	granted := roster.Grant{Leases: map[string]int64{}}
	for fruitless := 0; fruitless < 5; {
		result, ready, err = e.once(ctx, req, op, run, granted)
		question, asks = errors.AsType[*claims.Question](err)
		if !asks {
			return result, ready, err
		}
		answer, err := question.Ask(asking, link)
		if err != nil {
			return nil, false, linkDown(question, err)
		}
		maps.Copy(granted.Leases, answer.Leases)
		granted.Number = answer.Number
		if answer.Leases == nil {
			time.Sleep(time.Duration(fruitless) * 50 * time.Millisecond) // the store may be a moment behind the server
			fruitless++
		}
	}
	return nil, false, api.Errorf(api.ClaimConflict,
		"another machine has this, in a record that cannot be read here; run the same version on both, and see 'agent-mail logs'")
}

func linkDown(q *claims.Question, cause error) error {
	reason, _, _ := strings.Cut(cause.Error(), "; ")
	return api.Errorf(api.LinkDown, "%s needs the link to the other machines, which is down (%s); %s", q.What, reason, q.WayOut)
}
