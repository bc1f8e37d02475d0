package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const batchNotice = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`

func batchPing(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }

func batchOf(members ...string) string { return "[" + strings.Join(members, ",") + "]" }

// batchOutcome writes an answer as ID:CODE, and an array of them sorted and in brackets.
func batchOutcome(answer gjson.Result) string {
	if !answer.Exists() {
		return ""
	}
	if !answer.IsArray() {
		return fmt.Sprint(answer.Get("id").Raw, ":", answer.Get("error.code").Int())
	}
	var members []string
	for _, member := range answer.Array() {
		members = append(members, batchOutcome(member))
	}
	slices.Sort(members)
	return fmt.Sprint(members)
}

var batchCases = []struct{ batch, want string }{
	{batchOf(batchPing("1")), "[1:0]"},
	{batchOf(batchPing("1"), batchPing(`"1"`), `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_sessions"}}`), `["1":0 1:0 2:0]`},
	{batchOf(batchNotice, batchPing("1"), batchNotice), "[1:0]"},
	{batchOf(batchNotice, batchNotice, `{"jsonrpc":"2.0","method":"notifications/unheard_of"}`, `{"jsonrpc":"2.0","id":7,"result":{}}`), ""},
	{batchOf("1", `{"no":"rpc"}`, batchOf(batchPing("3")), batchPing("1")), "[1:0 null:-32600 null:-32600 null:-32600]"},
	{batchOf(`{"jsonrpc":"1.0","id":5,"method":"ping"}`), "[5:-32600]"},
	{batchOf(`{"jsonrpc":"2.0","id":2,"method":"no/such"}`, batchPing("1")), "[1:0 2:-32601]"},
	{batchOf(batchPing("1"), batchPing("1")), "[1:0 null:-32600]"},
	{batchOf(`{"jsonrpc":"2.0","id":2,"method":"initialize","params":{}}`, batchPing("1")), "[1:0 2:-32600]"},
	{"[ ]", "null:-32600"},
	{batchOf(slices.Repeat([]string{batchNotice}, 1001)...), "null:-32600"},
}

// pipeBatch returns the outcomes of some lines, once it has seen the session outlive them.
func (u *user) pipeBatch(version string, lines ...string) string {
	u.t.Helper()
	answers := u.pipeMCP("core", slices.Concat([]string{strings.Replace(mcpGreeting, "2025-06-18", version, 1)}, lines, []string{batchPing("99")})...)
	wantSame(u.t, "the answers after the batch", len(answers["99"]), 1)
	wantSame(u.t, "ids that were answered by themselves", len(answers)-min(1, len(answers[""])), 2)
	var outcomes []string
	for _, answer := range answers[""] {
		outcomes = append(outcomes, batchOutcome(answer))
	}
	return strings.Join(outcomes, " ")
}

func TestMCPBatchesOnStdio(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, c := range batchCases {
		wantSame(t, tail(c.batch), u.pipeBatch("2025-03-26", c.batch), c.want)
	}
	wantSame(t, "a batch in a later version", u.pipeBatch("2025-06-18", batchOf(batchPing("1"))), "null:-32600")
	wantSame(t, "half a batch", u.pipeBatch("2025-03-26", "["+batchPing("1")), "null:-32700")
}

func TestMCPBatchIsAnsweredThoughAWaitInItIsNot(t *testing.T) {
	t.Parallel()
	const wait = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait_for_mail"}}`
	u := newUser(t)
	wantIn(t, u.pipeBatch("2025-03-26", batchOf(batchPing("1"), wait)), "[1:0")

	// With the input still open, cancelling the wait lets the rest out.
	p := &mcpProcess{Cmd: u.Command(t.Context(), u.cwd, binary, "mcp")}
	in, err := p.StdinPipe()
	check(t, err)
	out, err := os.Create(u.Path("answers"))
	check(t, err)
	defer out.Close()
	p.Stdout = out
	check(t, p.Start())
	defer p.kill()
	_, err = fmt.Fprintf(in, "%s\n%s\n%s\n", strings.Replace(mcpGreeting, "2025-06-18", "2025-03-26", 1), batchOf(batchPing("1"), wait),
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
	check(t, err)
	eventually(t, "the batch is answered", func() bool { return strings.Contains(installRead(u, "answers"), "\n[") })
}

func TestMCPBatchesOverHTTP(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	u.run("agents", "register", "--id", "ana")
	site, token := u.site(), u.run("token")
	post := func(version, body string) (int, string) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, site+"/mcp?tools=core&as=ana", strings.NewReader(body))
		check(t, err)
		req.Header.Set("Authorization", "Bearer "+token)
		if version != "" {
			req.Header.Set("Mcp-Protocol-Version", version)
		}
		response, err := http.DefaultClient.Do(req)
		check(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		check(t, err)
		return response.StatusCode, string(answer)
	}
	for _, version := range []string{"", "2025-03-26"} {
		for _, c := range batchCases {
			status, answer := post(version, c.batch)
			wantSame(t, tail(c.batch+answer), batchOutcome(gjson.Parse(answer)), c.want)
			wantSame(t, "the status for "+c.want, status, map[string]int{"": 202, "[": 200, "n": 400}[c.want[:min(1, len(c.want))]])
		}
	}
	status, _ := post("2025-06-18", batchOf(batchPing("1")))
	wantSame(t, "the status in a later version", status, 400)
}
