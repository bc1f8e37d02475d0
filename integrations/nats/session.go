package nats

import (
	"context"
	"errors"
	"sync"
	"time"

	"agentmail/daemon/api"
)

// A session is one connection to the server.
type session struct {
	*Link
	*server
	store         api.Service
	me, id, queue string
	leases        leaseCache
	// dirty has a value while something may be worth telling the others.
	dirty chan struct{}
}

func (l *Link) runSession(ctx context.Context, store api.Service) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s := &session{Link: l, store: store, me: l.settings.Machine(), dirty: make(chan struct{}, 1)}
	// Even with the server out of reach, the engine must know which projects are shared.
	_, err := api.DescribeMachine.Call(ctx, store, api.Caller{}, api.DescribeRequest{Refresh: true})
	if err != nil {
		return err
	}
	way := routeTo(ctx, l.settings, store)
	if s.server, err = dial(ctx, way, l.log, end); err != nil {
		return err
	}
	defer s.conn.Close()
	parts, err := s.start(ctx, way)
	if err != nil {
		return err
	}

	l.mu.Lock()
	clear(l.problems)
	l.mu.Unlock()
	l.log.Info("linked", "server", l.settings.NATSServer(), "machine", s.me)
	l.session.Store(s)
	var running sync.WaitGroup
	for name, step := range parts {
		running.Go(func() { end(s.repeat(ctx, name, step)) })
	}
	<-ctx.Done()
	l.session.Store(nil)
	running.Wait()
	return context.Cause(ctx)
}

// A step is one round of one part's work.
type step func(context.Context) error

// start catches up with the server, and returns the parts that then keep up with it.
func (s *session) start(ctx context.Context, way route) (parts map[string]step, err error) {
	if s.id, err = identity(ctx, s.store); err != nil {
		return nil, err
	}
	inbox, err := s.join(ctx, s.me, alive{ID: s.id, Version: s.version})
	if err != nil {
		return nil, err
	}
	s.queue = inbox.CachedInfo().Created.UTC().Format(time.RFC3339Nano)
	if err := s.recoverFromLoss(ctx); err != nil {
		return nil, err
	}
	parts = map[string]step{"events": s.followEvents(), "report": s.reporter(), "sending": s.sender()}
	if way.nodes, err = s.rememberNodes(ctx, way.nodes); err != nil {
		return nil, err
	}
	if s.conn.ConnectedClusterName() != "" {
		parts["nodes"] = s.followNodes(way.nodes)
	}
	if s.lacksReplicas() {
		parts["replicas"] = s.replicator(way)
	}
	if parts["machines"], err = s.watchMachines(ctx); err != nil {
		return nil, err
	}
	if parts["leases"], err = s.watchLeases(ctx); err != nil {
		return nil, err
	}
	if parts["receiving"], err = s.receiver(ctx, inbox); err != nil {
		return nil, err
	}
	return parts, nil
}

// recoverFromLoss notices a server that has lost its data. It sends again the mail
// that waited there, and puts back the leases of machines that may be asleep.
func (s *session) recoverFromLoss(ctx context.Context) error {
	const key = "nats.stream"
	created := s.mail.CachedInfo().Created.UTC().Format(time.RFC3339Nano)
	notes, err := api.GetNotes.Call(ctx, s.store, api.Caller{}, api.GetNotesRequest{Keys: []string{key}})
	if err != nil || notes[key] == created {
		return err
	}
	known, err := api.DescribeMachine.Call(ctx, s.store, api.Caller{}, api.DescribeRequest{})
	for _, lease := range known.Others {
		if _, failed := s.swap(ctx, leaseKey(lease.LinkedClaim), encode(lease), 0); err == nil {
			err = ignoreRace(failed)
		}
	}
	if err == nil {
		_, err = api.Requeue.Call(ctx, s.store, api.Caller{}, "")
	}
	if err == nil {
		_, err = api.PutNotes.Call(ctx, s.store, api.Caller{}, api.PutNotesRequest{Notes: map[string]string{key: created}})
	}
	return err
}

// repeat runs a step until the session has to end. A refusal by the server or
// the store holds up only that part: a full server must still be emptied.
func (s *session) repeat(ctx context.Context, part string, run step) (err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = api.Errorf(api.Internal, "the link hit a bug in %s (%v); please report it", part, raised)
		}
	}()
	for retry := firstRetry; ; {
		err := run(ctx)
		_, ofStore := errors.AsType[*api.Error](err)
		if ctx.Err() != nil || (err != nil && !ofStore && !isRefusal(err)) {
			return err
		}
		s.report(part, err)
		if err == nil {
			retry = firstRetry
		} else {
			api.Pause(ctx, retry)
			retry = min(2*retry, slowestRetry)
		}
	}
}

// skip logs the records from a machine that were left out.
func (s *session) skip(from string, reasons ...string) {
	const most = 10
	for _, reason := range reasons[:min(len(reasons), most)] {
		s.log.Warn("skipped a record from the link", "from", from, "reason", reason)
	}
	if len(reasons) > most {
		s.log.Warn("skipped more records from the link", "from", from, "count", len(reasons)-most)
	}
}
