package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

func TestMachinesSkipMalformedParcels(t *testing.T) {
	t.Parallel()
	server, laptop, devbox := laptopAndDevbox(t, withJetStream)
	js := server.connect()
	bob := decode[api.Agent](devbox.user, "agents", "register", "--id", "bob")
	letters := 0
	letter := func(sender, body string) string {
		letters++
		return harness.JSON(api.Item{Letter: &api.Letter{
			UID: fmt.Sprint("letter-", letters), Time: api.At(time.Now()), Repository: sharedRepository, Body: body,
			From: &api.Stamp{UID: fmt.Sprint("sender-", letters), Name: sender, Repository: sharedRepository},
			To:   []api.Addressee{{Machine: "devbox", UID: bob.UID, Role: "to"}},
		}})
	}
	parcel := func(items ...string) string { return `{"items":[` + strings.Join(items, ",") + `]}` }

	for _, bad := range []struct{ from, data, reason string }{
		{"junk", "\xff\x00 no JSON", "not a parcel"},
		{"empty", parcel(), "not a parcel"},
		{"mixed", parcel(letter("eve", "before the bad item"), `{"letter":7}`, letter("eve", "after the bad item")), "cannot unmarshal"},
		{"blank", parcel(`{}`), "neither mail nor a receipt"},
		{"poser", parcel(letter("Overseer", "FORGED")), "is no agent's name"},
		{"devbox", parcel(letter("bob", "FORGED")), "is not another machine's name"},
		{"wordy", parcel(letter("eve", strings.Repeat("x", api.MaxBody+1))), "limit"},
		{"missing", `{"first_piece":1,"last_piece":9}`, "its pieces are missing"},
		{"Odd_name", parcel(letter("eve", "FORGED")), "is not another machine's name"},
	} {
		_, err := js.Publish(t.Context(), "agent-mail.devbox."+bad.from, []byte(bad.data))
		check(t, err)
		devbox.awaitSkipped(bad.from, bad.reason)
	}

	laptop.sendTo("alice", "bob", "good")
	laptop.awaitNoBacklog()
	devbox.wantMail("bob", "before the bad item", "after the bad item", "good")
	wantNotIn(t, devbox.run("logs", "-n", "1000"), "link failed", "FORGED")
	devbox.wantSoundStore()
}

func TestMachinesSkipMalformedReportsAndLeases(t *testing.T) {
	t.Parallel()
	server, laptop, devbox := laptopAndDevbox(t, withJetStream)
	js := server.connect()
	put := func(bucket, key, value string) {
		values, err := js.KeyValue(t.Context(), bucket)
		check(t, err)
		_, err = values.PutString(t.Context(), key, value)
		check(t, err)
	}
	agent := func(name string) string {
		return harness.JSON(api.LinkedAgent{Stamp: api.Stamp{UID: name, Name: name, Repository: sharedRepository}, Seen: api.At(time.Now())})
	}

	put(machinesBucket, "junk.alive", "no JSON")
	devbox.awaitSkipped("junk", "junk.alive")
	put(machinesBucket, "junk.report", "no JSON")
	devbox.awaitSkipped("junk", "not a report")
	put(machinesBucket, "missing.report", `{"first_piece":1,"last_piece":9}`)
	devbox.awaitSkipped("missing", "its pieces are missing")
	put(machinesBucket, "mixed.alive", `{"id":"mixed","version":"test"}`)
	put(machinesBucket, "mixed.report", `{"agents":[7,`+agent("Overseer")+`,`+agent("eve")+`],"claims":[{"kind":"junk"}]}`)
	devbox.awaitSkipped("mixed", "is no agent's name")
	wantNotIn(t, devbox.awaitShown("eve@mixed", "who"), "Overseer@")

	key := fmt.Sprintf("lease.%.16x", sha256.Sum256(fmt.Appendf(nil, "[%q,%q,%q]\n", sharedRepository, "task", "parser")))
	put(claimsBucket, key, "no JSON")
	devbox.awaitSkipped(`"the server"`, key)

	// A daemon that starts meets it all again, as what the server already has.
	devbox.killDaemon()
	devbox.startDaemon()
	devbox.awaitConnected(true)
	devbox.run(acquireTask("bob", "parser")...)
	claims, err := js.KeyValue(t.Context(), claimsBucket)
	check(t, err)
	lease, err := claims.Get(t.Context(), key)
	check(t, err)
	wantIn(t, string(lease.Value()), `"machine":"devbox"`)
	wantFailure(t, laptop.try(acquireTask("alice", "parser")...), "bob@devbox")
	laptop.sendTo("alice", "bob", "good")
	devbox.awaitMail("bob", "good")
	wantNotIn(t, devbox.run("logs", "-n", "1000"), "link failed")
	devbox.wantSoundStore()
}

func (m *machine) awaitSkipped(from, reason string) {
	m.t.Helper()
	m.awaitOutput("a record from "+from+" skipped for "+reason, func(log string) bool {
		for line := range strings.Lines(log) {
			if _, why, found := strings.Cut(line, `msg="skipped a record from the link" from=`+from+" "); found && strings.Contains(why, reason) {
				return true
			}
		}
		return false
	}, "logs", "-n", "1000")
}
