// Package daemon is the long-running process: it holds the lock of one store,
// answers requests on its socket, sweeps, and feeds events to its plugins. It
// imports the engine and the leaves, and no integration.
//
// Nothing depends on it but the plugins: without it, clients run the engine
// themselves.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
)

const (
	sweepEvery = 10 * time.Second
	// pollEvery is how soon we notice commits by clients that went around us.
	pollEvery = 500 * time.Millisecond
)

// Options wire up a daemon.
type Options struct {
	Paths   configs.Paths
	Version string
	Log     *slog.Logger
	Plugins []api.Plugin
	Runners []api.Runner
	// Optional makes the plugins and runners that depend on the settings. They
	// are stopped and made afresh at each reload.
	Optional func(configs.Settings) ([]api.Plugin, []api.Runner)
	Web      Web
	// Profile reads what a harness records about a session.
	Profile func(harness, file string) (api.Profile, bool)
	// Relay stands in for a hook whose request starts with a zero byte. It returns the answer, or nil to decline.
	Relay func(ctx context.Context, service api.Service, request []byte) []byte
	// Reload asks for the settings to be read again.
	Reload <-chan os.Signal
}

// Web is the HTTP server.
type Web interface {
	// Serve starts it, or applies new settings. If it cannot listen, Status says why.
	Serve(api.Service, configs.Settings)
	Status() api.HTTPStatus
	Token() (api.Token, error)
	OpenDashboard() (link string, err error)
	Close()
}

type daemon struct {
	Options
	engine  *engine.Engine
	started api.Time
	// life ends when the daemon stops.
	life context.Context

	// reloading lets one reload finish before the next begins.
	reloading sync.Mutex
	settings  atomic.Pointer[configs.Settings]
	standing  *crew
	optional  atomic.Pointer[crew]
}

// Run serves until ctx ends, or until the daemon has lost its store or socket.
func Run(ctx context.Context, opts Options) (err error) {
	debug.SetGCPercent(200) // the heap is small, and collecting it holds up the one writer
	lock, err := acquire(opts.Paths.Lock)
	if err != nil {
		return err
	}
	defer lock.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d := &daemon{Options: opts, started: api.At(time.Now()), life: ctx}
	d.engine = engine.New(engine.Options{Database: opts.Paths.Database, Profile: opts.Profile, Attended: true})
	defer func() { err = errors.Join(err, d.engine.Close()) }()
	defer d.disband()
	if _, err := d.configure(); err != nil {
		return err
	}
	listener, err := listen(opts.Paths)
	if err != nil {
		return err
	}
	socket, err := os.Stat(opts.Paths.Socket)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	d.Log.Info("started", "version", d.Version, "pid", os.Getpid(), "store", d.Paths.Database)

	var running sync.WaitGroup
	running.Go(func() { d.serve(ctx, listener) })
	err = d.keepUp(ctx, socket)

	stop()
	// If the socket at that path is no longer ours, it is a successor's.
	listener.SetUnlinkOnClose(d.owns(socket))
	err = errors.Join(err, listener.Close())
	running.Wait()
	if err == nil {
		d.Log.Info("stopped")
	}
	return err
}

func (d *daemon) owns(socket os.FileInfo) bool {
	current, _ := os.Stat(d.Paths.Socket)
	return os.SameFile(socket, current)
}

// configure reads the settings and applies them. If they are bad, those in force stay.
func (d *daemon) configure() (warnings []string, err error) {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	loaded, err := configs.Load(d.Paths.Config)
	if err != nil {
		return nil, api.Errorf(api.BadConfig, "%v", err)
	}
	for _, warning := range loaded.Warnings {
		d.Log.Warn(warning)
	}
	if err := d.muster(loaded.Settings); err != nil {
		return nil, err
	}
	if d.Web != nil {
		d.Web.Serve(d, loaded.Settings)
	}
	return loaded.Warnings, nil
}

func (d *daemon) reload() ([]string, error) {
	warnings, err := d.configure()
	if err != nil {
		d.Log.Error("keeping the old settings", "error", err)
		return nil, api.Errorf(api.BadConfig, "the daemon keeps its old settings: %v", err)
	}
	d.Log.Info("reloaded the settings")
	return warnings, nil
}

// keepUp does the periodic work until ctx ends or the daemon cannot go on.
func (d *daemon) keepUp(ctx context.Context, socket os.FileInfo) error {
	sweep, poll := time.Tick(sweepEvery), time.Tick(pollEvery)
	problem := ""
	for step := d.engine.Sweep; ; {
		// Checked first, so that a deleted state directory is not made again.
		if !d.owns(socket) {
			return fmt.Errorf("the socket %s was removed; run 'agent-mail start'", d.Paths.Socket)
		}
		switch err := step(ctx); {
		case api.Is(err, api.StoreTooNew):
			return err // the service manager then starts the upgraded binary
		case err != nil && ctx.Err() == nil && err.Error() != problem:
			problem = err.Error()
			d.Log.Error("upkeep failed", "error", err)
		}
		step = d.engine.Poll
		select {
		case <-ctx.Done():
			return nil
		case <-d.Reload:
			_, _ = d.reload() // it has logged the outcome
		case <-sweep:
			step = d.engine.Sweep
		case <-poll:
		}
	}
}

func (d *daemon) status(ctx context.Context) api.Daemon {
	status := api.Daemon{PID: os.Getpid(), Version: d.Version, Started: d.started, Plugins: []api.PluginStatus{}, Goroutines: runtime.NumGoroutine()}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := api.CheckStore.Call(ctx, d.engine, api.Caller{}, api.None{}); errors.Is(err, context.DeadlineExceeded) {
		status.Problem = "another process holds the store's write lock"
	} else if err != nil {
		status.Problem = err.Error()
	}
	status.Plugins = append(append(status.Plugins, d.standing.statuses()...), d.optional.Load().statuses()...)
	status.SlackEcho = d.settings.Load().SlackEchoState()
	if d.Web != nil {
		status.HTTP = d.Web.Status()
	}
	return status
}
