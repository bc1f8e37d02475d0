package api

import "context"

// Operations for alerting the person.
var (
	// ListAlarms returns the needs that are worth interrupting the person for. It is cheap enough to poll.
	ListAlarms = declare(Op[None, AlarmList]{Name: "watch.alarms"})
	// CheckAlerts says how the daemon alerts the person. Only a daemon answers it.
	// Call it with [Await], since a test alert can take longer than a plain request may.
	CheckAlerts = declare(Op[CheckAlertsRequest, AlertStatus]{Name: "daemon.alerts"})
)

// An Alarm is a [Need] without its words, so it holds no peer's text but names.
type Alarm struct {
	Kind NeedKind `json:"kind"`
	// Key is the same for all needs of one kind and source, and Serial is greater for each new one.
	Key    string `json:"key"`
	Serial int64  `json:"serial"`
	Since  Time   `json:"since"`
	Agent  string `json:"agent"`
	// Project is a label.
	Project string `json:"project"`
}

// An AlarmList has the most pressing first.
type AlarmList struct {
	Alarms []Alarm `json:"alarms"`
}

// CheckAlertsRequest may ask for a test alert to be sent first.
type CheckAlertsRequest struct {
	Test bool `json:"test,omitzero"`
}

// AlertStatus describes the way that alerts take.
type AlertStatus struct {
	// Via names it for a person. It is empty if alerts are off.
	Via string `json:"via,omitzero"`
	// Problem is why the last alert failed, or why the next one would, and then the way out.
	Problem string `json:"problem,omitzero"`
	// NoDesktop is true if that is only the lack of a desktop, as on any server.
	NoDesktop bool `json:"no_desktop,omitzero"`
}

// Ready is always true.
func (AlertStatus) Ready() bool { return true }

// AlertsName is the [Alerter]'s name as a [Reporter].
const AlertsName = "alerts"

// An Alerter is the [Runner] that answers [CheckAlerts].
type Alerter interface {
	CheckAlerts(context.Context, CheckAlertsRequest) AlertStatus
}
