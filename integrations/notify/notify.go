// Package notify is the daemon plugin that alerts the person, on the desktop or
// through a command of theirs, when something newly needs them. The engine
// decides what does. It imports configs and daemon/api.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

const (
	// lookEvery is how often we ask. Events would not do: none marks an approval that has come to last a minute.
	lookEvery = 5 * time.Second
	// gather lets needs that come together share an alert.
	gather = time.Second
	// rest is the least time between two alerts.
	rest = 30 * time.Second
	// patience bounds one alert, and grace what is left of it once the daemon is stopping or reloading.
	patience = 10 * time.Second
	grace    = 2 * time.Second
)

// An outlet is a way to the person.
type outlet interface {
	name() string
	// probe finds what would keep an alert from showing, and shows none.
	probe(context.Context) error
	show(ctx context.Context, text string) error
}

// An alerter is an [api.Runner], an [api.Reporter] and an [api.Alerter].
type alerter struct {
	outlet   outlet
	log      *slog.Logger
	started  api.Time
	patience time.Duration

	mu      sync.Mutex
	failure error
}

// Runners returns the daemon's runners for these settings: none if alerts are off.
func Runners(s configs.Settings, log *slog.Logger) []api.Runner {
	var way outlet
	switch s.NotifyCommand {
	case configs.NoAlerts:
		return nil
	case "":
		way = desktopOf(runtime.GOOS, os.Getenv)
	default:
		way = command(s.NotifyCommand)
	}
	return []api.Runner{newAlerter(way, log)}
}

func newAlerter(way outlet, log *slog.Logger) *alerter {
	return &alerter{outlet: way, log: log, started: api.At(time.Now()), patience: patience}
}

func (a *alerter) Run(ctx context.Context, s api.Service) {
	problem := ""
	for ctx.Err() == nil {
		alerted, err := a.look(ctx, s)
		if err != nil && ctx.Err() == nil && err.Error() != problem {
			problem = err.Error()
			a.log.Error("cannot look for what needs you", "error", err)
		}
		if alerted {
			api.Pause(ctx, rest)
		} else {
			api.Pause(ctx, lookEvery)
		}
	}
}

// look raises one alert for whatever is new.
func (a *alerter) look(ctx context.Context, s api.Service) (alerted bool, err error) {
	list, err := api.ListAlarms.Call(ctx, s, api.Caller{}, api.None{})
	if err != nil {
		return false, err
	}
	told, err := a.recall(ctx, s, list.Alarms)
	if err != nil || len(told.news(list.Alarms)) == 0 {
		return false, err
	}
	api.Pause(ctx, gather)
	if list, err = api.ListAlarms.Call(ctx, s, api.Caller{}, api.None{}); err != nil {
		return false, err
	}
	news := told.news(list.Alarms)
	if len(news) == 0 {
		return false, nil
	}

	finishing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	// Recorded first: with a store that cannot be written, the other order would alert without end.
	if err := told.keep(finishing, s, list.Alarms, api.At(time.Now())); err != nil {
		return false, err
	}
	a.show(finishing, text(news))
	return true, nil
}

func (a *alerter) show(ctx context.Context, text string) {
	ctx, cancel := context.WithTimeout(ctx, a.patience)
	defer cancel()
	err := a.outlet.show(ctx, text)

	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil && (a.failure == nil || a.failure.Error() != err.Error()) {
		a.log.Warn("cannot alert you", "error", err)
	}
	a.failure = err
}

func (a *alerter) lastFailure() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.failure
}

func (*alerter) Name() string { return api.AlertsName }

// Problem leaves out a missing desktop, which is nothing wrong.
func (a *alerter) Problem() string {
	if err := a.lastFailure(); err != nil && !errors.As(err, new(noDesktop)) {
		return err.Error()
	}
	return ""
}

func (a *alerter) CheckAlerts(ctx context.Context, req api.CheckAlertsRequest) api.AlertStatus {
	if req.Test {
		a.show(ctx, testText)
	}
	err := a.lastFailure()
	if !req.Test && a.Problem() == "" {
		ctx, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		err = a.outlet.probe(ctx)
	}
	status := api.AlertStatus{Via: a.outlet.name()}
	if err != nil {
		status.Problem, status.NoDesktop = err.Error(), errors.As(err, new(noDesktop))
	}
	return status
}
