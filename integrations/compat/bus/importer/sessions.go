package importer

import (
	"cmp"
	"fmt"
	"slices"

	"agentmail/daemon/api"
)

// A session is all that the bus's files say about one session id.
type session struct {
	api.AgentRecord
	// settled is true once its project is where it worked, and not just where someone wrote to it.
	settled bool
}

// meet records that a session worked in a project at some time.
func (r *reader) meet(id, project string, at api.Time) *session {
	s := r.mention(id, project, at)
	if !s.settled {
		s.Project, s.settled = project, true
	}
	s.Seen = max(s.Seen, at)
	return s
}

// mention records that a session was thought to be in a project.
func (r *reader) mention(id, project string, at api.Time) *session {
	s := r.sessions[id]
	if s == nil {
		s = &session{AgentRecord: api.AgentRecord{AgentRef: api.AgentRef{Session: id, Project: project}}}
		r.sessions[id] = s
	}
	if at != 0 {
		s.Created = min(cmp.Or(s.Created, at), at)
	}
	return s
}

func (r *reader) readRegistry() {
	for file, record := range r.documents("registry/*.json") {
		id, at := label(record.Get("sessionId")), r.placeOf(record.Get("cwd"))
		if id == "" || at.Project == "" {
			r.skip(file, 0, "it names no session, or no project")
			continue
		}
		seen := max(timeOf(record.Get("started")), timeOf(record.Get("lastSeen")))
		s := r.meet(id, at.Project, timeOf(record.Get("started")))
		if seen >= s.Seen { // a resumed session has one for each of its processes
			s.Seen, s.Client, s.Inbound = seen, label(record.Get("client")), api.Policy(label(record.Get("inboundPolicy")))
		}
	}
}

func (r *reader) readNames() {
	placeless := 0
	for file, record := range r.documents("session-names/*.json") {
		id, name := label(record.Get("sessionId")), cmp.Or(label(record.Get("displayName")), label(record.Get("slug")))
		switch s := r.sessions[id]; {
		case id == "" || name == "":
			r.skip(file, 0, "it has no session id, or no name")
		case s == nil:
			placeless++
		default:
			s.Name = name
		}
	}
	if placeless > 0 {
		r.skip("session-names", 0, fmt.Sprintf("%d of its sessions had no mail or claim, so nothing says which project they were in", placeless))
	}
}

// agents puts the latest first. The bus let names repeat, and here the first to come keeps one.
func (r *reader) agents() (all []api.AgentRecord) {
	for _, s := range r.sessions {
		all = append(all, s.AgentRecord)
	}
	slices.SortFunc(all, func(a, b api.AgentRecord) int {
		return cmp.Or(cmp.Compare(b.Seen, a.Seen), cmp.Compare(a.Session, b.Session))
	})
	return all
}
