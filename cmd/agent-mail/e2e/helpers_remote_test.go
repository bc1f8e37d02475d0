package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// A remoteLink is a proxy before a daemon, whose address outlasts the daemon's own.
type remoteLink struct {
	*httptest.Server
	site atomic.Value
	// toLose counts down the answers that are thrown away.
	toLose  atomic.Int32
	sawWait atomic.Bool
}

func linkTo(t *testing.T, site string) *remoteLink {
	link := &remoteLink{}
	link.pointAt(site)
	link.Server = httptest.NewServer(link)
	t.Cleanup(link.Close)
	return link
}

func (l *remoteLink) pointAt(site string) { l.site.Store(site) }

func (l *remoteLink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the daemon refuses what was cut short
	if gjson.GetBytes(body, "wait").Exists() {
		l.sawWait.Store(true)
	}
	onward, _ := http.NewRequestWithContext(r.Context(), r.Method, l.site.Load().(string)+r.URL.Path, bytes.NewReader(body))
	onward.Header, onward.Close = r.Header, true
	answer, err := http.DefaultClient.Do(onward)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer answer.Body.Close()
	if l.toLose.Add(-1) >= 0 {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(answer.StatusCode)
	_, _ = io.Copy(w, answer.Body) // the client asks again
}

func ownProcess(t *testing.T) api.Process {
	t.Helper()
	self, found := local.Find(os.Getpid())
	wantSame(t, "whether the test's own process was found", found, true)
	return api.Process(self)
}

func requestJSON(op string, caller api.Caller, args any) string {
	return harness.JSON(api.Request{Revision: api.Revision, Op: op, Caller: caller, Args: json.RawMessage(harness.JSON(args))})
}

// afar returns someone with another home, who reaches this user's running
// daemon by its URL and has the project mounted at the same path.
func (u *user) afar() *user {
	u.t.Helper()
	far := newUser(u.t)
	u.t.Cleanup(func() {
		for _, pattern := range []string{"*.db", "*.db-*", "*.log"} {
			made, _ := filepath.Glob(filepath.Join(far.locations().State, pattern))
			wantSame(u.t, "the files of a store in the far home", strings.Join(made, " "), "")
		}
	})
	return far.in(u.cwd).with("AGENT_MAIL_URL="+u.site(), "AGENT_MAIL_TOKEN="+u.run("token"))
}
