package cmdutil

import (
	"context"
	"errors"
	"fmt"
	"os"

	"agentmail/configs"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/client"
	"agentmail/installer/service"
)

// A Control starts and stops the daemon: through the user's service where
// there is one for this store, and otherwise as a detached process.
type Control struct {
	Paths   configs.Paths
	Service service.Service
}

// An Outcome is what a control did.
type Outcome struct {
	Running bool   `json:"running"`
	PID     int    `json:"pid,omitzero"`
	Text    string `json:"message"`
}

// NewControl returns the control of this user's daemon.
func NewControl() (Control, error) {
	paths, err := Locate()
	if err != nil {
		return Control{}, err
	}
	exe, err := Executable()
	return Control{paths, service.Service{
		Home: os.Getenv("HOME"), Exe: exe, Env: configs.Locations(os.Getenv), Store: paths.Database, Log: paths.Log,
	}}, err
}

func (c Control) managed(ctx context.Context) bool {
	return c.Service.Installed() && c.Service.Available(ctx)
}

// check finds what would stop a daemon from starting, while we can still say so.
func (c Control) check(ctx context.Context) error {
	if _, err := configs.Load(c.Paths.Config); err != nil {
		return err
	}
	store := &client.Client{Paths: c.Paths}
	defer store.Close()
	_, err := api.CheckStore.Call(ctx, store, api.Caller{}, api.None{})
	return err
}

func (c Control) Start(ctx context.Context) (Outcome, error) {
	if pid, running, err := daemon.Holder(c.Paths.Lock); err != nil || running {
		return Outcome{true, pid, fmt.Sprintf("daemon already running (pid %d)", pid)}, err
	}
	if err := c.check(ctx); err != nil {
		return Outcome{}, err
	}
	mode, detach := "bare mode", true
	if c.managed(ctx) {
		refusal := c.startService(ctx)
		mode, detach = "via "+service.Manager(), refusal != nil
		if detach {
			// As over SSH to a Mac that nobody is logged in to.
			mode = fmt.Sprintf("detached until the next login, because %s", render.Line(refusal.Error()))
		}
	}
	if detach {
		if err := daemon.StartDetached(ctx, c.Paths, c.Service.Exe, "daemon"); err != nil {
			return Outcome{}, err
		}
	}
	pid, _, err := daemon.Holder(c.Paths.Lock)
	return Outcome{true, pid, fmt.Sprintf("daemon started (pid %d, %s)", pid, mode)}, err
}

// startService leaves the service stopped if it fails, or the manager would go on trying.
func (c Control) startService(ctx context.Context) error {
	err := configs.SaveNetwork(c.Paths, os.Environ())
	if err == nil {
		err = c.Service.Start()
	}
	if err == nil && daemon.AwaitListening(ctx, c.Paths) != nil {
		err = fmt.Errorf("%s did not run the service", service.Manager())
	}
	if err != nil {
		_ = c.Service.Stop() // it may not be loaded
	}
	return err
}

func (c Control) Stop(ctx context.Context) (Outcome, error) {
	pid, running, err := daemon.Holder(c.Paths.Lock)
	if err != nil {
		return Outcome{}, err
	}
	if c.managed(ctx) {
		_ = c.Service.Stop() // it may not be loaded; the lock says whether a daemon is left
	}
	if err := daemon.Stop(ctx, c.Paths); err != nil || !running {
		return Outcome{Text: "daemon not running"}, err
	}
	return Outcome{PID: pid, Text: fmt.Sprintf("daemon stopped (pid %d)", pid)}, nil
}

func (c Control) Restart(ctx context.Context) (Outcome, error) {
	// A daemon that could not start again is better left running.
	if _, err := configs.Load(c.Paths.Config); err != nil {
		return Outcome{}, err
	}
	stopped, err := c.Stop(ctx)
	if err != nil {
		return stopped, err
	}
	started, err := c.Start(ctx)
	if stopped.PID != 0 {
		started.Text = stopped.Text + "\n" + started.Text
	}
	return started, err
}

// Reload has the daemon read its settings again, if one is running.
func (env *Env) Reload(ctx context.Context) (running bool, err error) {
	c, err := env.Connect()
	if err != nil {
		return false, err
	}
	if c.URL != "" {
		env.Note("this changes nothing for the daemon at %s, which has settings of its own", c.URL)
		return false, nil
	}
	warnings, err := api.Reload.Call(ctx, c.Daemon(), api.Caller{}, api.None{})
	if errors.Is(err, client.ErrNoDaemon) {
		return false, nil
	}
	for _, warning := range warnings {
		c.Warn(warning)
	}
	return true, err
}
