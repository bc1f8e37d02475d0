package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

const (
	// transferTime is how long a client may take to send a request or read an answer.
	transferTime    = 30 * time.Second
	standingWorkers = 2
)

// listen replaces any socket at the path. Only the lock's holder calls it, so
// that one can only be a dead daemon's.
func listen(paths configs.Paths) (*net.UnixListener, error) {
	if err := os.MkdirAll(filepath.Dir(paths.Socket), 0o700); err != nil {
		return nil, err
	}
	if err := paths.CheckSocketDir(); err != nil {
		return nil, err
	}
	if err := os.Remove(paths.Socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: paths.Socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(paths.Socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// serve answers one request on each connection, until the listener closes.
func (d *daemon) serve(ctx context.Context, listener net.Listener) {
	var answering sync.WaitGroup
	defer answering.Wait()
	// SQLite runs deep, and growing a new goroutine's stack for it costs more than
	// a hook's queries do. So a few stay, and new ones only take the overflow.
	spare := make(chan net.Conn)
	defer close(spare)
	for range standingWorkers {
		answering.Go(func() {
			for conn := range spare {
				d.answer(ctx, conn)
			}
		})
	}
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			d.Log.Error("cannot accept a connection", "error", err)
			api.Pause(ctx, time.Second)
			continue
		}
		select {
		case spare <- conn:
		default:
			answering.Go(func() { d.answer(ctx, conn) })
		}
	}
}

// answer hangs up without a word if the daemon is stopping or the request is
// unreadable. The client then runs the request itself.
func (d *daemon) answer(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	if conn.SetReadDeadline(time.Now().Add(transferTime)) != nil {
		return
	}
	in := bufio.NewReader(conn)
	if first, _ := in.Peek(1); string(first) == "\x00" && d.Relay != nil {
		d.standIn(ctx, conn, in)
		return
	}
	req, err := api.ReadRequest(in)
	if err != nil || conn.SetDeadline(time.Now().Add(req.Wait+2*transferTime)) != nil || hasHungUp(conn) {
		return
	}
	if req.Wait > 0 {
		go func() {
			_, _ = io.Copy(io.Discard, conn) // returns when the waiter gives up
			cancel()
		}()
	}
	var response api.Response
	if response.Result, err = d.Do(ctx, req); err != nil {
		response.Error = api.AsError(err)
	}
	if ctx.Err() == nil {
		_ = json.NewEncoder(conn).Encode(response) // a client that left will retry with the same id
	}
}

func (d *daemon) standIn(ctx context.Context, conn net.Conn, in io.Reader) {
	defer d.survive("a relayed hook", new(error))
	if request, err := io.ReadAll(io.LimitReader(in, api.MaxRequest)); err == nil && !hasHungUp(conn) {
		_, _ = conn.Write(d.Relay(ctx, d, request)) // a hook that has left runs for itself
	}
}

// hasHungUp tells a request that lay waiting while the daemon was stopped. Its
// client has run it or given up. Run now, a send could outlast the memory of its
// id, and a hook would record a notice that nobody heard.
func hasHungUp(conn net.Conn) bool {
	_, err := conn.Write(nil)
	return err != nil
}

// Do adds the daemon's own operations to the engine's.
func (d *daemon) Do(ctx context.Context, req api.Request) (result json.RawMessage, err error) {
	defer d.survive(req.Op, &err)
	switch req.Op {
	case api.DaemonStatus.Name:
		return json.Marshal(d.status(ctx))
	case api.Reload.Name:
		return encode(d.reload())
	case api.GetLink.Name:
		if link := d.engine.Link(); link != nil {
			return json.Marshal(link.Status())
		}
		return json.Marshal(api.LinkStatus{})
	case api.CheckAlerts.Name:
		return encode(d.checkAlerts(ctx, req.Args))
	case api.GetToken.Name:
		return encode(d.Web.Token())
	case api.OpenDashboard.Name:
		return encode(d.Web.OpenDashboard())
	}
	result, err = d.engine.Do(ctx, req)
	if (api.Is(err, api.StoreUnavailable) || api.Is(err, api.Internal)) && ctx.Err() == nil {
		d.Log.Error("request failed", "op", req.Op, "error", err)
	}
	return result, err
}

func encode[T any](result T, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// survive, when deferred, turns a panic in one request or plugin into its error.
func (d *daemon) survive(what string, err *error) {
	if raised := recover(); raised != nil {
		d.Log.Error("panic", "in", what, "value", raised, "stack", string(debug.Stack()))
		*err = api.Errorf(api.Internal, "%s hit a bug (%v); 'agent-mail logs' has the details", what, raised)
	}
}
