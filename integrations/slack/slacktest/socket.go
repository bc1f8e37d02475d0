package slacktest

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

type envelope struct {
	Type    string `json:"type"`
	ID      string `json:"envelope_id,omitzero"`
	Payload struct {
		Type  string  `json:"type"`
		Event Message `json:"event"`
	} `json:"payload,omitzero"`
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	s.mu.Lock()
	s.socket = conn
	err = conn.WriteJSON(envelope{Type: "hello"})
	s.mu.Unlock()
	go func() {
		for conn.WriteControl(websocket.PingMessage, nil, time.Time{}) == nil {
			time.Sleep(10 * time.Second)
		}
	}()
	for err == nil {
		var ack envelope
		err = conn.ReadJSON(&ack)
		s.mu.Lock()
		delete(s.unacked, ack.ID)
		if err != nil && s.socket == conn {
			s.socket = nil
		}
		s.mu.Unlock()
	}
}

// push sends a message's event, which is lost if the app is not connected.
func (s *Server) push(m Message) {
	if s.socket == nil {
		return
	}
	s.envelopes++
	e := envelope{Type: "events_api", ID: fmt.Sprint("envelope-", s.envelopes)}
	m.Channel = cmp.Or(m.Channel, Channel)
	e.Payload.Type, e.Payload.Event = "event_callback", m
	if s.socket.WriteJSON(e) == nil {
		s.unacked[e.ID] = true
	}
}

// Resend sends a message's event again, as Slack does when it misses the acknowledgement.
func (s *Server) Resend(ts string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.push(*s.find(ts))
}

// Connected reports whether the app has a socket open.
func (s *Server) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.socket != nil
}

// Unacknowledged counts the events that the app has been sent and has not acknowledged.
func (s *Server) Unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unacked)
}

// Disconnect drops the socket.
func (s *Server) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != nil {
		_ = s.socket.Close() // it may be closed already
	}
	s.socket = nil
	clear(s.unacked)
}
