package claims

import (
	"fmt"

	"agentmail/daemon/internal/roster"
)

// A Holding is a claim in force, in a form that can be compared between two stores.
type Holding struct {
	Owner int64
	// Title names it in a notice, and Extent is all that it covers.
	Title, Extent string
}

// Holdings lists the claims of this machine's agents that have not ended or expired.
func Holdings(c *roster.Call) (held []Holding) {
	for _, k := range load(c, "WHERE ended_at = 0 AND machine = '' AND expires_at NOT BETWEEN 1 AND ? ORDER BY id", c.Now) {
		held = append(held, Holding{Owner: k.ownerID, Title: k.title(c), Extent: fmt.Sprint(k.Shared, k.paths(c))})
	}
	return held
}
