package bus

import (
	"path/filepath"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// An OwnerRecord is an owner in the session bus's JSON.
type OwnerRecord struct {
	ID        string `json:"id"`
	Label     string `json:"label"`
	SessionID string `json:"sessionId,omitzero"`
	PID       int    `json:"pid,omitzero"`
}

func ownerRecord(o api.Owner) OwnerRecord {
	return OwnerRecord{render.OwnerID(o), o.Name, o.Session, o.PID}
}

// An Entry is a claim of any kind in the session bus's JSON. The last three
// fields are our own.
type Entry struct {
	ID             int64         `json:"id,string"`
	Kind           api.ClaimKind `json:"kind"`
	Project        string        `json:"project"`
	ProjectLabel   string        `json:"projectLabel"`
	ResourceType   string        `json:"resourceType"`
	ResourceKey    string        `json:"resourceKey"`
	ResourceLabel  string        `json:"resourceLabel"`
	SourcePaths    []string      `json:"sourcePaths"`
	Owner          OwnerRecord   `json:"owner"`
	OwnerStatus    string        `json:"ownerStatus"`
	OwnerLastSeen  api.Time      `json:"ownerLastSeen,omitzero"`
	OwnerStartedAt api.Time      `json:"ownerStartedAt,omitzero"`
	Condition      api.Condition `json:"condition"`
	Recoverable    bool          `json:"recoverable"`
	State          string        `json:"state,omitzero"`
	Activity       string        `json:"activity,omitzero"`
	CreatedAt      api.Time      `json:"createdAt"`
	UpdatedAt      api.Time      `json:"updatedAt"`
	ExpiresAt      api.Time      `json:"expiresAt,omitzero"`
	Shared         bool          `json:"shared,omitzero"`
	Reason         string        `json:"reason,omitzero"`
}

// EntryOf converts a claim.
func EntryOf(k api.Claim) Entry {
	e := Entry{
		ID: k.ID, Kind: k.Kind, Project: k.Project.Key, ProjectLabel: k.Project.Label,
		SourcePaths: []string{},
		Owner:       ownerRecord(k.Owner), OwnerStatus: k.Owner.Status, OwnerStartedAt: k.Owner.Started,
		Condition: k.Condition, Recoverable: k.Condition == api.ConditionOwnerOffline, State: k.State, Activity: k.Activity,
		CreatedAt: k.Created, UpdatedAt: k.Updated, ExpiresAt: k.Expires, Shared: k.Shared, Reason: k.Reason,
	}
	if k.Owner.Status != api.OwnerManual {
		e.OwnerLastSeen = k.Owner.Presence.Since
	}
	if k.Source != "" {
		e.SourcePaths = append(e.SourcePaths, k.Source)
	}
	e.ResourceType, e.ResourceKey, e.ResourceLabel = render.Resource(k)
	for _, p := range k.Paths {
		e.SourcePaths = append(e.SourcePaths, filepath.Join(p.Checkout, p.Path))
	}
	return e
}

// A TransferRecord is a request for a lease in the session bus's JSON.
type TransferRecord struct {
	Version              int           `json:"version"`
	ID                   int64         `json:"id,string"`
	Kind                 api.ClaimKind `json:"kind"`
	Project              string        `json:"project"`
	CoordinationID       int64         `json:"coordinationId,string"`
	ResourceType         string        `json:"resourceType"`
	ResourceKey          string        `json:"resourceKey"`
	ExpectedOwner        OwnerRecord   `json:"expectedOwner"`
	ExpectedUpdatedAt    api.Time      `json:"expectedUpdatedAt"`
	ExpectedRevision     int           `json:"expectedRevision"`
	Requester            OwnerRecord   `json:"requester"`
	Reason               string        `json:"reason,omitzero"`
	CreatedAt            api.Time      `json:"createdAt"`
	Deadline             api.Time      `json:"deadline"`
	Status               string        `json:"status"`
	RequestNotifiedAt    api.Time      `json:"requestNotifiedAt"`
	ResolutionNotifiedAt api.Time      `json:"resolutionNotifiedAt,omitzero"`
	ResolvedAt           api.Time      `json:"resolvedAt,omitzero"`
	Response             string        `json:"response,omitzero"`
	ActualOwner          OwnerRecord   `json:"actualOwner,omitzero"`
}

// TransferOf converts a request. Its notices are stored in the same transaction
// as the change that they announce, and so share its time.
func TransferOf(t api.Transfer) TransferRecord {
	k := t.Claim
	r := TransferRecord{
		Version: 1, ID: t.ID, Kind: k.Kind, Project: k.Project.Key, CoordinationID: k.ID, ResourceType: k.Type, ResourceKey: k.Key,
		ExpectedOwner: ownerRecord(t.Holder), ExpectedUpdatedAt: t.LeaseUpdated, ExpectedRevision: t.Revision,
		Requester: ownerRecord(t.Requester), Reason: t.Reason, CreatedAt: t.Created, Deadline: t.Deadline, Status: t.Status,
		RequestNotifiedAt: t.Created, ResolutionNotifiedAt: t.Resolved, ResolvedAt: t.Resolved, Response: t.Response,
	}
	if t.Resolved != 0 && k.End == nil {
		r.ActualOwner = ownerRecord(k.Owner)
	}
	return r
}
