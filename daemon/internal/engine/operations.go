package engine

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/changes"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
)

// operations ties each name in the api to its one implementation.
var operations = sync.OnceValue(func() map[string]operation {
	table := map[string]operation{}
	for _, op := range []operation{
		handle(api.WhoAmI, mail.WhoAmI),
		handle(api.ListAgents, listAgents),
		handle(api.TakeOver, takeOver),
		handle(api.Register, roster.Register),
		handle(api.SetAttention, mail.SetAttention),
		handle(api.FindProject, roster.FindProject),
		handle(api.EnsureProject, roster.EnsureProject),
		handle(api.ListProjects, roster.ListProjects),
		handle(api.EnsureProduct, roster.EnsureProduct),
		handle(api.ListProducts, roster.ListProducts),
		handle(api.Subscribe, mail.Subscribe),
		handle(api.Emit, mail.Emit),

		handle(api.RequestContact, mail.RequestContact),
		handle(api.AnswerContact, mail.AnswerContact),
		handle(api.ListContacts, mail.ListContacts),

		handle(api.Send, mail.Send),
		handle(api.Fetch, mail.Fetch).with(polled | unsynced),
		handle(api.Peek, mail.Peek),
		handle(api.MarkRead, mail.MarkRead),
		handle(api.Receipts, mail.Receipts),
		handle(api.Search, mail.Search),
		handle(api.GetThread, mail.GetThread),
		handle(api.ResolveThread, mail.ResolveThread),
		handle(api.Arrivals, mail.Arrivals).with(restless),
		handle(api.GetAttachment, mail.GetAttachment),

		handle(api.Attend, attend),
		handle(api.CountWaiting, mail.CountWaiting),
		handle(api.Glance, mail.Glance).with(cached),

		surveyed(api.Acquire, claims.SurveyAcquire, acquire).with(polled | restless),
		surveyed(api.Reserve, claims.SurveyReserve, reserve),
		handle(api.Release, claims.Release),
		handle(api.Renew, claims.Renew),
		handle(api.FinishWork, claims.FinishWork),
		handle(api.UpdateWork, claims.UpdateWork),
		handle(api.ListClaims, claims.ListClaims).with(lengthy),
		handle(api.CheckPaths, checkPaths).with(restless | lengthy),
		handle(api.RequestTransfer, claims.RequestTransfer),
		handle(api.AnswerTransfer, claims.AnswerTransfer),
		handle(api.ListTransfers, claims.ListTransfers),

		handle(api.GuardEdit, claims.GuardEdit).with(verdict),
		handle(api.GuardCommit, claims.GuardCommit).with(verdict),
		handle(api.NoteSubagentCall, roster.NoteSubagentCall),
		handle(api.SurveyCheckout, changes.Survey).with(verdict),
		handle(api.RecordChanges, changes.Record),
		handle(api.ListChanges, changes.List).with(verdict),
		handle(api.DismissLosses, changes.Dismiss),
		handle(api.PruneChanges, changes.Prune),
		handle(api.TakeBranchNews, mail.TakeBranchNews),
		handle(api.SurveyNeighbours, changes.SurveyNeighbours).with(verdict),
		handle(api.RecordConflicts, changes.RecordConflicts),
		handle(api.ListConflicts, changes.ListConflicts).with(verdict),
		handle(api.DeferWarning, mail.DeferWarning),

		handle(api.TakeWakes, mail.TakeWakes),
		handle(api.WakeFailed, mail.WakeFailed),
		handle(api.TakePushes, mail.TakePushes).with(patient),
		handle(api.ReportJobs, mail.ReportJobs),

		handle(api.GetOverview, getOverview).with(cached),
		handle(api.ListAlarms, listAlarms).with(cached),
		handle(api.GetStats, getStats),
		handle(api.ListMessages, mail.ListMessages),
		handle(api.ListThreads, mail.ListThreads),

		handle(api.ListMachines, listMachines),
		handle(api.DescribeMachine, describeMachine),
		handle(api.HearMachine, hearMachine),
		handle(api.HearLeases, hearLeases),
		handle(api.Outgoing, mail.Outgoing),
		handle(api.Dispatch, mail.Dispatch),
		handle(api.Requeue, mail.Requeue),
		handle(api.Receive, receive),
		handle(api.Unlink, unlink),

		handle(api.Export, mail.Export),
		handle(api.Import, importRecords),
		handle(api.FindImported, roster.FindImported),
		handle(api.GetNotes, getNotes),
		handle(api.PutNotes, putNotes),
		handle(api.CheckStore, checkStore).with(polled),
		handle(api.Events, listEvents),
	} {
		table[op.name] = op
	}
	return table
})

type operation struct {
	name     string
	mutation bool
	traits   trait
	bind     func(api.Request) (boundOperation, error)
}

// A boundOperation has its arguments, and may be run more than once.
type boundOperation struct {
	do func(*roster.Call) (any, error)
	// survey, if set, is run first, without the write lock.
	survey func(*roster.Call) error
}

// A trait changes how an operation is run.
type trait uint

const (
	// cached lets it take presence from the cache for as long as it only reads.
	cached trait = 1 << iota
	// polled spares the disk a record of a request that emitted no event. It is
	// for operations that do no harm when such a request is run again.
	polled
	// unsynced is for a mutation whose loss in a power cut would only repeat a notice.
	unsynced
	// patient is for a wait that lasts as long as a session, and must cost little.
	patient
	// restless is for a wait that a death or a deadline can end, with no event.
	restless
	// verdict is for what must be answered from a locked or read-only store, as a guard must. Any record is left for afterwards.
	verdict
	// lengthy is for a read that is too slow to be run again with the write lock. Its bookkeeping is done first.
	lengthy
)

func (op operation) is(t trait) bool { return op.traits&t != 0 }

func (op operation) with(traits trait) operation {
	op.traits = traits
	return op
}

func handle[Req, Res any](op api.Op[Req, Res], implementation func(*roster.Call, Req) (Res, error)) operation {
	return surveyed(op, nil, func(c *roster.Call, req Req, _ api.None) (Res, error) { return implementation(c, req) })
}

// surveyed is [handle] for an implementation that takes what a survey has found.
func surveyed[Req, Found, Res any](
	op api.Op[Req, Res], survey func(*roster.Call, Req) Found, implementation func(*roster.Call, Req, Found) (Res, error),
) operation {
	return operation{name: op.Name, mutation: op.Mutation, bind: func(request api.Request) (run boundOperation, err error) {
		var req Req
		var found Found
		if err := decodeStrictly(request.Args, &req); err != nil {
			return run, err
		}
		if survey != nil {
			run.survey = func(c *roster.Call) error {
				found = survey(c, req)
				return nil
			}
		}
		run.do = func(c *roster.Call) (any, error) { return implementation(c, req, found) }
		return run, request.Attach(&req)
	}}
}

// decodeStrictly refuses a field that this version does not know, since
// ignoring it would silently do something other than what was asked.
func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "unknown field"):
		return api.Errorf(api.VersionSkew, "this version of agent-mail is too old for the request (%v); run 'agent-mail restart'", err)
	}
	return api.Errorf(api.InvalidArgument, "the request is malformed: %v", err)
}
