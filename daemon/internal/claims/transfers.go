package claims

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// The statuses of a transfer.
const (
	requested  = "requested"
	accepted   = "accepted"
	declined   = "declined"
	timedOut   = "timed-out"
	superseded = "superseded"
)

// longestWait bounds a holder's time to answer, and how long a request waits for the holder to be told.
const longestWait = 24 * time.Hour

// A transfer is a row of the transfers table.
type transfer struct {
	api.Transfer
	claimID, holderID, requesterID int64
	// message puts the request to the holder, who has timeout from being told of it.
	message int64
	timeout time.Duration
}

func loadTransfers(c *roster.Call, rest string, args ...any) []*transfer {
	return store.All(c.Tx, func(row store.Row) *transfer {
		var t transfer
		row.Scan(&t.ID, &t.claimID, &t.holderID, &t.requesterID, &t.Revision, &t.LeaseUpdated, &t.Reason, &t.Created, &t.Deadline,
			&t.Status, &t.Resolved, &t.Response, &t.message, &t.timeout)
		return &t
	}, `SELECT id, claim_id, holder_id, requester_id, revision, lease_updated_at, reason, created_at, deadline_at,
		status, resolved_at, response, message_id, timeout FROM transfers `+rest, args...)
}

func transferByID(c *roster.Call, id int64) *transfer {
	return cmp.Or(loadTransfers(c, "WHERE id = ?", id)...)
}

const openTransfers = "INDEXED BY transfers_open WHERE resolved_at = 0 AND "

func (t *transfer) describe(c *roster.Call) api.Transfer {
	d := t.Transfer
	if t.Status == requested {
		d.Deadline = max(d.Deadline, t.telling(c).Told.Add(t.timeout))
	}
	d.Claim, d.Holder, d.Requester = byID(c, t.claimID).describe(c), ownerOf(c, t.holderID), ownerOf(c, t.requesterID)
	return d
}

// checkMessage allows line breaks, as mail does.
func checkMessage(what, text string) error {
	return checkNote(what, strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text), api.MaxNote)
}

// RequestTransfer implements [api.RequestTransfer].
func RequestTransfer(c *roster.Call, req api.TransferRequest) (api.Transfer, error) {
	timeout := cmp.Or(req.Timeout, 5*time.Minute)
	actor, project, err := acting(c, req.Acting)
	if err != nil {
		return api.Transfer{}, err
	}
	requester, nobody := needOwner(actor)
	k, err := activeLease(c, req.Claim)
	switch err = cmp.Or(nobody, err, checkMessage("the reason", req.Reason)); {
	case err != nil:
		return api.Transfer{}, err
	case timeout < 5*time.Second || timeout > longestWait:
		return api.Transfer{}, api.Errorf(api.InvalidArgument, "the timeout must be from 5 seconds to a day")
	case k.projectID != project.ID:
		return api.Transfer{}, api.Errorf(api.Forbidden, "lease %d is in the project %s; ask from there", k.ID, c.ProjectByID(k.projectID).Key)
	case holds(c, actor, k):
		return api.Transfer{}, api.Errorf(api.InvalidArgument, "lease %d is yours already", k.ID)
	}
	if open := loadTransfers(c, openTransfers+"claim_id = ? AND requester_id = ?", k.ID, requester); len(open) > 0 {
		return open[0].describe(c), nil
	}

	t := transferByID(c, c.Insert("INSERT INTO transfers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, '', 0, ?)",
		k.ID, k.ownerID, requester, k.Revision, k.Updated, req.Reason, c.Now, c.Now.Add(timeout), requested, timeout))
	c.Emit(api.ClaimChanged, store.About{Project: k.projectID, Agent: requester})
	text := fmt.Sprintf("%q asks for your %s, in request %d. Answer with respond_coordination_transfer within %s of being told, or it gets the lease.",
		actor.Name(), k.title(c), t.ID, timeout)
	if req.Reason != "" {
		text += fmt.Sprintf(" Its reason: %q", req.Reason)
	}
	t.message = mail.Notify(c, c.Agent(k.ownerID), project, text, true)
	c.Exec("UPDATE transfers SET message_id = ? WHERE id = ?", t.message, t.ID)
	if telling := t.telling(c); telling.Outlook == api.Never && !k.isDead(c) {
		t.giveUp(c, telling)
	}
	return t.describe(c), nil
}

// AnswerTransfer implements [api.AnswerTransfer].
func AnswerTransfer(c *roster.Call, req api.TransferAnswer) (api.Transfer, error) {
	actor, _, err := acting(c, req.Acting)
	status := map[string]string{"accept": accepted, "decline": declined}[req.Decision]
	t := transferByID(c, req.ID)
	switch err = cmp.Or(err, checkMessage("the message", req.Message)); {
	case err != nil:
		return api.Transfer{}, err
	case status == "":
		return api.Transfer{}, api.Errorf(api.InvalidArgument, "%.40q is not a decision; use accept or decline", req.Decision)
	case t == nil:
		return api.Transfer{}, api.Errorf(api.NotFound, "there is no transfer request %d; its id is in the mail that announced it", req.ID)
	case !actor.Is(t.holderID):
		return api.Transfer{}, api.Errorf(api.Forbidden, "only %q, who held the lease, can answer request %d", ownerOf(c, t.holderID).Name, t.ID)
	case t.Status == requested:
		t.Response = req.Message
		t.settle(c, status)
	}
	return t.describe(c), nil
}

