package hooks

import (
	"context"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

// Audit records a message that the harness itself has carried. That has gone
// already, so what a send would refuse is trimmed to fit instead.
func (h Hook) Audit(ctx context.Context) error {
	program := h.harness()
	if program == nil {
		return nil
	}
	event, m := program.Decode(h.Payload), program.DecodeTool(h.Payload).Sent
	if m.To == "" || event.Name == "" {
		return nil
	}
	session := h.Self.SessionIn(program, h.Self.HookHost(program), event.SessionID)
	_, err := api.Send.Call(ctx, h.Service, api.Caller{Via: api.ViaAudit, Place: resolve.Here(event.Dir), Session: session}, api.SendRequest{
		AuditTo: clip(render.Line(m.To), api.MaxLabel), Body: clip(m.Text, api.MaxBody), IdempotencyKey: clip(render.Line(m.Call), api.MaxLabel),
	})
	return err
}

// clip returns valid text of at most that many bytes, which shows if it was cut.
func clip(text string, most int) string {
	const mark = "…"
	text = strings.ToValidUTF8(text, "\ufffd")
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len(mark)], "") + mark
}
