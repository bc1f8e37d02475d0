package roster

import (
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// ListAgents is the roster's part of [api.ListAgents].
func ListAgents(c *Call, req api.ListAgentsRequest) (api.AgentList, error) {
	list := api.AgentList{Agents: []api.Agent{}, Now: c.Now}
	if _, err := c.Actor(); err != nil {
		return list, err
	}
	if req.Name != "" {
		near, err := c.Near(req.Project)
		if err != nil && !req.AllProjects {
			return list, err
		}
		a, err := c.Find(near, req.Name)
		if err == nil {
			list.Agents = append(list.Agents, c.Describe(a))
		}
		return list, err
	}
	scope, err := c.Scope(req.Project, req.AllProjects)
	if err != nil {
		return list, err
	}
	offline := req.Offline || strings.EqualFold(req.Status, string(api.Offline))
	where := `WHERE a.project_id IN (SELECT value FROM json_each(?1) UNION SELECT value FROM json_each(?3))
		AND (a.machine != '' OR a.project_id NOT IN (SELECT value FROM json_each(?3)))`
	if scope.All {
		where = "WHERE ?1 = '' AND ?3 = '[]' AND a.project_id IS NOT NULL"
	}
	since := c.Now.Add(-time.Hour)
	where += " AND (?2 OR " + notEnded + " OR (?4 AND a.id IN (SELECT agent_id FROM sessions WHERE ended_at > ?5))) ORDER BY a.project_id, a.id"
	for _, a := range c.agents(where, scope.Arg(), offline, store.List(scope.Clones), req.Lately, since) {
		d := c.Describe(a)
		if (offline || d.Presence.State != api.Offline || (req.Lately && d.Presence.Since > since)) && fits(d, req.AgentFilter) {
			list.Agents = append(list.Agents, d)
		}
	}
	return list, nil
}

func fits(a api.Agent, f api.AgentFilter) bool {
	words := strings.ToLower(strings.Join(append([]string{a.Name, Fold(a.Name), a.DisplayName, a.Role, a.Task, a.Status}, a.Capabilities...), "\n"))
	lacks := func(wanted string) bool {
		return !slices.ContainsFunc(a.Capabilities, func(has string) bool { return strings.EqualFold(has, strings.TrimSpace(wanted)) })
	}
	return (f.Role == "" || strings.EqualFold(a.Role, f.Role)) && hasStatus(a, strings.ToLower(f.Status)) && !slices.ContainsFunc(f.Capabilities, lacks) &&
		!slices.ContainsFunc(strings.Fields(strings.ToLower(f.Text)), func(word string) bool { return !strings.Contains(words, word) })
}

// hasStatus matches what an agent has declared or what we see of it. Active is
// whoever is here, however idle, unless it has said that it is offline.
func hasStatus(a api.Agent, status string) bool {
	if status == string(api.Active) {
		return a.Presence.Here() && a.Status != string(api.Offline)
	}
	return status == "" || status == a.Status || status == string(a.Presence.State)
}
