package configs

import (
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
)

// LongestMachineName leaves Name@machine short enough to read.
const LongestMachineName = 32

func isOddInMachineName(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') }

// IsMachineName reports whether a name is safe in an address, a subject and a hook's text.
func IsMachineName(name string) bool {
	return strings.Trim(name, "-") != "" && len(name) <= LongestMachineName && !strings.ContainsFunc(name, isOddInMachineName)
}

func parseMachineName(s *Settings, text string) error {
	s.MachineName = strings.ToLower(text)
	if text != "" && !IsMachineName(s.MachineName) {
		s.MachineName = ""
		return errors.New("must be one word of up to 32 letters, digits and '-'")
	}
	return nil
}

// Machine is what the others call this machine: machine_name, or else its host name.
func (s Settings) Machine() string {
	if s.MachineName != "" {
		return s.MachineName
	}
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(strings.ToLower(host), ".")
	host = strings.Join(strings.FieldsFunc(host, isOddInMachineName), "-")
	host = host[:min(len(host), LongestMachineName)]
	if !IsMachineName(host) {
		return "machine"
	}
	return host
}

// serverURLs reads one or more servers. A bare host means nats://.
func serverURLs(text string) (urls []*url.URL, err error) {
	for one := range strings.SplitSeq(text, ",") {
		one = strings.TrimSpace(one)
		if !strings.Contains(one, "://") {
			one = "nats://" + one
		}
		u, err := url.Parse(one)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, errors.New("must be a NATS server's URL, such as nats://devbox:4222 or tls://devbox:4222")
		}
		urls = append(urls, u)
	}
	return urls, nil
}

func parseNATSURL(s *Settings, text string) error {
	if _, err := serverURLs(text); text != "" && err != nil {
		return err
	}
	s.NATSURL = text
	return nil
}

// NATSServer is nats_url without its credentials.
func (s Settings) NATSServer() string {
	urls, _ := serverURLs(s.NATSURL)
	var shown []string
	for _, u := range urls {
		shown = append(shown, u.Scheme+"://"+u.Host)
	}
	return strings.Join(shown, ",")
}

// serverCredentials returns the passwords and tokens in nats_url.
func (s Settings) serverCredentials() (secrets []string) {
	urls, _ := serverURLs(s.NATSURL)
	for _, u := range urls {
		if password, ok := u.User.Password(); ok {
			secrets = append(secrets, password)
		} else if u.User != nil {
			secrets = append(secrets, u.User.Username())
		}
	}
	return secrets
}
