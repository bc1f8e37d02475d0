package engine_test

import (
	"testing"
	"time"

	"agentmail/daemon/api"
)

const (
	oldMessage = "3e5d700c-cd02-447f-92f2-c1510425edd7"
	oldClaim   = "3c97f0e8-e960-4b2a-b000-4c2805934774"
)

func oldSession(id, name string) api.AgentRef {
	return api.AgentRef{Session: id, Name: name, Project: app}
}

// oldMail is a message of a month ago, whose body is its id. With no copies it is a broadcast.
func (w *world) oldMail(uid string, copies ...api.DeliveryRecord) api.MessageRecord {
	return api.MessageRecord{UID: uid, Body: uid, Time: api.At(w.now().Add(-30 * day)), Project: app, Label: "ci", Deliveries: copies, Broadcast: copies == nil}
}

func (w *world) importMail(messages ...api.MessageRecord) api.Imported {
	w.t.Helper()
	return must(w.script(app), api.Import, api.Records{Messages: messages})
}

func oldPathClaim(uid string, owner api.AgentRef) api.ClaimRecord {
	return api.ClaimRecord{UID: uid, Project: app, Owner: owner, Claim: api.Claim{
		Kind: api.PathClaim, Paths: []api.Path{{Checkout: app, Path: "a.go", Kind: api.FilePath}},
	}}
}

func TestImportedSessionResumesWithItsNameMailAndClaims(t *testing.T) {
	w := newWorld(t)
	willow, monthAgo := oldSession("s1", "Open Willow"), api.At(w.now().Add(-30*day))
	must(w.script(app), api.Import, api.Records{
		Agents:   []api.AgentRecord{{AgentRef: willow, Seen: monthAgo}, {AgentRef: oldSession("s2", "Warm Island"), Seen: monthAgo}},
		Messages: []api.MessageRecord{w.oldMail("waiting", api.DeliveryRecord{Agent: willow})},
		Claims:   []api.ClaimRecord{oldPathClaim(oldClaim, willow)},
	})
	equal(t, "offline since", w.script(app).find("Warm Island").Presence.Since, monthAgo)
	equal(t, "a claim's owner, offline since", w.script(app).find("Open Willow").Presence.Since, monthAgo)
	w.pass(6 * day)
	w.sweep()

	resumed := w.prompted(app, "s1")
	equal(t, "name", resumed.name(), "Open Willow")
	listed(t, "unread", resumed.unread(), "waiting")
	equal(t, "the claim's owner", must(resumed, api.ListClaims, api.ListClaimsRequest{}).Claims[0].Owner.Status, api.OwnerLive)
}

func TestAnImportedClaimWaitsOnlyAWeekForItsSession(t *testing.T) {
	w := newWorld(t)
	must(w.script(app), api.Import, api.Records{Claims: []api.ClaimRecord{oldPathClaim(oldClaim, oldSession("s1", "Open Willow"))}})
	equal(t, "claims", len(w.claims()), 1)
	w.pass(8 * day)
	w.sweep()
	equal(t, "claims a week on", len(w.claims()), 0)
}

func TestOldIDsMeanOnlyTheirOwnKindOfRecord(t *testing.T) {
	w := newWorld(t)
	ana, ref := w.manual(app, "ana"), api.AgentRef{Name: "ana", Project: app}
	must(ana, api.Import, api.Records{
		Messages: []api.MessageRecord{w.oldMail(oldMessage, api.DeliveryRecord{Agent: ref})},
		Claims:   []api.ClaimRecord{oldPathClaim(oldClaim, ref)},
	})
	// Both are number 1 here.
	refused(ana, api.FindImported, api.ImportedRef{Kind: api.OfClaim, UID: oldMessage}, api.NotFound, "no claim")
	refused(ana, api.FindImported, api.ImportedRef{Kind: api.OfMessage, UID: oldClaim}, api.NotFound, "no message")
	equal(t, "body", ana.message(must(ana, api.FindImported, api.ImportedRef{Kind: api.OfMessage, UID: oldMessage})).Body, oldMessage)
	claim := must(ana, api.FindImported, api.ImportedRef{Kind: api.OfClaim, UID: oldClaim})
	equal(t, "released", len(must(ana, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{claim}}}).Claims), 1)
}

