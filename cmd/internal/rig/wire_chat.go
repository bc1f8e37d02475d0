package rig

import (
	"io"

	"github.com/tidwall/gjson"
)

// chatWire is OpenAI's Chat Completions API.
type chatWire struct{}

func (chatWire) serves(path string) bool { return path == "/v1/chat/completions" }

func (chatWire) decode(body gjson.Result) (r Request, side bool) {
	r.addTools(body.Get("tools.#.function.name"))
	for _, message := range body.Get(`messages.#(role!="assistant")#`).Array() {
		if content := message.Get("content"); message.Get("role").Str == "tool" {
			r.ToolResults = append(r.ToolResults, textOf(content))
		} else {
			r.addContext(content)
		}
	}
	return r, len(r.Tools) == 0
}

func (chatWire) encode(w io.Writer, a answer) {
	delta, finish := jsonf(`{"role":"assistant","content":%s}`, a.text), "stop"
	if c := a.call; c.name != "" {
		delta = jsonf(`{"role":"assistant","tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]}`, c.id, c.name,
			toJSON(c.args))
		finish = "tool_calls"
	}
	sendEvents(w, `{"id":"c1","choices":[{"index":0,"delta":`+delta+`,"finish_reason":"`+finish+`"}]}`, "[DONE]")
}
