// Package scrub takes secrets out of text that goes to a third party: an
// export, Slack or a model. It imports only daemon/api.
//
// A secret is known by its exact value, by its own shape, or by the name that
// it is given to. Scrub a text whole and shorten it afterwards, since half a
// secret has no shape. Time is linear in the text's length.
package scrub

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"agentmail/daemon/api"
)

// Redacted stands where a secret was.
const Redacted = "[REDACTED]"

// shortestKnown keeps a placeholder such as llm_key = "x" from blanking every x.
const shortestKnown = 4

// A Scrubber removes secrets. The zero value knows none by their value.
type Scrubber struct{ known []string }

// New returns a scrubber that also removes these values, wherever they appear.
func New(known ...string) Scrubber {
	var s Scrubber
	for _, secret := range known {
		if len(secret) >= shortestKnown {
			s.known = append(s.known, secret, url.QueryEscape(secret))
		}
	}
	slices.Sort(s.known)
	s.known = slices.Compact(s.known)
	return s
}

// A span is where a secret is, and what it is counted as.
type span struct {
	start, end int
	kind       string
}

// Text returns a text without its secrets.
func (s Scrubber) Text(text string) string {
	clean, _ := s.Counted(text)
	return clean
}

// Counted is [Scrubber.Text], and also gives the kind of each secret that it removed.
func (s Scrubber) Counted(text string) (clean string, kinds []string) {
	// All are found before any is removed, so that one cannot hide another.
	spans := slices.Concat(s.byValue(text), byShape(text), byName(text), byColumn(text))
	if len(spans) == 0 {
		return text, nil
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			b.WriteString(text[done:found.start] + Redacted)
			kinds = append(kinds, found.kind)
		}
		done = max(done, found.end)
	}
	return b.String() + text[done:], kinds
}

func (s Scrubber) byValue(text string) (spans []span) {
	for _, secret := range s.known {
		for from := 0; ; {
			i := strings.Index(text[from:], secret)
			if i < 0 {
				break
			}
			spans = append(spans, span{from + i, from + i + len(secret), "configured secret"})
			from += i + 1
		}
	}
	return spans
}

// Each scrubs texts in place.
func (s Scrubber) Each(texts ...*string) {
	for _, text := range texts {
		*text = s.Text(*text)
	}
}

// Message returns a copy of a whole message that is fit to show.
func (s Scrubber) Message(m api.Message) api.Message {
	s.Each(&m.From, &m.FromProject, &m.Project, &m.AuditTo, &m.Subject, &m.Body, &m.Thread, &m.Type)
	m.BCC, m.ToSession, m.IdempotencyKey, m.Meta = nil, "", "", nil
	m.To, m.CC, m.Attachments = slices.Clone(m.To), slices.Clone(m.CC), slices.Clone(m.Attachments)
	for i := range m.To {
		s.Each(&m.To[i])
	}
	for i := range m.CC {
		s.Each(&m.CC[i])
	}
	for i := range m.Attachments {
		s.Each(&m.Attachments[i].Name)
	}
	return m
}
