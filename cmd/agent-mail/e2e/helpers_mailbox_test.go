package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// A mailboxClient calls the tools that answer in JSON. In arguments, URIs and
// expectations, $P stands for the project's path and $H for the home's.
type mailboxClient struct {
	*mcpClient
	paths *strings.Replacer
}

func (u *user) mailboxClient(c *mcpClient) mailboxClient {
	return mailboxClient{c, strings.NewReplacer("$P", u.cwd, "$H", u.Dir)}
}

func (u *user) mailboxOverStdio(set string) mailboxClient {
	u.t.Helper()
	server := u.Command(u.t.Context(), u.cwd, binary, "mcp", "--tools", set)
	return u.mailboxClient(connectMCP(u.t, "some-editor", &sdk.CommandTransport{Command: server}))
}

// addedHeaders are sent with every request.
type addedHeaders map[string]string

func (h addedHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Close = true // a spare connection would hold up the daemon's exit
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// mailboxOverHTTP connects to a path of the running daemon, with its token.
func (u *user) mailboxOverHTTP(path string, headers addedHeaders) mailboxClient {
	u.t.Helper()
	headers["Authorization"] = "Bearer " + u.run("token")
	return u.mailboxClient(connectMCP(u.t, "some-editor", &sdk.StreamableClientTransport{
		Endpoint: u.site() + path, HTTPClient: &http.Client{Transport: headers},
	}))
}

// A mailboxServer gives out connections over one transport.
type mailboxServer struct {
	*user
	overHTTP bool
}

func overStdioAndHTTP(t *testing.T, test func(*testing.T, mailboxServer)) {
	t.Parallel()
	for _, transport := range []string{"stdio", "HTTP"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			s := mailboxServer{newUser(t).with("AGENT_MAIL_RATE_LIMIT_PER_MINUTE=0"), transport == "HTTP"}
			if s.overHTTP {
				s.run("start")
			}
			test(t, s)
		})
	}
}

func (s mailboxServer) connect() mailboxClient {
	s.t.Helper()
	if s.overHTTP {
		return s.mailboxOverHTTP("/mcp", addedHeaders{})
	}
	return s.mailboxOverStdio("mailbox")
}

// agent registers a name, on a connection of its own.
func (s mailboxServer) agent(name string) mailboxClient {
	s.t.Helper()
	return s.connect().register(name)
}

func (c mailboxClient) register(names ...string) mailboxClient {
	c.t.Helper()
	for _, name := range names {
		c.do("register_agent", fmt.Sprintf(`{"project_key":"$P","program":"codex-cli","model":"m1","name":%q}`, name)).has("name", name)
	}
	return c
}

// attempt calls a tool, and checks what holds for every result.
func (c mailboxClient) attempt(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(c.paths.Replace(arguments))})
	check(c.t, err)
	wantSame(c.t, "the parts of "+tool+"'s result", len(result.Content), 1)
	if text = result.Content[0].(*sdk.TextContent).Text; len(text) >= 32_000 {
		c.t.Fatalf("%s answered with %d bytes", tool, len(text))
	}
	if !result.IsError {
		var fromText any
		check(c.t, json.Unmarshal([]byte(text), &fromText))
		wantSame(c.t, tool+"'s structuredContent", fmt.Sprintf("%#v", result.StructuredContent), fmt.Sprintf("%#v", fromText))
	}
	return text, result.IsError
}

func (c mailboxClient) do(tool, arguments string) mailboxAnswer {
	c.t.Helper()
	text, failed := c.attempt(tool, arguments)
	if failed {
		c.t.Fatalf("%s %.200s: %s", tool, arguments, text)
	}
	return mailboxAnswer{gjson.Parse(text), c}
}

// as calls a tool with the project and an agent_name before the other arguments.
func (c mailboxClient) as(agent, tool, more string) mailboxAnswer {
	c.t.Helper()
	return c.do(tool, strings.TrimSuffix(fmt.Sprintf(`{"project_key":"$P","agent_name":%q,%s`, agent, more), ",")+"}")
}

// send sends in the project, and returns what was sent.
func (c mailboxClient) send(sender, more string) mailboxAnswer {
	c.t.Helper()
	return c.do("send_message", fmt.Sprintf(`{"project_key":"$P","sender_name":%q,%s}`, sender, more))
}

func (c mailboxClient) fails(tool, arguments, code string, parts ...string) {
	c.t.Helper()
	c.refuses(tool, c.paths.Replace(arguments), code, parts...)
}

func (c mailboxClient) content(uri string) *sdk.ResourceContents {
	c.t.Helper()
	uri = c.paths.Replace(uri)
	result, err := c.ReadResource(c.t.Context(), &sdk.ReadResourceParams{URI: uri})
	check(c.t, err)
	wantSame(c.t, "the parts of "+uri, len(result.Contents), 1)
	wantSame(c.t, "the URI of the content", result.Contents[0].URI, uri)
	return result.Contents[0]
}

func (c mailboxClient) read(uri string) mailboxAnswer {
	c.t.Helper()
	content := c.content(uri)
	if content.MIMEType != "application/json" || !gjson.Valid(content.Text) {
		c.t.Fatalf("%s is not JSON: %+v", uri, content)
	}
	return mailboxAnswer{gjson.Parse(content.Text), c}
}

type mailboxAnswer struct {
	gjson.Result
	client mailboxClient
}

// has takes pairs of a path and its value, which is JSON unless it is a string.
func (a mailboxAnswer) has(pairs ...string) mailboxAnswer {
	a.client.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := a.at(pairs[i]), a.client.paths.Replace(pairs[i+1]); got != want {
			a.client.t.Errorf("%s: got %.300s, want %.300s, in:\n%.2000s", pairs[i], got, want, a.Raw)
		}
	}
	return a
}

// sets checks that each path has a value.
func (a mailboxAnswer) sets(paths ...string) mailboxAnswer {
	a.client.t.Helper()
	for _, path := range paths {
		if a.Get(path).String() == "" {
			a.client.t.Errorf("want a value for %s in:\n%.2000s", path, a.Raw)
		}
	}
	return a
}

func (a mailboxAnswer) at(path string) string {
	if value := a.Get(path); value.Type != gjson.String {
		return value.Raw
	}
	return a.Get(path).Str
}

// serve connects to 'agent-mail serve', and registers each of the ids there.
func (u *user) serve(ids ...string) mailboxClient {
	u.t.Helper()
	c := u.mailboxClient(connectMCP(u.t, "some-editor", &sdk.CommandTransport{Command: u.Command(u.t.Context(), u.cwd, binary, "serve")}))
	for _, id := range ids {
		c.do("registerAgent", fmt.Sprintf(`{"agent":{"id":%q}}`, id)).has("id", id)
	}
	return c
}
