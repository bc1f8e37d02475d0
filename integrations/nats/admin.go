package nats

import (
	"context"
	"errors"
	"log/slog"
	"math"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// An Admin is a connection for the commands that link and unlink.
type Admin struct {
	settings configs.Settings
	way      route
	server   *server
}

// Connect checks the server, and makes the stream and buckets if they are missing.
func Connect(ctx context.Context, s configs.Settings, store api.Service) (*Admin, error) {
	ctx, end := context.WithCancelCause(ctx)
	way := routeTo(ctx, s, store)
	server, err := dial(ctx, way, slog.New(slog.DiscardHandler), end)
	if err != nil {
		end(nil)
		return nil, explain(s, err)
	}
	return &Admin{s, way, server}, nil
}

// Close ends the connection.
func (a *Admin) Close() { a.server.conn.Close() }

// Join takes this machine's name. With replace, it takes it from another, with the mail that waits for that.
func (a *Admin) Join(ctx context.Context, store api.Service, version string, replace bool) error {
	id, err := identity(ctx, store)
	me := alive{ID: id, Version: version}
	if err == nil && replace {
		_, err = a.server.machines.Put(ctx, a.settings.Machine()+aliveSuffix, encode(me))
	}
	if err == nil {
		_, err = a.server.join(ctx, a.settings.Machine(), me)
	}
	return explain(a.settings, err)
}

// Replicate gives streams that have one replica more of them, on a cluster. The link works even if it fails.
func (a *Admin) Replicate(ctx context.Context) error {
	if !a.server.lacksReplicas() {
		return nil
	}
	return addReplicas(ctx, a.way)
}

// A Member is what the server has of one machine.
type Member struct {
	// Known is true if the name is taken, and Ours if by this store.
	Known, Ours bool
	// Waiting counts the parcels that it has yet to fetch.
	Waiting uint64
}

// Member looks a machine up.
func (a *Admin) Member(ctx context.Context, store api.Service, name string) (m Member, err error) {
	ours, errOurs := identity(ctx, store)
	id, errID := a.server.idOf(ctx, name)
	inbox, errInbox := lookUp(ctx, name, a.server.mail.Consumer)
	if errInbox == nil {
		m.Waiting = inbox.CachedInfo().NumPending + uint64(inbox.CachedInfo().NumAckPending)
	} else if errors.Is(errInbox, jetstream.ErrConsumerNotFound) {
		errInbox = nil
	}
	if err := errors.Join(errOurs, errID, errInbox); err != nil {
		return m, explain(a.settings, err)
	}
	m.Known, m.Ours = id != "", id == ours
	return m, nil
}

// Remove takes a machine's name, leases and waiting mail off the server. After
// the last machine it deletes the stream and buckets too, and says so.
func (a *Admin) Remove(ctx context.Context, name string) (last bool, err error) {
	s := a.server
	err = errors.Join(s.removeLeases(ctx, name), s.mail.Purge(ctx, jetstream.WithPurgeSubject(subjects+name+".*")),
		s.discardThrough(ctx, bulkSubject("*", name), math.MaxUint64), s.discardThrough(ctx, bulkSubject(name, everyone), math.MaxUint64))
	if gone := s.mail.DeleteConsumer(ctx, name); !errors.Is(gone, jetstream.ErrConsumerNotFound) {
		err = errors.Join(err, gone)
	}
	if err = errors.Join(err, s.machines.Delete(ctx, name+reportSuffix), s.machines.Delete(ctx, name+aliveSuffix)); err != nil {
		return false, explain(a.settings, err)
	}
	if _, err := s.machines.Keys(ctx); !errors.Is(err, jetstream.ErrNoKeysFound) {
		return false, explain(a.settings, err)
	}
	return true, explain(a.settings, errors.Join(s.js.DeleteStream(ctx, mailStream), s.js.DeleteKeyValue(ctx, machinesBucket),
		s.js.DeleteKeyValue(ctx, claimsBucket), s.js.DeleteStream(ctx, bulkStream)))
}

func (s *server) removeLeases(ctx context.Context, machine string) error {
	watcher, err := s.claims.Watch(ctx, leasePrefix+"*", jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Stop() }() // the connection is about to close
	return catchUp(ctx, watcher, func(entry jetstream.KeyValueEntry) error {
		if held := readLease(entry); held.lease != nil && held.lease.Machine == machine {
			return s.release(ctx, entry.Key(), entry.Revision())
		}
		return nil
	})
}
