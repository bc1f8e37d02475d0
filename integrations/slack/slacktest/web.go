package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	postLimit   = 40000
	updateLimit = 4000
)

type response struct {
	OK       bool      `json:"ok"`
	Error    string    `json:"error,omitzero"`
	Channel  string    `json:"channel,omitzero"`
	TS       string    `json:"ts,omitzero"`
	URL      string    `json:"url,omitzero"`
	Messages []Message `json:"messages,omitzero"`
	HasMore  bool      `json:"has_more,omitzero"`
	Metadata struct {
		NextCursor string `json:"next_cursor"`
	} `json:"response_metadata,omitzero"`
}

func (f Fault) writeHeader(w http.ResponseWriter) {
	if f.RetryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(int(f.RetryAfter/time.Second)))
	}
	if f.Status/100 == 3 {
		w.Header().Set("Location", "/api/landing")
	}
	w.WriteHeader(cmp.Or(f.Status, http.StatusOK))
}

func (s *Server) serveWebhook(w http.ResponseWriter, r *http.Request) {
	var m Message
	unreadable := json.NewDecoder(r.Body).Decode(&m)
	fault := s.admit(Webhook, m)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case fault != Fault{}:
	case unreadable != nil:
		fault = Fault{Status: http.StatusBadRequest, Code: "invalid_payload"}
	default:
		fault.Code = s.checkContent(m, postLimit)
		if fault.Code != "" {
			fault.Status = http.StatusBadRequest
		} else {
			s.add(Message{Subtype: "bot_message", BotID: "B0HOOK", Text: m.Text, Blocks: m.Blocks})
		}
	}
	fault.writeHeader(w)
	fmt.Fprint(w, cmp.Or(fault.Code, "ok"))
}

func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	m := Message{User: "U0BOT", BotID: "B0BOT", Text: r.FormValue("text"), Thread: r.FormValue("thread_ts")}
	if blocks := r.FormValue("blocks"); blocks != "" {
		m.Blocks = json.RawMessage(blocks)
	}
	fault := s.admit(r.PathValue("method"), m)
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := response{Error: fault.Code}
	if fault == (Fault{}) {
		answer = s.run(r, m)
		answer.OK = answer.Error == ""
	}
	w.Header().Set("Content-Type", "application/json")
	fault.writeHeader(w)
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func (s *Server) run(r *http.Request, m Message) response {
	name, token := r.PathValue("method"), cmp.Or(r.FormValue("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	method, known := map[string]struct {
		scope string
		run   func(*http.Request, Message) response
	}{
		"chat.postMessage":      {"chat:write", s.post},
		"chat.update":           {"chat:write", s.update},
		"reactions.add":         {"reactions:write", s.react},
		"conversations.history": {"channels:history", s.history},
		"conversations.replies": {"channels:history", s.replies},
	}[name]
	switch opens := name == "apps.connections.open"; {
	case !known && !opens:
		return response{Error: "unknown_method"}
	case token != BotToken && token != AppToken:
		return response{Error: "invalid_auth"}
	case opens != (token == AppToken):
		return response{Error: "not_allowed_token_type"}
	case opens:
		return response{URL: "ws://" + r.Host + "/link"}
	case !slices.Contains(s.scopes, method.scope):
		return response{Error: "missing_scope"}
	case r.FormValue("channel") != Channel:
		return response{Error: "channel_not_found"}
	}
	return method.run(r, m)
}

func (s *Server) post(r *http.Request, m Message) response {
	if code := s.checkContent(m, postLimit); code != "" {
		return response{Error: code}
	}
	if m.Thread != "" && s.find(m.Thread) == nil {
		return response{Error: "thread_not_found"}
	}
	if r.FormValue("reply_broadcast") == "true" {
		m.Subtype = "thread_broadcast"
	}
	return response{Channel: Channel, TS: s.add(m)}
}

func (s *Server) update(r *http.Request, m Message) response {
	old := s.find(r.FormValue("ts"))
	switch code := s.checkContent(m, updateLimit); {
	case code != "":
		return response{Error: code}
	case old == nil:
		return response{Error: "message_not_found"}
	case old.BotID != m.BotID:
		return response{Error: "cant_update_message"}
	}
	old.Text = m.Text
	if m.Blocks != nil {
		old.Blocks = m.Blocks
	}
	s.push(Message{Type: "message", Subtype: "message_changed", TS: old.TS})
	return response{Channel: Channel, TS: old.TS}
}

func (s *Server) react(r *http.Request, _ Message) response {
	m, name := s.find(r.FormValue("timestamp")), r.FormValue("name")
	switch {
	case m == nil:
		return response{Error: "message_not_found"}
	case slices.Contains(m.Reactions, name):
		return response{Error: "already_reacted"}
	}
	m.Reactions = append(m.Reactions, name)
	return response{}
}

// history is newest first, and leaves out what was said only in a thread.
func (s *Server) history(r *http.Request, _ Message) response {
	var found []Message
	for _, m := range slices.Backward(s.messages) {
		if m.TS > r.FormValue("oldest") && (m.Thread == "" || m.Subtype == "thread_broadcast") {
			found = append(found, *m)
		}
	}
	return pageOf(r, found)
}

func (s *Server) replies(r *http.Request, _ Message) response {
	root := s.find(r.FormValue("ts"))
	if root == nil {
		return response{Error: "thread_not_found"}
	}
	found := []Message{*root}
	for _, m := range s.messages {
		if m.Thread == root.TS && m.TS > r.FormValue("oldest") {
			found = append(found, *m)
		}
	}
	return pageOf(r, found)
}

func pageOf(r *http.Request, all []Message) response {
	start, _ := strconv.Atoi(r.FormValue("cursor"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	end := min(len(all), start+cmp.Or(limit, 100))
	page := response{Messages: all[start:end], HasMore: end < len(all)}
	if page.HasMore {
		page.Metadata.NextCursor = strconv.Itoa(end)
	}
	return page
}
