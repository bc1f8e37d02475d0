package succession

import (
	"cmp"

	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// pair finds out which agent of the next store each one is.
func (s *succession) pair() {
	for _, id := range store.Column[int64](s.old.Tx, "SELECT id FROM agents WHERE machine = '' AND project_id IS NOT NULL ORDER BY seen_at") {
		if heir := s.match(s.old.Agent(id)); heir != 0 {
			s.heirs[id], s.elders[heir] = heir, id
		}
	}
}

// match goes by the uid, and failing that by whatever would have led the same caller to an agent.
func (s *succession) match(a *roster.Agent) int64 {
	find := func(query string, args ...any) int64 { return store.Value[int64](s.next.Tx, query, args...) }
	if same := find("SELECT id FROM agents WHERE uid = ?", a.UID); same != 0 {
		return same
	}
	var bySession int64
	if session := a.Session; session != nil && a.Owner == 0 {
		bySession = find("SELECT agent_id FROM conversations WHERE id = ?", session.Conversation)
		if shown := s.shownIn(session); bySession == 0 && shown != nil && !store.Value[bool](s.old.Tx, "SELECT 1 FROM agents WHERE uid = ?", shown.UID) {
			bySession = shown.ID
		}
	}
	return cmp.Or(bySession, find(`SELECT a.id FROM addresses n JOIN agents a ON a.id = n.agent_id JOIN projects p ON p.id = a.project_id
		WHERE n.key = ? AND n.kind = 0 AND p.key = ?`, roster.Fold(a.Name), a.Project.Key))
}

// shownIn returns the agent that the next store has in a session's window, or nil.
func (s *succession) shownIn(session *roster.Session) *roster.Agent {
	if !session.Window || session.Ended != 0 {
		return nil
	}
	host := session.Host
	return s.next.Agent(store.Value[int64](s.next.Tx, `SELECT agent_id FROM sessions
		WHERE ended_at = 0 AND is_window AND harness = ? AND pid = ? AND pid_start = ? AND boot = ? AND namespace = ?`,
		session.Harness, host.PID, host.Start, host.Boot, host.Namespace))
}

// carry makes sure that the next store has an agent, with its session as it is now.
func (s *succession) carry(a *roster.Agent) {
	heir, owner := s.heirs[a.ID], store.OrNull(s.heirs[a.Owner])
	copyRows := func(table string) {
		store.CopyRows(s.old.Tx, s.next.Tx, table, map[string]any{"agent_id": heir, "id": nil}, "agent_id = ?", a.ID)
	}
	if heir == 0 {
		project := a.Project
		project.ID = 0
		heir = store.CopyRows(s.old.Tx, s.next.Tx, "agents",
			map[string]any{"id": nil, "project_id": s.next.Save(project).ID, "owner_id": owner, "kept": false}, "id = ?", a.ID)
		s.heirs[a.ID] = heir
		copyRows("addresses")
	}
	s.next.Exec("UPDATE agents SET owner_id = nullif(?, id), seen_at = ? WHERE id = ?", owner, a.Seen, heir)
	if a.Session == nil || a.Owner != 0 {
		return
	}
	// The window may have gone on to another conversation since the backup.
	if shown := s.shownIn(a.Session); shown != nil {
		s.next.Exec("UPDATE sessions SET ended_at = ? WHERE agent_id = ?", s.next.Now, shown.ID)
	}
	copyRows("sessions")
	store.CopyRows(s.old.Tx, s.next.Tx, "conversations", map[string]any{"agent_id": heir}, "agent_id = ?", a.ID)
}