func TestImportStartsNoTurn(t *testing.T) {
	w := newDaemonWorld(t)
	ana, opened := w.sleeper("ana"), api.At(w.now())
	w.pass(time.Minute)
	urgent := w.oldMail("urgent", api.DeliveryRecord{Agent: oldSession("ana", "")})
	urgent.Time, urgent.Importance = api.At(w.now()), api.Urgent
	equal(t, "imported", w.importMail(urgent).Messages, 1)

	w.pass(time.Minute)
	equal(t, "wakes", len(must(w.script(app), api.TakeWakes, api.None{}).Wakes), 0)
	listed(t, "pushes", bodies(must(ana, api.TakePushes, api.PushRequest{Since: opened}).Messages))
	equal(t, "told of at the next prompt", ana.at(api.Prompt), 1)
}

func TestOnlyUnseenBroadcastsWaitForANewcomer(t *testing.T) {
	w := newWorld(t)
	pushed := w.oldMail("pushed", api.DeliveryRecord{Agent: oldSession("s1", ""), Pushed: 5})
	pushed.Broadcast = true
	read, expired, later := w.oldMail("read"), w.oldMail("expired"), w.oldMail("read later")
	read.ReadAt, expired.Expires = 5, expired.Time
	w.importMail(w.oldMail("unseen"), pushed, read, expired, later)
	later.ReadAt = 5
	w.importMail(later)
	listed(t, "unread", w.manual(app, "ana").unread(), "unseen")
}

func TestImportHoldsMailOnlyForAnAgentThatStillHolds(t *testing.T) {
	w := newWorld(t)
	holds, held := oldSession("s1", "holds"), oldSession("s2", "held")
	must(w.script(app), api.Import, api.Records{Agents: []api.AgentRecord{{AgentRef: holds, Inbound: api.Hold}}})
	w.importMail(w.oldMail("m", api.DeliveryRecord{Agent: holds, Disposition: api.Held}, api.DeliveryRecord{Agent: held, Disposition: api.Held}))
	listed(t, "with the policy gone", w.prompted(app, "s2").unread(), "m")
	resumed := w.prompted(app, "s1")
	listed(t, "under hold", resumed.unread())
	resumed.setInbound(api.Accept)
	listed(t, "once accepted", resumed.unread(), "m")
}

func TestImportingAgainAddsMarksAndUndoesNone(t *testing.T) {
	w := newWorld(t)
	ana, to := w.manual(app, "ana"), api.DeliveryRecord{Agent: api.AgentRef{Name: "ana", Project: app}}
	here, there, neither := w.oldMail("here", to), w.oldMail("there", to), w.oldMail("neither", to)
	w.importMail(here, there, neither)
	ana.markRead(1)
	there.Deliveries[0].Read = 5
	again := w.importMail(here, there, neither)
	equal(t, "new and known", [2]int{again.Messages, again.Known}, [2]int{0, 3})
	listed(t, "unread", ana.unread(), "neither")
}

func TestImportTakesNothingFromThoseWhoAreHere(t *testing.T) {
	w := newWorld(t)
	ana, namesake := w.manual(app, "ana"), oldSession("s1", "ana")
	theirs := oldPathClaim(oldClaim, namesake)
	must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: theirs.Claim.Paths})
	posing, timeless := w.oldMail("posing"), w.oldMail("timeless")
	posing.Label, timeless.Time = api.Overseer, 0

	done := must(ana, api.Import, api.Records{Messages: []api.MessageRecord{timeless, posing}, Claims: []api.ClaimRecord{theirs}})
	listed(t, "rejected", each(done.Rejected, func(r api.Rejection) string { return r.UID }), "timeless", oldClaim)
	mentions(t, done.Rejected[1].Reason, "conflicts", "ana")
	differ(t, "the label", w.person(app).message(1).From, api.Overseer)
	differ(t, "the namesake's name", w.prompted(app, "s1").name(), "ana")
	w.script(app).send("for the first ana", "ana")
	listed(t, "unread", ana.unread(), "for the first ana")
}

func TestImportKnowsAnEndedClaimOfItsOwn(t *testing.T) {
	w := newWorld(t)
	ana, record := w.manual(app, "ana"), oldPathClaim("archived", api.AgentRef{Name: "ana", Project: app})
	must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: record.Claim.Paths})
	record.Claim = must(ana, api.Release, api.ReleaseRequest{Selection: api.Selection{All: true}}).Claims[0]
	equal(t, "known", must(ana, api.Import, api.Records{Claims: []api.ClaimRecord{record}}).Known, 1)
}
