package api

import "time"

// Operations on agents.
var (
	// WhoAmI returns the calling agent, making one for a new session.
	WhoAmI = declare(Op[None, Identity]{Name: "whoami", Remote: true})
	// ListAgents lists agents with their presence.
	ListAgents = declare(Op[ListAgentsRequest, AgentList]{Name: "agents.list", Remote: true, Dashboard: true})
	// Register names the calling session, or makes a further agent.
	Register = declare(Op[RegisterRequest, Agent]{Name: "agents.register", Mutation: true, Remote: true})
	// SetAttention changes mute, inbound policy or contact policy, and returns who it changed.
	SetAttention = declare(Op[AttentionRequest, AgentList]{Name: "agents.attention", Mutation: true, Remote: true, Dashboard: true})
)

// Reserved names.
const (
	// Overseer is the person.
	Overseer = "Overseer"
	// Postmaster is the sender of our own notices.
	Postmaster = "agent-mail"
	// Broadcast, as a recipient, means the whole project.
	Broadcast = "broadcast"
	// Anonymous is the label of a script that is neither an agent nor the person.
	Anonymous = "cli"
)

// An Agent is a lasting identity, as it is now.
type Agent struct {
	ID  int64  `json:"id"`
	UID string `json:"uid"`
	// Name is generated or registered, and safe to quote to a model.
	Name string `json:"name"`
	// DisplayName is the title that the person gave the session, or else Name.
	DisplayName string  `json:"display_name"`
	FullName    string  `json:"full_name"`
	Project     Project `json:"project"`
	// Machine is set for an agent on another one. Its names then end in @machine.
	Machine      string   `json:"machine,omitzero"`
	Role         string   `json:"role,omitzero"`
	Capabilities []string `json:"capabilities,omitzero"`
	Task         string   `json:"task,omitzero"`
	// Status is a word that it has declared. Presence is what we see of it.
	Status      string      `json:"status,omitzero"`
	Preferences Preferences `json:"preferences,omitzero"`
	// Program and Model are what the agent says that it runs on.
	Program  string        `json:"program,omitzero"`
	Model    string        `json:"model,omitzero"`
	Inbound  Policy        `json:"inbound_policy"`
	Contact  ContactPolicy `json:"contact_policy"`
	Muted    bool          `json:"muted"`
	Presence Presence      `json:"presence"`
	// Session is absent for an agent that no harness has ever run as.
	Session *SessionInfo `json:"session,omitzero"`
	Created Time         `json:"created"`
	// Work lists its leases, each as type:key.
	Work []string `json:"work,omitzero"`
	// Branch is that of its checkout, and Changed has the files that it last changed, the latest first.
	Branch  string     `json:"branch,omitzero"`
	Changed []FileName `json:"changed,omitzero"`
	// Holds are its first few claims and leases, and HoldsMore counts the rest.
	Holds     []Holding `json:"holds,omitzero"`
	HoldsMore int       `json:"holds_more,omitzero"`
	// You marks the caller.
	You bool `json:"you,omitzero"`
	// Subagents are the names of those that it is running.
	Subagents []string `json:"subagents,omitzero"`
}

// A Holding is a claim in brief. Both of its texts are its owner's, and untrusted.
type Holding struct {
	Claim   int64  `json:"claim"`
	Subject string `json:"subject"`
	Why     string `json:"why,omitzero"`
}

// Preferences say what mail an agent declines. The person's, our own notices and
// the events that it subscribes to get through.
type Preferences struct {
	NoDirect     bool `json:"declines_direct,omitzero"`
	NoBroadcasts bool `json:"declines_broadcasts,omitzero"`
	// NoImportances lists those that it declines.
	NoImportances []Importance `json:"declines_importances,omitempty"`
	// AutoRespond is stored and shown, and sends nothing.
	AutoRespond bool `json:"auto_respond,omitzero"`
}

// SessionInfo is an agent's current or last session.
type SessionInfo struct {
	ID       string `json:"id,omitzero"`
	Harness  string `json:"harness,omitzero"`
	Client   string `json:"client,omitzero"`
	Checkout string `json:"checkout,omitzero"`
	PID      int    `json:"pid,omitzero"`
	Started  Time   `json:"started"`
	// Hooked is true once one of our hooks has run in the session.
	Hooked   bool     `json:"hooked"`
	Delivery Delivery `json:"delivery"`
	// Stopped is true while it is not woken because its budget is spent.
	Stopped    bool    `json:"stopped,omitzero"`
	Channel    Channel `json:"channel,omitzero"`
	NativePeer bool    `json:"native_peer,omitzero"`
}

