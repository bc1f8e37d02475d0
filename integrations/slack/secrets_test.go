package slack

import (
	"strings"
	"testing"

	"agentmail/daemon/api"
)

// token is put together here, so that no scanner takes it for a real one.
var token = "ghp_" + strings.Repeat("Zq7", 12)

func (w *world) wantNoSecrets() {
	w.t.Helper()
	for _, p := range w.slack.Posts() {
		wantNone(w.t, p.Text+p.Shown(), "Zq7", "hunter", ownToken)
	}
}

func TestTheEchoHoldsNoSecrets(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world, _ string) {
		w.send("", api.SendRequest{
			From: token, To: []string{"raj"}, Subject: "key " + token, Attachments: []api.File{{Name: token}},
			Body: "postgres://app:hunter@db/x\nPassword:\n```\nhunter\n```\n" + ownToken,
		})
		wantInOrder(t, w.echo().Shown(), "Subject: key [REDACTED]", "postgres://app:[REDACTED]@db/x")

		for i := range 2 * mostSingles {
			w.send("ana", to("raj", strings.Repeat("x", i)+" DB_PASSWORD_PRODUCTION=hunter "+token))
		}
		wantInOrder(t, w.echo().Shown(), "10 messages*")
		w.wantNoSecrets()
	})
}

// cutAt is a text in which a cut at that length leaves a password with nothing to show that it is one.
func cutAt(length int) string {
	const start = " postgres://app:hunter"
	return strings.Repeat("x", length-len(start)-4) + start + strings.Repeat("2", 50) + "@db/x"
}

func TestASecretIsRemovedBeforeItsTextIsCut(t *testing.T) {
	w := newWorld(t)
	long := "postgres://app:" + strings.Repeat("hunter", sectionLimit) + "@db/x"
	for _, body := range []string{long, cutAt(120), cutAt(100)} {
		w.send("ana", to(api.Overseer, body))
		w.echo()
	}
	call(w, api.RequestContact, api.Caller{As: "ana", Place: in("app")}, api.ContactRequest{To: "raj", Reason: long[:200] + "@db/y"})
	w.refresh(false)
	wantInOrder(t, w.channel(), "“postgres://app:[REDACTED]@db/x”", "“postgres://app:[REDACTED]@db/y”")
	w.wantNoSecrets()
}

func TestTheDashboardHoldsNoSecrets(t *testing.T) {
	w := newWorld(t)
	call(w, api.Register, api.Caller{Place: in(token)}, api.RegisterRequest{Name: "eve", Detached: true, Task: "try " + ownToken})
	call(w, api.Acquire, api.Caller{As: "eve", Place: in(token)}, api.AcquireRequest{Kind: api.WorkLease, Type: "url", Key: "x.test/?key=" + token})
	w.send("", api.SendRequest{From: token, To: []string{api.Overseer}, Subject: "password: hunter", Body: token})
	w.refresh(false)
	wantInOrder(t, w.channel(), "“password: [REDACTED]”", "try [REDACTED]", "url:x.test/?key=[REDACTED]", "[REDACTED] (unverified) → Overseer: 1")
	w.wantNoSecrets()
}

func TestAnAnswerHoldsNoSecrets(t *testing.T) {
	wantSame(t, "the text", newWorld(t).link().notDelivered("no agent named "+token).text, "Not delivered: no agent named [REDACTED]")
}
