package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/plaintext"
)

// newTransport is the SDK's stdio transport, except that a line which is huge
// or not JSON-RPC does not end the session, and that calls piped in ahead of
// the end of input are still answered.
func newTransport(in io.Reader, writer *lineWriter) sdk.Transport {
	// The engine's limits refuse a huge message by name; the SDK's would hang up.
	return &sdk.IOTransport{Reader: io.NopCloser(&lineFilter{in: bufio.NewReader(in), out: writer}), Writer: writer, MaxLineLength: -1}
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
		switch line = bytes.TrimSpace(line); {
		case isBatch(line):
			f.pending, err = f.admitBatch(line, invalid == nil)
		case len(line) > 0:
			f.pending, err = f.admit(line, invalid == nil)
		case err != nil:
			f.out.finish()
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

// admit returns a line for the SDK to read, or else answers it.
func (f *lineFilter) admit(line []byte, isText bool) ([]byte, error) {
	message, err := jsonrpc.DecodeMessage(line)
	// DecodeMessage overlooks text after the first value, which the SDK's reader does not.
	if err != nil || !json.Valid(line) {
		return nil, f.out.refuse(errorAnswer(nil, jsonrpc.CodeParseError, "that line is not a JSON-RPC message"))
	}
	if !isText {
		return nil, f.out.refuse(notText(line))
	}
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() {
		// On this code, and not the SDK's own, clients are known to fall back to
		// initialize, and give each session its own server.
		if call.Method == "server/discover" {
			return nil, f.out.refuse(errorAnswer(line, jsonrpc.CodeMethodNotFound, "method not found"))
		}
		f.out.expect(call)
	}
	return append(bytes.Clone(line), '\n'), nil
}

func (f *lineFilter) admitBatch(line []byte, isText bool) ([]byte, error) {
	if !allowsBatches(f.out.agreedVersion()) {
		return nil, f.out.refuse(invalidRequest(nil, "a batch needs a session initialized with protocol 2025-03-26; send one message a line"))
	}
	members, refusal := splitBatch(line)
	if refusal != nil {
		return nil, f.out.refuse(refusal)
	}
	if !isText {
		for i := range members {
			members[i].refusal = notText(members[i].text)
		}
	}
	return f.out.expectBatch(members)
}

func notText(request []byte) []byte {
	return errorAnswer(request, jsonrpc.CodeParseError, "that line is not UTF-8; send it in that encoding")
}
