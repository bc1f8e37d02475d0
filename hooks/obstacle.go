package hooks

import (
	"fmt"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// ObstacleText says in one sentence who holds a file, how lively it is and for how long.
func ObstacleText(o api.Obstacle, now api.Time) string {
	held := "is claimed"
	switch {
	case o.Elsewhere:
		held = "is claimed in another checkout"
	case o.Shared:
		held = "is under a shared claim"
	}
	return fmt.Sprintf("%s %s by %q (claim %d; %s; %s).",
		render.QuotePath(o.Written), held, o.Holder, o.Claim, render.Presence(o.Presence, now), render.TimeLeft(o.Expires, now))
}
