package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

type threadName struct{ project, name string }

// messages yields batches, reading each line again only when its turn comes.
func (r *reader) messages(yield func([]api.MessageRecord, error) bool) {
	var ordered []*entry
	for _, e := range r.entries {
		ordered = r.queue(ordered, e)
	}
	for len(ordered) > 0 {
		count := 0
		for size, rows := 0, 0; count < min(len(ordered), batchRecords) && size < batchBytes && rows < 8*batchRecords; count++ {
			size, rows = size+ordered[count].size, rows+len(ordered[count].receipts)
		}
		if !yield(r.load(ordered[:count])) {
			return
		}
		ordered = ordered[count:]
	}
}

// queue appends an entry after those that it follows from, even if a clock was set back between them.
func (r *reader) queue(ordered []*entry, e *entry) []*entry {
	if e == nil || e.queued {
		return ordered
	}
	e.queued = true
	return append(r.queue(r.queue(ordered, r.byID[strings.ToLower(e.thread)]), r.byID[e.parent]), e)
}

func (r *reader) load(entries []*entry) (batch []api.MessageRecord, err error) {
	open := map[string]*os.File{}
	for _, e := range entries {
		if open[e.file] == nil {
			f, err := os.Open(r.path(e.file))
			if err != nil {
				return nil, err
			}
			defer f.Close()
			open[e.file] = f
		}
		text := make([]byte, e.size)
		_, err := open[e.file].ReadAt(text, e.offset)
		if sum := sha256.Sum256(text); err != nil || [8]byte(sum[:]) != e.sum {
			return nil, fmt.Errorf("%s was rewritten while it was being read; run this again", r.path(e.file))
		}
		batch = append(batch, r.message(e, gjson.ParseBytes(text)))
	}
	return batch, nil
}

func (r *reader) message(e *entry, record gjson.Result) api.MessageRecord {
	from := record.Get("from")
	m := api.MessageRecord{
		UID: e.id, Time: e.time, Project: e.project, FromProject: r.placeOf(from).Project, Via: api.ViaCLI, Body: record.Get("message").String(),
		IdempotencyKey: label(record.Get("idempotencyKey")), NoSlack: record.Get("slackEcho").Type == gjson.False, Meta: r.meta(e, record.Get("meta")),
	}
	switch {
	case e.from != nil:
		m.From, m.FromProject = &e.from.AgentRef, cmp.Or(m.FromProject, e.from.Project)
	case m.FromProject != "":
		m.Label = filepath.Base(label(from))
	default:
		m.Label = label(from)
	}
	// Any sender could state its transport, and some of ours stand for the person.
	if via := api.Via(record.Get("origin.transport").Str); slices.Contains([]api.Via{api.ViaMCP, api.ViaHTTP, api.ViaAudit, api.ViaInternal}, via) {
		m.Via = via
	}
	expires := record.Get("expiresAt")
	m.Expires = timeOf(expires)
	if m.Expires == 0 && expires.String() != "" {
		r.skip(e.file, e.line, "its expiresAt is no time; the message is kept, and does not expire")
	}
	r.placeInThread(e, &m)
	m.Deliveries, m.ReadAt = e.deliveries()
	if record.Get("delivery").Str == "audit" {
		m.AuditTo, m.Deliveries = cmp.Or(label(record.Get("meta.nativeRecipient")), "unknown"), nil
	}
	m.Broadcast = e.to == nil && m.AuditTo == ""
	return m
}

// placeInThread keeps as a name any thread id that is not a message's, so that replies to a lost parent stay together.
func (r *reader) placeInThread(e *entry, m *api.MessageRecord) {
	parent := r.byID[e.parent]
	m.ReplyTo = e.parent
	name := e.thread
	if name == "" && parent == nil {
		name = e.parent
	}
	switch first := r.byID[strings.ToLower(name)]; {
	case name == "":
	case first != nil:
		m.ThreadOf = first.id
	case parent != nil && parent.thread == name:
		m.Thread, m.ThreadOf = name, parent.id
	default:
		key := threadName{e.project, name}
		m.Thread, m.ThreadOf = name, r.threads[key]
		r.threads[key] = cmp.Or(m.ThreadOf, e.id)
	}
}

// meta leaves out the keys that have become fields, and whatever is over our limit.
func (r *reader) meta(e *entry, meta gjson.Result) map[string]string {
	if !meta.IsObject() {
		if meta.Type != gjson.Null {
			r.skip(e.file, e.line, "its meta is not an object; the message is kept without it")
		}
		return nil
	}
	kept, room := map[string]string{}, api.MaxMeta-len("{}")
	for key, value := range meta.ForEach {
		if key.Str == "toSession" || key.Str == "nativeRecipient" || (e.from != nil && (key.Str == "sessionId" || key.Str == "fromName")) {
			continue
		}
		pair, _ := json.Marshal([]string{key.Str, value.String()}) // strings always encode
		if len(pair) > room {
			r.skip(e.file, e.line, fmt.Sprintf("its meta is over 8 KiB; the message is kept without %.40q", key.Str))
			continue
		}
		kept[key.Str], room = value.String(), room-len(pair)
	}
	return kept
}
