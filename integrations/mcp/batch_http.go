package mcp

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// serveWithBatches leaves to the SDK's handler all but a batch in a version that has them.
func serveWithBatches(protocol http.Handler, w http.ResponseWriter, r *http.Request) error {
	// The header came after 2025-03-26, so that is what its absence means.
	if r.Method != http.MethodPost || !allowsBatches(cmp.Or(r.Header.Get("Mcp-Protocol-Version"), "2025-03-26")) {
		protocol.ServeHTTP(w, r)
		return nil
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if !isBatch(body) {
		protocol.ServeHTTP(w, withBody(r, body))
		return nil
	}
	members, refusal := splitBatch(body)
	status, answer := http.StatusBadRequest, refusal
	if refusal == nil {
		answers := answerEach(protocol, r, members)
		if len(answers) == 0 {
			w.WriteHeader(http.StatusAccepted)
			return nil
		}
		status, answer = http.StatusOK, joinBatch(answers)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(answer) // a client that has gone cannot be told
	return nil
}

// answerEach runs the members at once, as the SDK would, so that a wait holds up no other.
func answerEach(protocol http.Handler, r *http.Request, members []member) [][]byte {
	answers := make([][]byte, len(members))
	var running sync.WaitGroup
	for i, m := range members {
		if answers[i] = m.refusal; m.refusal != nil {
			continue
		}
		running.Go(func() {
			reply := &memberReply{header: http.Header{}}
			protocol.ServeHTTP(reply, withBody(r, m.text))
			if m.id.IsValid() {
				answers[i] = reply.answer(m)
			}
		})
	}
	running.Wait()
	return slices.DeleteFunc(answers, func(answer []byte) bool { return answer == nil })
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return r
}

// A memberReply keeps what the SDK answers to one member.
type memberReply struct {
	bytes.Buffer
	header http.Header
}

func (r *memberReply) Header() http.Header { return r.header }
func (*memberReply) WriteHeader(int)       {}

// answer is JSON-RPC even where the SDK has turned the call down in plain text.
func (r *memberReply) answer(m member) []byte {
	switch text := strings.TrimSpace(r.String()); {
	case gjson.Valid(text):
		return []byte(text)
	case strings.Contains(text, "not handled"):
		return errorAnswer(m.text, jsonrpc.CodeMethodNotFound, text)
	default:
		return invalidRequest(m.text, text)
	}
}
