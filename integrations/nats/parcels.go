package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// A parcel leaves the outbox once the server has it, and leaves the server once
// the other store has it. A crash between the two steps sends it again, and the
// store knows what it has already.

// A wrapping is a parcel as it is sent. Its items are read one by one, so that a bad one loses no other.
type wrapping[Item any] struct {
	Items []Item `json:"items"`
}

// A setback is a machine whose next parcel the server has refused. The others' mail goes on meanwhile.
type setback struct {
	until time.Time
	pause time.Duration
}

// sender returns the step that sends the head of the outbox.
func (s *session) sender() step {
	setbacks := map[string]setback{}
	return func(ctx context.Context) error {
		req, wait := api.OutgoingRequest{Budget: min(s.room()/2, 512<<10)}, time.Hour
		for machine, b := range setbacks {
			if left := time.Until(b.until); left > 0 {
				req.Except, wait = append(req.Except, machine), min(wait, left)
			} else {
				req.Budget, wait = 0, 0 // one item may fit where several did not
			}
		}
		out, err := api.Await(ctx, api.Outgoing, s.store, api.Caller{}, req, wait)
		if err != nil {
			return err
		}
		if !out.Ready() {
			maps.DeleteFunc(setbacks, func(machine string, _ setback) bool {
				nothingLeft := !slices.Contains(req.Except, machine)
				if nothingLeft {
					s.report("sending to "+machine, nil)
				}
				return nothingLeft
			})
			return nil
		}
		if err = s.send(ctx, out); err != nil && !isRefusal(err) {
			return err
		}
		s.report("sending to "+out.Machine, err)
		if err == nil {
			delete(setbacks, out.Machine)
		} else {
			pause := min(max(2*setbacks[out.Machine].pause, firstRetry), slowestRetry)
			setbacks[out.Machine] = setback{time.Now().Add(pause), pause}
		}
		return nil
	}
}

func (s *session) send(ctx context.Context, out api.Outbound) (err error) {
	done := api.Dispatched{Machine: out.Machine, Through: out.Through}
	data := encode(wrapping[api.Item]{out.Items})
	if len(out.Items) > 0 {
		err = s.publish(ctx, out.Machine, data)
	}
	// One large message that the server has no room for must not hold up the rest for good.
	if refusalIn(err).isForRoom() && len(data) > s.room() && len(out.Items) == 1 {
		s.log.Warn("the server has no room for a message", "to", out.Machine, "bytes", len(data), "error", err)
		done.Refusal, err = "too large for the room left at the NATS server", nil
	}
	if err == nil {
		_, err = api.Dispatch.Call(ctx, s.store, api.Caller{}, done)
	}
	return err
}

func (s *session) publish(ctx context.Context, to string, data []byte) error {
	_, err := s.pack(ctx, bulkSubject(s.me, to), data, func(data []byte) error {
		_, err := s.js.Publish(ctx, subjects+to+"."+s.me, data)
		return err
	})
	return err
}

// receiver returns the step that stores the next parcel.
func (s *session) receiver(ctx context.Context, inbox jetstream.Consumer) (step, error) {
	incoming, err := inbox.Messages(jetstream.PullMaxMessages(8))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, incoming.Stop)
	var msg jetstream.Msg // it stays until it has been stored
	var stored uint64
	return func(ctx context.Context) (err error) {
		if msg == nil {
			if msg, err = incoming.Next(); err != nil {
				return err
			}
		}
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		// The subject says who sent it, since that is what a server can be told to enforce.
		from := strings.TrimPrefix(msg.Subject(), subjects+s.me+".")
		var pieces []uint64
		if meta.Sequence.Stream != stored { // the server sends a parcel again if it takes us long
			if pieces, err = s.receive(ctx, from, msg.Data()); err != nil {
				return err
			}
		}
		done := msg
		msg, stored = nil, meta.Sequence.Stream
		if len(pieces) == 0 {
			return done.Ack()
		}
		if err := done.DoubleAck(ctx); err != nil {
			return err
		}
		return errors.Join(s.discard(ctx, pieces), s.discardThrough(ctx, bulkSubject(from, s.me), pieces[0]))
	}, nil
}

// receive stores a parcel, and returns the pieces that it came in, if any.
func (s *session) receive(ctx context.Context, from string, data []byte) (pieces []uint64, err error) {
	if !configs.IsMachineName(from) {
		s.skip(from, "that is not another machine's name")
		return nil, nil
	}
	parcel := api.Parcel{Machine: from}
	data, pieces, err = s.unpack(ctx, bulkSubject(from, s.me), data)
	var wrapped wrapping[json.RawMessage]
	if err == nil && (json.Unmarshal(data, &wrapped) != nil || len(wrapped.Items) == 0 || len(wrapped.Items) > api.MaxParcelItems) {
		err = fmt.Errorf("%w: it is not a parcel of 1 to %d items", errMalformed, api.MaxParcelItems)
	}
	if errors.Is(err, errMalformed) {
		s.skip(parcel.Machine, err.Error())
		return pieces, nil
	} else if err != nil {
		return nil, err
	}
	parcel.Items = decodeEach[api.Item](s, parcel.Machine, wrapped.Items)
	return pieces, s.deliver(ctx, parcel)
}

func decodeEach[T any](s *session, from string, encoded []json.RawMessage) (records []T) {
	var reasons []string
	for _, data := range encoded {
		var record T
		if err := json.Unmarshal(data, &record); err != nil {
			reasons = append(reasons, fmt.Sprintf("%.200s", err))
		} else {
			records = append(records, record)
		}
	}
	s.skip(from, reasons...)
	return records
}

// deliver skips an item that trips the engine, or that would block every parcel after it.
func (s *session) deliver(ctx context.Context, parcel api.Parcel) error {
	skipped, err := api.Receive.Call(ctx, s.store, api.Caller{}, parcel)
	switch {
	case !isOurFault(ctx, err):
		s.skip(parcel.Machine, skipped...)
		return err
	case len(parcel.Items) == 1:
		s.skip(parcel.Machine, err.Error())
		return nil
	}
	for i := range parcel.Items {
		if err := s.deliver(ctx, api.Parcel{Machine: parcel.Machine, Items: parcel.Items[i : i+1]}); err != nil {
			return err
		}
	}
	return nil
}

// isOurFault reports whether a record has met a bug, so that trying again is no use.
func isOurFault(ctx context.Context, err error) bool {
	return ctx.Err() == nil && (api.Is(err, api.Internal) || api.Is(err, api.InvalidArgument))
}
