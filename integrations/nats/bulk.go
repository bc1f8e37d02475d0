package nats

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"agentmail/daemon/api"
)

// What is too large for one message goes in pieces to a stream of its own, and
// the message says where they are. JetStream's object store would do this, but it
// deletes by purging a subject, and a 2.9 server then never gets the room back.

// A reference is such a message: the pieces are those of one subject from First to Last.
type reference struct {
	First uint64 `json:"first_piece"`
	Last  uint64 `json:"last_piece"`
}

// errMalformed marks a record that no second try would mend.
var errMalformed = errors.New("malformed")

func bulkSubject(from, to string) string { return bulkSubjects + from + "." + to }

// everyone stands for the recipient of a report. No machine can have the name.
const everyone = "_"

func encode[T any](record T) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(record) // our records hold only text, numbers and bytes
	return data.Bytes()
}

// room is the size of the largest message that the server takes, less its headers.
func (s *server) room() int {
	room := int(s.conn.MaxPayload())
	for _, stream := range []jetstream.Stream{s.mail, s.bulk} {
		if limit := int(stream.CachedInfo().Config.MaxMsgSize); limit > 0 {
			room = min(room, limit)
		}
	}
	return max(room-256, 256)
}

// pack hands put the data if that fits in a message, and otherwise a reference to its pieces.
func (s *server) pack(ctx context.Context, subject string, data []byte, put func([]byte) error) (ref reference, err error) {
	if len(data) <= s.room() {
		return ref, put(data)
	}
	var stored []uint64
	for piece := range slices.Chunk(data, min(s.room(), 256<<10)) {
		var ack *jetstream.PubAck
		if ack, err = s.js.Publish(ctx, subject, piece); err != nil {
			break
		}
		stored = append(stored, ack.Sequence)
	}
	if err == nil {
		ref = reference{stored[0], stored[len(stored)-1]}
		err = put(encode(ref))
	}
	// After any other failure the reference may have arrived. If not, the next pieces take these with them.
	if isRefusal(err) {
		err = errors.Join(err, s.discard(ctx, stored))
	}
	return ref, err
}

// unpack undoes that, and also returns the pieces that it read.
func (s *server) unpack(ctx context.Context, subject string, data []byte) (whole []byte, pieces []uint64, err error) {
	var ref reference
	if !bytes.HasPrefix(data, []byte(`{"first_piece"`)) || json.Unmarshal(data, &ref) != nil {
		return data, nil, nil
	}
	err = s.eachPiece(ctx, subject, ref, func(piece *jetstream.RawStreamMsg) error {
		whole, pieces = append(whole, piece.Data...), append(pieces, piece.Sequence)
		if len(whole) > api.MaxRequest {
			return fmt.Errorf("%w: its pieces are over the limit of one message", errMalformed)
		}
		return nil
	})
	if err == nil && (len(pieces) == 0 || pieces[0] != ref.First || pieces[len(pieces)-1] != ref.Last) {
		err = fmt.Errorf("%w: its pieces are missing", errMalformed)
	}
	return whole, pieces, err
}

func (s *server) eachPiece(ctx context.Context, subject string, among reference, visit func(*jetstream.RawStreamMsg) error) error {
	for next := max(among.First, 1); next <= among.Last; {
		piece, err := s.bulk.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) || (err == nil && piece.Sequence > among.Last) {
			return nil
		}
		if err == nil {
			next, err = piece.Sequence+1, visit(piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) discard(ctx context.Context, pieces []uint64) error {
	for _, piece := range pieces {
		// The server's refusal means that the piece is gone already.
		if err := s.bulk.DeleteMsg(ctx, piece); err != nil && !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			return err
		}
	}
	return nil
}

// discardThrough deletes a subject's pieces up to a place, such as those of a sender that died half-way.
func (s *server) discardThrough(ctx context.Context, subject string, last uint64) error {
	return s.eachPiece(ctx, subject, reference{Last: last}, func(piece *jetstream.RawStreamMsg) error {
		return s.discard(ctx, []uint64{piece.Sequence})
	})
}
