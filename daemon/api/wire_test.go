package api

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// An echo passes a request through the wire, and keeps the arguments that come out.
type echo[Req any] struct {
	head []byte
	got  Req
}

func (e *echo[Req]) Do(_ context.Context, req Request) (json.RawMessage, error) {
	pieces, _, err := req.Encode()
	if err != nil {
		return nil, err
	}
	e.head = pieces[0]
	if req, err = ReadRequest(bytes.NewReader(bytes.Join(pieces, nil))); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(req.Args, &e.got); err != nil {
		return nil, err
	}
	return []byte("{}"), req.Attach(&e.got)
}

func wantCarried[Req any](t *testing.T, build func([]File) Req) {
	t.Helper()
	for size, inline := range map[int]bool{mostInline - 2: true, mostInline - 1: false} {
		files := func() []File {
			return []File{{"a", bytes.Repeat([]byte("\n"), size)}, {"empty", []byte{}}, {"b", []byte{0, 255}}}
		}
		sent, wire := build(files()), &echo[Req]{}
		if _, err := (Op[Req, None]{}).Call(t.Context(), wire, Caller{}, sent); err != nil {
			t.Fatal(err)
		}
		if want := build(files()); !reflect.DeepEqual(wire.got, want) || !reflect.DeepEqual(sent, want) {
			t.Errorf("a %T with %d bytes was changed, on the way or in its sender's hands", sent, size)
		}
		if len(wire.head) > size != inline || bytes.Contains(wire.head, []byte("sizes")) == inline {
			t.Errorf("a %T with %d bytes has %d of JSON", sent, size, len(wire.head))
		}
	}
}

func TestLargeFilesTravelBesideTheJSON(t *testing.T) {
	wantCarried(t, func(files []File) SendRequest { return SendRequest{Attachments: files} })
	wantCarried(t, func(files []File) Records {
		return Records{Messages: []MessageRecord{{Files: files[:1]}, {}, {Files: files[1:]}}}
	})
	wantCarried(t, func(files []File) Parcel { return Parcel{Items: []Item{{}, {Letter: &Letter{Files: files}}}} })
}

func TestContentsThatDoNotAddUpAreRefused(t *testing.T) {
	for _, text := range []string{`{"sizes":[-1]}`, `{"sizes":[9223372036854775807]}`, `{"sizes":[2,2]}abc`, `{"sizes":[1]}`} {
		if _, err := ReadRequest(strings.NewReader(text)); err == nil {
			t.Errorf("%s was read", text)
		}
	}
	for _, args := range []any{&SendRequest{}, &None{}} {
		if err := (Request{Contents: [][]byte{{1}}}).Attach(args); !Is(err, InvalidArgument) {
			t.Errorf("content for no file of a %T: %v", args, err)
		}
	}
}
