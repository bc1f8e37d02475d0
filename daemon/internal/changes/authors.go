package changes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// An author is a row of the authors table, as it stands now.
type author struct {
	api.AuthorInfo
	// agent is nil for the person, and for one that has been forgotten.
	agent *roster.Agent
	// subagent is the row's own id, while that is a running subagent's.
	subagent int64
}

// authors loads them as they are met.
type authors struct {
	c     *roster.Call
	byID  map[api.Author]author
	heirs api.Heirs
}

func newAuthors(c *roster.Call) *authors {
	return &authors{c, map[api.Author]author{api.ThePerson: {AuthorInfo: api.AuthorInfo{Name: api.Overseer}}}, api.Heirs{}}
}

func authorID(id int64) api.Author { return api.Author(strconv.FormatInt(id, 10)) }

// of returns whose an author's work is now, and makes sure that each of those is loaded.
func (all *authors) of(a api.Author) api.Author {
	for _, one := range a.Each() {
		if _, loaded := all.byID[one]; !loaded && all.heirs[one] == "" {
			all.load(one)
		}
	}
	return all.heirs.Of(a)
}

func (all *authors) load(id api.Author) {
	var row, agent int64
	var found author
	store.All(all.c.Tx, func(r store.Row) bool {
		r.Scan(&row, &agent, &found.Name)
		return true
	}, "SELECT id, coalesce(agent_id, 0), name FROM authors WHERE id = ?", string(id))
	if agent != 0 {
		a := all.c.Host(all.c.Agent(agent))
		found.agent, found.Name = a, a.Name
		// An agent with no process to watch is taken to run for as long as it calls.
		liveness := all.c.Liveness(a)
		found.Live = liveness == local.Alive || (liveness != local.Dead && all.c.Presence(a).Here())
		own := authorID(cmp.Or(all.c.AuthorOf(a), row))
		if subagent, running := all.c.Running(a, row); running && found.Live {
			found.subagent, found.Name, found.Parent = row, subagent.Name(a), all.of(own)
		} else if own != id {
			all.heirs[id] = all.of(own)
			return
		}
	}
	all.byID[id] = found
}

// meet loads every author of a file.
func (all *authors) meet(f api.FileState) {
	all.of(f.Last)
	all.of(f.ModeBy)
	for _, share := range api.Shares(f.Marks.Runs(), nil) {
		all.of(share.Owner)
	}
}

func (all *authors) shares(f api.FileState) []api.Share {
	all.meet(f)
	return f.Shares(all.heirs)
}

func (all *authors) each(a api.Author) []author {
	return render.Each(all.of(a).Each(), func(one api.Author) author { return all.byID[one] })
}

func (all *authors) infos() api.Authors {
	infos := api.Authors{}
	for id, a := range all.byID {
		infos[id] = a.AuthorInfo
	}
	return infos
}

// name is for a list, and who for a sentence to a model.
func (all *authors) name(a api.Author) string {
	return strings.Join(render.Each(all.each(a), func(one author) string { return one.Name }), " or ")
}

func (all *authors) who(a api.Author) string { return render.Who(all.of(a), all.infos()) }

func (all *authors) anyLive(a api.Author) bool {
	return slices.ContainsFunc(all.each(a), func(one author) bool { return one.Live })
}

// belongsTo reports whether some work may be the actor's. A parent's includes that of its subagents.
func (all *authors) belongsTo(a api.Author, actor *roster.Actor) bool {
	if actor.Agent == nil {
		return a.Meets(api.ThePerson)
	}
	subagent := all.c.SubagentOf(actor)
	return slices.ContainsFunc(all.each(a), func(one author) bool {
		return one.agent != nil && one.agent.ID == all.c.Host(actor.Agent).ID && (subagent == 0 || one.subagent == subagent)
	})
}

// caller is the actor as an author. It is empty for the person and for a script.
func (all *authors) caller(actor *roster.Actor) api.Author {
	if actor.Agent == nil {
		return ""
	}
	id := all.c.AuthorOf(actor.Agent)
	switch subagent := all.c.SubagentOf(actor); {
	case subagent > 0:
		return all.of(authorID(subagent))
	case subagent == roster.Unrecorded && id != 0:
		all.byID[api.NewAuthor] = author{AuthorInfo: api.AuthorInfo{Parent: all.of(authorID(id))}}
	case id != 0:
		return all.of(authorID(id))
	}
	return api.NewAuthor
}
