package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func (w *world) everyBody() []string {
	return bodies(must(w.dashboard(), api.ListMessages, api.ListMessagesRequest{}).Messages)
}

func TestRetentionKeepsWhatIsStillWanted(t *testing.T) {
	w := newWorld(t, unlimited, func(s *configs.Settings) { s.Retention, s.UnseenAfter = 30*day, 1000*day })
	ana, raj, eve, holder := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(app, "eve"), w.manual(lib, "holder")
	holder.setInbound(api.Hold)
	asking := func(body string, to ...string) int64 {
		return must(ana, api.Send, api.SendRequest{Body: body, To: to, AckRequired: true}).ID
	}
	raj.markRead(ana.send("read", "raj").ID, ana.send("read by one of two", "raj", "eve").ID, asking("unacknowledged", "raj"))
	ana.markRead(raj.reply(asking("answered", "raj"), "its answer").ID)
	half := asking("answered by one of two", "raj", "eve")
	eve.markRead(half)
	ana.markRead(raj.reply(half, "that one's answer").ID)
	ana.send("held", "holder")
	must(ana, api.Send, api.SendRequest{Body: "expired", To: []string{"raj"}, TTL: new(time.Minute)})
	w.script("/src/empty").send("for whoever comes")
	w.pass(31 * day)
	raj.markRead(ana.send("young", "raj").ID)

	w.pass(2 * time.Hour)
	w.sweep()
	listed(t, "what stays", w.everyBody(),
		"young", `Your message 9, sent 31d ago, has not been seen: "raj" let it expire.`,
		"for whoever comes", "held", "that one's answer", "answered by one of two", "unacknowledged", "read by one of two")
}

func TestOldClaimsGoByThemselvesAndMailDoesNot(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	raj.markRead(ana.send("read", "raj").ID)
	must(ana, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{ana.reserve("a.go").Claim.ID}}})
	forced := ana.reserve("b.go").Claim.ID
	must(raj, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{forced}}, Authority: "the user"})
	w.pass(91 * day)
	w.sweep()
	listed(t, "ended claims", each(must(ana, api.ListClaims, api.ListClaimsRequest{Ended: true}).Claims, func(k api.Claim) int64 { return k.ID }), forced)
	equal(t, "the mail", w.everyBody()[1], "read")
}

func TestRetentionWaitsForTheArchive(t *testing.T) {
	w := newWorld(t, unlimited, func(s *configs.Settings) { s.Retention, s.UnseenAfter, s.ArchivePath = 30*day, 1000*day, "/archive" })
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	archive := func() {
		latest := must(w.dashboard(), api.Events, api.EventsRequest{After: -1}).Latest
		must(w.dashboard(), api.PutNotes, api.PutNotesRequest{Notes: map[string]string{api.ArchiveNote + "/archive": fmt.Sprint(latest, " commit")}})
	}
	staysAfter := func(d time.Duration, body string) bool {
		w.pass(d)
		w.sweep()
		return slices.Contains(w.everyBody(), body)
	}
	raj.markRead(ana.send("first", "raj").ID)
	equal(t, "with no archive written", staysAfter(31*day, "first"), true)
	archive()
	equal(t, "once it is written", staysAfter(2*time.Hour, "first"), false)

	archive()
	raj.markRead(ana.send("second", "raj").ID)
	equal(t, "with its events waiting", staysAfter(31*day, "second"), true)
	equal(t, "with its events gone", staysAfter(2*time.Hour, "second"), true)
	archive()
	equal(t, "once it has caught up", staysAfter(2*time.Hour, "second"), false)
}
