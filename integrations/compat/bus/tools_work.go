package bus

import (
	"context"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/core"
	"agentmail/integrations/mcp/tool"
)

func workTools() []tool.Tool {
	return []tool.Tool{
		{
			Name: "acquire_work", Effect: tool.Writes, Run: tool.Text(acquireWork), About: "Lease a task, so that no other agent does it too.",
			Scope: tool.Strict("a lease lasts until release_work, or the end of your session"),
		},
		{Name: "update_work", Effect: tool.Writes, Run: tool.Text(updateWork), About: "Update your lease."},
		{Name: "list_work", Run: tool.Text(listWork), About: "List work leases."},
		{Name: "finish_work", Effect: tool.Writes, Run: tool.Text(finishWork), About: "Mark a task done, so that nobody leases it again."},
		{Name: "release_work", Effect: tool.Writes, Run: tool.Text(releaseWork), About: "Release your lease."},
		{
			Name: "request_coordination_transfer", Effect: tool.Destroys, Run: tool.Text(requestTransfer),
			About: "Ask for another agent's lease. If it does not answer in time (300 s), the lease is yours.",
		},
		{Name: "respond_coordination_transfer", Effect: tool.Writes, Run: tool.Text(answerTransfer), About: "Answer a request for your lease."},
		{Name: "list_coordination_transfers", Run: tool.Text(listTransfers), About: "List requests for leases."},
	}
}

type acquireArgs struct {
	Type     string `json:"resource_type" is:"required" about:"Such as issue"`
	Key      string `json:"resource_key" is:"required,label" about:"Which one"`
	Label    string `json:"label" is:"label"`
	Source   string `json:"source_path" about:"File that describes it"`
	State    string `json:"state" enum:"working,waiting"`
	Activity string `json:"activity"`
	Local    bool   `json:"local" about:"This machine only"`
	Reopen   bool   `json:"reopen" about:"Even if it is done"`
}

func acquireWork(ctx context.Context, c tool.Client, a acquireArgs) (string, error) {
	source, err := c.Here.File(a.Source)
	if err != nil {
		return "", err
	}
	req := api.AcquireRequest{
		Kind:     api.WorkLease,
		Type:     a.Type,
		Key:      a.Key,
		Label:    a.Label,
		State:    a.State,
		Activity: a.Activity,
		Source:   source,
		Local:    a.Local,
		Reopen:   a.Reopen,
	}
	return core.Acquire(ctx, c, req, func(k api.Claim) string { return "acquired " + render.Claim(k) })
}

type finishArgs struct {
	Type string `json:"resource_type" is:"required"`
	Key  string `json:"resource_key" is:"required,label"`
	Note string `json:"note"`
}

func finishWork(ctx context.Context, c tool.Client, a finishArgs) (string, error) {
	list, err := tool.Ask(ctx, c, api.FinishWork, api.FinishWorkRequest{Type: a.Type, Key: a.Key, Note: a.Note})
	return render.Lines(list.Claims, "", render.Done), err
}

type listWorkArgs struct {
	core.ClaimFilter
	Type string `json:"resource_type"`
}

func listWork(ctx context.Context, c tool.Client, a listWorkArgs) (string, error) {
	req := a.Request(c)
	req.Kinds, req.Type = []api.ClaimKind{api.WorkLease}, a.Type
	list, err := tool.Ask(ctx, c, api.ListClaims, req)
	return tool.Page(list.Claims, a.Offset, "no active work", render.Claim), err
}

type workRef struct {
	ID int64 `json:"work_id" is:"required,claim" about:"From list_work"`
}

func releaseWork(ctx context.Context, c tool.Client, a workRef) (string, error) {
	return core.Release(ctx, c, a.ID)
}

type updateArgs struct {
	workRef
	State    string  `json:"state" enum:"working,waiting"`
	Activity *string `json:"activity"`
}

func updateWork(ctx context.Context, c tool.Client, a updateArgs) (string, error) {
	list, err := tool.Ask(ctx, c, api.UpdateWork, api.UpdateWorkRequest{ID: a.ID, State: a.State, Activity: a.Activity})
	return "updated " + render.Lines(list.Claims, "", render.Claim), err
}

type requestArgs struct {
	coordinationRef
	Reason  string        `json:"reason"`
	Timeout time.Duration `json:"timeout_seconds"`
}

func requestTransfer(ctx context.Context, c tool.Client, a requestArgs) (string, error) {
	t, err := tool.Ask(ctx, c, api.RequestTransfer, api.TransferRequest{Claim: a.ID, Reason: a.Reason, Timeout: a.Timeout})
	return harness.JSON(struct {
		Status   string   `json:"status"`
		ID       int64    `json:"request_id,string"`
		Holder   string   `json:"holder"`
		Deadline api.Time `json:"deadline"`
	}{t.Status, t.ID, t.Holder.Name, t.Deadline}), err
}

type answerArgs struct {
	ID       int64  `json:"request_id" is:"required,transfer"`
	Decision string `json:"decision" is:"required" enum:"accept,decline"`
	Message  string `json:"message"`
}

func answerTransfer(ctx context.Context, c tool.Client, a answerArgs) (string, error) {
	t, err := tool.Ask(ctx, c, api.AnswerTransfer, api.TransferAnswer{ID: a.ID, Decision: a.Decision, Message: a.Message})
	return transferJSON(t), err
}

func listTransfers(ctx context.Context, c tool.Client, a pageArgs) (string, error) {
	list, err := tool.Ask(ctx, c, api.ListTransfers, api.ListTransfersRequest{})
	return tool.Page(list.Transfers, a.Offset, "no coordination transfers", transferJSON), err
}

func transferJSON(t api.Transfer) string { return harness.JSON(TransferOf(t)) }
