package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentmail/daemon/api"
)

// A browser signs in with a code from a link, or with the token, and is given a
// key. It sends the key in a header and never as a cookie, which every other
// server on localhost would get too, and other sites could make it send.
const (
	codeLife = 10 * time.Minute
	keyLife  = 30 * 24 * time.Hour
)

// signInCodes work once each, since a link is left in histories and process lists.
type signInCodes struct {
	mu      sync.Mutex
	expires map[string]time.Time
}

func (c *signInCodes) issue(now time.Time) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expires == nil {
		c.expires = map[string]time.Time{}
	}
	maps.DeleteFunc(c.expires, func(_ string, at time.Time) bool { return at.Before(now) })
	code := strings.ToLower(rand.Text())
	c.expires[code] = now.Add(codeLife)
	return code
}

func (c *signInCodes) redeem(code string, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.expires, code)
	return now.Before(c.expires[code])
}

// A key is its expiry, signed with the token: it outlasts a restart, and not a rotation.
func keyFor(token string, expires int64) string {
	stamp, mac := strconv.FormatInt(expires, 10), hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("dashboard key " + stamp))
	return stamp + "." + hex.EncodeToString(mac.Sum(nil))
}

func validKey(token, key string, now time.Time) bool {
	stamp, _, _ := strings.Cut(key, ".")
	expires, err := strconv.ParseInt(stamp, 10, 64)
	return err == nil && now.Unix() < expires && hmac.Equal([]byte(key), []byte(keyFor(token, expires)))
}

// OpenDashboard turns the dashboard on, through restarts, and returns a link that signs one browser in.
func (s *Server) OpenDashboard() (string, error) {
	status := s.Status()
	if status.URL == "" {
		return "", api.Errorf(api.BadConfig, "%s", status.Problem)
	}
	if !s.dashboardOn() {
		if err := os.WriteFile(s.Paths.DashboardOpened(), nil, 0o600); err != nil {
			return "", api.Errorf(api.StoreUnavailable, "cannot turn the dashboard on: %v", err)
		}
	}
	return status.URL + "/#signin=" + s.codes.issue(s.now()), nil
}

func (s *Server) postSignIn(w http.ResponseWriter, r *Request) error {
	var body struct {
		Secret string `json:"secret"`
	}
	if err := r.Decode(&body); err != nil {
		return err
	}
	if !s.dashboardOn() {
		return errDashboardOff
	}
	token, err := s.Token()
	if err != nil {
		return err
	}
	secret := strings.TrimSpace(body.Secret)
	if !hmac.Equal([]byte(secret), []byte(token.Token)) && !s.codes.redeem(secret, s.now()) {
		return api.Errorf(api.Unauthorized, "that link or token does not work, and a link works only once; run 'agent-mail dashboard --open' for a new one")
	}
	return WriteJSON(w, http.StatusOK, struct {
		Key string `json:"key"`
	}{keyFor(token.Token, s.now().Add(keyLife).Unix())})
}
