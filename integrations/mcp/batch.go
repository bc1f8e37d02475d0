package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// The SDK reads batches, but only flawless ones: a bad member costs the whole batch, and on stdio
// the session too, where one with a notification is never answered. So both transports hand it the
// members one by one, and put its answers together again.

// largestBatch bounds the calls that one message can start.
const largestBatch = 1000

// allowsBatches reports whether a version of the protocol has them. They were dropped in 2025-06-18.
func allowsBatches(version string) bool { return version == "2025-03-26" || version == "2024-11-05" }

func isBatch(message []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) && json.Valid(message)
}

// A member is one message of a batch.
type member struct {
	text []byte
	// id is valid if the member is a call.
	id jsonrpc.ID
	// refusal is the answer, if the SDK must not see it.
	refusal []byte
}

// splitBatch returns a batch's members, or else the answer to the whole.
func splitBatch(batch []byte) (members []member, refusal []byte) {
	gjson.ParseBytes(batch).ForEach(func(_, message gjson.Result) bool {
		members = append(members, member{text: []byte(message.Raw)})
		return len(members) <= largestBatch
	})
	if len(members) == 0 || len(members) > largestBatch {
		return nil, invalidRequest(nil, fmt.Sprintf("a batch must have 1 to %d members", largestBatch))
	}
	taken := map[jsonrpc.ID]bool{}
	for i := range members {
		m := &members[i]
		message, err := jsonrpc.DecodeMessage(m.text)
		switch call, _ := message.(*jsonrpc.Request); {
		case err != nil:
			m.refusal = invalidRequest(m.text, "that member of the batch is not a JSON-RPC message")
		case call == nil || !call.IsCall():
		case taken[call.ID]:
			m.refusal = idInUse(call.ID)
		case call.Method == "initialize":
			m.refusal = invalidRequest(m.text, "initialize cannot be part of a batch; send it by itself")
		default:
			m.id, taken[call.ID] = call.ID, true
		}
	}
	return members, nil
}

func joinBatch(answers [][]byte) []byte {
	return fmt.Appendf(nil, "[%s]\n", bytes.Join(answers, []byte(",")))
}

// idInUse has no id itself, or it would pass for the answer to the first call.
func idInUse(id jsonrpc.ID) []byte {
	return invalidRequest(nil, fmt.Sprintf("another call has the id %v; give each its own", id.Raw()))
}

func invalidRequest(request []byte, why string) []byte {
	return errorAnswer(request, jsonrpc.CodeInvalidRequest, why)
}

// errorAnswer is written here because the SDK would leave out an id that is null.
func errorAnswer(request []byte, code int64, why string) []byte {
	id := "null"
	if given := gjson.GetBytes(request, "id"); given.Type == gjson.String || given.Type == gjson.Number {
		id = given.Raw
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, gjson.AppendJSONString(nil, why))
}
