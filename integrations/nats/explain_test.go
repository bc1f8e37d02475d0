package nats

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
)

func TestLocalNetworkPrivacyIsNamedWhereItMayBeTheCause(t *testing.T) {
	const lan, public, refusing = "nats://192.168.1.20:4222", "nats://203.0.113.9:4222", "nats://192.168.1.20:1"
	for _, c := range []struct {
		system, url string
		named       bool
	}{
		{"darwin", lan, true},
		{"darwin", "nats://[fd00::20]:4222", true},
		{"darwin", lan + "," + refusing + "," + public, true},
		{"darwin", refusing, false},
		{"darwin", public, false},
		{"linux", lan, false},
	} {
		way := route{settings: configs.Settings{NATSURL: c.url}, system: c.system}
		way.open = func(_ context.Context, network, address string) (net.Conn, error) {
			to, cause := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address)), syscall.EHOSTUNREACH
			if to.Port == 1 {
				cause = syscall.ECONNREFUSED
			}
			return nil, &net.OpError{Op: "dial", Net: network, Addr: to, Err: os.NewSyscallError("connect", cause)}
		}
		var log bytes.Buffer
		link := New(way.settings, "test", slog.New(slog.NewTextHandler(&log, nil)))
		for range 10 { // the library shuffles the addresses
			_, err := dial(t.Context(), way, link.log, func(error) {})
			link.report("connection", err)
			// Doctor, and a lease that fails, take the cause from before the first semicolon.
			cause, wayOut, _ := strings.Cut(link.Status().Problem, "; ")
			for text, part := range map[string]string{
				cause: "Local Network Privacy", wayOut: "Privacy & Security > Local Network", log.String(): "Local Network",
			} {
				if strings.Contains(text, part) != c.named {
					t.Fatalf("%s on %s: want %q to be named = %t, in: %s", c.url, c.system, part, c.named, text)
				}
			}
		}
	}
}

func TestEachRefusalHasItsOwnWayOut(t *testing.T) {
	for _, c := range []struct {
		code              int
		description, want string
		forRoom           bool
	}{
		{10002, "resource limits exceeded for account", "account's max_file", true},
		{10023, "insufficient resources", "max_file_store", true},
		{10077, "maximum bytes exceeded", "that stream's limit", true},
		{10077, "input/output error", "check its disk", false},
		{10054, "message size exceeds maximum allowed", "max_msg_size", true},
		{10005, "no suitable peers for placement, tags not matched ['tls']", "three nodes", false},
		{10008, "JetStream system temporarily unavailable", "majority", false},
		{10118, "stream is offline", "start the nodes", false},
		{10026, "maximum consumers limit reached", "max_consumers", false},
		{10113, "account requires a stream config to have max bytes set", "set max_bytes", false},
		{10120, "no JetStream default or applicable tiered limit present", "tier", false},
		{19999, "something new", "see its log", false},
	} {
		for _, err := range []error{
			&jetstream.APIError{Code: 503, ErrorCode: jetstream.ErrorCode(c.code), Description: c.description},
			&natsgo.APIError{Code: 503, ErrorCode: natsgo.ErrorCode(c.code), Description: c.description},
		} {
			err = fmt.Errorf("nats: %w", err)
			cause, wayOut, _ := strings.Cut(explain(configs.Settings{NATSURL: "devbox"}, err).Error(), "; ")
			if !strings.Contains(cause, c.description) || !strings.Contains(wayOut, c.want) || refusalIn(err).isForRoom() != c.forRoom {
				t.Errorf("%v: got %q and %q, and for room = %t", err, cause, wayOut, refusalIn(err).isForRoom())
			}
		}
	}
}
