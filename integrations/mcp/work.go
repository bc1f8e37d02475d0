package mcp

import (
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/harness"
)

var localParam = param{name: "local", kind: flag, about: "This machine only"}

func workTools() []tool {
	state := param{name: "state", options: []string{"working", "waiting"}}
	workID := param{name: "work_id", kind: id, required: true, about: "From list_work"}
	return []tool{
		{
			name: "acquire_work", effect: writes, run: with(acquireWork),
			about: "Lease a task, so that no other agent does it too.",
			scope: unnarrowed("a lease lasts until release_work, or the end of your session"),
			params: []param{
				{name: "resource_type", required: true, about: "Such as issue"}, {name: "resource_key", kind: label, required: true, about: "Which one"},
				{name: "label", kind: label}, {name: "source_path", about: "File that describes it"}, state, {name: "activity"}, localParam,
			},
		},
		{
			name: "update_work", effect: writes, run: with(updateWork),
			about:  "Update your lease.",
			params: []param{workID, state, {name: "activity", kind: clearable}},
		},
		{
			name: "list_work", run: with(listing("no active work", render.Claim, api.WorkLease)),
			about:  "List work leases.",
			params: []param{{name: "project"}, {name: "all_projects", kind: flag}, {name: "resource_type"}, {name: "owner"}, {name: "offset", kind: whole}},
		},
		{name: "release_work", effect: writes, run: with(release), about: "Release your lease.", params: []param{workID}},
		{
			name: "request_coordination_transfer", effect: destroys, run: with(requestTransfer),
			about:  "Ask for another agent's lease. If it does not answer in time (300 s), the lease is yours.",
			params: []param{coordinationID, {name: "reason"}, {name: "timeout_seconds", kind: seconds}},
		},
		{
			name: "respond_coordination_transfer", effect: writes, run: with(answerTransfer),
			about: "Answer a request for your lease.",
			params: []param{
				{name: "request_id", kind: id, required: true}, {name: "decision", required: true, options: []string{"accept", "decline"}}, {name: "message"},
			},
		},
		{name: "list_coordination_transfers", run: with(listTransfers), about: "List requests for leases.", params: []param{{name: "offset", kind: whole}}},
	}
}

type acquireArgs struct {
	Type     string `json:"resource_type"`
	Key      string `json:"resource_key"`
	Label    string `json:"label"`
	Source   string `json:"source_path"`
	State    string `json:"state"`
	Activity string `json:"activity"`
	Local    bool   `json:"local"`
}

func acquireWork(c call, a acquireArgs) (string, error) {
	source, err := c.Here.File(a.Source)
	if err != nil {
		return "", err
	}
	req := api.AcquireRequest{Kind: api.WorkLease, Type: a.Type, Key: a.Key, Label: a.Label, State: a.State, Activity: a.Activity, Source: source, Local: a.Local}
	return acquire(c, req, func(k api.Claim) string { return "acquired " + render.Claim(k) })
}

type updateArgs struct {
	ID       int64   `json:"work_id"`
	State    string  `json:"state"`
	Activity *string `json:"activity"`
}

func updateWork(c call, a updateArgs) (string, error) {
	list, err := ask(c, api.UpdateWork, api.UpdateWorkRequest{ID: a.ID, State: a.State, Activity: a.Activity})
	return "updated " + render.Lines(list.Claims, "", render.Claim), err
}

type requestArgs struct {
	ID      int64         `json:"coordination_id"`
	Reason  string        `json:"reason"`
	Timeout time.Duration `json:"timeout_seconds"`
}

func requestTransfer(c call, a requestArgs) (string, error) {
	t, err := ask(c, api.RequestTransfer, api.TransferRequest{Claim: a.ID, Reason: a.Reason, Timeout: a.Timeout})
	return harness.JSON(struct {
		Status   string   `json:"status"`
		ID       int64    `json:"request_id,string"`
		Holder   string   `json:"holder"`
		Deadline api.Time `json:"deadline"`
	}{t.Status, t.ID, t.Holder.Name, t.Deadline}), err
}

type answerArgs struct {
	ID       int64  `json:"request_id"`
	Decision string `json:"decision"`
	Message  string `json:"message"`
}

func answerTransfer(c call, a answerArgs) (string, error) {
	t, err := ask(c, api.AnswerTransfer, api.TransferAnswer{ID: a.ID, Decision: a.Decision, Message: a.Message})
	return transferJSON(t), err
}

func listTransfers(c call, a filterArgs) (string, error) {
	list, err := ask(c, api.ListTransfers, api.ListTransfersRequest{})
	return page(list.Transfers, a.Offset, "no coordination transfers", transferJSON), err
}

func transferJSON(t api.Transfer) string { return harness.JSON(render.TransferOf(t)) }
