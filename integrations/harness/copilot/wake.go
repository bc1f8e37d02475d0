package copilot

import (
	"context"
	"os"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// These are set by extension.js. No hook can start a turn, but an extension can, if the user has turned experimental features on.
const (
	listenEvent = "extension.listening"
	bellEvent   = "extension.rung"
	// hostVariable is needed because each extension is a process of its own.
	hostVariable = "COPILOT_WINDOW_PID"
)

// WakeAddress is a file that the conversation's extension makes and watches. The extensions of conversations
// that were left go on running, so the bell to ring is that of the last one to be opened or prompted.
func (Harness) WakeAddress(site harness.WakeSite) string {
	if site.Name == listenEvent {
		return site.Bell(site.SessionID)
	}
	if site.Moment != api.Prompt || site.Silent || (site.Automatic && !site.Woken) {
		return ""
	}
	bell := site.Bell(site.SessionID)
	if _, err := os.Stat(bell); err != nil {
		return ""
	}
	return bell
}

func (Harness) Wake(ctx context.Context, wake api.Wake) error {
	return harness.Ring(ctx, wake.Address)
}
