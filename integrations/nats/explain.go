package nats

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// explain words a failure as its cause and the way out. It never holds a secret.
func explain(s configs.Settings, err error) error {
	if _, ours := errors.AsType[*api.Error](err); ours || err == nil {
		return err
	}
	server, cause := s.NATSServer(), strings.NewReplacer("nats: ", "", "\n", ": ", "; ", ", ").Replace(err.Error())
	_, ofFile := errors.AsType[*fs.PathError](err)
	_, ofAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	_, ofPrivacy := errors.AsType[localNetworkError](err)
	switch lower, refused := strings.ToLower(cause), refusalIn(err); {
	case ofPrivacy:
		return fmt.Errorf("cannot reach %s, probably because of macOS's Local Network Privacy (%s); "+
			"in System Settings > Privacy & Security > Local Network, allow agent-mail or the app that started it, and run 'agent-mail restart'; "+
			"if it is allowed already, check that the server's machine is on", server, cause)
	case refused.Code != 0:
		what, wayOut := refused.words()
		return fmt.Errorf("%s %s (%s); %s", server, what, strings.ReplaceAll(refused.Description, "; ", ", "), wayOut)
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
	case errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, natsgo.ErrNoResponders) || errors.Is(err, jetstream.ErrNoHeartbeat):
		return fmt.Errorf("%s %s (%s); %s", server, noLeader, cause, awaitLeader)
	case errors.Is(err, context.DeadlineExceeded) && !isUnreachable(err):
		return fmt.Errorf("JetStream at %s does not answer in time; check the network and, on a cluster, that most of its nodes run", server)
	}
	return fmt.Errorf("cannot reach %s (%s); check that the server runs, and that the URL is right", server, cause)
}
