package nats

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"strings"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
	"agentmail/daemon/api"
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
}

// dial connects, and makes whatever is missing. Lost is told when the connection ends.
func dial(ctx context.Context, s configs.Settings, log *slog.Logger, lost func(error)) (*server, error) {
	options := []natsgo.Option{
		natsgo.Name(
			"agent-mail " + s.Machine()), natsgo.NoReconnect(), natsgo.Timeout(5 * time.Second), natsgo.PingInterval(pingEvery), natsgo.MaxPingsOutstanding(2),
		natsgo.SetCustomDialer(dialer{ctx}),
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
	conn, err := natsgo.Connect(s.NATSURL, options...)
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

// A dialer gives up when the daemon stops or reloads.
type dialer struct{ ctx context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(d.ctx, network, address)
	if err == nil {
		context.AfterFunc(d.ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

// prepare leaves alone what exists, so the server's owner can choose limits and replicas.
func (s *server) prepare(ctx context.Context) (err error) {
	if s.js, err = jetstream.New(s.conn, jetstream.WithDefaultTimeout(patience)); err != nil {
		return err
	}
	if _, err = s.js.AccountInfo(ctx); err != nil {
		return err
	}
	if s.mail, err = s.stream(ctx, mailStream, subjects, jetstream.WorkQueuePolicy); err != nil {
		return err
	}
	if s.bulk, err = s.stream(ctx, bulkStream, bulkSubjects, jetstream.LimitsPolicy); err != nil {
		return err
	}
	if s.machines, err = s.bucket(ctx, machinesBucket); err != nil {
		return err
	}
	s.claims, err = s.bucket(ctx, claimsBucket)
	return err
}

func (s *server) stream(ctx context.Context, name, prefix string, retention jetstream.RetentionPolicy) (jetstream.Stream, error) {
	stream, err := s.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return s.js.CreateStream(ctx,
			jetstream.StreamConfig{Name: name, Subjects: []string{prefix + "*.*"}, Retention: retention, Discard: jetstream.DiscardNew})
	}
	return stream, err
}

func (s *server) bucket(ctx context.Context, name string) (jetstream.KeyValue, error) {
	bucket, err := s.js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name})
	}
	return bucket, err
}

// explain words a failure as its cause and the way out. It never holds a secret.
func explain(s configs.Settings, err error) error {
	if _, ours := errors.AsType[*api.Error](err); ours || err == nil {
		return err
	}
	server, cause := s.NATSServer(), strings.NewReplacer("nats: ", "", "\n", ": ", "; ", ", ").Replace(err.Error())
	_, ofFile := errors.AsType[*fs.PathError](err)
	_, ofAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	switch lower := strings.ToLower(cause); {
	case ofFile || strings.Contains(lower, "error loading") || strings.Contains(lower, "nkey") || strings.Contains(lower, "root certificate"):
		return fmt.Errorf("cannot use a file that the link needs (%s); correct nats_creds, nats_ca, nats_cert or nats_key", cause)
	case errors.Is(err, natsgo.ErrPermissionViolation):
		return fmt.Errorf("%s does not allow this (%s); let this user use %s>, %s> and JetStream", server, cause, subjects, bulkSubjects)
	case strings.Contains(lower, "authorization") || strings.Contains(lower, "authentication"):
		return fmt.Errorf("%s refuses our credentials; give the right ones to 'agent-mail machines link' with --token or --creds", server)
	case ofAuthority:
		return fmt.Errorf("the certificate of %s is from an unknown authority; name its file to 'agent-mail machines link' with --ca", server)
	case strings.Contains(lower, "tls") || strings.Contains(lower, "x509") || strings.Contains(lower, "secure connection"):
		return fmt.Errorf("no TLS connection to %s (%s); check the URL, and --ca, --cert and --key of 'agent-mail machines link'", server, cause)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("%s has no JetStream for us; start it with -js, or enable JetStream for this account", server)
	case isRefusal(err):
		return fmt.Errorf("%s refuses to store more (%s); raise its JetStream limits, or start the machines that have mail waiting", server, cause)
	}
	return fmt.Errorf("cannot reach %s (%s); check that the server runs, and that the URL is right", server, cause)
}
