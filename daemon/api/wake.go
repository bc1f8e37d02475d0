package api

// Operations for those who carry mail to a session unasked.
var (
	// TakeWakes returns the sessions that should be woken now, and records that
	// they were. A wake that is not answered lapses, and is handed out again.
	TakeWakes = declare(Op[None, WakeList]{Name: "wake.take"})
	// WakeFailed records that a wake could not be sent, so that senders are no
	// longer told of one until the session's next prompt.
	WakeFailed = declare(Op[Wake, None]{Name: "wake.failed"})
	// TakePushes is ready once the calling session has mail to push down its
	// channel. It records a push, which is no proof that the mail was seen.
	TakePushes = declare(Op[PushRequest, Pushes]{Name: "wake.push", Remote: true})
	// ReportJobs replaces the counts of unprocessed weft jobs.
	ReportJobs = declare(Op[JobCounts, None]{Name: "jobs.report"})
)

// A Wake is one idle session to wake.
type Wake struct {
	Agent   string `json:"agent,omitzero"`
	UID     string `json:"uid,omitzero"`
	Harness string `json:"harness,omitzero"`
	Session string `json:"session,omitzero"`
	// Address is what the session's hook gave as [Session.WakeAddress].
	Address string `json:"address,omitzero"`
}

// A WakeList is the wakes that are due.
type WakeList struct {
	Wakes []Wake `json:"wakes"`
}

// A Channel says whether a session's host will take mail pushed over MCP.
type Channel string

// The states of a channel. A session whose harness has none has no state.
const (
	ChannelAuthorized Channel = "authorized"
	// ChannelUnauthorized is for a host that was launched with channels, but not ours.
	ChannelUnauthorized Channel = "identity-unauthorized"
	ChannelNotLoaded    Channel = "host-not-loaded"
	ChannelUnknown      Channel = "unknown"
)

// PushRequest leaves out mail that was accepted before a time.
type PushRequest struct {
	Since Time `json:"since,omitzero"`
	// Budget bounds each message, as in [InboxRequest].
	Budget int `json:"budget,omitzero"`
}

// Pushes is the mail to push, oldest first.
type Pushes struct {
	Messages []Message `json:"messages"`
	Now      Time      `json:"now"`
}

// Ready reports whether there is any.
func (p Pushes) Ready() bool { return len(p.Messages) > 0 }

// JobCounts counts jobs by the id of the session that submitted them.
type JobCounts struct {
	BySession map[string]int `json:"by_session,omitzero"`
}
