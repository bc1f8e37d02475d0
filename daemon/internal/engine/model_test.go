package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentmail/configs"
	"agentmail/daemon/api"
)

const modelHeldLimit = 2

// A model is delivery as the design describes it, kept beside a real engine.
// Its clock never runs long enough for an agent to go stale.
type model struct {
	w       *world
	agents  []*modelAgent
	letters []*letter
}

type modelAgent struct {
	party
	id     string
	online bool
	policy api.Policy
	copies map[*letter]*modelCopy
}

type letter struct {
	id      int64
	from    *modelAgent
	expires time.Time
	// open is true of a broadcast that late arrivals still get.
	open bool
}

type modelCopy struct {
	disposition   api.Disposition
	fetched, read bool
}

func TestDeliveryFollowsTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{w: newWorld(t, unlimited, func(s *configs.Settings) { s.HeldLimit = modelHeldLimit })}
		m.join(t)
		m.join(t)
		t.Repeat(map[string]func(*rapid.T){
			"": m.compare, "join": m.join, "exit": m.exit, "resume": m.resume, "tick": m.tick, "policy": m.setPolicy,
			"direct": m.direct, "broadcast": m.broadcast, "replace": m.replace, "fetch": m.fetch, "mark": m.mark,
		})
	})
}

// pick draws an agent that is online, or one that is not. With none, rapid
// goes on to another action.
func (m *model) pick(t *rapid.T, online bool) *modelAgent {
	fitting := slices.DeleteFunc(slices.Clone(m.agents), func(a *modelAgent) bool { return a.online != online })
	return draw(t, "agent", fitting)
}

func draw[T any](t *rapid.T, label string, items []T) T {
	if len(items) == 0 {
		t.Skip("no " + label)
	}
	return items[rapid.IntRange(0, len(items)-1).Draw(t, label)]
}

// where lists the letters of which the agent has a fitting copy, oldest first.
func (m *model) where(a *modelAgent, fits func(*modelCopy) bool) []*letter {
	return slices.DeleteFunc(slices.Clone(m.letters), func(l *letter) bool { return a.copies[l] == nil || !fits(a.copies[l]) })
}

func isHeld(c *modelCopy) bool    { return c.disposition == api.Held }
func isUnread(c *modelCopy) bool  { return c.disposition == api.Accepted && !c.read }
func isWaiting(c *modelCopy) bool { return isUnread(c) && !c.fetched }

func letterIDs(letters []*letter) []int64 {
	return each(letters, func(l *letter) int64 { return l.id })
}

func messageIDs(messages []api.Message) []int64 {
	return each(messages, func(m api.Message) int64 { return m.ID })
}

func (m *model) deliver(l *letter, to *modelAgent) {
	dispositions := map[api.Policy]api.Disposition{api.Accept: api.Accepted, api.Hold: api.Held, api.Refuse: api.Refused}
	to.copies[l] = &modelCopy{disposition: dispositions[to.policy]}
	if held := m.where(to, isHeld); len(held) > modelHeldLimit {
		to.copies[held[0]].disposition = api.Refused
	}
}

func (m *model) withdraw(l *letter, why api.Disposition) {
	l.open = false
	for _, a := range m.agents {
		if c := a.copies[l]; c != nil && (isUnread(c) || isHeld(c)) {
			c.disposition = why
		}
	}
}

func (m *model) arrive(a *modelAgent) {
	a.party, a.online = m.w.prompted(app, a.id), true
	for _, l := range m.letters {
		if l.open && l.from != a && a.copies[l] == nil {
			m.deliver(l, a)
		}
	}
}

func (m *model) join(t *rapid.T) {
	if len(m.agents) == 4 {
		t.Skip("enough agents")
	}
	a := &modelAgent{id: fmt.Sprint("c", len(m.agents)), policy: api.Accept, copies: map[*letter]*modelCopy{}}
	m.agents = append(m.agents, a)
	m.arrive(a)
}

func (m *model) exit(t *rapid.T) {
	a := m.pick(t, true)
	a.exit()
	a.online = false
}

func (m *model) resume(t *rapid.T) { m.arrive(m.pick(t, false)) }

func (m *model) tick(t *rapid.T) {
	m.w.pass(draw(t, "time", []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute}))
	for _, l := range m.letters {
		if !l.expires.IsZero() && !l.expires.After(m.w.now()) {
			m.withdraw(l, api.Expired)
		}
	}
}

