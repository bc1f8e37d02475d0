package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

// An entry is where a message stands in its inbox, and what other files say of it.
type entry struct {
	id, project string
	time        api.Time
	file        string
	line, size  int
	offset      int64
	sum         [8]byte
	// parent and thread are as the bus wrote them.
	parent, thread string
	from, to       *session
	receipts       []receipt
	marked, queued bool
}

func (r *reader) indexMessages() {
	for _, file := range r.files("inbox/*.jsonl") {
		r.indexInbox(file)
	}
	slices.SortStableFunc(r.entries, func(a, b *entry) int { return cmp.Compare(a.time, b.time) })
}

func isMessage(record gjson.Result) bool {
	return record.Get("message").Exists() || (record.Get("ts").Exists() && (record.Get("id").Exists() || record.Get("from").Exists()))
}

func (r *reader) indexInbox(file string) {
	project, latest := r.firstIn(file)
	for l, record := range r.records(file) {
		if !isMessage(record) {
			r.skip(file, l.number, "it is not a message")
			continue
		}
		sum := sha256.Sum256(l.text)
		e := &entry{
			file: file, line: l.number, offset: l.offset, size: len(l.text), sum: [8]byte(sum[:]),
			project: r.placeOf(record.Get("project")).Project, time: timeOf(record.Get("ts")),
			parent: idOf(record.Get("replyTo")), thread: label(record.Get("threadId")),
		}
		if !r.identify(e, idOf(record.Get("id"))) {
			continue
		}
		if e.project == "" {
			r.skip(file, l.number, "its project is no full path; the message is kept in "+project)
			e.project = project
		}
		if e.time == 0 {
			r.skip(file, l.number, "its ts is no time; the message is kept at its neighbour's")
		}
		e.time = cmp.Or(e.time, latest)
		latest = e.time
		r.findParties(e, record)
		r.entries, r.byID[e.id] = append(r.entries, e), e
	}
}

// firstIn returns the project and time for an inbox's messages that have none.
func (r *reader) firstIn(file string) (project string, at api.Time) {
	quiet := *r
	quiet.skip = func(string, int, string) {}
	for _, record := range quiet.records(file) {
		project, at = cmp.Or(project, r.placeOf(record.Get("project")).Project), cmp.Or(at, timeOf(record.Get("ts")))
		if project != "" && at != 0 {
			break
		}
	}
	if info, err := os.Stat(r.path(file)); err == nil {
		at = cmp.Or(at, api.At(info.ModTime()))
	}
	return cmp.Or(project, strings.TrimSuffix(path.Base(file), ".jsonl")), max(at, 1)
}

// identify gives an entry its id, and reports whether it is more than a copy of an earlier line.
func (r *reader) identify(e *entry, id string) bool {
	byContent := hex.EncodeToString(e.sum[:]) // as the bus itself names a message that has none
	e.id = cmp.Or(id, byContent)
	if strings.EqualFold(e.thread, e.id) {
		e.thread = ""
	}
	switch earlier := r.byID[e.id]; {
	case earlier == nil:
	case earlier.sum == e.sum || r.byID[byContent] != nil:
		r.skip(e.file, e.line, "it repeats an earlier line")
		return false
	default:
		e.id = byContent
		r.skip(e.file, e.line, "another message has its id; this one is kept as "+e.id)
	}
	return true
}

func (r *reader) findParties(e *entry, record gjson.Result) {
	meta, origin, from := record.Get("meta"), record.Get("origin"), record.Get("from")
	// A script may name a session too, but its mail goes under its own label.
	isAgent := filepath.IsAbs(from.Str) || from.Str == "" || origin.Get("kind").Str == "agent"
	if id := cmp.Or(label(origin.Get("sessionId")), label(meta.Get("sessionId"))); id != "" && isAgent {
		if home := r.placeOf(from).Project; home != "" {
			e.from = r.meet(id, home, e.time)
		} else {
			e.from = r.mention(id, e.project, e.time)
		}
		e.from.Name, e.from.Client = cmp.Or(label(meta.Get("fromName")), e.from.Name), cmp.Or(e.from.Client, label(origin.Get("client")))
	}
	if id := label(meta.Get("toSession")); id != "" {
		e.to = r.mention(id, e.project, e.time)
	}
}
