package api

import (
	"context"
	"time"
)

// Operations on linked machines.
var (
	// ListMachines lists the other machines, as this one last heard of them.
	ListMachines = declare(Op[None, MachineList]{Name: "machines.list", Remote: true})
	// GetLink describes the connection to the server. Only a daemon answers it.
	GetLink = declare(Op[None, LinkStatus]{Name: "machines.link", Remote: true})
)

// Operations of the link itself. They answer with the reason for each record that they skip.
var (
	// DescribeMachine returns what this machine tells the others.
	DescribeMachine = declare(Op[DescribeRequest, Description]{Name: "link.describe"})
	// HearMachine records a sign of life from another machine, or that it has left.
	HearMachine = declare(Op[Heard, []string]{Name: "link.hear"})
	// HearLeases brings the store in line with every lease that the server has.
	HearLeases = declare(Op[[]Lease, []string]{Name: "link.leases"})
	// Outgoing is ready once something waits to go to another machine. It returns the oldest.
	Outgoing = declare(Op[OutgoingRequest, Outbound]{Name: "link.outgoing"})
	// Dispatch takes out of the queue what the server has, or will never take.
	Dispatch = declare(Op[Dispatched, None]{Name: "link.dispatch"})
	// Requeue queues again the mail that a machine, or with "" any, has not confirmed.
	Requeue = declare(Op[string, None]{Name: "link.requeue", Mutation: true})
	// Receive stores a parcel from another machine. What it has already does no harm.
	Receive = declare(Op[Parcel, []string]{Name: "link.receive", Mutation: true})
	// Unlink forgets the other machines, and tells the senders of mail that will now never go.
	Unlink = declare(Op[None, None]{Name: "link.end", Mutation: true})
)

// A machine reports every ReportEvery. After SilentAfter without that, its agents are unverifiable.
const (
	ReportEvery = 10 * time.Second
	SilentAfter = 35 * time.Second
)

// A Machine is another one that is linked to the same server.
type Machine struct {
	Name      string `json:"name"`
	Version   string `json:"version"`
	Heard     Time   `json:"heard"`
	Reporting bool   `json:"reporting"`
	Agents    int    `json:"agents"`
	// Queued counts the messages for it that have not left this machine, and
	// Unconfirmed all that it has not yet said it has.
	Queued      int `json:"queued"`
	Unconfirmed int `json:"unconfirmed"`
}

// A MachineList is the other machines, by name.
type MachineList struct {
	Machines []Machine `json:"machines"`
	// Shared lists this machine's shared projects, by repository.
	Shared []string `json:"shared"`
	Now    Time     `json:"now"`
}

// LinkStatus describes the daemon's connection.
type LinkStatus struct {
	// Linked is true if there is to be one. Machine is this one's name, and Server has no credentials.
	Linked    bool   `json:"linked"`
	Machine   string `json:"machine,omitzero"`
	Server    string `json:"server,omitzero"`
	Connected bool   `json:"connected"`
	// Problem names the cause and the way out.
	Problem string `json:"problem,omitzero"`
}

// LinkName is the name of the [Link] among the plugins.
const LinkName = "nats"

// A Link is the daemon's connection to the other machines. The engine asks it,
// between transactions, for what no one machine can decide.
type Link interface {
	Status() LinkStatus
	IsUp() bool
	// Turn waits until no other claim of this machine is being decided. The
	// caller keeps the turn until it has stored the outcome.
	Turn(ctx context.Context) (done func(), err error)
	// Take makes a lease this machine's. If another has it, the store has heard so by the time that it returns.
	Take(ctx context.Context, lease LinkedClaim) (won bool, err error)
	// Revoke ends another machine's lease, as [Lease.Revoked] has it, unless that has changed hands.
	Revoke(ctx context.Context, lease Lease) (done bool, err error)
	// NextNumber hands out a notebook's next experiment number, which is at least the given one.
	NextNumber(ctx context.Context, repository, notebook string, least int) (int, error)
}

// DescribeRequest may have every project's remote read again first.
type DescribeRequest struct {
	Refresh bool `json:"refresh,omitzero"`
}

// A Description is this machine's report, and the leases that it should hold at the server.
type Description struct {
	Report Report        `json:"report"`
	Leases []LinkedClaim `json:"leases"`
	// Others are the other machines' leases, as last heard.
	Others []Lease `json:"others"`
}

// Heard is news of another machine.
type Heard struct {
	Machine string `json:"machine"`
	Version string `json:"version,omitzero"`
	// Queue names its queue at the server. If that changes, what waited there is gone.
	Queue string `json:"queue,omitzero"`
	// Age is how long ago it gave a sign of life. It is nil if this is none.
	Age    *time.Duration `json:"age,omitzero"`
	Report *Report        `json:"report,omitzero"`
	Left   bool           `json:"left,omitzero"`
}

// OutgoingRequest asks for the next parcel.
type OutgoingRequest struct {
	// Budget bounds its size, roughly. One item is always taken.
	Budget int `json:"budget,omitzero"`
	// Except lists the machines whose mail is to wait.
	Except []string `json:"except,omitzero"`
}

// An Outbound is the head of one machine's queue.
type Outbound struct {
	Parcel
	// Through is the place in the queue of the last item, or zero if there is none.
	Through int64 `json:"through"`
}

// Ready reports whether the queue had anything.
func (o Outbound) Ready() bool { return o.Through != 0 }

// Dispatched is a machine's queue up to a place. With a Refusal, that mail goes nowhere and its senders are told.
type Dispatched struct {
	Machine string `json:"machine"`
	Through int64  `json:"through"`
	Refusal string `json:"refusal,omitzero"`
}
