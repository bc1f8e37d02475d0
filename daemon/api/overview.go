package api

// Operations for those who watch every agent.
var (
	// GetOverview returns the one summary that the dashboards, Slack and top all
	// show. Its cost does not grow with the history.
	GetOverview = declare(Op[OverviewRequest, Overview]{Name: "watch.overview", Remote: true, Dashboard: true})
	// ListMessages returns messages by id, or else the newest first.
	ListMessages = declare(Op[ListMessagesRequest, MessageList]{Name: "mail.list", Remote: true, Dashboard: true})
	// ListThreads lists conversations, the most recently written to first.
	ListThreads = declare(Op[ListThreadsRequest, ThreadList]{Name: "thread.list", Remote: true, Dashboard: true})
)

// OverviewRequest narrows the summary to one project or product. The zero value means all.
type OverviewRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	// WholeBodies leaves the messages of the log uncut.
	WholeBodies bool `json:"whole_bodies,omitzero"`
}

// An Overview is the state of every agent and what passes between them.
type Overview struct {
	Now Time `json:"now"`
	// Event is the newest event that it reflects, and so where to follow on from.
	Event int64 `json:"event"`
	// Projects and Products list them all, whichever one was asked for.
	Projects []Project `json:"projects"`
	Products []Product `json:"products"`
	Totals   Totals    `json:"totals"`
	// Needs is what waits for the person, most pressing first.
	Needs []Need `json:"needs"`
	// Agents are those that are not offline, by project.
	Agents []Agent `json:"agents"`
	// Unread counts mail by the UID of each of Agents that has any.
	Unread map[string]int `json:"unread"`
	Claims []Claim        `json:"claims"`
	// Transfers are the open requests and the newest settled ones, oldest first.
	Transfers []Transfer `json:"transfers"`
	// Routes count the newest [RouteSample] messages, busiest first.
	Routes []Route `json:"routes"`
	// Volume is the last 24 hours, oldest first.
	Volume []Hour `json:"volume"`
	// Log is the newest messages, newest first, with bodies cut to [PreviewLength].
	Log []Message `json:"log"`
}

// The bounds of an [Overview].
const (
	RouteSample = 1000
	LogLength   = 60
	// PreviewLength is in bytes.
	PreviewLength = 480
)

// Totals are the headline figures.
type Totals struct {
	Messages int `json:"messages"`
	Threads  int `json:"threads"`
	Projects int `json:"projects"`
	Agents   int `json:"agents"`
	Busy     int `json:"busy"`
	// Work counts leases, and Claims every other kind of claim.
	Work   int `json:"work"`
	Claims int `json:"claims"`
	// Needs may be more than the overview lists.
	Needs int `json:"needs"`
}

// A Need is something that is stuck, or waits for the person.
type Need struct {
	Kind NeedKind `json:"kind"`
	// Text is one sentence of our own, which may quote names and claimed paths.
	Text string `json:"text"`
	// Preview is the subject or first words of Message: a peer's text.
	Preview string  `json:"preview,omitzero"`
	Since   Time    `json:"since"`
	Project Project `json:"project"`
	// Agent is who is stuck, or who wrote to the person. A label has no AgentUID.
	Agent    string `json:"agent"`
	AgentUID string `json:"agent_uid,omitzero"`
	// PeerUID is who has asked Agent for contact.
	PeerUID string `json:"peer_uid,omitzero"`
	// Message and Claim are what to open, where one is concerned.
	Message int64 `json:"message,omitzero"`
	Claim   int64 `json:"claim,omitzero"`
	// Owner is whose work was lost, and Change the newest change that took some away.
	Owner  string `json:"owner,omitzero"`
	Change int64  `json:"change,omitzero"`
}

// A NeedKind is a kind of [Need].
type NeedKind string

// The kinds of need.
const (
	// NeedStopped is an agent that is no longer woken, because its budget is spent.
	NeedStopped NeedKind = "stopped"
	// NeedLost is uncommitted work of the person's, or of an agent that has ended, which a change has taken away.
	NeedLost NeedKind = "lost"
	// NeedApproval is an agent whose harness waits for the person, and NeedFailed one that an error or a usage limit has stopped.
	NeedApproval NeedKind = "approval"
	NeedFailed   NeedKind = "error"
	// NeedAnswer is unread mail to the person.
	NeedAnswer NeedKind = "overseer"
	// NeedContact is a request for contact that has had no answer.
	NeedContact NeedKind = "contact"
	// NeedConflict is an agent that a claim has turned away, or that has asked for a lease.
	NeedConflict NeedKind = "conflict"
	// NeedMerge is work in two checkouts that git could not merge.
	NeedMerge  NeedKind = "merge-conflict"
	NeedAck    NeedKind = "overdue-ack"
	NeedUnseen NeedKind = "unseen"
	NeedHeld   NeedKind = "held"
)

// NeedKinds lists them, most pressing first.
var NeedKinds = []NeedKind{NeedLost, NeedApproval, NeedFailed, NeedStopped, NeedAnswer, NeedContact, NeedConflict, NeedMerge, NeedAck, NeedUnseen, NeedHeld}

// A Route counts the messages from one sender to one recipient. For a broadcast,
// To is the project's label. Blind copies are not named, and our own notices are left out.
// A name that several agents have is followed by its project's.
type Route struct {
	From       string `json:"from"`
	To         string `json:"to"`
	Unverified bool   `json:"unverified,omitzero"`
	Broadcast  bool   `json:"broadcast,omitzero"`
	Count      int    `json:"count"`
	// Sent counts the sender's messages over all of its routes, each once.
	Sent    int    `json:"sent"`
	FromUID string `json:"from_uid,omitzero"`
	ToUID   string `json:"to_uid,omitzero"`
}

// An Hour counts the messages that were sent in it.
type Hour struct {
	Start Time `json:"hour"`
	Count int  `json:"count"`
}

// A Window is a stretch of a project's mail, or with no Project of all mail.
type Window struct {
	Project ProjectRef `json:"project,omitzero"`
	// Before pages on: it leaves out that message and all later ones.
	Before int64 `json:"before,omitzero"`
	// Limit is 50 if zero, and 500 at most.
	Limit int `json:"limit,omitzero"`
}

// ListMessagesRequest selects messages. IDs that the caller cannot see are left out.
type ListMessagesRequest struct {
	Window
	IDs []int64 `json:"ids,omitzero"`
	// Agent keeps to the mail from and to the agent with that UID, wherever it is filed.
	Agent string `json:"agent,omitzero"`
	// Preview cuts each body to this many bytes.
	Preview int `json:"preview,omitzero"`
}

// ListThreadsRequest selects threads, by their newest message.
type ListThreadsRequest struct {
	Window
	// Status is active or resolved, or empty for both.
	Status string `json:"status,omitzero"`
}

// A ThreadList is a page of threads.
type ThreadList struct {
	Threads []ThreadHead `json:"threads"`
	More    bool         `json:"more"`
	Now     Time         `json:"now"`
}

// A ThreadHead stands for a thread in a list.
type ThreadHead struct {
	ID      string `json:"id"`
	Subject string `json:"subject,omitzero"`
	Status  string `json:"status"`
	Count   int    `json:"count"`
	// First and Last have their bodies cut to [PreviewLength].
	First Message `json:"first"`
	Last  Message `json:"last"`
	// Unread counts its messages that the caller was sent and has not read.
	Unread      int   `json:"unread"`
	FirstUnread int64 `json:"first_unread,omitzero"`
}
