package qwen

import (
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/local"
)

type editor struct{}

func (editor) Arguments() []string            { return []string{"node", "cli.js", "--acp"} }
func (editor) Getenv(string) string           { return "" }
func (editor) TerminalUse() local.TerminalUse { return local.Redirected }

func TestUnderAnEditorOnlyTheMainModelsGoodToolSpeaks(t *testing.T) {
	for payload, silent := range map[string]bool{
		`{"hook_event_name":"PostToolUse"}`:                false,
		`{"hook_event_name":"PostToolUse","agent_id":"a"}`: true,
		`{"hook_event_name":"PostToolUseFailure"}`:         true,
	} {
		if e := (Harness{}).ReadHost(Harness{}.Decode(gjson.Parse(payload)), editor{}); e.Silent != silent {
			t.Errorf("%s: want silent to be %v", payload, silent)
		}
	}
}

func TestACommandMayGoOnInTheBackground(t *testing.T) {
	for rest, background := range map[string]bool{
		`}`: false, `,"is_background":true}`: true,
		`},"tool_response":{"llmContent":"Foreground command \"make\" promoted to background as bg_1."}`: true,
	} {
		payload := gjson.Parse(`{"tool_name":"run_shell_command","tool_input":{"command":"make"` + rest + `}`)
		if (Harness{}).DecodeTool(payload).Background != background {
			t.Errorf("%s: want background to be %v", payload.Raw, background)
		}
	}
}
