package rig

import (
	"io"

	"github.com/tidwall/gjson"
)

// messagesWire is Anthropic's Messages API.
type messagesWire struct{}

func (messagesWire) serves(path string) bool { return path == "/v1/messages" }

func (messagesWire) decode(body gjson.Result) (r Request, side bool) {
	r.addTools(body.Get("tools.#.name"))
	r.addContext(body.Get("system"))
	for _, message := range body.Get(`messages.#(role!="assistant")#`).Array() {
		content := message.Get("content")
		r.addContext(content)
		for _, result := range content.Get(`#(type=="tool_result")#`).Array() {
			r.ToolResults = append(r.ToolResults, textOf(result.Get("content")))
		}
	}
	return r, len(r.Tools) == 0
}

func (messagesWire) encode(w io.Writer, a answer) {
	block, delta, stop := `{"type":"text","text":""}`, jsonf(`{"type":"text_delta","text":%s}`, a.text), "end_turn"
	if c := a.call; c.name != "" {
		block = jsonf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, c.id, c.name)
		delta = jsonf(`{"type":"input_json_delta","partial_json":%s}`, toJSON(c.args))
		stop = "tool_use"
	}
	sendEvents(
		w,
		// Claude Code merges messages that share an ID.
		jsonf(
			`{"type":"message_start","message":{"id":%s,"type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
			"msg_"+a.call.id),
		`{"type":"content_block_start","index":0,"content_block":`+block+`}`,
		`{"type":"content_block_delta","index":0,"delta":`+delta+`}`,
		`{"type":"content_block_stop","index":0}`,
		jsonf(`{"type":"message_delta","delta":{"stop_reason":%s},"usage":{"output_tokens":1}}`, stop),
		`{"type":"message_stop"}`,
	)
}
