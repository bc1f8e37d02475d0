// Package wake is the daemon plugin that wakes idle sessions. The engine decides
// who is due, and each harness's integration knows how. It imports integrations
// and daemon/api.
package wake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// patience bounds one wake, well within the time after which it lapses.
const patience = 45 * time.Second

// A Plugin is an [api.Plugin].
type Plugin struct {
	Table harness.Table
	Log   *slog.Logger
}

func (Plugin) Name() string { return "wake" }

func (p Plugin) Handle(ctx context.Context, s api.Service, events []api.Event) error {
	if !slices.ContainsFunc(events, mayMakeDue) {
		return nil
	}
	due, err := api.TakeWakes.Call(ctx, s, api.Caller{}, api.None{})
	for _, wake := range due.Wakes {
		// Some harnesses take seconds, which the other sessions must not wait for.
		go p.send(ctx, s, wake)
	}
	return err
}

func mayMakeDue(e api.Event) bool {
	switch e.Kind {
	case api.MessageSent, api.DeliveryChanged, api.SessionStarted, api.SessionIdle, api.AgentChanged, api.WakeDue:
		return true
	}
	return false
}

func (p Plugin) send(ctx context.Context, s api.Service, wake api.Wake) {
	err := errors.New("this version has no way to wake that harness")
	if waker, ok := p.Table.Named(wake.Harness).(harness.Waker); ok {
		attempt, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err = waker.Wake(attempt, wake)
	}
	if err == nil || ctx.Err() != nil {
		return // a wake cut off by the daemon's stopping lapses, and is sent again
	}
	_, unrecorded := api.WakeFailed.Call(ctx, s, api.Caller{}, wake)
	p.Log.Error("cannot wake", "agent", wake.Agent, "harness", wake.Harness, "error", errors.Join(err, unrecorded))
}
