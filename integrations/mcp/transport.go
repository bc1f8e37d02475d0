package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentmail/daemon/plaintext"
	"agentmail/integrations/mcp/core"
)

// lastAnswers is how long the end of input waits for the calls before it. It
// is longer than a send may wait for the store, so that its outcome is told.
const lastAnswers = 40 * time.Second

// newTransport is the SDK's stdio transport, except that a line which is huge
// or not JSON-RPC does not end the session, and that calls piped in ahead of
// the end of input are still answered.
func newTransport(in io.Reader, writer *lineWriter) sdk.Transport {
	// The engine's limits refuse a huge message by name; the SDK's would hang up.
	return &sdk.IOTransport{Reader: io.NopCloser(&lineFilter{in: bufio.NewReader(in), out: writer}), Writer: writer, MaxLineLength: -1}
}

// A lineWriter keeps the lines of several writers whole, and knows which calls
// it has yet to answer.
type lineWriter struct {
	mu   sync.Mutex
	out  io.Writer
	owed map[string]chan struct{}
}

func newLineWriter(out io.Writer) *lineWriter {
	return &lineWriter{out: out, owed: map[string]chan struct{}{}}
}

func (w *lineWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := gjson.GetBytes(line, "id").String()
	if answered, ok := w.owed[id]; ok {
		delete(w.owed, id)
		defer close(answered)
	}
	return w.out.Write(line)
}

func (*lineWriter) Close() error { return nil }

// expect notes a message that is owed an answer. A wait is not: it would take
// mail that nobody is left to read.
func (w *lineWriter) expect(message gjson.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if id := message.Get("id"); id.Type != gjson.Null && message.Get("method").Exists() && message.Get("params.name").Str != core.WaitTool {
		w.owed[id.String()] = make(chan struct{})
	}
}

func (w *lineWriter) awaitAnswers() {
	giveUp := time.After(lastAnswers)
	for answered := w.anyOwed(); answered != nil; answered = w.anyOwed() {
		select {
		case <-answered:
		case <-giveUp:
			return
		}
	}
}

func (w *lineWriter) anyOwed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, answered := range w.owed {
		return answered
	}
	return nil
}

type lineFilter struct {
	in      *bufio.Reader
	out     *lineWriter
	pending []byte
}

func (f *lineFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		line, err := f.in.ReadBytes('\n')
		line, invalid := plaintext.Decode(line)
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			if err != nil {
				f.out.awaitAnswers()
				return 0, err
			}
			continue
		}
		if answer := refusal(line, invalid == nil); answer == "" {
			f.out.expect(gjson.ParseBytes(line))
			f.pending = append(bytes.Clone(line), '\n')
		} else if _, err := io.WriteString(f.out, answer+"\n"); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

// refusal is the answer to a line that the SDK must not see, or else "".
func refusal(line []byte, isText bool) string {
	message, err := jsonrpc.DecodeMessage(line)
	// DecodeMessage overlooks text after the first value, which the SDK's reader does not.
	if err != nil || !json.Valid(line) {
		return `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"that line is not a JSON-RPC message"}}`
	}
	if !isText {
		id := cmp.Or(gjson.GetBytes(line, "id").Raw, "null")
		return `{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32700,"message":"that line is not UTF-8; send it in that encoding"}}`
	}
	// On this code, and not the SDK's own, clients are known to fall back to
	// initialize, and give each session its own server.
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && call.Method == "server/discover" {
		return `{"jsonrpc":"2.0","id":` + gjson.GetBytes(line, "id").Raw + `,"error":{"code":-32601,"message":"method not found"}}`
	}
	return ""
}
