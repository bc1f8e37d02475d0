// Package web is the HTTP API and the dashboard. It translates requests to
// daemon/api, and imports only the leaves.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// Time limits. An event stream has its own.
const (
	headerTime   = 5 * time.Second
	readTime     = 30 * time.Second
	answerTime   = time.Minute
	idleTime     = time.Minute
	shutdownTime = 2 * time.Second
	// listenAgain is how often a port that was taken is tried.
	listenAgain = 5 * time.Second
)

// A Server serves one store over HTTP.
type Server struct {
	Paths   configs.Paths
	Version string
	Log     *slog.Logger
	// Resolve turns a path on this machine into its project.
	Resolve func(path string) api.ProjectRef
	Tools   ToolServer
	Files   Files
	// Alone is true if a command serves it, with no daemon.
	Alone bool
	// Routes are served beside our own.
	Routes []Route
	// Now stands in for the clock in tests.
	Now func() time.Time

	service  api.Service
	settings atomic.Pointer[configs.Settings]
	codes    signInCodes
	health   healthCache
	streams  atomic.Int32

	mu       sync.Mutex
	address  string
	listener *listener
	problem  string
	retry    *time.Timer
}

// A ToolServer speaks MCP to callers who have passed the access rules.
type ToolServer interface {
	// ServeTools is told whether the caller is on this machine, and so may mean its files.
	ServeTools(w http.ResponseWriter, r *http.Request, service api.Service, local bool) error
}

type listener struct {
	http *http.Server
	addr *net.TCPAddr
	// endStreams tells the requests that would otherwise never finish.
	endStreams context.CancelFunc
}

// closingKey is the context key of a channel that closes when the listener does.
type closingKey struct{}

// Serve starts the server, or applies new settings. If it cannot listen it
// keeps trying, and [Server.Status] says why.
func (s *Server) Serve(service api.Service, settings configs.Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.service == nil {
		s.service = service
	}
	if old := s.settings.Swap(&settings); old != nil && old.Dashboard && !settings.Dashboard {
		_ = os.Remove(s.Paths.DashboardOpened()) // usually there is none
	}
	if _, err := s.Token(); err != nil {
		s.Log.Error("HTTP has no token", "error", err)
	}
	if address := net.JoinHostPort(settings.HTTPHost, strconv.Itoa(settings.Port)); address != s.address || s.listener == nil {
		s.stop()
		s.address = address
		s.listen()
	}
}

func (s *Server) listen() {
	bound, err := net.Listen("tcp", s.address)
	if err != nil {
		s.fail(err)
		return
	}
	closing, endStreams := context.WithCancel(context.Background())
	l := &listener{addr: bound.Addr().(*net.TCPAddr), endStreams: endStreams, http: &http.Server{
		Handler: s.handler(), ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelError), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: headerTime, ReadTimeout: readTime, WriteTimeout: answerTime, IdleTimeout: idleTime,
		BaseContext: func(net.Listener) context.Context {
			return context.WithValue(context.Background(), closingKey{}, closing.Done())
		},
	}}
	s.listener, s.problem = l, ""
	s.Log.Info("serving HTTP", "address", l.addr.String())
	go func() { _ = l.http.Serve(bound) }() // it outlasts failures to accept, and logs them
}

func (s *Server) fail(err error) {
	problem := fmt.Sprintf("cannot listen on %s (%v); correct http_host or port", s.address, errors.Unwrap(err))
	if errors.Is(err, syscall.EADDRINUSE) {
		problem = s.address + " is taken by another program; stop that, or run 'agent-mail config set port N'"
	}
	if problem != s.problem {
		s.Log.Error("running without HTTP: " + problem)
	}
	s.problem = problem
	s.retry = time.AfterFunc(listenAgain, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.listener == nil && s.address != "" {
			s.stop()
			s.listen()
		}
	})
}

func (s *Server) stop() {
	if s.retry != nil {
		s.retry.Stop()
	}
	if l := s.listener; l != nil {
		l.endStreams()
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
		defer cancel()
		if l.http.Shutdown(ctx) != nil {
			_ = l.http.Close() // cuts off whoever is left
		}
	}
	s.listener = nil
}

// Close stops the server, after letting the requests under way finish.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	s.address = ""
}

// Status says where the server listens, or why it does not.
func (s *Server) Status() api.HTTPStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := api.HTTPStatus{Problem: s.problem, Dashboard: s.dashboardOn()}
	if s.listener != nil {
		addr := *s.listener.addr
		if addr.IP.IsUnspecified() {
			addr.IP = net.IPv4(127, 0, 0, 1)
		}
		status.URL, status.Port = "http://"+addr.String(), addr.Port
		const shortestSafe = 16
		switch token, err := s.Token(); {
		case err != nil:
			status.Warning = err.Error()
		case !s.listener.addr.IP.IsLoopback() && len(token.Token) < shortestSafe:
			status.Warning = "other machines can reach " + s.address + ", and http_token is short enough to guess; choose a longer one, or empty it"
		}
	}
	return status
}

func (s *Server) dashboardOn() bool {
	if s.Alone || s.settings.Load().Dashboard {
		return true
	}
	_, err := os.Stat(s.Paths.DashboardOpened())
	return err == nil
}

func (s *Server) now() time.Time {
	if s.Now != nil {
		return s.Now()
	}
	return time.Now()
}
