// Package upkeep checks, mends and prunes the store. It imports the roster and the store.
package upkeep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// mostProblems is how many faults of one kind are worth reading.
const mostProblems = 10

// A rule is something that must hold: a query for each place where it does not,
// and the statements that mend that, if any can.
type rule struct {
	name, holds, broken string
	mend                []string
}

// Mail is never the thing to go: what it refers to is made again.
func rules() []rule {
	const (
		rebuildSearch = "INSERT INTO messages_text (messages_text) VALUES ('delete-all'); " + store.IndexNewMail
		unaddressed   = "NOT broadcast AND audit_to = '' AND NOT EXISTS (SELECT 1 FROM deliveries WHERE message_id = messages.id)"
		unfiled       = "NOT EXISTS (SELECT 1 FROM project_mail WHERE message_id = messages.id AND inbound)"
		unused        = "NOT EXISTS (SELECT 1 FROM attachments WHERE sha256 = blobs.sha256)"
		messageless   = "message_id NOT IN (SELECT id FROM messages)"
		unread        = "SELECT agent_id, fetched_at != 0, importance, count(*) FROM deliveries WHERE disposition = 'accepted' AND read_at = 0 GROUP BY 1, 2, 3"
		settled       = "EXISTS (SELECT 1 FROM claims WHERE id IN (claim_id, rival_id) AND ended_at > 0)"
	)
	return []rule{
		{
			"integrity",
			"SQLite finds every page and index sound",
			"SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'",
			[]string{"REINDEX", rebuildSearch},
		},
		{
			"orphans", "every row has what it refers to", `
			SELECT format('%d row(s) of %s refer to a missing row of %s', count(*), "table", parent) FROM pragma_foreign_key_check GROUP BY "table", parent
			UNION ALL SELECT format('message %d has no recipient', id) FROM messages WHERE ` + unaddressed + `
			UNION ALL SELECT format('message %d is in no project', id) FROM messages WHERE ` + unfiled + `
			UNION ALL SELECT format('a project lists message %d, which is missing', message_id) FROM project_mail WHERE ` + messageless + `
			UNION ALL SELECT format('the attachment %.12s belongs to no message', sha256) FROM blobs WHERE ` + unused,
			[]string{
				`INSERT INTO projects (id, key, slug, label, created_at) SELECT id, 'lost-' || id, 'lost-' || id, 'lost-' || id, 0
					FROM (SELECT project_id AS id FROM messages UNION SELECT project_id FROM agents UNION SELECT project_id FROM threads)
					WHERE id IS NOT NULL AND id NOT IN (SELECT id FROM projects)`,
				`INSERT INTO threads (id, project_id, key, named, subject, created_at) SELECT thread_id, project_id, min(id), 0, subject, created_at
					FROM messages WHERE thread_id NOT IN (SELECT id FROM threads) GROUP BY thread_id`,
				"UPDATE messages SET from_project_id = NULL WHERE from_project_id NOT IN (SELECT id FROM projects)",
				"UPDATE messages SET sender_id = NULL, sender_key = ':unknown' WHERE sender_id NOT IN (SELECT id FROM agents)",
				"UPDATE agents SET owner_id = NULL WHERE owner_id NOT IN (SELECT id FROM agents)",
				deleteOrphans,
				"INSERT OR IGNORE INTO deliveries (agent_id, message_id, role, sender_id, importance, rouses, disposition, disposed_at) " +
					"SELECT 1, id, 'to', sender_id, importance, 0, 'accepted', created_at FROM messages WHERE " + unaddressed, // to the person
				"REPLACE INTO project_mail SELECT project_id, id, 1, 0 FROM messages WHERE " + unfiled,
				"DELETE FROM project_mail WHERE " + messageless,
				"DELETE FROM blobs WHERE " + unused,
			},
		},
		{
			"search", "the index has every message, and no other", `
			SELECT format('message %d is not in the search index', id) FROM messages WHERE id NOT IN (SELECT id FROM messages_text_docsize)
			UNION ALL SELECT format('the search index has message %d, which is missing', id) FROM messages_text_docsize WHERE id NOT IN (SELECT id FROM messages)`,
			[]string{rebuildSearch},
		},
		{
			"totals", "the counts of messages, threads and unread mail are right", `
			SELECT format('the totals of %s are wrong', key) FROM projects p
				LEFT JOIN (SELECT project_id, count(*) AS n FROM messages GROUP BY 1) m ON m.project_id = p.id
				LEFT JOIN (SELECT project_id, count(*) AS n FROM threads GROUP BY 1) t ON t.project_id = p.id
				WHERE messages != coalesce(m.n, 0) OR threads != coalesce(t.n, 0)
			UNION SELECT format('the count of unread mail of agent %d is wrong', agent_id) FROM (
				SELECT agent_id, fetched, importance, -count AS count FROM tallies UNION ALL ` + unread + `)
				GROUP BY agent_id, fetched, importance HAVING sum(count) != 0`,
			[]string{
				"DELETE FROM tallies",
				"INSERT INTO tallies " + unread,
				"UPDATE projects SET messages = 0, threads = 0",
				"UPDATE projects SET messages = n FROM (SELECT project_id, count(*) AS n FROM messages GROUP BY 1) WHERE id = project_id",
				"UPDATE projects SET threads = n FROM (SELECT project_id, count(*) AS n FROM threads GROUP BY 1) WHERE id = project_id",
			},
		},
		{
			"claims", "no expired or ended claim is still in force", `
			SELECT format('claim %d and its paths disagree on whether it is over', id) FROM claims k
				WHERE kind = 'path-claim' AND (ended_at = 0) != EXISTS (SELECT 1 FROM claim_paths WHERE claim_id = k.id AND active)
			UNION ALL SELECT format('claim %d yields to claim %d, and one of them is over', claim_id, rival_id) FROM contests WHERE ` + settled,
			[]string{
				"UPDATE claims SET ended_at = updated_at, ended_how = 'expired' WHERE kind = 'path-claim' AND ended_at = 0 AND id NOT IN (SELECT claim_id FROM claim_paths)",
				"UPDATE claim_paths SET active = (SELECT ended_at = 0 FROM claims WHERE id = claim_id)",
				"DELETE FROM contests WHERE " + settled,
			},
		},
		{
			"owners", "each name, window and exclusive claim has one agent", `
			SELECT format('agents share the name %s in one project', n.key) FROM addresses n JOIN agents a ON a.id = n.agent_id
				WHERE n.kind = 0 GROUP BY n.key, a.project_id HAVING count(*) > 1
			UNION ALL SELECT format('%s %s:%s has several exclusive holders', kind, type, key) FROM claims
				WHERE ended_at = 0 AND machine = '' AND NOT shared AND kind != 'path-claim' GROUP BY project_id, kind, type, key HAVING count(DISTINCT owner_id) > 1
			UNION ALL SELECT format('the window with pid %d shows several agents', pid) FROM sessions
				WHERE is_window AND ended_at = 0 GROUP BY harness, pid, pid_start, boot, namespace HAVING count(*) > 1`, nil,
		},
	}
}

