package nats

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// replicas is the fewest that outlast the loss of a node.
const replicas = 3

// Where an account requires sizes, our streams share a budget within these bounds, in sixteenths.
const (
	largestBudget  = 512 << 20
	smallestBudget = 256 << 10
)

// A holding is one of our streams, or the stream behind a bucket.
type holding struct {
	name string
	// prefix starts a stream's subjects. A bucket has none.
	prefix    string
	retention jetstream.RetentionPolicy
	share     int64
}

func holdings() []holding {
	return []holding{
		{name: mailStream, prefix: subjects, retention: jetstream.WorkQueuePolicy, share: 7},
		{name: bulkStream, prefix: bulkSubjects, retention: jetstream.LimitsPolicy, share: 7},
		{name: machinesBucket, share: 1},
		{name: claimsBucket, share: 1},
	}
}

func bucketStream(bucket string) string { return "KV_" + bucket }

func (h holding) stream() string {
	if h.prefix == "" {
		return bucketStream(h.name)
	}
	return h.name
}

// prepare makes what is missing, and leaves the limits of the rest to the server's owner.
func (s *server) prepare(ctx context.Context) (err error) {
	if s.js, err = jetstream.New(s.conn, jetstream.WithDefaultTimeout(patience)); err != nil {
		return err
	}
	if s.account, err = lookUp(ctx, "", func(ctx context.Context, _ string) (*jetstream.AccountInfo, error) {
		return s.js.AccountInfo(ctx)
	}); err != nil {
		return err
	}
	s.streams = map[string]jetstream.Stream{}
	ceiling := int64(largestBudget)
	for _, h := range holdings() {
		stream, err := lookUp(ctx, h.stream(), s.js.Stream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			if ceiling, err = s.create(ctx, h, ceiling); err == nil {
				stream, err = lookUp(ctx, h.stream(), s.js.Stream)
			}
		}
		if err != nil {
			return err
		}
		s.streams[h.name] = stream
	}
	s.mail, s.bulk = s.streams[mailStream], s.streams[bulkStream]
	if s.machines, err = lookUp(ctx, machinesBucket, s.js.KeyValue); err != nil {
		return err
	}
	s.claims, err = lookUp(ctx, claimsBucket, s.js.KeyValue)
	return err
}

// create asks for replicas and then settles for one, since a client cannot see how many nodes
// have JetStream. Nor can it see their disks, so it returns the budget that turned out to fit.
func (s *server) create(ctx context.Context, h holding, ceiling int64) (budget int64, err error) {
	var refused error
	for _, copies := range []int{replicas, 1} {
		for budget = s.budget(copies, ceiling); ; budget /= 4 {
			size := s.size(h, copies, budget)
			err = s.createAs(ctx, h, copies, size)
			if size == 0 || budget/4 < smallestBudget || !refusalIn(err).isForRoom() {
				break
			}
		}
		switch {
		case err == nil || errors.Is(err, jetstream.ErrStreamNameAlreadyInUse): // another machine was quicker
			return budget, nil
		case !isRefusal(err):
			return 0, err
		case refused == nil || refusalIn(err).ErrorCode != codeNoTier: // an account may have no tier but R3
			refused = err
		}
	}
	return 0, refused
}

func (s *server) createAs(ctx context.Context, h holding, copies int, size int64) (err error) {
	if h.prefix == "" {
		_, err = s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: h.name, Replicas: copies, MaxBytes: size})
		return err
	}
	_, err = s.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: h.name, Subjects: []string{h.prefix + "*.*"}, Retention: h.retention, Discard: jetstream.DiscardNew, Replicas: copies, MaxBytes: size,
	})
	return err
}

// tier is the account's limits for streams with so many replicas.
func (s *server) tier(copies int) jetstream.Tier {
	if tier, ok := s.account.Tiers[fmt.Sprint("R", copies)]; ok {
		return tier
	}
	return s.account.Tier
}

// budget leaves half of the account's free room to others, since a size is set aside whether or not it is used.
func (s *server) budget(copies int, ceiling int64) int64 {
	tier := s.tier(copies)
	if tier.Limits.MaxStore <= 0 {
		return ceiling
	}
	ours := (tier.Limits.MaxStore - int64(max(tier.Store, tier.ReservedStore))) / 2
	if copies > 1 || s.conn.ConnectedClusterName() != "" { // one replica may become three
		ours /= replicas
	}
	return max(min(ours, ceiling), smallestBudget)
}

// size is a stream's max_bytes, or zero if the account lets it do without.
func (s *server) size(h holding, copies int, budget int64) int64 {
	limits, size := s.tier(copies).Limits, budget/16*h.share
	switch {
	case !limits.MaxBytesRequired:
		return 0
	case limits.StoreMaxStreamBytes > 0:
		return min(size, limits.StoreMaxStreamBytes)
	}
	return size
}
