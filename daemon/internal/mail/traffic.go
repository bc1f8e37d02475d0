package mail

import (
	"cmp"
	"math"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Routes counts who has lately written to whom.
func Routes(c *roster.Call, scope roster.Scope) []api.Route {
	type counted struct {
		api.Route
		fromProject, toProject string
	}
	all := store.All(c.Tx, func(row store.Row) (r counted) {
		row.Scan(&r.From, &r.FromUID, &r.fromProject, &r.To, &r.ToUID, &r.toProject, &r.Broadcast, &r.Count, &r.Sent)
		r.Unverified = r.FromUID == ""
		return r
	}, `WITH sample AS MATERIALIZED (SELECT m.id, m.sender_id, m.sender_key, m.broadcast, m.project_id, count(*) OVER (PARTITION BY m.sender_key) AS sent
			FROM json_each(?) n CROSS JOIN messages m ON m.id = n.value WHERE m.sender_id IS NOT ? AND m.audit_to = '')
		SELECT coalesce(s.name, substr(r.sender_key, 2)), coalesce(s.uid, ''), coalesce((SELECT label FROM projects WHERE id = s.project_id), ''),
			coalesce(a.name, p.label, 'blind copies'), coalesce(a.uid, ''), coalesce((SELECT label FROM projects WHERE id = a.project_id), ''),
			p.id IS NOT NULL, r.count, r.sent
		FROM (SELECT m.sender_id, m.sender_key, d.agent_id, iif(m.broadcast, m.project_id, NULL) AS project_id, count(*) AS count, m.sent
			FROM sample m LEFT JOIN deliveries d ON d.message_id = iif(m.broadcast, 0, m.id) AND d.role != 'bcc' GROUP BY 2, 3, 4) r
		LEFT JOIN agents s ON s.id = r.sender_id LEFT JOIN agents a ON a.id = r.agent_id LEFT JOIN projects p ON p.id = r.project_id
		ORDER BY 8 DESC, 1, 4`, store.List(newestFirst(c, scope, math.MaxInt64, api.RouteSample)), roster.PostmasterID)

	bearer, shared := map[string]string{}, map[string]bool{}
	for _, r := range all {
		for uid, name := range map[string]string{r.FromUID: r.From, r.ToUID: r.To} {
			if uid != "" {
				shared[name] = shared[name] || cmp.Or(bearer[name], uid) != uid
				bearer[name] = uid
			}
		}
	}
	distinct := func(name, project string) string {
		if shared[name] && project != "" {
			return name + " (" + project + ")"
		}
		return name
	}
	routes := []api.Route{}
	for _, r := range all {
		r.From, r.To = distinct(r.From, r.fromProject), distinct(r.To, r.toProject)
		routes = append(routes, r.Route)
	}
	return routes
}

// Volume counts the messages of each of the last 24 hours, but for our own notices.
func Volume(c *roster.Call, scope roster.Scope) []api.Hour {
	hours := make([]api.Hour, 24)
	hour := api.Time(time.Hour.Milliseconds())
	first := c.Now/hour - api.Time(len(hours)) + 1
	for i := range hours {
		hours[i].Start = (first + api.Time(i)) * hour
	}
	for _, counted := range store.All(c.Tx, func(row store.Row) (h api.Hour) {
		row.Scan(&h.Start, &h.Count)
		return h
	}, `SELECT hour, sum(count) FROM (SELECT hour, project_id, count FROM volume WHERE hour >= ?2
			UNION ALL SELECT created_at / ?4, project_id, -1 FROM messages INDEXED BY messages_by_sender WHERE sender_id = ?5 AND created_at >= ?2 * ?4)
		WHERE hour <= ?3 AND `+roster.InScope("project_id")+" GROUP BY hour", scope.Arg(), first, c.Now/hour, hour, roster.PostmasterID) {
		hours[counted.Start-first].Count = counted.Count
	}
	return hours
}
