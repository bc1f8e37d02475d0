package rig

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// A model is a scripted model API on loopback. Each session and terminal has
// its own, so the port that a request arrives on picks its script.
type model struct {
	t       testing.TB
	harness *Harness
	url     string
	// pending carries requests to the goroutine that plays the script.
	pending chan exchange
	// failure is the HTTP status that every request gets, if it is not zero.
	failure atomic.Int32

	mu       sync.Mutex
	script   []Step
	requests []Request
}

type exchange struct {
	request Request
	answer  chan answer
}

func newModel(t testing.TB, harness *Harness) *model {
	m := &model{t: t, harness: harness, pending: make(chan exchange)}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// refuseHTTPS gives the variables that send HTTPS requests to the model, which
// refuses them. Some terminals fetch announcements despite every offline switch.
func refuseHTTPS(modelURL string) []string {
	return []string{"HTTPS_PROXY=" + modelURL, "NO_PROXY=127.0.0.1,localhost"}
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wire := m.harness.wire
	body, err := io.ReadAll(r.Body)
	if err != nil || !wire.serves(r.URL.Path) {
		http.NotFound(w, r)
		return
	}
	if status := int(m.failure.Load()); status != 0 {
		w.Header().Set("Content-Type", "application/json")
		// These spare the minutes for which some harnesses would try again.
		w.Header().Set("X-Should-Retry", "false")
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, jsonf(`{"error":{"code":%s,"message":%s}}`, status, http.StatusText(status)))
		return
	}
	// Headers go first, or a slow step would look like a dead server.
	w.Header().Set("Content-Type", "text/event-stream")
	_ = http.NewResponseController(w).Flush()

	request, side := wire.decode(gjson.ParseBytes(body))
	request.Raw = string(body)
	if side {
		wire.encode(w, answer{text: "untitled"})
		return
	}
	x := exchange{request, make(chan answer, 1)}
	select {
	case m.pending <- x:
	case <-r.Context().Done():
		return
	case <-m.t.Context().Done():
		return
	}
	select {
	case a := <-x.answer:
		wire.encode(w, a)
	case <-m.t.Context().Done():
	}
}

// play records a request and answers it with the script's next step.
func (m *model) play(x exchange) {
	m.mu.Lock()
	m.requests = append(m.requests, x.request)
	step := Say("done")
	if len(m.script) > 0 {
		step, m.script = m.script[0], m.script[1:]
	}
	m.mu.Unlock()

	a := step.answer(m.harness, x.request)
	a.call.id = "call_" + rand.Text()
	x.answer <- a
}

// playAll plays the script until the test ends.
func (m *model) playAll() {
	for {
		select {
		case x := <-m.pending:
			m.play(x)
		case <-m.t.Context().Done():
			return
		}
	}
}

func (m *model) queue(steps []Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, steps...)
}

// reset starts a new script and forgets earlier requests.
func (m *model) reset(script []Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.requests = script, nil
}

func (m *model) recorded() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
