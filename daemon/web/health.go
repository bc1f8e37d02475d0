package web

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"agentmail/daemon/api"
)

// healthLife keeps callers with no token from making us write to the disk at their own pace.
const healthLife = time.Second

type healthCache struct {
	mu      sync.Mutex
	checked time.Time
	healthy bool
}

func (s *Server) healthy(ctx context.Context) bool {
	h := &s.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.now().Sub(h.checked).Abs() >= healthLife {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_, err := api.CheckStore.Call(ctx, s.service, api.Caller{}, api.None{})
		h.checked, h.healthy = s.now(), err == nil
	}
	return h.healthy
}

// health has the fields of both tools that we replace.
type health struct {
	OK     bool   `json:"ok"`
	Status string `json:"status"`
	PID    int    `json:"pid"`
	Port   int    `json:"port"`
	Slack  string `json:"slack"`
	Error  string `json:"error,omitzero"`
}

func (s *Server) getHealth(w http.ResponseWriter, r *Request) error {
	answer := health{OK: true, Status: "healthy", PID: os.Getpid(), Slack: s.settings.Load().SlackEchoState()}
	if addr, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		answer.Port = addr.Port
	}
	if s.healthy(r.Context()) {
		return WriteJSON(w, http.StatusOK, answer)
	}
	answer.OK, answer.Status, answer.Error = false, "unhealthy", "the store cannot be written; 'agent-mail status' says why"
	return WriteJSON(w, http.StatusServiceUnavailable, answer)
}
