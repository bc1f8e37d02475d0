package main

import (
	"errors"
	"fmt"
	"time"

	"agentmail/daemon/api"
)

// machines times mail from one linked daemon to a waiter at another, beside delivery on
// one machine and the least that the server can do: one client publishes, and another consumes.
func (b *bench) machines() error {
	for _, synced := range []bool{false, true} {
		if err := b.acrossMachines(synced); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) acrossMachines(synced bool) (err error) {
	server, err := startNATS(b.ctx, b.small.home, synced)
	if err != nil {
		return err
	}
	defer server.stop()
	from, to := b.small, b.medium
	for name, w := range map[string]*world{"near": from, "far": to} {
		if err := w.command("", "connected", "machines", "link", server.url, "--name", name)(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, w.command("", "unlinked", "machines", "unlink", "--force")()) }()
	}
	const sender, recipient = 3, 4
	address, err := from.awaitMirror(to, recipient)
	if err != nil {
		return err
	}

	bare, err := server.publishAndConsume(b.ctx, []byte(from.freshBody()))
	if err != nil {
		return err
	}
	send := &measure{name: "the send alone"}
	waiter := &measure{name: "from the start of a send until a waiter on another machine has it"}
	onward := &measure{name: "the same, from the end of the send"}
	local := &measure{name: "to a waiter on the same machine"}
	for range b.rounds {
		_, nearby, err := from.deliveryTime(2, func() error { return from.send(1, 2, from.freshBody()) })
		if err != nil {
			return err
		}
		local.times = append(local.times, nearby)
		sent, arrived, err := to.deliveryTime(recipient, func() error { return from.sendTo(sender, address, from.freshBody()) })
		if err != nil {
			return err
		}
		send.times, waiter.times, onward.times = append(send.times, sent), append(waiter.times, arrived), append(onward.times, arrived-sent)
		time.Sleep(settle) // for the receipts to go back, so that the baseline has the server to itself
		if err := bare.turn(); err != nil {
			return err
		}
	}

	section := "across machines"
	if synced {
		section += ", with a server that syncs each message"
	}
	b.report.begin(section)
	b.report.baseline(bare.name, bare)
	b.report.baseline(send.name, send)
	b.report.baseline(local.name, local)
	b.report.compare(waiter, local, goal{must: 3})
	b.report.compare(onward, bare, goal{})
	if synced {
		return nil
	}
	return b.linkedHooks()
}

// linkedHooks shows what a link, with the other machine's agents and claims, adds to the hooks.
func (b *bench) linkedHooks() error {
	linked, alone := b.small.remindOfMail(), b.large.remindOfMail()
	linked.name, alone.name = "remind, on a linked machine", "on one that is not"
	if err := takeTurns(b.rounds, linked, alone); err != nil {
		return err
	}
	b.report.compare(linked, alone, goal{must: 1.25, aim: 1.05})
	return nil
}

// awaitMirror returns the address of another machine's agent, once this one has heard of it.
func (w *world) awaitMirror(other *world, agent int) (string, error) {
	identity, err := api.WhoAmI.Call(w.ctx, other.daemon, other.caller(agent), api.None{})
	if err != nil {
		return "", err
	}
	address := identity.Agent.UID + "@far"
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(settle) {
		if list, err := api.ListAgents.Call(w.ctx, w.daemon, api.Caller{}, api.ListAgentsRequest{Name: address, AllProjects: true}); err == nil &&
			list.Agents[0].Presence.Here() {
			return address, nil
		}
	}
	return "", fmt.Errorf("%s never appeared", address)
}