func (m *model) setPolicy(t *rapid.T) {
	a := m.pick(t, true)
	a.policy = draw(t, "policy", []api.Policy{api.Hold, api.Accept, api.Refuse})
	a.setInbound(a.policy)
	if a.policy != api.Hold {
		for _, l := range m.where(a, isHeld) {
			m.deliver(l, a)
		}
	}
}

// send writes to one agent, or with nil to all.
func (m *model) send(t *rapid.T, from, to *modelAgent, replaces int64) {
	l := &letter{from: from, open: to == nil}
	req := api.SendRequest{To: []string{api.Broadcast}, Body: "x", Replaces: replaces, KeepRefused: true}
	if to != nil {
		req.To = []string{to.id}
	}
	if rapid.Bool().Draw(t, "expires") {
		req.TTL, l.expires = new(time.Minute), m.w.now().Add(time.Minute)
	}
	sent := must(from.party, api.Send, req)
	l.id, m.letters = sent.ID, append(m.letters, l)
	var want []api.Disposition
	for _, a := range m.agents {
		if a == to || (to == nil && a.online && a != from) {
			m.deliver(l, a)
			want = append(want, a.copies[l].disposition)
		}
	}
	listed(t, "dispositions", each(sent.Recipients, func(r api.Recipient) api.Disposition { return r.Disposition }), want...)
}

func (m *model) direct(t *rapid.T) { m.send(t, m.pick(t, true), draw(t, "recipient", m.agents), 0) }

func (m *model) broadcast(t *rapid.T) { m.send(t, m.pick(t, true), nil, 0) }

func (m *model) replace(t *rapid.T) {
	old := draw(t, "letter", slices.DeleteFunc(slices.Clone(m.letters), func(l *letter) bool { return !l.from.online }))
	to := draw(t, "recipient", append([]*modelAgent{nil}, m.agents...))
	// The old one goes first, and so makes room among held mail.
	m.withdraw(old, api.Replaced)
	m.send(t, old.from, to, old.id)
}

func (m *model) fetch(t *rapid.T) {
	a, limit := m.pick(t, true), rapid.IntRange(1, 3).Draw(t, "limit")
	want := m.where(a, isWaiting)
	want = want[:min(limit, len(want))]
	got := must(a.party, api.Fetch, api.InboxRequest{Unread: true, New: true, Limit: limit})
	listed(t, "fetched", messageIDs(got.Messages), letterIDs(want)...)
	for _, l := range want {
		a.copies[l].fetched, l.open = true, false
	}
}

func (m *model) mark(t *rapid.T) {
	a := m.pick(t, true)
	l := draw(t, "letter", m.where(a, isUnread))
	equal(t, "marked", a.markRead(l.id).Read, 1)
	a.copies[l].read, l.open = true, false
}

// clearNotices reads our notices to an agent, each of which must be about its own mail, and counts those that are held.
func (m *model) clearNotices(t *rapid.T, a *modelAgent) (held int) {
	for _, notice := range must(a.party, api.Peek, api.InboxRequest{Unread: true}).Messages {
		if notice.From == api.Postmaster {
			equal(t, "a notice is about its own mail", m.letters[slices.Index(letterIDs(m.letters), notice.ReplyTo)].from, a)
			a.markRead(notice.ID)
		}
	}
	for id := m.w.stored(); id > 0 && a.policy == api.Hold; id-- {
		if !slices.Contains(letterIDs(m.letters), id) {
			if receipts := m.w.dashboard().receipts(id); len(receipts) > 0 && receipts[len(receipts)-1] == a.name()+" held" {
				held++
			}
		}
	}
	return held
}

func (m *model) compare(t *rapid.T) {
	for _, a := range m.agents {
		if !a.online {
			continue
		}
		waiting := m.where(a, isWaiting)
		fetched := m.where(a, func(c *modelCopy) bool { return isUnread(c) && c.fetched })
		heldNotices := m.clearNotices(t, a)
		inbox := must(a.party, api.Peek, api.InboxRequest{Unread: true})
		listed(t, a.id+" unread", messageIDs(inbox.Messages), letterIDs(slices.Concat(waiting, fetched))...)
		equal(t, a.id+" held", inbox.Held-heldNotices, len(m.where(a, isHeld)))
		announced := 0
		if mail := a.prompt(a.id).Mail; mail != nil {
			announced = mail.Count
		}
		equal(t, a.id+" announced", announced, len(waiting))
	}
}
