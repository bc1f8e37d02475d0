package bus

import (
	"cmp"
	"path"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A Registration is an agent in the session bus's JSON.
type Registration struct {
	Cwd           string       `json:"cwd"`
	PID           int          `json:"pid"`
	Started       api.Time     `json:"started"`
	SessionID     string       `json:"sessionId"`
	Name          string       `json:"name"`
	Client        string       `json:"client"`
	InboundPolicy api.Policy   `json:"inboundPolicy"`
	Muted         bool         `json:"muted"`
	LastSeen      api.Time     `json:"lastSeen"`
	Capabilities  capabilities `json:"capabilities"`
}

type capabilities struct {
	Tools               bool        `json:"tools"`
	InboxPoll           bool        `json:"inboxPoll"`
	ChannelPush         bool        `json:"channelPush"`
	Claims              bool        `json:"claims"`
	WorkLeases          bool        `json:"workLeases"`
	Receipts            bool        `json:"receipts"`
	NativePeerMessaging bool        `json:"nativePeerMessaging"`
	PushStatus          api.Channel `json:"channelPushStatus,omitzero"`
}

// Registrations converts agents.
func Registrations(agents []api.Agent) []Registration {
	return render.Each(agents, func(a api.Agent) Registration {
		s := render.SessionOf(a)
		return Registration{
			Cwd: s.Checkout, PID: s.PID, Started: s.Started, SessionID: s.ID, Name: a.DisplayName, Client: render.Client(a),
			InboundPolicy: a.Inbound, Muted: a.Muted, LastSeen: a.Presence.Since,
			Capabilities: capabilities{
				Tools: true, InboxPoll: true, Claims: true, WorkLeases: true, Receipts: true,
				ChannelPush: s.Channel != "", PushStatus: s.Channel, NativePeerMessaging: s.NativePeer,
			},
		}
	})
}

// A State is the overview in the session bus's JSON. Needs is our own.
type State struct {
	SchemaVersion int              `json:"schemaVersion"`
	GeneratedAt   api.Time         `json:"generatedAt"`
	Now           api.Time         `json:"now"`
	Source        stateSource      `json:"source"`
	Freshness     stateFreshness   `json:"freshness"`
	Totals        stateTotals      `json:"totals"`
	Presence      []statePresence  `json:"presence"`
	Work          []stateWork      `json:"work"`
	Coordination  []Entry          `json:"coordination"`
	Transfers     []TransferRecord `json:"transfers"`
	Routes        []api.Route      `json:"routes"`
	Volume        []api.Hour       `json:"volume"`
	Log           []stateLog       `json:"log"`
	Messages      []MessageRecord  `json:"messages"`
	Needs         []api.Need       `json:"needs"`
}

type stateSource struct {
	Mode         string `json:"mode"`
	Presence     string `json:"presence"`
	Coordination string `json:"coordination"`
	Messages     string `json:"messages"`
}

type stateFreshness struct {
	Presence          bool  `json:"presence"`
	PresenceAt        int64 `json:"presenceGeneratedAt"`
	ProcessEvidence   bool  `json:"processEvidence"`
	ProcessEvidenceAt int64 `json:"processEvidenceGeneratedAt"`
}

type stateTotals struct {
	Messages     int `json:"messages"`
	Projects     int `json:"projects"`
	Threads      int `json:"threads"`
	Live         int `json:"live"`
	Work         int `json:"work"`
	Claims       int `json:"claims"`
	Coordination int `json:"coordination"`
}

type statePresence struct {
	Project       string     `json:"project"`
	SessionID     string     `json:"sessionId"`
	FullName      string     `json:"fullName"`
	DisplayName   string     `json:"displayName"`
	Status        api.State  `json:"status"`
	Activity      string     `json:"activity"`
	LastActive    api.Time   `json:"lastActive"`
	Client        string     `json:"client"`
	Capabilities  []string   `json:"capabilities"`
	InboundPolicy api.Policy `json:"inboundPolicy"`
	Muted         bool       `json:"muted"`
	PID           int        `json:"pid"`
	Started       api.Time   `json:"started"`
	LastSeen      api.Time   `json:"lastSeen"`
}

type stateWork struct {
	ID             int64    `json:"id,string"`
	Project        string   `json:"project"`
	ResourceType   string   `json:"resourceType"`
	ResourceKey    string   `json:"resourceKey"`
	ResourceLabel  string   `json:"resourceLabel"`
	SourcePath     string   `json:"sourcePath,omitzero"`
	Owner          string   `json:"owner"`
	OwnerSessionID string   `json:"ownerSessionId,omitzero"`
	OwnerLive      bool     `json:"ownerLive"`
	State          string   `json:"state"`
	Activity       string   `json:"activity,omitzero"`
	UpdatedAt      api.Time `json:"updatedAt"`
}

type stateLog struct {
	Time    api.Time `json:"ts"`
	From    string   `json:"from"`
	To      string   `json:"to"`
	Thread  bool     `json:"thread"`
	Preview string   `json:"preview"`
}

// StateOf converts an overview, which should have whole bodies.
func StateOf(o api.Overview) State {
	t := o.Totals
	leases := slices.DeleteFunc(slices.Clone(o.Claims), func(k api.Claim) bool { return k.Kind != api.WorkLease })
	return State{
		SchemaVersion: 1, GeneratedAt: o.Now, Now: o.Now,
		// The schema fixes these words, though all of it comes from one transaction.
		Source:       stateSource{"filesystem-snapshot", "presence-snapshot", "filesystem", "spool"},
		Freshness:    stateFreshness{true, int64(o.Now), true, int64(o.Now)},
		Totals:       stateTotals{t.Messages, t.Projects, t.Threads, t.Agents, t.Work, t.Claims, t.Work + t.Claims},
		Coordination: render.Each(o.Claims, EntryOf), Transfers: render.Each(o.Transfers, TransferOf),
		Routes: o.Routes, Volume: o.Volume, Messages: MessageRecords(o.Log), Needs: o.Needs,
		Presence: render.Each(o.Agents, func(a api.Agent) statePresence {
			s := render.SessionOf(a)
			return statePresence{
				Project: a.Project.Label, SessionID: s.ID, FullName: a.FullName, DisplayName: a.DisplayName, Status: a.Presence.State,
				Activity: render.Presence(a.Presence, o.Now), LastActive: a.Presence.Since, Client: render.Client(a), Capabilities: render.Capabilities(a),
				InboundPolicy: a.Inbound, Muted: a.Muted, PID: s.PID, Started: s.Started, LastSeen: a.Presence.Since,
			}
		}),
		Work: render.Each(leases, func(k api.Claim) stateWork {
			return stateWork{
				ID: k.ID, Project: k.Project.Label, ResourceType: k.Type, ResourceKey: k.Key, ResourceLabel: cmp.Or(k.Label, k.Key),
				SourcePath: k.Source, Owner: k.Owner.Name, OwnerSessionID: k.Owner.Session, OwnerLive: k.Owner.Status != api.OwnerOffline,
				State: k.State, Activity: k.Activity, UpdatedAt: k.Updated,
			}
		}),
		Log: render.Each(o.Log, func(m api.Message) stateLog {
			return stateLog{
				m.Time,
				m.From,
				cmp.Or(render.Some(m.To), m.AuditTo, path.Base(m.Project)),
				m.ReplyTo != 0,
				render.Shorten(cmp.Or(m.Body, m.Subject), 120),
			}
		}),
	}
}
