package nats

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/daemon/api"
)

const (
	aliveSuffix  = ".alive"
	reportSuffix = ".report"
	// redeliverAfter is how long a parcel waits for a daemon that died while it had it.
	redeliverAfter = 5 * time.Second
)

// An alive is a machine's sign of life.
type alive struct {
	// ID tells two machines that chose one name apart.
	ID      string `json:"id"`
	Version string `json:"version"`
	// Queue is when its consumer was made.
	Queue string `json:"queue,omitzero"`
}

// identity returns this store's id, making one the first time.
func identity(ctx context.Context, store api.Service) (string, error) {
	const key = "nats.id"
	notes, err := api.GetNotes.Call(ctx, store, api.Caller{}, api.GetNotesRequest{Keys: []string{key}})
	if err != nil || notes[key] != "" {
		return notes[key], err
	}
	notes = map[string]string{key: rand.Text()}
	_, err = api.PutNotes.Call(ctx, store, api.Caller{}, api.PutNotesRequest{Notes: notes})
	return notes[key], err
}

func nameTaken(name string) error {
	return api.Errorf(api.NameTaken,
		"another machine is linked as %s; link with another --name or, if that machine is gone, run 'agent-mail machines link' with --replace", name)
}

// idOf returns who has a name, or "" if it is free.
func (s *server) idOf(ctx context.Context, name string) (string, error) {
	sign, err := s.latest(ctx, machinesBucket, name+aliveSuffix)
	if err != nil || sign.deleted {
		return "", err
	}
	var known alive
	if json.Unmarshal(sign.data, &known) != nil || known.ID == "" {
		return "", s.machines.Delete(ctx, name+aliveSuffix, jetstream.LastRevision(sign.revision))
	}
	return known.ID, nil
}

// join takes a name, and returns its queue.
func (s *server) join(ctx context.Context, name string, me alive) (jetstream.Consumer, error) {
	id, err := s.idOf(ctx, name)
	if err == nil && id == "" {
		_, err = s.machines.Create(ctx, name+aliveSuffix, encode(me))
	}
	if errors.Is(err, jetstream.ErrKeyExists) || (id != "" && id != me.ID) {
		return nil, nameTaken(name)
	} else if err != nil {
		return nil, err
	}
	inbox, err := lookUp(ctx, name, s.mail.Consumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		// With one parcel out at a time, one that is sent again cannot fall behind a later one.
		return s.mail.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: name, FilterSubject: subjects + name + ".*", AckPolicy: jetstream.AckExplicitPolicy, AckWait: redeliverAfter, MaxAckPending: 1,
		})
	}
	return inbox, err
}
