package configs

import (
	"errors"
	"net/url"
	"os"
	"strings"
)

// The variables that point every command at a daemon elsewhere.
const (
	URLVariable   = "AGENT_MAIL_URL"
	TokenVariable = "AGENT_MAIL_TOKEN"
)

// RemoteVariables lists all that say where such a daemon is, and what to show it.
func RemoteVariables() []string {
	own, _ := Find("http_token")
	return []string{URLVariable, TokenVariable, own.Variables()[0]}
}

// IsRemote reports whether the daemon is elsewhere.
func IsRemote() bool { return strings.TrimSpace(os.Getenv(URLVariable)) != "" }

// RemoteURL returns the address that the daemon's routes hang from, or "" if it
// is not elsewhere. An error does not repeat the value, which may hold a secret.
func RemoteURL() (string, error) {
	if !IsRemote() {
		return "", nil
	}
	u, err := url.Parse(strings.TrimSpace(os.Getenv(URLVariable)))
	switch {
	case err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "":
		return "", errors.New(URLVariable + " is not an http or https URL; write it like http://devbox:8377, or unset it to keep mail on this machine")
	case u.User != nil:
		return "", errors.New(URLVariable + " holds a user name or password; take that out, and put the token in " + TokenVariable)
	}
	// What is left of the path is a reverse proxy's prefix.
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/mcp"), nil
}

// RemoteToken returns the token to show a daemon elsewhere, if there is one,
// and the variable or setting that gave it.
func RemoteToken(config string) (token, source string) {
	token = strings.TrimSpace(os.Getenv(TokenVariable))
	if token != "" {
		return token, TokenVariable
	}
	loaded, _ := Load(config) // another setting's fault is no reason to go without
	for _, value := range loaded.Values {
		if value.Key == "http_token" {
			source = value.Source
		}
	}
	if source == "file" {
		source = "the setting http_token"
	}
	return loaded.Settings.HTTPToken, source
}