func (t *transfer) telling(c *roster.Call) mail.Telling {
	return mail.TellingOf(c, c.Agent(t.holderID), t.message)
}

// lapse looks at a request whose deadline has come. Silence gives the lease away
// only if its holder has gone, or knew of the request for the whole time.
func (t *transfer) lapse(c *roster.Call) {
	telling, holder := t.telling(c), ownerOf(c, t.holderID)
	unwilling := slices.Contains([]api.Outlook{api.Never, api.WhenUnmuted, api.WhenAccepted}, telling.Outlook)
	switch {
	case ownerOf(c, t.requesterID).Status == api.OwnerOffline:
		t.settle(c, superseded)
	case holder.Status == api.OwnerOffline:
		t.settle(c, timedOut)
	case telling.Told != 0 && c.Now < telling.Told.Add(t.timeout):
		t.postpone(c, telling.Told.Add(t.timeout))
	case telling.Told != 0:
		t.settle(c, timedOut)
	case unwilling || c.Now.Sub(t.Created) > longestWait:
		t.giveUp(c, telling)
	case c.Agent(t.holderID).Session == nil:
		t.settle(c, timedOut) // a script or the person, which no hook will ever tell
	default:
		if first := t.Deadline == t.Created.Add(t.timeout); first {
			byID(c, t.claimID).tell(c, t.requesterID, true, fmt.Sprintf(
				"Transfer request %d is still open, and %q keeps the lease for now. It has not been told yet (%s), and has %s from then.",
				t.ID, holder.Name, telling.Why, t.timeout))
		}
		t.postpone(c, c.Now.Add(t.timeout))
	}
}

func (t *transfer) postpone(c *roster.Call, until api.Time) {
	c.Exec("UPDATE transfers SET deadline_at = ? WHERE id = ?", until, t.ID)
}

// giveUp closes a request that the holder cannot be told of.
func (t *transfer) giveUp(c *roster.Call, telling mail.Telling) {
	t.Response = "The holder could not be told (" + telling.Why + ")."
	t.settle(c, declined)
}

// settle closes an open request, moves the lease if it was won, and tells both sides.
func (t *transfer) settle(c *roster.Call, status string) {
	t.Status, t.Resolved = status, c.Now
	c.Exec("UPDATE transfers SET status = ?, resolved_at = ?, response = ? WHERE id = ?", t.Status, t.Resolved, t.Response, t.ID)
	k := byID(c, t.claimID)
	c.Emit(api.ClaimChanged, store.About{Project: k.projectID, Agent: t.requesterID})

	outcome := "The lease stays where it is."
	switch status {
	case accepted, timedOut:
		k.ownerID, k.State, k.Activity = t.requesterID, "working", "Transferred from "+ownerOf(c, t.holderID).Name
		k.inherited = true
		k.revise(c)
		outcome = fmt.Sprintf("%q now holds the lease.", ownerOf(c, t.requesterID).Name)
	case superseded:
		outcome = "The lease has changed or ended since it was asked for, or the requester has exited."
	}
	text := fmt.Sprintf("Transfer request %d, for %s, is %s. %s", t.ID, k.title(c), status, outcome)
	if t.Response != "" {
		text += fmt.Sprintf(" The answer: %q", t.Response)
	}
	k.tell(c, t.requesterID, true, text)
	k.tell(c, t.holderID, false, text)
}

// supersede closes the open requests for a lease that has changed.
func supersede(c *roster.Call, k *claim) {
	if k.Kind == api.WorkLease {
		for _, t := range loadTransfers(c, openTransfers+"claim_id = ?", k.ID) {
			t.settle(c, superseded)
		}
	}
}

// ListTransfers implements [api.ListTransfers].
func ListTransfers(c *roster.Call, req api.ListTransfersRequest) (api.TransferList, error) {
	const most = 200
	list := api.TransferList{Transfers: []api.Transfer{}}
	if _, err := c.Actor(); err != nil {
		return list, err
	}
	scope, err := c.Scope(req.Project, req.AllProjects)
	if err != nil {
		return list, err
	}
	for _, t := range slices.Backward(loadTransfers(c, "WHERE "+roster.InScope("(SELECT project_id FROM claims WHERE id = claim_id)")+
		" ORDER BY id DESC LIMIT ?2", scope.Arg(), most)) {
		list.Transfers = append(list.Transfers, t.describe(c))
	}
	return list, nil
}
