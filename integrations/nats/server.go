package nats

import (
	"context"
	"errors"
	"log/slog"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentmail/daemon/local"
)

// What we keep at the server.
const (
	// mailStream has a subject agent-mail.TO.FROM for each pair of machines, and a
	// consumer for each machine. It keeps a parcel until that has stored it.
	mailStream = "agent_mail"
	subjects   = "agent-mail."
	// machinesBucket has NAME.alive and NAME.report.
	machinesBucket = "agent_mail_machines"
	// claimsBucket has lease.HASH and number.HASH.
	claimsBucket = "agent_mail_claims"
	// bulkStream has the pieces of what is too large for one message, on agent-mail-bulk.FROM.TO.
	bulkStream   = "agent_mail_bulk"
	bulkSubjects = "agent-mail-bulk."
)

const (
	// patience bounds one request. It is long enough for a full message on a slow line.
	patience = 20 * time.Second
	// Two pings that go unanswered end a connection, as after a laptop's sleep.
	pingEvery = 5 * time.Second
)

// A server is a connection, and our streams and buckets there.
type server struct {
	conn     *natsgo.Conn
	js       jetstream.JetStream
	mail     jetstream.Stream
	machines jetstream.KeyValue
	claims   jetstream.KeyValue
	bulk     jetstream.Stream
	// account and streams are as they were when we connected.
	account *jetstream.AccountInfo
	streams map[string]jetstream.Stream
}

// dial connects, and makes whatever is missing. Lost is told when the connection ends.
func dial(ctx context.Context, way route, log *slog.Logger, lost func(error)) (*server, error) {
	s := way.settings
	options := []natsgo.Option{
		natsgo.Name(
			"agent-mail " + s.Machine()), natsgo.NoReconnect(), natsgo.Timeout(5 * time.Second), natsgo.PingInterval(pingEvery), natsgo.MaxPingsOutstanding(2),
		natsgo.ClosedHandler(func(conn *natsgo.Conn) { lost(errors.Join(natsgo.ErrConnectionClosed, conn.LastError())) }),
		natsgo.ErrorHandler(func(_ *natsgo.Conn, _ *natsgo.Subscription, err error) {
			log.Warn("the NATS server complains", "error", err)
			if errors.Is(err, natsgo.ErrPermissionViolation) {
				lost(err) // otherwise the request would only time out
			}
		}),
	}
	if s.NATSToken != "" {
		options = append(options, natsgo.Token(s.NATSToken))
	}
	if s.NATSCreds != "" {
		options = append(options, natsgo.UserCredentials(local.ExpandHome(s.NATSCreds)))
	}
	if s.NATSCA != "" {
		options = append(options, natsgo.RootCAs(local.ExpandHome(s.NATSCA)))
	}
	if s.NATSCert != "" || s.NATSKey != "" {
		options = append(options, natsgo.ClientCert(local.ExpandHome(s.NATSCert), local.ExpandHome(s.NATSKey)))
	}
	conn, err := way.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	srv := &server{conn: conn}
	if err := srv.prepare(ctx); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		conn.Close()
		return nil, err
	}
	return srv, nil
}

// lookUp asks again, and waits longer each time, since a cluster drops the requests that it gets during an election.
func lookUp[T any](ctx context.Context, name string, read func(context.Context, string) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for wait := 2 * time.Second; ; wait += time.Second {
		try, cancel := context.WithTimeout(ctx, wait)
		found, err := read(try, name)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return found, err
		}
	}
}
