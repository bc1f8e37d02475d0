package api

// Operations on the store and the daemon.
var (
	// CheckStore proves that the store can be written.
	CheckStore = declare(Op[None, None]{Name: "store.check", Mutation: true, Remote: true})
	// Events is ready once the event log has entries after a given id.
	Events = declare(Op[EventsRequest, EventList]{Name: "events.list", Remote: true})
	// DaemonStatus describes the running daemon. Only a daemon answers it.
	DaemonStatus = declare(Op[None, Daemon]{Name: "daemon.status", Remote: true})
	// Reload has the daemon read its settings again, and returns their warnings.
	Reload = declare(Op[None, []string]{Name: "daemon.reload"})
	// GetToken returns the bearer token that the daemon wants.
	GetToken = declare(Op[None, Token]{Name: "daemon.token"})
	// OpenDashboard turns the daemon's dashboard on until the daemon stops,
	// and returns a link that signs one browser in.
	OpenDashboard = declare(Op[None, string]{Name: "daemon.dashboard"})
)

// A StoreCheck is one kind of fault that the store was examined for.
type StoreCheck struct {
	Name string `json:"name"`
	// Problems are the first few faults. With none, Detail says what was found to hold.
	Problems []string `json:"problems"`
	Detail   string   `json:"detail"`
	// Repairable is true if a repair may mend them.
	Repairable bool `json:"repairable"`
}

// Daemon describes a running daemon.
type Daemon struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	Started Time   `json:"started"`
	// Problem says why the store cannot be written, if it cannot.
	Problem string         `json:"problem,omitzero"`
	Plugins []PluginStatus `json:"plugins"`
	HTTP    HTTPStatus     `json:"http"`
	// SlackEcho is all, important, none or unconfigured.
	SlackEcho string `json:"slack_echo"`
	// Goroutines would show a leak, which nothing outside the process can.
	Goroutines int `json:"goroutines"`
}

// HTTPStatus describes the daemon's HTTP server.
type HTTPStatus struct {
	// URL and Port are zero if it is not listening, and Problem says why.
	URL       string `json:"url,omitzero"`
	Port      int    `json:"port,omitzero"`
	Problem   string `json:"problem,omitzero"`
	Dashboard bool   `json:"dashboard"`
	// Warning is what is wrong with a server that does listen.
	Warning string `json:"warning,omitzero"`
}

// A Token is the secret that HTTP callers show.
type Token struct {
	Token string `json:"token"`
	// Chosen is true if a setting gives it, so that it cannot be rotated.
	Chosen bool `json:"chosen"`
}

// PluginStatus says how far a plugin has followed the event log. A [Reporter] has no cursor.
type PluginStatus struct {
	Name   string `json:"name"`
	Cursor int64  `json:"cursor"`
	// Problem is its last failure, until it next succeeds.
	Problem string `json:"problem,omitzero"`
}
