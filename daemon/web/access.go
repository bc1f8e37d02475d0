package web

import (
	"crypto/hmac"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"agentmail/daemon/api"
)

// An Access says who may use a route. The token opens all but the last.
type Access int

const (
	// AnyoneLocal needs no token on this machine.
	AnyoneLocal Access = iota
	// LocalSenders is the same, unless http_auth is always.
	LocalSenders
	// Visitors get the dashboard's own files, which hold no data, and may try to sign in.
	Visitors
	TokenHolders
	// Watchers hold the token or are signed in.
	Watchers
	// SignedIn is a browser that speaks for the person.
	SignedIn
)

// credentials are what a request has shown.
type credentials struct {
	// local is true if it comes straight from this machine.
	local bool
	// Token is true if it showed the token, and Trusted also if it had no need to.
	Token, Trusted bool
}

// admit applies the access rules.
func (s *Server) admit(needed Access, r *http.Request) (who credentials, err error) {
	if err := s.checkSite(r); err != nil {
		return who, err
	}
	token, err := s.Token()
	if err != nil {
		s.Log.Error("HTTP has no token", "error", err)
		return who, api.Errorf(api.StoreUnavailable, "the daemon cannot read its token; 'agent-mail logs' says why")
	}
	mode, shown := s.settings.Load().HTTPAuth, bearer(r)
	who.local, who.Token = isLocal(r), hmac.Equal([]byte(shown), []byte(token.Token))
	who.Trusted = who.Token || (who.local && mode == "local")
	// Someone who shows a wrong token is told so, and not quietly taken for a stranger.
	tolerated := who.Trusted || (who.local && mode != "always" && shown == "")

	allowed := who.Trusted
	switch needed {
	case AnyoneLocal:
		allowed = who.Trusted || who.local
	case LocalSenders:
		allowed = tolerated
	case Visitors:
		allowed = tolerated || s.dashboardOn()
	case Watchers:
		allowed = who.Trusted || (s.dashboardOn() && validKey(token.Token, shown, s.now()))
	case SignedIn:
		if !validKey(token.Token, shown, s.now()) {
			return who, api.Errorf(api.Unauthorized, "this browser is not signed in; run 'agent-mail dashboard --open'")
		}
		allowed = true
	}
	if allowed {
		return who, nil
	}
	cause, otherWay := "this route needs the token", ""
	if shown != "" {
		cause = "that token is wrong"
	}
	if who.local {
		otherWay = ", or let this machine's scripts in without one: 'agent-mail config set http_auth local'"
	}
	return who, api.Errorf(api.Unauthorized, "%s; send the header 'Authorization: Bearer TOKEN' with what 'agent-mail token' prints%s", cause, otherWay)
}

func bearer(r *http.Request) string {
	header := r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return header
}

func hostOf(r *http.Request) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
}

func isLoopbackName(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.Unmap().IsLoopback())
}

// isLocal is false for a proxy on this machine, whose callers may be anywhere.
func isLocal(r *http.Request) bool {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	forwarded := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip"}, func(name string) bool { return r.Header.Get(name) != "" })
	return isLoopbackName(peer) && isLoopbackName(hostOf(r)) && !forwarded
}

// checkSite keeps out the pages of other sites, which a browser on this machine
// may be showing, and names that an attacker has pointed at us.
func (s *Server) checkSite(r *http.Request) error {
	settings, host := s.settings.Load(), hostOf(r)
	_, notAnAddress := netip.ParseAddr(host)
	listed := slices.ContainsFunc(settings.HTTPNames, func(name string) bool { return strings.EqualFold(name, host) })
	if known := isLoopbackName(host) || listed || (notAnAddress == nil && !isLoopbackName(settings.HTTPHost)); !known {
		return api.Errorf(api.Forbidden, "this server does not answer to the name %.80q; use its address, or add the name to http_names", host)
	}

	foreign := false
	if origin := r.Header.Get("Origin"); origin != "" {
		foreign = !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host)
	} else if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		foreign = r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document" // anyone may link to us
	}
	if foreign {
		return api.Errorf(api.Forbidden, "pages of other sites may not call this server; call it from a script, with no Origin header")
	}
	return nil
}
