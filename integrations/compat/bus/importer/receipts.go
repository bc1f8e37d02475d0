package importer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

type receipt struct {
	session *session
	time    api.Time
	status  string
	detail  string
}

func (r *reader) readReceipts() {
	statuses := []string{"pushed", "read", "held", "refused", "expired"}
	for _, file := range r.files("receipts/*.jsonl") {
		for l, record := range r.records(file) {
			id, status, session := idOf(record.Get("messageId")), record.Get("status").Str, label(record.Get("sessionId"))
			switch e, known := r.byID[id], slices.Index(statuses, status); {
			case id == "" || status == "":
				r.skip(file, l.number, "it is not a receipt")
			case e == nil:
				r.skip(file, l.number, "no inbox has its message")
			case status == "spooled": // the message itself says as much
			case known < 0:
				r.skip(file, l.number, fmt.Sprintf("%.40q is no status", status))
			case session == "":
				r.skip(file, l.number, "it names no session")
			default:
				at := cmp.Or(timeOf(record.Get("ts")), e.time)
				e.receipts = append(e.receipts, receipt{r.meet(session, e.project, at), at, statuses[known], label(record.Get("detail"))})
			}
		}
	}
}

func (r *reader) readMarks() {
	mark := func(file string, line int, id gjson.Result) {
		if e := r.byID[idOf(id)]; e != nil {
			e.marked = true
		} else {
			r.skip(file, line, fmt.Sprintf("no inbox has the message %.40q", id.String()))
		}
	}
	for _, file := range r.files("read/*.read") {
		for l := range r.lines(file) {
			mark(file, l.number, gjson.Result{Type: gjson.String, Str: string(l.text)})
		}
	}
	for file, record := range r.documents("read/*.json") {
		if !record.Get("read").IsArray() {
			r.skip(file, 0, "it has no list of read messages")
			continue
		}
		for _, id := range record.Get("read").Array() {
			mark(file, 0, id)
		}
	}
}

// deliveries folds a message's receipts into a copy for each recipient, and says when it was first read.
func (e *entry) deliveries() (copies []api.DeliveryRecord, read api.Time) {
	position := map[*session]int{}
	if e.to != nil {
		position[e.to], copies = 0, []api.DeliveryRecord{{Agent: e.to.AgentRef}}
	}
	latest := e.time
	for _, receipt := range e.receipts {
		latest = max(latest, receipt.time)
		if receipt.status == "read" {
			read = cmp.Or(read, receipt.time)
		}
		i, known := position[receipt.session]
		if !known {
			if e.to != nil {
				continue // any session could mark another's mail, which makes it no recipient
			}
			i, position[receipt.session] = len(copies), len(copies)
			copies = append(copies, api.DeliveryRecord{Agent: receipt.session.AgentRef})
		}
		receipt.applyTo(&copies[i])
	}
	// A mark from the command line or over HTTP left no receipt, and counted for everyone.
	if e.marked && read == 0 {
		read = latest
		for i, d := range copies {
			if d.Disposition == "" || d.Disposition == api.Held {
				receipt{time: read, status: "read"}.applyTo(&copies[i])
			}
		}
	}
	return copies, read
}

func (r receipt) applyTo(d *api.DeliveryRecord) {
	switch r.status {
	case "held":
		d.Held = cmp.Or(d.Held, r.time)
		if d.Pushed+d.Fetched+d.Read == 0 {
			d.Disposition, d.Reason, d.Disposed = api.Held, "", r.time
		}
	case "refused", "expired":
		if d.Read == 0 {
			d.Disposition, d.Reason, d.Disposed = api.Disposition(r.status), r.detail, r.time
		}
	default:
		first := &d.Pushed
		if r.status == "read" {
			first = &d.Read
		} else if r.detail == "inbox pull" {
			first = &d.Fetched
		}
		*first, d.Disposition, d.Reason, d.Disposed = cmp.Or(*first, r.time), "", "", 0
	}
}
