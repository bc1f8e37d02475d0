package installer

import (
	"cmp"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// An HTTPClient is an MCP entry of the user's that calls this machine with a bearer token.
type HTTPClient struct {
	File  string
	Name  string
	Port  int
	Token string
}

// HTTPClients finds them in the harnesses' files, those for a single project too.
func (in Installer) HTTPClients(harnesses []harness.Harness) (clients []HTTPClient) {
	for _, h := range harnesses {
		in.eachServerFile(h, func(c *config, key string) {
			for _, servers := range c.doc.Get(nil).Get("@dig:" + key).Array() {
				servers.ForEach(func(name, entry gjson.Result) bool {
					if client := (HTTPClient{c.Path, name.Str, loopbackPort(entry), in.bearerToken(entry)}); client.Port != 0 && client.Token != "" {
						clients = append(clients, client)
					}
					return true
				})
			}
		})
	}
	return clients
}

func loopbackPort(entry gjson.Result) int {
	target, err := url.Parse(cmp.Or(entry.Get("url").Str, entry.Get("httpUrl").Str))
	if err != nil || target.Scheme != "http" {
		return 0
	}
	if address, _ := netip.ParseAddr(target.Hostname()); !address.IsLoopback() && !strings.EqualFold(target.Hostname(), "localhost") {
		return 0
	}
	port, _ := strconv.Atoi(target.Port())
	return port
}

// bearerToken reads the token in each form that some harness takes.
func (in Installer) bearerToken(entry gjson.Result) string {
	if variable := cmp.Or(entry.Get("bearer_token_env_var").Str, entry.Get("bearerTokenEnvVar").Str); variable != "" {
		return strings.TrimSpace(in.Getenv(variable))
	}
	for _, headers := range entry.Get("[headers,http_headers]").Array() {
		for name, value := range headers.Map() {
			scheme, token, _ := strings.Cut(strings.TrimSpace(value.Str), " ")
			if strings.EqualFold(name, "Authorization") && strings.EqualFold(scheme, "Bearer") {
				return strings.TrimSpace(in.expand(strings.TrimSpace(token)))
			}
		}
	}
	return ""
}

// expand resolves a token that is written $NAME, ${NAME}, ${NAME:-default} or
// {env:NAME}. One that is kept elsewhere, as in {file:PATH}, is empty.
func (in Installer) expand(token string) string {
	if name, ok := strings.CutPrefix(token, "{env:"); ok {
		return in.Getenv(strings.TrimSuffix(name, "}"))
	}
	switch {
	case strings.HasPrefix(token, "{"):
		return ""
	case strings.HasPrefix(token, "$"):
		return os.Expand(token, func(name string) string {
			name, otherwise, _ := strings.Cut(name, ":-")
			return cmp.Or(in.Getenv(name), otherwise)
		})
	}
	return token
}