// deleteOrphans stands, among a rule's statements, for deleting every row whose parent is missing.
const deleteOrphans = "-- orphans"

// Examine checks every rule. The error is of a store that cannot be opened at all.
func Examine(ctx context.Context, s *store.Store) (checks []api.StoreCheck, err error) {
	if err := s.View(ctx, func(*store.Tx) error { return nil }); err != nil {
		return nil, err
	}
	for _, r := range rules() {
		check, unreadable := r.examine(ctx, s)
		checks = append(checks, check)
		if unreadable && r.name == "integrity" {
			break
		}
	}
	return checks, ctx.Err()
}

func (r rule) examine(ctx context.Context, s *store.Store) (check api.StoreCheck, unreadable bool) {
	check = api.StoreCheck{Name: r.name, Detail: r.holds, Repairable: r.mend != nil}
	err := s.View(ctx, func(tx *store.Tx) error {
		check.Problems = store.Column[string](tx, fmt.Sprintf("SELECT * FROM (%s) LIMIT %d", r.broken, mostProblems))
		return nil
	})
	switch {
	case err != nil:
		check.Problems, check.Repairable = []string{err.Error()}, r.name == "search"
	case r.name == "integrity":
		// An index can be made again. A table's own pages cannot.
		check.Repairable = !slices.ContainsFunc(check.Problems, func(p string) bool { return !strings.Contains(p, "index") })
	case r.name == "search" && len(check.Problems) == 0 && !wordsAgree(ctx, s):
		check.Problems = []string{"the search index does not have the words that the messages do"}
	}
	return check, err != nil
}

// wordsAgree looks the newest messages up by their text, and has the index check itself. That needs the write lock, and so
// is left out where it would keep senders waiting for more than a second or so.
func wordsAgree(ctx context.Context, s *store.Store) bool {
	const mostMessages = 50_000
	missed := false
	err := s.View(ctx, func(tx *store.Tx) error {
		missed = store.Value[bool](tx, `SELECT 1 FROM (SELECT id, body FROM messages ORDER BY id DESC LIMIT 500) m
			WHERE octet_length(body) < 1000 AND body GLOB '*[a-z]*' AND NOT instr(CAST(body AS BLOB), x'00')
				AND NOT EXISTS (SELECT 1 FROM messages_text WHERE messages_text MATCH '"' || replace(spaced(m.body), '"', ' ') || '"' AND rowid = m.id) LIMIT 1`)
		if store.Value[int](tx, "SELECT count(*) FROM messages") <= mostMessages {
			tx.Exec("INSERT INTO messages_text (messages_text, rank) VALUES ('integrity-check', 1)")
		}
		return nil
	})
	return !missed && !store.IsDamage(err)
}

// Repair mends what it can, rule by rule, since mending one can break a later one.
func Repair(ctx context.Context, s *store.Store) error {
	for _, r := range rules() {
		check, _ := r.examine(ctx, s)
		if len(check.Problems) > 0 && check.Repairable {
			if err := s.Update(ctx, r.apply); err != nil && !store.IsDamage(err) {
				return err
			}
			check, _ = r.examine(ctx, s)
		}
		if r.name == "integrity" && len(check.Problems) > 0 {
			break // writing to a file with bad pages can only lose more
		}
	}
	return ctx.Err()
}

func (r rule) apply(tx *store.Tx) error {
	for _, statement := range r.mend {
		if statement == deleteOrphans {
			deleteEveryOrphan(tx)
		} else {
			tx.Exec(statement)
		}
	}
	return nil
}

func deleteEveryOrphan(tx *store.Tx) {
	statements := store.Column[string](tx, `
		SELECT format('DELETE FROM "%w" WHERE "%w" IS NOT NULL AND "%w" NOT IN (SELECT "%w" FROM "%w")', t.name, k."from", k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = 1)), k."table")
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'`)
	for _, statement := range statements {
		tx.Exec(statement)
	}
}
