package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// catchUp hands over a watcher's first values.
func catchUp(ctx context.Context, watcher jetstream.KeyWatcher, handle func(jetstream.KeyValueEntry) error) error {
	for {
		entry, err := nextEntry(ctx, watcher, time.After(patience))
		if err == nil && entry != nil {
			err = handle(entry)
		}
		if err != nil || entry == nil {
			return err
		}
	}
}

// nextEntry is nil once, at the end of the first values.
func nextEntry(ctx context.Context, watcher jetstream.KeyWatcher, deadline <-chan time.Time) (jetstream.KeyValueEntry, error) {
	select {
	case entry, open := <-watcher.Updates():
		if !open {
			return nil, natsgo.ErrConnectionClosed
		}
		return entry, nil
	case <-deadline:
		return nil, natsgo.ErrTimeout
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// watchMachines hears what the server has of the others, and returns the step that hears what comes next.
func (s *session) watchMachines(ctx context.Context) (step, error) {
	watcher, err := s.machines.WatchAll(ctx)
	if err != nil {
		return nil, err
	}
	err = catchUp(ctx, watcher, func(entry jetstream.KeyValueEntry) error { return s.hear(ctx, entry, time.Since(entry.Created())) })
	var entry jetstream.KeyValueEntry // it stays until it has been stored
	return func(ctx context.Context) (err error) {
		if entry == nil {
			entry, err = nextEntry(ctx, watcher, nil)
			if entry == nil {
				return err
			}
		}
		// Our own clock times what we see arrive, so the server's need not agree with it.
		if err = s.hear(ctx, entry, 0); err == nil {
			entry = nil
		}
		return err
	}, err
}

var errDisplaced = errors.New("this machine's name was removed or taken")

func (s *session) hear(ctx context.Context, entry jetstream.KeyValueEntry, age time.Duration) (err error) {
	name, _, _ := strings.Cut(entry.Key(), ".")
	news, deleted := api.Heard{Machine: name}, entry.Operation() != jetstream.KeyValuePut
	var sign alive
	switch isAlive := entry.Key() == name+aliveSuffix; {
	case isAlive && deleted:
		news.Left = true
	case isAlive && json.Unmarshal(entry.Value(), &sign) == nil:
		news.Version, news.Queue, news.Age = sign.Version, sign.Queue, &age
	case deleted || name == s.me || !configs.IsMachineName(name):
		return nil
	case entry.Key() == name+reportSuffix:
		news.Report, err = s.readReport(ctx, name, entry.Value())
	default:
		err = fmt.Errorf("%w: the key %.80q", errMalformed, entry.Key())
	}
	if name == s.me {
		if sign.ID != s.id {
			return errDisplaced // the next session finds out which
		}
		return nil
	}
	var skipped []string
	if err == nil {
		skipped, err = api.HearMachine.Call(ctx, s.store, api.Caller{}, news)
		if isOurFault(ctx, err) {
			err = errors.Join(errMalformed, err)
		}
	}
	if errors.Is(err, errMalformed) {
		skipped, err = []string{err.Error()}, nil
	}
	s.skip(name, skipped...)
	return err
}

func (s *session) readReport(ctx context.Context, machine string, data []byte) (*api.Report, error) {
	data, _, err := s.unpack(ctx, bulkSubject(machine, everyone), data)
	if err != nil {
		return nil, err
	}
	var loose struct {
		Agents, Claims []json.RawMessage
		Slack          bool
	}
	if err := json.Unmarshal(data, &loose); err != nil {
		return nil, fmt.Errorf("%w: it is not a report", errMalformed)
	}
	return &api.Report{
		Agents: decodeEach[api.LinkedAgent](s, machine, loose.Agents), Claims: decodeEach[api.LinkedClaim](s, machine, loose.Claims), Slack: loose.Slack,
	}, nil
}
