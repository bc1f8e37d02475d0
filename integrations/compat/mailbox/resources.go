package mailbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

// Scheme starts the URI of every resource.
const Scheme = "resource://"

// A resource is one kind of thing that can be read. Reading one records nothing.
type resource struct {
	template, about string
	// read returns the empty form of its value along with an error.
	read func(Client, context.Context, query) (any, error)
}

func resources() []resource {
	box := func(name, about string, filter func(query) api.MailFilter) resource {
		return resource{Scheme + name + "/{agent}{?project,limit,include_bodies,since_ts,urgent_only}", about,
			func(c Client, ctx context.Context, q query) (any, error) { return c.readBox(ctx, q, filter(q)) }}
	}
	always := func(f api.MailFilter) func(query) api.MailFilter { return func(query) api.MailFilter { return f } }
	return []resource{
		box("inbox", "An agent's mail, newest first", always(api.MailFilter{})),
		box("outbox", "What an agent has sent", always(api.MailFilter{Sent: true})),
		box("mailbox", "What an agent has received and sent", always(api.MailFilter{Both: true})),
		box("views/urgent-unread", "Unread mail that is high or urgent", always(api.MailFilter{Unread: true, Least: api.High})),
		box("views/ack-required", "Mail that waits for the agent's acknowledgement", always(api.MailFilter{Unanswered: true})),
		box("views/ack-overdue", "Mail that has waited for the agent's acknowledgement for over ttl_minutes (30)", func(q query) api.MailFilter {
			return api.MailFilter{Unanswered: true, Until: api.At(time.Now()).Add(-time.Duration(q.number("ttl_minutes", 30) * float64(time.Minute)))}
		}),
		{Scheme + "message/{id}{?project,agent}", "One message, whole", Client.readMessage},
		{Scheme + "attachment/{id}/{name}{?agent}", "An attachment's content", Client.readAttachment},
		{Scheme + "thread/{thread_id}{?project,include_bodies,limit}", "A thread, oldest first", Client.readThread},
		{Scheme + "agents/{+project_key}", "A project's agents and their tasks", Client.readAgents},
		{Scheme + "projects", "Every project", Client.readProjects},
		{Scheme + "project/{slug}", "A project and its agents", Client.readProject},
		{Scheme + "file_reservations/{slug}{?active_only}", "A project's reservations", func(c Client, ctx context.Context, q query) (any, error) {
			return c.Reservations(ctx, q.subjectProject(), q.flag("active_only"))
		}},
		{Scheme + "file_reservation/{id}{?project}", "One reservation", Client.readReservation},
		{Scheme + "identity/{+path}", "The project and checkout that a directory belongs to", Client.readIdentity},
	}
}

// read returns a resource: a value for JSON, or an [api.File]. One that is missing is empty.
func (c Client) read(ctx context.Context, uri string) (any, error) {
	for _, r := range resources() {
		name, _, _ := strings.Cut(r.template, "/{")
		rest, ok := strings.CutPrefix(uri, name)
		if !ok || (rest != "" && !strings.ContainsAny(rest[:1], "/?")) {
			continue
		}
		q := parseQuery(rest)
		value, err := r.read(c, ctx, q)
		if api.Is(err, api.NotFound) || api.Is(err, api.ProjectNotFound) || api.Is(err, api.AgentNotRegistered) {
			err = nil
		}
		return value, cmp.Or(*q.bad, err)
	}
	return nil, api.Errorf(api.NotFound, "%.200q is no kind of resource; resources/templates/list shows them", uri)
}

func (c Client) readBox(ctx context.Context, q query, filter api.MailFilter) (Page, error) {
	if since := q.values["since_ts"]; since != "" {
		var err error
		if filter.Since, err = api.ParseTime(since); err != nil {
			q.refuse("since_ts", "a time such as 2030-01-31T12:00:00Z")
		}
	}
	if q.flag("urgent_only") {
		filter.Least = api.High
	}
	return c.Select(ctx, By{q.project(), q.subject}, filter, int(q.number("limit", tool.DefaultLimit)), q.flag("include_bodies"))
}

// reader acts as the agent that the URI names, or else as nobody. An id needs no project.
func (c Client) reader(ctx context.Context, q query) (actor, error) {
	if agent := q.values["agent"]; agent != "" {
		return c.asAgent(ctx, By{q.project(), agent})
	}
	s, _ := c.asNobody(ctx, In{})
	return s, nil
}

