package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// An mcpClient calls tools as a model does.
type mcpClient struct {
	*sdk.ClientSession
	t    *testing.T
	meta sdk.Meta
}

func connectMCP(t *testing.T, client string, transport sdk.Transport) *mcpClient {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: client, Version: "1"}, nil).Connect(t.Context(), transport, nil)
	check(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return &mcpClient{ClientSession: session, t: t}
}

// mcp connects as a client that we have no integration for.
func (u *user) mcp() *mcpClient {
	u.t.Helper()
	server := u.Command(u.t.Context(), u.cwd, binary, "mcp")
	return connectMCP(u.t, "some-editor", &sdk.CommandTransport{Command: server})
}

// mcp connects without --harness, so the client's name has to tell.
func (w *window) mcp(flags ...string) *mcpClient {
	w.t.Helper()
	clients := map[string]string{"claude": "claude-code", "codex": "codex-mcp-client", "gemini": "gemini-cli-mcp-client", "kimi": "kimi-code"}
	clients["qwen"] = "qwen-cli-mcp-client-agent-mail"
	conn := w.serve(flags...)
	return connectMCP(w.t, clients[w.harness], &sdk.IOTransport{Reader: conn, Writer: closedByReader{conn}})
}

// core connects to the tools that install sets up.
func (w *window) core() *mcpClient { return w.mcp("--tools", "core") }

type closedByReader struct{ io.Writer }

func (closedByReader) Close() error { return nil }

// of returns the same connection, calling for one of Codex's sessions.
func (c *mcpClient) of(session string) *mcpClient {
	return &mcpClient{c.ClientSession, c.t, sdk.Meta{"sessionId": session}}
}

func (c *mcpClient) try(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: c.meta})
	check(c.t, err)
	if len(result.Content) != 1 || result.StructuredContent != nil {
		c.t.Fatalf("%s must answer with one text and nothing else", tool)
	}
	if text = result.Content[0].(*sdk.TextContent).Text; len(text) >= 32_000 {
		c.t.Fatalf("%s answered with %d bytes", tool, len(text))
	}
	return text, result.IsError
}

// call calls a tool, which must succeed with each of the parts in its answer.
func (c *mcpClient) call(tool, arguments string, parts ...string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	if failed {
		c.t.Fatalf("%s %.200s: %s", tool, arguments, text)
	}
	wantIn(c.t, text, parts...)
	return text
}

func (c *mcpClient) refuses(tool, arguments, code string, parts ...string) {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	if !failed || !strings.HasPrefix(text, code+": ") {
		c.t.Errorf("%s %.200s: want %s, got %s", tool, arguments, code, text)
	}
	wantIn(c.t, text, parts...)
}

func (c *mcpClient) name() string {
	c.t.Helper()
	return submatch(c.t, `(?m)^(.+?) \(.* \(you\)$`, c.call("list_sessions", `{}`))
}

// mcpPair connects two sessions called alice and bob, who may send without limit.
func mcpPair(t *testing.T) (u *user, alice, bob *mcpClient) {
	u = newUser(t).with("AGENT_MAIL_RATE_LIMIT_PER_MINUTE=0")
	connect := func(name string) *mcpClient {
		session := u.with("AGENT_SESSION_ID=session-" + name)
		c := session.mcp()
		session.run("agents", "register", "--id", name)
		return c
	}
	return u, connect("alice"), connect("bob")
}

// pipeMCP pipes lines through a server, and returns its answers by id.
func (u *user) pipeMCP(set string, lines ...string) map[string][]gjson.Result {
	u.t.Helper()
	r := u.exec(strings.Join(lines, "\n"), binary, "mcp", "--tools", set)
	wantSame(u.t, "exit status, with "+r.errs, r.status, 0)
	answers := map[string][]gjson.Result{}
	for line := range strings.Lines(r.out) {
		if !gjson.Valid(line) {
			u.t.Fatalf("stdout holds something other than the protocol: %s", line)
		}
		id := gjson.Get(line, "id").String()
		answers[id] = append(answers[id], gjson.Parse(line))
	}
	return answers
}

// An mcpProcess is a server on bare pipes, for the tests that kill it, starve
// it or stop reading it. Its methods are safe off the test's goroutine.
type mcpProcess struct {
	*exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	calls int
}

func (u *user) startMCP(flags ...string) (*mcpProcess, error) {
	p := &mcpProcess{Cmd: u.Command(u.t.Context(), u.cwd, binary, append([]string{"mcp"}, flags...)...)}
	out, err := p.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.in, err = p.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.Start(); err != nil {
		return nil, err
	}
	p.out = bufio.NewReader(out)
	if _, err = fmt.Fprintln(p.in, mcpGreeting); err == nil {
		_, err = p.out.ReadString('\n')
	}
	if err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

// mcpProcess starts a server that ends with the test at the latest.
func (u *user) mcpProcess(flags ...string) *mcpProcess {
	u.t.Helper()
	p, err := u.startMCP(flags...)
	check(u.t, err)
	u.t.Cleanup(p.kill)
	return p
}

func (p *mcpProcess) kill() { _, _ = p.Process.Kill(), p.Wait() } // it may have ended already

// ask calls a tool, and does not read the answer.
func (p *mcpProcess) ask(tool, arguments string) error {
	p.calls++
	_, err := fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", p.calls, tool, arguments)
	return err
}

// call gives a tool's answer the shape of a command's.
func (p *mcpProcess) call(tool, arguments string) result {
	var line string
	err := p.ask(tool, arguments)
	if err == nil {
		line, err = p.out.ReadString('\n')
	}
	switch text := gjson.Get(line, "result.content.0.text"); {
	case err != nil:
		return result{errs: err.Error(), status: noAnswer}
	case !text.Exists():
		return result{errs: line, status: 1}
	case gjson.Get(line, "result.isError").Bool():
		return result{errs: text.Str, status: 1}
	default:
		return result{out: text.Str}
	}
}
