package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"agentmail/daemon/api"
)

const (
	mostStreams = 64
	heartbeat   = 15 * time.Second
	// streamWrite is how long a reader may leave us waiting. It resumes from its last id.
	streamWrite = 10 * time.Second
)

// streamEvents serves the event log as Server-Sent Events.
func (s *Server) streamEvents(w http.ResponseWriter, r *Request) error {
	after := int64(-1)
	if text := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after")); text != "" {
		var err error
		if after, err = strconv.ParseInt(text, 10, 64); err != nil || after < 0 {
			return api.Errorf(api.InvalidArgument, "%.40q is not an event's id; give the last one that you had, or none", text)
		}
	}
	defer s.streams.Add(-1)
	if s.streams.Add(1) > mostStreams {
		return &api.Error{Code: api.RateLimited, RetryAfterSeconds: 10, Message: fmt.Sprintf("%d streams are open, which is the limit; close one", mostStreams)}
	}
	ctx, cancel := untilClosing(r.Context())
	defer cancel()
	batch, err := api.Events.Call(ctx, s.service, r.Caller(), api.EventsRequest{After: after})
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Time{}) // at worst the stream ends early, and is resumed
	// A reader that hangs up at once must know where to resume, too.
	opening := "retry: 1000\n"
	if after < 0 {
		after, opening = batch.Latest, opening+fmt.Sprintf("id: %d\n", batch.Latest)
	}
	for text := bytes.NewBufferString(opening + "\n"); err == nil && r.Method == http.MethodGet; text.Reset() {
		after = writeEvents(text, after, batch)
		_ = control.SetWriteDeadline(time.Now().Add(streamWrite))
		if _, err := w.Write(text.Bytes()); err != nil || control.Flush() != nil {
			break
		}
		batch, err = api.Await(ctx, api.Events, s.service, r.Caller(), api.EventsRequest{After: after}, heartbeat)
		if err == nil {
			_, err = s.admit(Watchers, r.Request) // the token may have been rotated
		}
	}
	return nil
}

// writeEvents writes a batch, or a heartbeat if it is empty, and returns the last id written.
func writeEvents(to *bytes.Buffer, after int64, batch api.EventList) int64 {
	next := batch.Latest + 1
	if batch.Ready() {
		next = batch.Events[0].ID
	}
	if next != after+1 { // they have been pruned, or the store replaced
		after = next - 1
		fmt.Fprintf(to, "event: reset\nid: %d\ndata: {}\n\n", after)
	}
	for _, event := range batch.Events {
		data, _ := json.Marshal(event) // it holds only strings and numbers
		fmt.Fprintf(to, "id: %d\ndata: %s\n\n", event.ID, data)
		after = event.ID
	}
	if to.Len() == 0 {
		to.WriteString(": still here\n\n")
	}
	return after
}

// untilClosing returns a context that also ends when the server begins to stop.
func untilClosing(ctx context.Context) (context.Context, context.CancelFunc) {
	closing, _ := ctx.Value(closingKey{}).(<-chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-closing:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
