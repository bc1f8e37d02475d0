package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// operationHeader marks a bucket's message as a deletion.
const operationHeader = "KV-Operation"

func keySubject(bucket, key string) string { return "$KV." + bucket + "." + key }

// A value is a key's latest state. One that was never written has revision zero.
type value struct {
	data     []byte
	revision uint64
	deleted  bool
}

// latest reads a key from its stream's leader. A bucket's Get may be answered by
// a replica that is behind, and would show a freed lease or name as still taken.
func (s *server) latest(ctx context.Context, bucket, key string) (value, error) {
	js, err := s.conn.JetStream() // only the older API lets us choose
	if err != nil {
		return value{}, err
	}
	msg, err := lookUp(ctx, keySubject(bucket, key), func(ctx context.Context, subject string) (*natsgo.RawStreamMsg, error) {
		return js.GetLastMsg(bucketStream(bucket), subject, natsgo.Context(ctx))
	})
	if errors.Is(err, natsgo.ErrMsgNotFound) {
		return value{deleted: true}, nil
	} else if err != nil {
		return value{}, err
	}
	return value{msg.Data, msg.Sequence, msg.Header.Get(operationHeader) != ""}, nil
}

// swap writes a key of the claims bucket, or with no data deletes it, if it is still at a revision.
func (s *server) swap(ctx context.Context, key string, data []byte, revision uint64) (uint64, error) {
	msg := natsgo.NewMsg(keySubject(claimsBucket, key))
	if msg.Data = data; data == nil {
		msg.Header.Set(operationHeader, "DEL")
	}
	options := []jetstream.PublishOpt{jetstream.WithExpectLastSequencePerSubject(revision)}
	// A 2.9 cluster may compare the revision before it has ordered the writes, so that
	// two rivals both pass. It looks for repeated ids afterwards, so rivals share one.
	if revision > 0 && s.conn.ConnectedClusterName() != "" && strings.HasPrefix(s.conn.ConnectedServerVersion(), "2.9.") {
		options = append(options, jetstream.WithMsgID(fmt.Sprint(key, "@", revision)))
	}
	ack, err := s.js.PublishMsg(ctx, msg, options...)
	if err != nil {
		return 0, err
	}
	if ack.Duplicate {
		return 0, jetstream.ErrKeyExists
	}
	return ack.Sequence, nil
}

// release deletes a lease, unless it has changed since a revision.
func (s *server) release(ctx context.Context, key string, revision uint64) error {
	_, err := s.swap(ctx, key, nil, revision)
	return ignoreRace(err)
}
