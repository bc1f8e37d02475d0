package bus

import (
	"cmp"
	"fmt"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// Recovered writes the outcome of recovering a claim.
func Recovered(k api.Claim) string {
	end := *cmp.Or(k.End, &api.ClaimEnd{})
	k.End, k.Expires = nil, 0
	switch end.How {
	case "forced":
		return fmt.Sprintf("force-released %s on the unverified authority %q, which is on record; its owner is told", render.Coordination(k), end.Authority)
	case "recovered":
		return "recovered " + render.Coordination(k) + "; its owner was offline"
	}
	return "recovered " + render.Coordination(k) + "; it was your own"
}

// Transfer writes a request for a lease.
func Transfer(t api.Transfer) string {
	return render.Line(fmt.Sprintf("%d %s/%s — %s requests from %s [%s] [deadline %s]",
		t.ID, t.Claim.Project.Label, render.Subject(t.Claim), t.Requester.Name, t.Holder.Name, t.Status, t.Deadline))
}
