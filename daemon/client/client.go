// Package client is the [api.Service] that every command uses. It asks the
// daemon, and if none can answer it runs the same engine on the same file in
// its own process. Given a URL, it asks the daemon there and nothing else. It
// imports the engine and the leaves.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
)

// ErrNoDaemon means that no daemon answered.
var ErrNoDaemon = errors.New("no daemon answered")

// errUnanswered means that one was sent the whole request.
var errUnanswered = errors.New("the request was sent")

// A Client reaches one store. It tries the daemon afresh for each request, so
// it moves to one that appears and survives one that restarts.
type Client struct {
	Paths configs.Paths
	// URL, if set, is a daemon elsewhere. No store on this machine is then opened.
	URL string
	// Profile reads what a harness records about a session.
	Profile func(harness, file string) (api.Profile, bool)
	// Patience is how long a daemon may stay silent. The default is five seconds.
	// Setting it also keeps the client from waiting for one elsewhere to restart.
	Patience time.Duration
	// Lenient carries on with the defaults for settings that cannot be read.
	Lenient bool
	// Delegate, if set, starts a process that will migrate a store of an older format.
	Delegate func()
	// Warn, if set, is told of misspelt settings.
	Warn func(string)

	direct atomic.Bool
	// hung is when a request last went round a silent daemon.
	hung atomic.Pointer[time.Time]

	mu       sync.Mutex
	engine   *engine.Engine
	settings os.FileInfo
}

// Do implements [api.Service]. A mutation whose answer was lost is safe to run
// again here, because it carries its request id.
func (c *Client) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	if c.URL != "" {
		return c.Daemon().Do(ctx, req)
	}
	start := time.Now()
	result, err := c.askDaemon(ctx, req)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		defer func() { c.hung.Store(new(time.Now())) }()
	}
	outgrown := api.Is(err, api.VersionSkew) || api.Is(err, api.StoreTooNew)
	direct := outgrown || errors.Is(err, ErrNoDaemon)
	c.direct.Store(direct)
	if !direct {
		return result, err
	}
	taken := req.ID != "" && errors.Is(err, errUnanswered)
	local, err := c.local()
	if err == nil {
		req.Wait = max(0, req.Wait-time.Since(start))
		result, err = local.Do(ctx, req)
	}
	// Only the store can say what the daemon made of it.
	if taken && (api.Is(err, api.StoreUnavailable) || api.Is(err, api.BadConfig)) {
		failure := api.AsError(err)
		err = api.Errorf(failure.Code, "the daemon took the request and gave no answer, so this may or may not have been done; %s", failure.Message)
	}
	return result, err
}

// askDaemon leaves a silent daemon alone for a second, or a hook would spend all of its time finding that out again.
func (c *Client) askDaemon(ctx context.Context, req api.Request) (json.RawMessage, error) {
	if hung := c.hung.Load(); hung != nil && time.Since(*hung) < time.Second {
		return nil, ErrNoDaemon
	}
	return c.Daemon().Do(ctx, req)
}

// Direct reports whether the last request was run in this process.
func (c *Client) Direct() bool { return c.direct.Load() }

// local returns the in-process engine, with the settings as they are now.
func (c *Client) local() (*engine.Engine, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, _ := os.Stat(c.Paths.Config)
	if c.engine != nil && sameVersion(file, c.settings) {
		return c.engine, nil
	}
	loaded, err := configs.Load(c.Paths.Config)
	for _, warning := range loaded.Warnings {
		if c.Warn != nil {
			c.Warn(warning)
		}
	}
	switch {
	case err != nil && c.engine != nil:
		// As in the daemon, a bad edit leaves the old settings in force.
	case err != nil && !c.Lenient:
		return nil, api.Errorf(api.BadConfig, "%v", err)
	case c.engine != nil:
		c.engine.Configure(loaded.Settings)
	default:
		c.engine = engine.New(engine.Options{Database: c.Paths.Database, Settings: loaded.Settings, Profile: c.Profile, Delegate: c.Delegate})
	}
	c.settings = file
	return c.engine, nil
}

func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// Close closes the in-process engine, if one was needed.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.engine == nil {
		return nil
	}
	return c.engine.Close()
}

// Daemon returns a service that asks the daemon only. With none on this machine
// it fails with [ErrNoDaemon], and with none at the URL with [api.StoreUnavailable].
func (c *Client) Daemon() api.Service {
	if c.URL != "" {
		// Read each time, so that a running server takes up a corrected setting.
		token, source := configs.RemoteToken(c.Paths.Config)
		return remote{url: c.URL, token: token, tokenSource: source, hurried: c.Patience != 0}
	}
	return socket{c.Paths, cmp.Or(c.Patience, 5*time.Second)}
}

// slowestDisk, in bytes a second, earns a large request more time. To give up
// early would only be to wait for the daemon's lock instead.
const slowestDisk = 4 << 20

type socket struct {
	paths    configs.Paths
	patience time.Duration
}

func (s socket) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	response, err := s.exchange(ctx, req)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoDaemon, err)
	case response.Error != nil:
		return nil, response.Error
	}
	return response.Result, nil
}

func (s socket) exchange(ctx context.Context, req api.Request) (response api.Response, err error) {
	if err := s.paths.CheckSocketDir(); err != nil {
		return response, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: s.paths.Socket, Net: "unix"})
	if err != nil {
		return response, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	pieces, size, err := req.Encode()
	if err != nil {
		return response, err
	}
	// A daemon that is still reading is not silent. An empty write would fail if it had answered already.
	for _, piece := range slices.DeleteFunc(pieces, func(piece []byte) bool { return len(piece) == 0 }) {
		if err := conn.SetDeadline(time.Now().Add(s.patience)); err != nil {
			return response, err
		}
		if _, err := conn.Write(piece); err != nil {
			return response, err
		}
	}
	if err := conn.SetDeadline(time.Now().Add(s.patience + req.Wait + time.Duration(size/slowestDisk)*time.Second)); err != nil {
		return response, err
	}
	if err := json.NewDecoder(conn).Decode(&response); err != nil {
		return response, fmt.Errorf("%w: %w", errUnanswered, err)
	}
	if response.Result == nil && response.Error == nil {
		return response, errors.New("the answer is in another protocol")
	}
	return response, nil
}