func (c Client) readMessage(ctx context.Context, q query) (any, error) {
	id, badID := api.OfMessage.ID(ctx, c.Service, q.subject)
	s, err := c.reader(ctx, q)
	if badID != nil || err != nil {
		return api.None{}, err
	}
	list, err := ask(s, api.ListMessages, api.ListMessagesRequest{IDs: []int64{id}})
	if len(list.Messages) == 0 {
		return api.None{}, err
	}
	return struct {
		Untrusted string `json:"untrusted"`
		Message
	}{Untrusted, messageOf(list.Messages[0], true)}, nil
}

func (c Client) readAttachment(ctx context.Context, q query) (any, error) {
	number, name, _ := strings.Cut(q.subject, "/")
	id, badID := api.OfMessage.ID(ctx, c.Service, number)
	s, err := c.reader(ctx, q)
	if badID != nil || err != nil {
		return api.None{}, err
	}
	file, err := ask(s, api.GetAttachment, api.AttachmentRequest{Message: id, Name: name})
	if err != nil {
		return api.None{}, err
	}
	return file, nil
}

func (c Client) readThread(ctx context.Context, q query) (any, error) {
	thread, err := c.thread(ctx, q.project(), q.subject, int(q.number("limit", summarized)))
	return struct {
		ID           string   `json:"thread_id"`
		Participants []string `json:"participants"`
		Page
	}{cmp.Or(thread.ID, q.subject), render.Each(thread.Participants, compact), pageOf(thread.Messages, thread.More, q.flag("include_bodies"))}, err
}

func (c Client) readProjects(ctx context.Context, _ query) (any, error) {
	all, err := api.ListProjects.Call(ctx, c.Service, api.Caller{}, api.None{})
	return render.Each(all, projectOf), err
}

// stored returns a project and its agents, or a NotFound for a directory where nothing has happened yet.
func (c Client) stored(ctx context.Context, in In) (Project, []Agent, error) {
	site, err := c.Site(ctx, in.Project)
	if err != nil {
		return Project{}, []Agent{}, err
	}
	all, err := api.ListProjects.Call(ctx, c.Service, api.Caller{}, api.None{})
	i := slices.IndexFunc(all, func(p api.ProjectInfo) bool { return p.Key == site.Place.Project })
	if i < 0 {
		return Project{}, []Agent{}, cmp.Or(err, api.Errorf(api.NotFound, "the project is not stored"))
	}
	agents, err := c.Agents(ctx, in)
	return projectOf(all[i]), agents, err
}

func (c Client) readAgents(ctx context.Context, q query) (any, error) {
	project, agents, err := c.stored(ctx, q.subjectProject())
	return struct {
		Project Project `json:"project,omitzero"`
		Agents  []Agent `json:"agents"`
	}{project, agents}, err
}

func (c Client) readProject(ctx context.Context, q query) (any, error) {
	project, agents, err := c.stored(ctx, q.subjectProject())
	if err != nil {
		return api.None{}, err
	}
	return struct {
		Project
		Agents []Agent `json:"agents"`
	}{project, agents}, nil
}

func (c Client) readReservation(ctx context.Context, q query) (any, error) {
	id, badID := api.OfClaim.ID(ctx, c.Service, q.subject)
	if badID != nil {
		return api.None{}, nil
	}
	list, err := api.ListClaims.Call(ctx, c.Service, api.Caller{}, api.ListClaimsRequest{ID: id, Kinds: []api.ClaimKind{api.PathClaim}})
	if len(list.Claims) == 0 {
		return api.None{}, err
	}
	each := ReservationsOf(list.Claims...)
	whole := struct {
		Reservation
		Patterns []string `json:"path_patterns"`
	}{Reservation: each[0]}
	for _, r := range each {
		whole.Patterns = append(whole.Patterns, r.Pattern)
	}
	return whole, nil
}

func (c Client) readIdentity(ctx context.Context, q query) (any, error) {
	site, err := c.Site(ctx, q.subjectProject().Project)
	if err != nil {
		return api.None{}, err
	}
	project, err := api.FindProject.Call(ctx, c.Service, api.Caller{}, site.Ref())
	if err != nil {
		return api.None{}, err
	}
	// A session is told its own name there, if it has one.
	var name string
	if c.Caller.Session != nil && site.Place.Project == c.Here.Place.Project {
		status, _ := api.Glance.Call(ctx, c.Service, c.Caller, api.GlanceRequest{})
		name = compact(status.Name)
	}
	return struct {
		Slug     string `json:"slug"`
		HumanKey string `json:"human_key"`
		Checkout string `json:"checkout"`
		Agent    string `json:"agent_name,omitzero"`
	}{project.Slug, project.Key, site.Place.Checkout, name}, nil
}
