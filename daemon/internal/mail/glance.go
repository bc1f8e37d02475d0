package mail

import (
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Glance implements [api.Glance].
func Glance(c *roster.Call, req api.GlanceRequest) (api.Status, error) {
	if req.Summary {
		project, err := c.Project(req.Project)
		here := c.Here(project)
		forPerson := store.Value[int](c.Tx, `SELECT count(*) FROM deliveries INDEXED BY deliveries_waiting WHERE agent_id = ? AND `+isWaiting+`
			AND EXISTS (SELECT 1 FROM project_mail p WHERE p.message_id = deliveries.message_id AND p.project_id = ?)`, roster.OverseerID, project.ID)
		status := api.Status{Peers: len(here), Unread: forPerson}
		for _, agent := range here {
			status.Unread += tallyOf(c, agent).waiting
		}
		return status, err
	}
	actor, err := c.Recognize()
	if err != nil || actor.Agent == nil {
		return api.Status{}, err
	}
	a := c.Describe(actor.Agent)
	return api.Status{
		Name: a.DisplayName, Peers: len(peersOf(c, actor)), Unread: tallyOf(c, actor.IDs...).unread,
		Delivery: c.Delivery(actor.Agent), Muted: a.Muted, Jobs: countJobs(c, actor.Agent),
	}, nil
}

// WhoAmI implements [api.WhoAmI].
func WhoAmI(c *roster.Call, _ api.None) (api.Identity, error) {
	box, err := openMailbox(c, api.ProjectRef{}, false)
	if err != nil {
		return api.Identity{}, err
	}
	me := api.Identity{Name: box.actor.Name(), Project: box.project.Project, Unread: tallyOf(c, box.actor.IDs...).unread, Now: c.Now}
	if box.actor.Agent != nil {
		a := c.Describe(box.actor.Agent)
		me.Agent, me.Project = &a, a.Project
		for _, id := range box.actor.IDs[1:] {
			me.Also = append(me.Also, c.Agent(id).Name)
		}
	}
	return me, nil
}

// jobsLife is how long a report of jobs is believed.
const jobsLife = 3 * time.Minute

// ReportJobs implements [api.ReportJobs].
func ReportJobs(c *roster.Call, req api.JobCounts) (api.None, error) {
	c.Exec("DELETE FROM jobs")
	for session, n := range req.BySession {
		c.Exec("INSERT INTO jobs VALUES (?, ?)", session, n)
	}
	c.Exec("UPDATE upkeep SET jobs_at = ?", c.Now)
	return api.None{}, nil
}

// countJobs counts the jobs of every conversation that the agent has had.
func countJobs(c *roster.Call, a *roster.Agent) *int {
	return store.Value[*int](c.Tx, `SELECT (SELECT coalesce(sum(j.count), 0) FROM conversations v JOIN jobs j ON j.conversation = v.id
		WHERE v.agent_id = ?) FROM upkeep WHERE jobs_at > ?`, a.ID, c.Now.Add(-jobsLife))
}
