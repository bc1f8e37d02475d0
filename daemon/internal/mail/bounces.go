package mail

import (
	"cmp"
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// unconfirmed starts the reason of a copy that left this machine, and may yet arrive.
const unconfirmed = "not confirmed before "

// Abandon gives up on what waits here for a machine, or with "" for any.
func Abandon(c *roster.Call, machine, reason string) {
	const rows = "?1 IN ('', machine)"
	if store.Value[bool](c.Tx, "SELECT 1 FROM outbox WHERE "+rows+" LIMIT 1", machine) {
		bounce(c, reason, rows, machine)
		c.Exec("DELETE FROM outbox WHERE "+rows, machine)
	}
	// What was at the server went with its machine's queue there.
	for _, lost := range copiesInTransit(c, "?1 IN ('', a.machine)", machine) {
		turnBack(c, lost, unconfirmed+reason)
	}
}

// A farCopy is a message's copy for an agent on another machine.
type farCopy struct{ message, agent int64 }

func copiesInTransit(c *roster.Call, where string, args ...any) []farCopy {
	return store.All(c.Tx, func(row store.Row) (k farCopy) {
		row.Scan(&k.message, &k.agent)
		return k
	}, "SELECT d.message_id, d.agent_id FROM deliveries d INDEXED BY deliveries_in_transit CROSS JOIN agents a ON a.id = d.agent_id WHERE d."+
		isInTransit+" AND "+where+" ORDER BY d.message_id", args...)
}

// bounce refuses the copies that some rows of the outbox were to carry.
func bounce(c *roster.Call, reason, rows string, args ...any) {
	for _, k := range copiesInTransit(c, "(d.message_id, a.machine) IN (SELECT message_id, machine FROM outbox WHERE "+rows+")", args...) {
		turnBack(c, k, reason)
	}
}

func turnBack(c *roster.Call, k farCopy, reason string) {
	dispose(c, k.agent, k.message, api.Refused, reason)
	tellSender(c, k, api.Refused, reason)
}

// tellSender says what the result of a send could not, since it was decided later and elsewhere.
func tellSender(c *roster.Call, k farCopy, fate api.Disposition, reason string) {
	m := read(c, k.message)
	if m.Broadcast || m.senderID == 0 || m.senderID == roster.PostmasterID {
		review(c, m.ID)
		return
	}
	sender, name := c.Agent(m.senderID), c.Agent(k.agent).Name
	if fate == api.Held {
		Notify(c, sender, m.sendersProject(c),
			fmt.Sprintf("Your message %d is held, and %q does not see it yet: %q.", m.ID, name, cmp.Or(reason, "inbound policy")), false)
		return
	}
	verdict := "was not"
	if strings.HasPrefix(reason, unconfirmed) {
		verdict = "may not have been"
	}
	unwatch(c, m.ID) // its sender is told once
	notify(c, sender, m.sendersProject(c), m, plainNotice, fmt.Sprintf("Your message %d %s delivered to %q: %q.", m.ID, verdict, name, reason))
}
