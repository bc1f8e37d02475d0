package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// One message in and one out keeps agent 0's backlog as it is.
const fetchOne = `{"limit":1,"mark_read":true}`

func (w *world) sendOne() error { return w.send(neighbour, 0, w.freshBody()) }

// addressee is the agent that agent 0 sends to.
const addressee = 3 * projects

// tellRecipients has them hear of their mail. If they stayed silent, its senders would
// get a notice of that some minutes later, which would change what their hooks print.
func (b *bench) tellRecipients() (err error) {
	for _, w := range b.worlds() {
		err = errors.Join(err, w.prompt(0), w.prompt(addressee))
	}
	return err
}

// calls measures sending and fetching mail, and the start of an MCP server.
func (b *bench) calls() (err error) {
	var sends, fetches []*measure
	for _, w := range b.worlds() {
		sends = append(sends, &measure{name: "send", once: func() error {
			return w.command("", "Sent", "send", "--to", sessionID(addressee), w.freshBody())()
		}})
	}
	file, err := os.Create(b.small.home.Path("fsync"))
	if err != nil {
		return err
	}
	defer file.Close()
	fsync := &measure{name: "a write and fsync", once: func() error {
		_, err := file.WriteAt(make([]byte, 4096), 0)
		return errors.Join(err, file.Sync())
	}}
	var fresh *server
	firstResult := func(name, tool, arguments, want string) *measure {
		return &measure{name: name, before: func() error { return fresh.stop() }, once: func() (err error) {
			if fresh, err = b.large.startServer(); err != nil {
				return err
			}
			return fresh.call(tool, arguments, want)
		}}
	}
	first := firstResult("MCP, start to first tool result", "check_inbox", fetchOne, "more unread")
	first.before = func() error { return errors.Join(fresh.stop(), b.tellRecipients(), b.large.sendOne()) }
	listing := firstResult(fmt.Sprintf("the same, if it lists %d agents", live), "list_sessions", "{}", "content")
	empty, startUp := b.emptyProgram(), b.startUp()
	if err := errors.Join(takeTurns(b.rounds, slices.Concat([]*measure{first, listing, empty, startUp, fsync}, sends)...), fresh.stop()); err != nil {
		return err
	}

	for _, w := range b.worlds() {
		s, err := w.startServer()
		if err != nil {
			return err
		}
		defer func() { _ = s.stop() }() // a failure would have shown in its answers
		fetches = append(fetches, &measure{
			name:   "check_inbox",
			before: w.sendOne,
			once:   func() error { return s.call("check_inbox", fetchOne, "more unread") },
		})
	}
	if err := errors.Join(takeTurns(b.rounds, fetches...), b.tellRecipients()); err != nil {
		return err
	}
	send, waiter, err := b.large.deliveryTimes(b.rounds)
	if err != nil {
		return err
	}

	b.report.begin("calls")
	for _, m := range []*measure{empty, startUp, fsync} {
		b.report.baseline(m.name, m)
	}
	b.report.judge("send", sends[0], (sends[0].median()-fsync.median())/startUp.median(), "x start-up, plus the fsync", goal{must: 2})
	b.reportGrowth(sends)
	b.report.baseline(fetches[0].name, fetches[0])
	b.reportGrowth(fetches)
	b.report.compare(first, empty, goal{must: 10, aim: 5})
	b.report.compare(listing, empty, goal{})
	b.report.baseline(send.name, send)
	b.report.compare(waiter, send, goal{must: 2})
	return nil
}
