package hooks

import (
	"context"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// StaysQuiet runs a hook in the daemon, before a tool or after it, if the tool only reads and there is nothing to say.
// Otherwise it reports false, and has changed nothing. It looks at none of the project's files.
func (h Hook) StaysQuiet(ctx context.Context, before bool) bool {
	program := h.harness()
	if program == nil {
		return false
	}
	// An edit's paths are not decoded, since that may mean looking for them.
	bare := gjson.Parse(`{"tool_name":` + harness.JSON(h.Payload.Get("tool_name").Str) + `}`)
	if program.DecodeTool(bare).Edits {
		return false
	}
	use, event := program.DecodeTool(h.Payload), program.Decode(h.Payload)
	effects := h.effectsOf(ctx, use)
	if !effects.ReadOnly || len(use.Files) > 0 || (event.Subagent != "" && (use.MCP || effects.RunsUs)) {
		return false
	}
	if before {
		return mayPrecedeTool(event)
	}
	if event.Moment != api.AfterTool || event.Adopt != "" {
		return false
	}
	answer, err := h.Remind(ctx)
	return err == nil && answer == Answer{}
}
