package e2e

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

// withAccount puts every client in one account with these JetStream limits.
func withAccount(limits string) string {
	return "accounts { team { jetstream { " + limits + " }, users: [{user: u, password: p}] } }\nno_auth_user: u\n"
}

func TestMachinesLinkWhereEveryStreamNeedsASize(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"no other limit": withJetStream + withAccount("max_bytes_required: true"),
		"small account":  withJetStream + withAccount("max_bytes_required: true, max_file: 8MB"),
		"small streams":  withJetStream + withAccount("max_bytes_required: true, disk_max_stream_bytes: 1MB"),
		"small server":   "jetstream { store_dir: store, max_file_store: 8MB }\n" + withAccount("max_bytes_required: true"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, laptop, devbox := laptopAndDevbox(t, config)
			laptop.sendTo("alice", "bob", "hello")
			devbox.awaitMail("bob", "hello")
			laptop.run(acquireTask("alice", "parser")...)
			wantFailure(t, devbox.try(acquireTask("bob", "parser")...), "alice@laptop")
		})
	}
}

func TestMachinesNameTheCauseOfEachRefusal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ limits, theirSubject, want string }{
		"streams":   {limits: "max_streams: 2", want: "raise the account's max_streams"},
		"storage":   {limits: "max_bytes_required: true, max_file: 1024", want: "raise the account's max_file"},
		"subjects":  {limits: "max_streams: 9", theirSubject: "agent-mail.>", want: "another stream takes our subjects"},
		"consumers": {limits: "max_consumers: 1", want: "raise max_consumers"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newNATSServer(t, withJetStream+withAccount(c.limits))
			if c.theirSubject != "" {
				_, err := server.connect().CreateStream(t.Context(), jetstream.StreamConfig{Name: "theirs", Subjects: []string{c.theirSubject}})
				check(t, err)
			}
			server.newMachine("first").tryLink() // it takes the one consumer, where it gets that far
			shown := server.newMachine("laptop").refusesLink(c.want)
			wantNotIn(t, shown, "mail waiting", "cannot reach")
		})
	}
}

func TestMachinesKeepALargeMessageThatIsRefusedForAnotherCauseThanRoom(t *testing.T) {
	t.Parallel()
	server, laptop, _ := laptopAndDevbox(t, withJetStream+"max_payload: 8192\n")
	js := server.connect()
	bulk, err := js.Stream(t.Context(), bulkStream)
	check(t, err)
	config := bulk.CachedInfo().Config
	config.Sealed = true
	_, err = js.UpdateStream(t.Context(), config)
	check(t, err)

	laptop.sendTo("alice", "bob", strings.Repeat("x", 16<<10))
	shown := laptop.awaitOutput("an outcome", func(out string) bool {
		return strings.Contains(out, "problem") || strings.Contains(out, "no backlog")
	}, "machines")
	wantIn(t, shown, "is sealed", "1 message queued here")
	laptop.wantMail("alice")
}
