package top

import (
	"context"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/resolve"
)

const (
	// tick keeps ages and presence current while nothing happens.
	tick = 5 * time.Second
	// settle makes one redraw of a burst of events.
	settle = 250 * time.Millisecond
	retry  = time.Second
)

// A Source is where overviews come from.
type Source struct {
	// Title says what is being watched.
	Title   string
	Service api.Service
	Caller  api.Caller
	Request api.OverviewRequest
	// Direct reports whether the last request found no daemon.
	Direct func() bool
}

// follow sends a view now and after each change, until the context ends.
func (s Source) follow(ctx context.Context, views chan<- view) {
	var v view
	send := func(pause time.Duration) {
		select {
		case views <- v:
		case <-ctx.Done():
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	for ctx.Err() == nil {
		o, err := api.GetOverview.Call(ctx, s.Service, s.Caller, s.Request)
		if err == nil {
			resolve.Examine(o.Claims)
			v = view{Overview: o, title: s.Title, noDaemon: s.Direct()}
			send(settle)
			_, err = api.Await(ctx, api.Events, s.Service, api.Caller{}, api.EventsRequest{After: o.Event}, tick)
		}
		if err != nil && ctx.Err() == nil {
			v.failure = err
			send(retry)
		}
	}
}
