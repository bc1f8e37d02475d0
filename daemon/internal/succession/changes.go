package succession

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/store"
)

// A tally gathers, for each agent, the things that one sentence will list.
type tally map[int64][]string

func (t tally) add(agent int64, thing string) { t[agent] = append(t[agent], thing) }

// report gives each agent in the tally a sentence, whose format has a place for the list.
func (s *succession) report(t tally, format string) {
	const most = 50
	for agent, things := range t {
		things = slices.Compact(things)
		if len(things) > most {
			things = append(things[:most], fmt.Sprintf("and %d more", len(things)-most))
		}
		s.news[agent] = append(s.news[agent], fmt.Sprintf(format, strings.Join(things, ", ")))
	}
}

func (s *succession) compareClaims() {
	lost, back := tally{}, tally{}
	after, kept := claims.Holdings(s.next), map[claims.Holding]bool{}
	for _, k := range after {
		kept[k] = false
	}
	for _, k := range claims.Holdings(s.old) {
		owner := k.Owner
		k.Owner = s.heirs[owner]
		if _, stays := kept[k]; stays {
			kept[k] = true
		} else {
			lost.add(owner, k.Title)
			s.losers[owner] = true
		}
	}
	for _, k := range after {
		if !kept[k] {
			back.add(s.elders[k.Owner], k.Title)
		}
	}
	s.report(lost, "You no longer hold %s. Claim again what you still need, before you edit it.")
	s.report(back, "You hold again, as you did earlier, %s. Release what you do not need.")

	waiting := tally{}
	for _, w := range store.All(s.old.Tx, func(row store.Row) (w struct{ agent, claim int64 }) {
		row.Scan(&w.agent, &w.claim)
		return w
	}, "SELECT agent_id, claim_id FROM claim_waiters") {
		if !store.Value[bool](s.next.Tx, "SELECT 1 FROM claim_waiters WHERE claim_id = ? AND agent_id = ?", w.claim, s.heirs[w.agent]) {
			waiting.add(w.agent, fmt.Sprint("claim ", w.claim))
		}
	}
	s.report(waiting, "You were turned away by %s, and will not be told of the end of that. Try again.")
}

// A mailCopy is one recipient's of a message. A broadcast that waits for someone to arrive has no recipient.
type mailCopy struct {
	message, sender, recipient int64
	uid                        string
	seen                       bool
}

func copies(tx *store.Tx, rest string, args ...any) []mailCopy {
	return store.All(tx, func(row store.Row) (k mailCopy) {
		row.Scan(&k.message, &k.uid, &k.sender, &k.recipient, &k.seen)
		return k
	}, `SELECT m.id, m.uid, coalesce(m.sender_id, 0), coalesce(d.agent_id, 0), coalesce(d.fetched_at + d.read_at > 0, 0) `+rest+" ORDER BY m.id", args...)
}

func (s *succession) compareMail() {
	const unseen = "d.disposition IN ('accepted', 'held') AND d.read_at = 0 AND d.fetched_at = 0"
	sent, missed, again := tally{}, tally{}, tally{}
	for _, k := range copies(s.old.Tx, `FROM messages m LEFT JOIN deliveries d ON d.message_id = m.id
		WHERE `+unseen+` OR m.id IN (SELECT message_id FROM open_broadcasts UNION ALL SELECT message_id FROM watched)`) {
		if store.Value[bool](s.next.Tx, "SELECT 1 FROM messages WHERE uid = ?", k.uid) {
			continue
		}
		sent.add(k.sender, strconv.FormatInt(k.message, 10))
		s.losers[k.sender] = true
		if !k.seen {
			missed.add(k.recipient, fmt.Sprint(k.message, s.from(k.sender)))
		}
	}
	// What an agent has dealt with must not pass for new work, or wake it.
	for heir, id := range s.elders {
		for _, k := range copies(s.next.Tx, "FROM deliveries d JOIN messages m ON m.id = d.message_id WHERE d.agent_id = ? AND "+unseen, heir) {
			if store.Value[bool](s.old.Tx, `SELECT d.fetched_at + d.read_at > 0 FROM messages m JOIN deliveries d ON d.message_id = m.id
				WHERE m.uid = ? AND d.agent_id = ?`, k.uid, id) {
				s.next.Exec("UPDATE deliveries SET rouses = 0 WHERE agent_id = ? AND message_id = ?", k.recipient, k.message)
				again.add(id, strconv.FormatInt(k.message, 10))
			}
		}
	}
	s.report(sent, "These messages of yours are gone, and had not been dealt with: %s. Send again what still matters.")
	s.report(missed, "These messages to you are gone, and you had not seen them: %s.")
	s.report(again, "These messages will look new, though you have seen them: %s.")
}

func (s *succession) from(sender int64) string {
	if a := s.old.Agent(sender); a != nil {
		return fmt.Sprintf(" from %q", a.Name)
	}
	return ""
}
