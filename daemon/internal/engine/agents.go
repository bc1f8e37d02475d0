package engine

import (
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/changes"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/local"
)

// These operations concern an agent's mail, claims and changes together.

func listAgents(c *roster.Call, req api.ListAgentsRequest) (api.AgentList, error) {
	list, err := claims.ListAgents(c, req)
	changes.DescribeWork(c, list.Agents)
	return list, err
}

func attend(c *roster.Call, req api.AttendRequest) (api.Notice, error) {
	if req.OnlyIfQuiet && !c.IsAttached() {
		return api.Notice{}, api.Errorf(api.AgentNotRegistered, "the session is not known yet")
	}
	notice, err := mail.Attend(c, req, reminders)
	if req.OnlyIfQuiet && (notice != api.Notice{Now: notice.Now, Tools: notice.Tools}) {
		return api.Notice{}, api.Errorf(api.InvalidArgument, "there is something to tell")
	}
	return notice, err
}

func reminders(c *roster.Call, a *roster.Agent, occasion mail.Occasion) []string {
	switch occasion {
	case mail.Pausing:
		return append(claims.Awaited(c, a), mail.Unacknowledged(c, a)...)
	case mail.Beginning:
		return claims.LeftBehind(c, a)
	}
	sentences := []string{fmt.Sprintf("You are %q.", a.Name)}
	if held := claims.Recap(c, a); held != "" {
		sentences = append(sentences, "You hold "+held+".")
	}
	if debts := mail.Debts(c, a); debts != "" {
		sentences = append(sentences, "You owe an answer to "+debts+".")
	}
	// With nothing else to say, an agent that has peers is told its name as it was at first.
	if len(sentences) == 1 && (!a.Session.Introduced || len(c.Here(a.Project)) < 2) {
		return nil
	}
	return []string{strings.Join(sentences, " ")}
}

func takeOver(c *roster.Call, req api.TakeOverRequest) (got api.Inheritance, err error) {
	actor, err := c.Actor()
	if err != nil {
		return got, err
	}
	if actor.Agent == nil {
		return got, api.Errorf(api.AgentNotRegistered, "this shell belongs to no agent; run it in the session that is to carry on, or name that with --as")
	}
	project, err := c.Project(req.Project)
	if err != nil {
		return got, err
	}
	heir := c.Host(actor.Agent)
	old, err := c.FindHere(project, req.Name)
	if err != nil {
		return got, err
	}
	old = c.Host(old)
	running := c.Liveness(old) != local.Dead && !c.IsLeftFor(old, heir)
	switch {
	case old.ID == heir.ID || old.ID == roster.OverseerID:
		return got, api.Errorf(api.InvalidArgument, "name another agent; 'agent-mail who --offline' lists them")
	case old.Project.ID != heir.Project.ID:
		return got, api.Errorf(api.InvalidArgument, "%s works in %s; take it over from a session there", old.Name, old.Project.Key)
	case c.Heir(old).ID != old.ID && c.Heir(old).ID != heir.ID:
		return got, api.Errorf(api.Forbidden, "%s has taken over from %s already; write to it, or take that one over", c.Heir(old).Name, old.Name)
	case running && !c.IsPersonHere():
		return got, api.Errorf(
			api.Forbidden,
			"%s has not ended, so only the user can hand its work on; they can run: agent-mail takeover %[1]q --as %q",
			old.Name,
			heir.Name,
		)
	}
	work, err := changes.List(c, api.ChangesRequest{Project: req.Project, Agent: old.UID})
	if err != nil {
		return got, err
	}
	got = api.Inheritance{From: old.Name, To: heir.Name, Claims: claims.Bequeath(c, old, heir), Changes: work.Changes, Messages: []api.Message{}, Now: c.Now}
	for _, id := range c.Identities(old) {
		got.Unread += mail.Bequeath(c, c.Agent(id), heir)
	}
	changes.Bequeath(c, old, heir)
	for i := range got.Changes {
		got.Changes[i].Agent = heir.Name
	}
	mail.Notify(
		c,
		old,
		old.Project,
		fmt.Sprintf("%q has taken over your unread mail, claims and uncommitted changes. Leave that work to it.", heir.Name),
		running,
	)
	if !actor.InSession {
		mail.Notify(
			c,
			heir,
			heir.Project,
			fmt.Sprintf("You have been given the work of %q. list_coordination and changes show what is now yours.", old.Name),
			true,
		)
	}
	c.SetHeir(old, heir)
	return got, nil
}
