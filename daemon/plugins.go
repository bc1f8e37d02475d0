package daemon

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"agentmail/daemon/api"
)

// A failed plugin is tried again after a pause that doubles between these.
const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = time.Minute
)

// A follower feeds the event log to one plugin, at that plugin's own pace.
type follower struct {
	plugin api.Plugin
	status atomic.Pointer[api.PluginStatus]
}

func (f *follower) follow(ctx context.Context, d *daemon) {
	retry := firstRetry
	for ctx.Err() == nil {
		before := *f.status.Load()
		after := api.PluginStatus{Name: before.Name, Cursor: before.Cursor}
		err := f.step(ctx, d, &after.Cursor)
		if err == nil || ctx.Err() != nil {
			f.status.Store(&after)
			retry = firstRetry
			continue
		}
		after.Problem = err.Error()
		if after.Problem != before.Problem {
			d.Log.Error("plugin failed", "plugin", after.Name, "error", err)
		}
		f.status.Store(&after)
		api.Pause(ctx, retry)
		retry = min(2*retry, slowestRetry)
	}
}

// step waits for the next batch of events, hands it over and moves the cursor.
func (f *follower) step(ctx context.Context, d *daemon, cursor *int64) (err error) {
	defer d.survive("the plugin "+f.plugin.Name(), &err)
	batch, err := api.Await(ctx, api.Events, d.engine, api.Caller{}, api.EventsRequest{After: *cursor}, time.Minute)
	if err != nil || !batch.Ready() {
		return err
	}
	if err := f.plugin.Handle(ctx, d, batch.Events); err != nil {
		return err
	}
	*cursor = batch.Events[len(batch.Events)-1].ID
	// What was handled is recorded even while the daemon is stopping.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return d.engine.SaveCursor(saving, f.plugin.Name(), *cursor)
}

// ActivityLog is the plugin that writes sessions and sends to the daemon's log.
type ActivityLog struct{ Log *slog.Logger }

func (ActivityLog) Name() string { return "log" }

func (l ActivityLog) Handle(ctx context.Context, _ api.Service, events []api.Event) error {
	for _, e := range events {
		switch e.Kind {
		case api.SessionStarted, api.SessionEnded, api.WakeSent, api.LoopStopped:
			l.Log.Info(string(e.Kind), "at", e.Time, "agent", e.Agent, "project", e.Project)
		case api.MessageSent:
			l.Log.Info(string(e.Kind), "at", e.Time, "id", e.Message, "from", e.Agent, "project", e.Project)
		}
	}
	// Nobody is waiting for these lines, so let a burst of events become one batch.
	api.Pause(ctx, 200*time.Millisecond)
	return nil
}
