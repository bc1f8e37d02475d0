package engine

import (
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

func getStats(c *roster.Call, req api.StatsRequest) (api.Stats, error) {
	s := api.Stats{Now: c.Now}
	scope, err := c.ScopeOrAll(req.Project)
	if err != nil {
		return s, err
	}
	if req.Period > 0 {
		s.Since = c.Now.Add(-req.Period)
	}
	// In each query ?1 is the scope and ?2 the start of the period.
	args := []any{scope.Arg(), s.Since, roster.PostmasterID}
	sent := "m.created_at >= ?2 AND m.sender_id IS NOT ?3 AND m.audit_to = '' AND " + mail.MessageInScope
	copies := " CROSS JOIN deliveries d ON d.message_id = m.id WHERE d.disposition IN ('accepted', 'expired') AND " + sent
	rate := func(query string, args ...any) api.Rate {
		return store.First(c.Tx, func(row store.Row) (r api.Rate) {
			row.Scan(&r.Count, &r.Of)
			if r.Of > 0 {
				r.Fraction = new(float64(r.Count) / float64(r.Of))
			}
			return r
		}, query, args...)
	}

	s.Messages = store.Value[int](c.Tx, "SELECT count(*) FROM messages m WHERE "+sent, args...)
	s.Read = rate("SELECT count(*) FILTER (WHERE d.read_at > 0), count(*) FROM messages m"+copies, args...)
	s.ReadWithinHour = rate("SELECT count(*) FILTER (WHERE d.read_at BETWEEN 1 AND m.created_at + ?4), count(*) FROM messages m"+copies,
		append(args, time.Hour.Milliseconds())...)
	for _, importance := range slices.Backward(api.Importances) {
		waits := store.Column[*int64](c.Tx, `SELECT (SELECT min(at) FROM (SELECT nullif(d.acked_at, 0) AS at
				UNION ALL SELECT created_at FROM messages r WHERE r.reply_to = m.id AND r.reply_to > 0 AND +r.sender_id = d.agent_id)) - m.created_at
			FROM messages m INDEXED BY messages_to_acknowledge`+copies+" AND m.ack_required AND m.importance = ?4", append(args, importance.Rank())...)
		var answered []int64
		for _, wait := range waits {
			if wait != nil {
				answered = append(answered, *wait)
			}
		}
		s.Acknowledgements = append(s.Acknowledgements, api.AckStats{Importance: importance, Asked: len(waits), Spread: spreadOf(answered)})
	}
	s.Conflicts = rate(
		"SELECT count(*) FILTER (WHERE conflicted), count(*) FROM attempts WHERE created_at >= ?2 AND "+roster.InScope("project_id"),
		args[:2]...)
	// An expiry is settled by whichever transaction next meets it, which may be much later.
	s.Reservations = spreadOf(store.Column[int64](c.Tx, `SELECT ended - created_at FROM (
		SELECT created_at, iif(expires_at BETWEEN 1 AND ended_at, expires_at, ended_at) AS ended FROM claims
		WHERE kind = 'path-claim' AND ended_at > 0 AND `+roster.InScope("project_id")+") WHERE ended >= ?2", args[:2]...))
	s.Resolutions = spreadOf(store.Column[int64](c.Tx, "SELECT resolved_at - created_at FROM threads WHERE resolved_at > 0 AND resolved_at >= ?2 AND "+
		roster.InScope("project_id"), args[:2]...))
	return s, nil
}

func spreadOf(milliseconds []int64) api.Spread {
	n := len(milliseconds)
	if n == 0 {
		return api.Spread{}
	}
	slices.Sort(milliseconds)
	seconds := func(i int) float64 { return float64(max(0, milliseconds[i])) / 1000 }
	sum := 0.0
	for i := range n {
		sum += seconds(i)
	}
	return api.Spread{Count: n, Median: (seconds((n-1)/2) + seconds(n/2)) / 2, Mean: sum / float64(n), Max: seconds(n - 1)}
}