// Delivery says whether mail reaches an idle session by itself.
type Delivery string

// The kinds of delivery.
const (
	Push Delivery = "push"
	Pull Delivery = "pull"
	// MaybePush is for a session with a channel that may or may not be open.
	MaybePush Delivery = "unknown"
)

// Presence says whether an agent is there.
type Presence struct {
	State State `json:"state"`
	// Since is its last sign of life.
	Since Time `json:"since"`
	// Unverifiable is true if its process cannot be seen, so it may have gone.
	Unverifiable bool `json:"unverifiable,omitzero"`
}

// A State is the headline of a [Presence].
type State string

// The states, liveliest first.
const (
	Busy    State = "busy"
	Active  State = "active"
	Idle    State = "idle"
	Stale   State = "stale"
	Offline State = "offline"
	// An agent in one of these is stuck, and Since is when that began. It waits for the person's approval, or was stopped by an error or a usage limit.
	Approval State = "approval"
	Failed   State = "error"
	Limited  State = "limit"
)

// How long after its last sign of life an agent becomes idle, then stale.
const (
	IdleAfter  = 2 * time.Minute
	StaleAfter = 24 * time.Hour
)

// Here reports whether the agent counts as a peer: neither offline nor stale.
func (p Presence) Here() bool { return p.State != Offline && p.State != Stale }

// Stuck reports whether the agent cannot go on without the person.
func (p Presence) Stuck() bool { return p.State == Approval || p.State == Failed || p.State == Limited }

// A Policy says what happens to an agent's incoming mail.
type Policy string

// The inbound policies.
const (
	Accept Policy = "accept"
	Hold   Policy = "hold"
	Refuse Policy = "refuse"
)

// Identity is who a caller turned out to be.
type Identity struct {
	// Name is the agent's, or Overseer or Anonymous.
	Name string `json:"name"`
	// Agent is absent if the caller is no agent.
	Agent   *Agent  `json:"agent,omitzero"`
	Project Project `json:"project"`
	// Also lists the further identities that its session owns.
	Also   []string `json:"also,omitzero"`
	Unread int      `json:"unread"`
	Now    Time     `json:"now"`
}

// ListAgentsRequest selects agents.
type ListAgentsRequest struct {
	Project     ProjectRef `json:"project,omitzero"`
	AllProjects bool       `json:"all_projects,omitzero"`
	// Offline includes agents whose session has ended.
	Offline bool `json:"offline,omitzero"`
	// Lately includes those whose session has ended within the last hour.
	Lately bool `json:"lately,omitzero"`
	// Name selects one agent by any of its addresses, online or not.
	Name string `json:"name,omitzero"`
	AgentFilter
}

// An AgentFilter narrows a list, whatever the letter case. Empty fields match everyone.
type AgentFilter struct {
	Role string `json:"role,omitzero"`
	// Capabilities must all be had.
	Capabilities []string `json:"capabilities,omitzero"`
	// Status is a declared one or a [State]. Active means neither offline nor stale.
	Status string `json:"status,omitzero"`
	// Text is words that must all occur in a name, role, task, status or capability.
	Text string `json:"text,omitzero"`
}

// An AgentList is agents, by project and then by age.
type AgentList struct {
	Agents []Agent `json:"agents"`
	Now    Time    `json:"now"`
}

// RegisterRequest names an agent. Empty profile fields are left as they are.
type RegisterRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	// Name is generated if empty.
	Name string `json:"name,omitzero"`
	// Detached makes an agent that does not belong to the calling session.
	Detached bool `json:"detached,omitzero"`
	// Fresh always makes a further agent, with a generated name if Name is taken.
	Fresh bool `json:"fresh,omitzero"`
	// Nickname is a display name, and a further address.
	Nickname string `json:"nickname,omitzero"`
	Status   string `json:"status,omitzero"`
	// Preferences replace all of the agent's, if set.
	Preferences  *Preferences `json:"preferences,omitzero"`
	Program      string       `json:"program,omitzero"`
	Model        string       `json:"model,omitzero"`
	Role         string       `json:"role,omitzero"`
	Capabilities []string     `json:"capabilities,omitzero"`
	Task         string       `json:"task,omitzero"`
}

// AttentionRequest changes one agent by Name, every agent that is online in
// Project, or with neither the caller.
type AttentionRequest struct {
	Project ProjectRef    `json:"project,omitzero"`
	Name    string        `json:"name,omitzero"`
	Muted   *bool         `json:"muted,omitzero"`
	Inbound Policy        `json:"inbound,omitzero"`
	Contact ContactPolicy `json:"contact,omitzero"`
}
