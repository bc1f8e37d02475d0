package mailbox

import (
	"cmp"
	"context"
	"time"

	"agentmail/daemon/api"
)

// JoinArgs are what both macros that register an agent take.
type JoinArgs struct {
	Profile
	Agent      string `json:"agent_name" about:"Default: generated" slips:"name"`
	InboxLimit *int   `json:"inbox_limit"`
}

// Joined is the start of their results.
type Joined struct {
	Acting
	AgentName string  `json:"agent_name"`
	Agent     Agent   `json:"agent"`
	Project   Project `json:"project"`
}

// Mail is the end of them.
type Mail struct {
	Untrusted string    `json:"untrusted,omitzero"`
	Inbox     []Message `json:"inbox"`
	MoreMail  bool      `json:"more_mail,omitzero"`
}

func (c Client) join(ctx context.Context, key string, a JoinArgs) (Joined, By, error) {
	project, err := c.EnsureProject(ctx, ProjectArgs{HumanKey: key})
	if err != nil {
		return Joined{}, By{}, err
	}
	me, err := c.Register(ctx, RegisterArgs{In: In{key}, Profile: a.Profile, Name: a.Agent})
	return Joined{me.Acting, me.Name, me.Agent, project}, By{In{key}, me.UID}, err
}

// mail fetches into half of a result, since the macro has more to say.
func (c Client) mail(ctx context.Context, me By, limit *int) (Mail, error) {
	s, err := c.asAgent(ctx, me)
	if err != nil {
		return Mail{}, err
	}
	page, err := s.list(api.Fetch, api.InboxRequest{Filter: &api.MailFilter{}, Limit: *cmp.Or(limit, new(10)), Budget: s.budget() / 2}, true)
	return Mail{page.Untrusted, page.Messages, page.More}, err
}

// StartArgs are those of macro_start_session.
type StartArgs struct {
	JoinArgs
	HumanKey string        `json:"human_key" is:"required" about:"The project's absolute path"`
	Paths    []string      `json:"file_reservation_paths"`
	Reason   string        `json:"file_reservation_reason" is:"label"`
	TTL      time.Duration `json:"file_reservation_ttl_seconds"`
}

// Started is the result of macro_start_session.
type Started struct {
	Joined
	Reservations Reserved `json:"file_reservations"`
	Mail
}

// StartSession is macro_start_session.
func (c Client) StartSession(ctx context.Context, a StartArgs) (Started, error) {
	joined, me, err := c.join(ctx, a.HumanKey, a.JoinArgs)
	started := Started{Joined: joined, Reservations: Reserved{Granted: []Reservation{}, Conflicts: []Conflict{}}}
	if err == nil && len(a.Paths) > 0 {
		started.Reservations, err = c.Reserve(ctx, ReserveArgs{Terms{By: me, TTL: a.TTL, Reason: cmp.Or(a.Reason, started.Agent.Task)}, a.Paths})
		started.Reservations.UID = ""
		if err != nil {
			err = api.Errorf(api.AsError(err).Code, "you are registered as %s, but nothing was reserved: %v", joined.AgentName, err)
		}
	}
	if err == nil {
		started.Mail, err = c.mail(ctx, me, a.InboxLimit)
	}
	return started, err
}

// PrepareArgs are those of macro_prepare_thread.
type PrepareArgs struct {
	JoinArgs
	SummaryArgs
}

// Prepared is the result of macro_prepare_thread.
type Prepared struct {
	Joined
	Thread Summarized `json:"thread"`
	Mail
}

// PrepareThread is macro_prepare_thread.
func (c Client) PrepareThread(ctx context.Context, a PrepareArgs) (Prepared, error) {
	joined, me, err := c.join(ctx, a.Project, a.JoinArgs)
	prepared := Prepared{Joined: joined}
	if err == nil {
		prepared.Thread, err = c.Summarize(ctx, a.SummaryArgs)
	}
	if err == nil {
		prepared.Mail, err = c.mail(ctx, me, a.InboxLimit)
	}
	return prepared, err
}

// CycleArgs are those of macro_file_reservation_cycle.
type CycleArgs struct {
	ReserveArgs
	AutoRelease bool `json:"auto_release"`
}

// Cycled is the result of macro_file_reservation_cycle.
type Cycled struct {
	Reservations Reserved  `json:"file_reservations"`
	Released     *Released `json:"released"`
}

// ReservationCycle is macro_file_reservation_cycle.
func (c Client) ReservationCycle(ctx context.Context, a CycleArgs) (Cycled, error) {
	reserved, err := c.Reserve(ctx, a.ReserveArgs)
	if err != nil || !a.AutoRelease {
		return Cycled{Reservations: reserved}, err
	}
	released := releasedOf(api.ClaimList{Now: api.At(time.Now())})
	if len(reserved.made) > 0 { // no ids would mean all
		released, err = c.Release(ctx, WhichArgs{By: a.By, IDs: reserved.made})
	}
	return Cycled{reserved, &released}, err
}
