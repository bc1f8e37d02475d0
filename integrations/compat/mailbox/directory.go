package mailbox

import (
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

const (
	directoryURI = Scheme + "tooling/directory"
	schemasURI   = Scheme + "tooling/schemas"
	metricsURI   = Scheme + "tooling/metrics"
)

// List implements [tool.Resources].
func (Machine) List() []tool.Resource {
	listed := append(resources(),
		resource{template: directoryURI, about: "The tools in groups, and the order to call them in"},
		resource{template: schemasURI, about: "Each tool's arguments"},
		resource{template: metricsURI, about: "Calls and errors of each tool, since this server started"})
	return render.Each(listed, func(r resource) tool.Resource {
		name, _, _ := strings.Cut(strings.TrimPrefix(r.template, Scheme), "/{")
		return tool.Resource{Name: name, URI: r.template, About: r.about}
	})
}

// Read implements [tool.Resources].
func (m Machine) Read(ctx context.Context, uri string, from tool.Server) (any, error) {
	switch path, _, _ := strings.Cut(uri, "?"); path {
	case directoryURI:
		return directoryOf(from.Set), nil
	case schemasURI:
		schemas := map[string]tool.Schema{}
		for _, t := range from.Set.Tools {
			schemas[t.Name] = t.Schema()
		}
		return toolList[map[string]tool.Schema]{schemas}, nil
	case metricsURI:
		return toolList[[]tool.Usage]{from.Usage}, nil
	}
	c, err := from.Client()
	if err != nil {
		return nil, err
	}
	c.Caller.JSON = true
	return Client{c, m}.read(ctx, uri)
}

type toolList[T any] struct {
	Tools T `json:"tools"`
}

// A directory is a tool set in groups, with the usual sequences of calls.
type directory struct {
	Clusters  []cluster  `json:"clusters"`
	Playbooks []playbook `json:"playbooks"`
}

type cluster struct {
	Name  string       `json:"name"`
	Tools []listedTool `json:"tools"`
}

type listedTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type playbook struct {
	Workflow string   `json:"workflow"`
	Sequence []string `json:"sequence"`
}

func directoryOf(set tool.Set) (d directory) {
	for _, group := range []string{"identity", "messaging", "reservations", "contacts", "macros", "team"} {
		c := cluster{Name: group}
		for _, t := range set.Tools {
			if t.Group == group {
				c.Tools = append(c.Tools, listedTool{t.Name, t.About})
			}
		}
		if c.Tools != nil {
			d.Clusters = append(d.Clusters, c)
		}
	}
	d.Playbooks = slices.DeleteFunc([]playbook{
		{"Answer your mail", []string{"check_inbox", "send_mail", "mark_read"}},
		{"Change shared files", []string{"claim_path", "release_claim"}},
		{"Do a piece of work", []string{"macro_start_session", "file_reservation_paths", "send_message", "release_file_reservations"}},
		{"Take over a thread", []string{"macro_prepare_thread", "acknowledge_message", "reply_message"}},
		{"Take a task", []string{"getInbox", "replyToMessage", "reserveFile", "sendMessage", "releaseReservation"}},
		{"Reach another project", []string{"request_contact", "respond_contact", "send_message"}},
	}, func(p playbook) bool { return !set.Offers(p.Sequence[0]) })
	return d
}
