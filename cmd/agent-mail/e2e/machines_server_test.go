package e2e

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

var otherNATSServer = flag.String("nats-server", "", "the nats-server program to test against, in place of the one in go.mod")

var natsProgram = sync.OnceValues(func() (string, error) {
	if *otherNATSServer != "" {
		return exec.LookPath(*otherNATSServer)
	}
	build := exec.Command("go", "tool", "-n", "nats-server")
	build.Stderr = os.Stderr
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// What the link keeps at the server. These are spelled out, since other versions of ours rely on them.
const (
	mailStream     = "agent_mail"
	machinesBucket = "agent_mail_machines"
	claimsBucket   = "agent_mail_claims"
	bulkStream     = "agent_mail_bulk"
)

const withJetStream = "jetstream { store_dir: store }\n"

func streamsAt(ctx context.Context, js jetstream.JetStream) (names []string, err error) {
	lister := js.StreamNames(ctx)
	for name := range lister.Name() {
		names = append(names, name)
	}
	return names, lister.Err()
}
