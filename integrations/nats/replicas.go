package nats

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// lacksReplicas reports whether a stream would go offline with one node of a cluster.
func lacksReplicas(stream jetstream.Stream) bool {
	info := stream.CachedInfo()
	return info.Config.Replicas == 1 && info.Cluster != nil && info.Cluster.Name != ""
}

// replicate raises each stream that has one replica. Its consumers follow.
func (s *server) replicate(ctx context.Context) error {
	for _, h := range holdings() {
		if !lacksReplicas(s.streams[h.name]) {
			continue
		}
		info := s.streams[h.name].CachedInfo()
		config := info.Config
		config.Replicas = replicas
		// The account may have come to require a size. One that is below the contents would drop mail.
		if size := s.size(h, replicas, s.budget(replicas, largestBudget)); config.MaxBytes <= 0 && size > 2*int64(info.State.Bytes) {
			config.MaxBytes = size
		}
		if _, err := s.js.UpdateStream(ctx, config); err != nil && refusalIn(err).ErrorCode != codeNotClustered {
			return err
		}
	}
	return nil
}

// addReplicas has a connection of its own, since a request that we are not permitted ends one.
func addReplicas(ctx context.Context, way route) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s, err := dial(ctx, way, slog.New(slog.DiscardHandler), end)
	if err == nil {
		defer s.conn.Close()
		if err = s.replicate(ctx); err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	return unreplicated(way.settings, err)
}

func unreplicated(s configs.Settings, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("our streams have one replica, and so stop with its node: %w", explain(s, err))
}

func (s *server) lacksReplicas() bool {
	return slices.ContainsFunc(holdings(), func(h holding) bool { return lacksReplicas(s.streams[h.name]) })
}

// replicator returns the step that tries for replicas until we have them. The link works without, so a failure is only logged.
func (s *session) replicator(way route) step {
	pause, logged := api.ReportEvery, ""
	return func(ctx context.Context) error {
		err := addReplicas(ctx, way)
		if err == nil {
			<-ctx.Done()
		} else if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			s.log.Warn("the link is not replicated", "error", logged)
		}
		api.Pause(ctx, pause)
		pause = min(2*pause, time.Hour)
		return nil
	}
}
