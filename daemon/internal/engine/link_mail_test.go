package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func (p party) peers() []string {
	p.w.t.Helper()
	return each(must(p, api.ListAgents, api.ListAgentsRequest{}).Agents, func(a api.Agent) string { return a.Name })
}

func TestAnAgentElsewhereIsNamedByItsMachine(t *testing.T) {
	all := linkedMachines(t, []string{"laptop", "devbox", "lab"})
	laptop, devbox, lab := all[0], all[1], all[2]
	ana := laptop.manual(shop, "ana")
	devbox.manual(shop, "ana")
	devbox.manual(shop, "raj")
	devbox.manual(shop, "kim")
	lab.manual(shop, "kim")
	lab.manual(app, "private")
	exchange(all...)

	listed(t, "ana's peers", ana.peers(), "ana", "ana@devbox", "raj@devbox", "kim@devbox", "kim@lab")
	for address, want := range map[string]string{"raj": "raj@devbox", "ana": "ana", "ANA@DevBox": "ana@devbox", "ana@laptop": "ana", "shop-kim@lab": "kim@lab"} {
		equal(t, address, ana.find(address).Name, want)
	}
	refused(ana, api.Send, api.SendRequest{To: []string{"kim"}, Body: "x"}, api.AmbiguousName, "shop-kim@devbox", "shop-kim@lab")
	refused(ana, api.Send, api.SendRequest{To: []string{"rja"}, Body: "x"}, api.AgentNotRegistered, `"raj@devbox"`)
	refused(ana, api.Send, api.SendRequest{To: []string{"private"}, Body: "x"}, api.AgentNotRegistered)
	refused(laptop.manual(app, "loner"), api.Send, api.SendRequest{To: []string{"raj"}, Body: "x"}, api.Forbidden, "not shared")

	for _, address := range []string{"raj", "raj@devbox", ana.find("raj").UID} {
		refused(ana.as(address), api.WhoAmI, api.None{}, api.AgentNotRegistered, "another machine")
		refused(ana, api.SetAttention, api.AttentionRequest{Name: address, Muted: new(true)}, api.AgentNotRegistered, "another machine")
	}
	equal(t, "a namesake here", laptop.manual(shop, "raj").name(), "raj")
}

func TestASilentMachinesAgentsAreUnverifiable(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(shop, "ana"), devbox.window(shop)
	raj.prompt("s1")
	exchange(laptop, devbox)
	name := raj.name()
	equal(t, "while it reports", ana.find(name).Presence, api.Presence{State: api.Busy, Since: api.At(devbox.now())})

	laptop.engine.SetLink(yieldingLink{})
	equal(t, "the outlook", ana.send("one", name).Recipients[0].Outlook, api.OnItsWay)
	laptop.pass(time.Hour)
	laptop.sweep()
	equal(t, "after an hour", ana.find(name).Presence, api.Presence{State: api.Idle, Since: api.At(devbox.now()), Unverifiable: true})
	equal(t, "the outlook", ana.send("two", name).Recipients[0].Outlook, api.WhenItReturns)
	laptop.engine.SetLink(nil)
	equal(t, "the outlook", ana.send("three", name).Recipients[0].Outlook, api.Queued)
	equal(t, "the machine", must(ana, api.ListMachines, api.None{}).Machines[0],
		api.Machine{Name: "devbox", Heard: api.At(devbox.now()), Agents: 1, Queued: 3, Unconfirmed: 3})

	raj.exit()
	exchange(laptop, devbox)
	equal(t, "once it has exited", ana.find(name).Presence.State, api.Offline)
	listed(t, "what waits for a resume", devbox.script(shop).as(name).unread(), "one", "two", "three")
}

func TestAConversationAndItsReceiptsCross(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(shop, "ana"), devbox.prompted(tools, "s1")
	raj.register("raj")
	exchange(laptop, devbox)

	sent := must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Subject: "plan", Body: "ready?", AckRequired: true, Attachments: []api.File{{Name: "a.txt", Data: []byte("abc")}}})
	listed(t, "at first", ana.receipts(sent.ID), "spooled", "raj@devbox queued")
	exchange(laptop, devbox)
	raj.prompt("s1")
	got := raj.fetch()[0]
	equal(t, "the message", fmt.Sprint(got.From, got.Subject, got.Origin, got.Attachments[0].Size), fmt.Sprint("ana@laptop", "plan", api.Origin{Kind: "agent", Transport: api.ViaLink, Machine: "laptop"}, 3))
	must(raj, api.MarkRead, api.MarkRequest{IDs: []int64{got.ID}, Ack: true})
	raj.reply(got.ID, "yes")
	exchange(laptop, devbox)

	listed(t, "in the end", ana.receipts(sent.ID), "spooled", "raj@devbox delivered", "raj@devbox notified", "raj@devbox pushed", "raj@devbox read", "raj@devbox acknowledged")
	listed(t, "the thread", bodies(must(ana, api.GetThread, api.ThreadRequest{Of: sent.ID}).Messages), "ready?", "yes")
	laptop.pass(time.Hour)
	listed(t, "with no notice of trouble", ana.unread(), "yes")
}

func TestOnlyWhatIsForAMachineGoesToIt(t *testing.T) {
	all := linkedMachines(t, []string{"laptop", "devbox", "lab"})
	laptop, devbox, lab := all[0], all[1], all[2]
	ana, raj, kim, lee := laptop.manual(shop, "ana"), devbox.manual(shop, "raj"), lab.manual(shop, "kim"), lab.manual(shop, "lee")
	laptop.manual(shop, "bea")
	exchange(all...)

	ana.send("stays here", "bea")
	laptop.manual(tools, "solo").send("nobody else has this project")
	equal(t, "parcels", len(laptop.takeOutbox()), 0)

	must(ana, api.Send, api.SendRequest{To: []string{"raj"}, CC: []string{"kim"}, BCC: []string{"lee", "bea"}, Body: "plan"})
	exchange(all...)
	m := raj.fetch()[0]
	equal(t, "raj's view", fmt.Sprint(m.To, m.CC, m.BCC), "[raj] [kim@lab] []")
	listed(t, "what devbox has of the others", devbox.person(shop).receipts(m.ID), "spooled", "raj pushed", "kim@lab elsewhere")
	must(raj, api.Send, api.SendRequest{ToThread: true, Thread: m.Thread, Body: "to all"})
	exchange(all...)
	listed(t, "kim's mail", kim.unread(), "plan", "to all")
	listed(t, "lee's mail", lee.unread(), "plan")
}

func TestABroadcastReachesThoseWhoArriveElsewhereUntilItIsFetched(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(shop, "ana"), devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	ana.send("freeze")
	exchange(laptop, devbox)
	kim := devbox.manual(shop, "kim")
	exchange(laptop, devbox)
	listed(t, "kim's mail", kim.unread(), "freeze")
	listed(t, "raj's mail", bodies(raj.fetch()), "freeze")
	exchange(laptop, devbox)

	late, lateHere := devbox.manual(shop, "late"), laptop.manual(shop, "later")
	exchange(laptop, devbox)
	listed(t, "those who came too late", append(late.unread(), lateHere.unread()...))
}

func TestReplacedAndExpiredMailIsWithdrawnElsewhere(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj, bea := laptop.manual(shop, "ana"), devbox.manual(shop, "raj"), laptop.manual(shop, "bea")
	exchange(laptop, devbox)
	wrong := ana.send("wrong", "raj")
	exchange(laptop, devbox)
	must(ana, api.Send, api.SendRequest{Replaces: wrong.ID, To: []string{"bea"}, Body: "right"})
	must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Body: "soon stale", TTL: new(time.Minute)})
	laptop.pass(time.Hour)
	devbox.pass(time.Hour)
	exchange(laptop, devbox)
	listed(t, "raj's mail", raj.unread())
	listed(t, "bea's mail", bea.unread(), "right")
}

func TestPoliciesApplyAndTheSenderIsToldOnce(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(tools, "ana"), devbox.manual(shop, "raj")
	colleague := laptop.manual(shop, "bea")
	must(raj, api.SetAttention, api.AttentionRequest{Contact: api.OpenToColleagues})
	exchange(laptop, devbox)

	sent := ana.send("may I?", "raj")
	colleague.send("from the same project", "raj")
	exchange(laptop, devbox)
	equal(t, "what raj has besides the request", raj.unread()[1], "from the same project")
	listed(t, "ana's mail", bodies(ana.fetch()), `Your message 1 is held, and "raj@devbox" does not see it yet: "awaiting contact approval".`)
	must(raj, api.AnswerContact, api.ContactAnswer{From: "ana", Accept: true})
	exchange(laptop, devbox)
	equal(t, "raj's first", raj.unread()[0], "may I?")
	listed(t, "the receipts", ana.receipts(sent.ID), "spooled", "raj@devbox delivered", "raj@devbox held")

	raj.setInbound(api.Refuse)
	must(colleague, api.Send, api.SendRequest{To: []string{"raj"}, Body: "again", Importance: api.Urgent})
	exchange(laptop, devbox)
	laptop.pass(time.Hour)
	listed(t, "bea's mail", colleague.unread(), `Your message 4 was not delivered to "raj@devbox": "policy".`)
}

func TestThePersonElsewhereIsNotOverseer(t *testing.T) {
	laptop, devbox := twoMachines(t)
	person, raj := laptop.person(shop), devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	person.send("stop", "raj")
	laptop.script(shop).send("nightly failed", "raj")
	exchange(laptop, devbox)
	got := raj.fetch()
	equal(t, "the senders", fmt.Sprint(got[0].From, " ", got[0].Origin.Kind, " ", got[1].From, " ", got[1].Unverified), "Person@laptop agent cli@laptop true")

	raj.reply(got[0].ID, "stopped")
	must(raj, api.SetAttention, api.AttentionRequest{Contact: api.BlockAll})
	person.send("blocked like anyone", "raj")
	exchange(laptop, devbox)
	answer := must(person, api.Peek, api.InboxRequest{Unread: true}).Messages
	equal(t, "the answer", fmt.Sprint(answer[len(answer)-2].Body, answer[len(answer)-2].To), "stopped[Overseer]")
	listed(t, "raj's mail", raj.unread(), "nightly failed")
}

func TestMailFollowsAnAgentThatMerges(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, first := laptop.manual(shop, "ana"), devbox.prompted(shop, "s1")
	first.exit()
	window := devbox.window(shop)
	standIn := window.name()
	exchange(laptop, devbox)
	sent := ana.send("before its first prompt", standIn)
	window.prompt("s1")
	differ(t, "its name after the resume", window.name(), standIn)
	exchange(laptop, devbox)
	listed(t, "its mail", bodies(window.fetch()), "before its first prompt")
	exchange(laptop, devbox)
	listed(t, "the receipts", ana.receipts(sent.ID), "spooled", standIn+"@devbox delivered", standIn+"@devbox pushed")
}

func cloneOf(t *testing.T, remote string) string {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	check(t, os.WriteFile(filepath.Join(dir, ".git", "HEAD"), nil, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[remote \"origin\"]\nurl = "+remote), 0o600))
	return dir
}

func TestEveryCloneSeesTheOtherMachines(t *testing.T) {
	laptop, devbox := twoMachines(t)
	raj := devbox.manual(cloneOf(t, "git@example.com:us/app"), "raj")
	raj.claim("src/")
	exchange(laptop, devbox)
	first, second := cloneOf(t, "https://example.com/us/app"), cloneOf(t, "https://example.com/us/app.git")
	listed(t, "before any agent has run there", laptop.script(first).peers(), "raj@devbox")

	ana, bea := laptop.manual(first, "ana"), laptop.manual(second, "bea")
	exchange(laptop, devbox)
	listed(t, "the projects", each(must(ana, api.ListProjects, api.None{}), func(p api.ProjectInfo) string { return p.Key }), first, second)
	listed(t, "bea's peers", bea.peers(), "raj@devbox", "bea")
	equal(t, "bea's overlap", bea.claim("src/a.go").Overlaps[0].Claim.Owner.Name, "raj@devbox")
	equal(t, "the claims that bea sees", len(must(bea, api.ListClaims, api.ListClaimsRequest{}).Claims), 2)
	listed(t, "her broadcast", recipients(bea.send("from the second")), "raj@devbox")
	must(bea, api.SetAttention, api.AttentionRequest{Contact: api.OpenToColleagues})
	raj.send("to both")
	exchange(laptop, devbox)
	listed(t, "their mail", append(ana.unread(), bea.unread()...), "to both", "to both")
}

func TestUnlinkingTellsSendersAndASlipLosesNothing(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(shop, "ana"), devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	setURL := func(url string) {
		laptop.configure(func(s *configs.Settings) { s.NATSURL = url })
		laptop.sweep()
	}
	ana.send("kept", "raj")
	setURL("")
	listed(t, "with no setting", ana.peers(), "ana")
	refused(ana, api.Send, api.SendRequest{Body: "meanwhile", To: []string{"raj"}}, api.ContactBlocked, "its machine is no longer linked")
	setURL("nats://unused")
	exchange(laptop, devbox)
	listed(t, "raj's mail", raj.unread(), "kept")

	ana.send("dropped", "raj")
	must(laptop.plugin(), api.HearMachine, api.Heard{Machine: "devbox", Left: true})
	listed(t, "ana's mail", ana.unread(), `Your message 2 was not delivered to "raj@devbox": "its machine was unlinked".`)
	equal(t, "parcels", len(laptop.takeOutbox()), 0)
}

func TestMailThatTheServerLostIsQueuedAgainInOrder(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(shop, "ana"), devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	ana.send("arrived", "raj")
	exchange(laptop, devbox)
	ana.send("lost", "raj")
	laptop.takeOutbox()
	ana.send("queued", "raj")
	must(laptop.plugin(), api.Requeue, "")
	items := laptop.takeOutbox()[0].Items
	listed(t, "what goes", each(items, func(i api.Item) string { return i.Letter.Body }), "lost", "queued")
	devbox.receive("laptop", items...)
	equal(t, "raj's mail", strings.Join(raj.unread(), " "), "arrived lost queued")
}

func TestMailIsQueuedAgainForAMachineWithANewQueue(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana := laptop.manual(shop, "ana")
	devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	ana.send("purged", "raj")
	laptop.takeOutbox()
	for _, heard := range []struct {
		queue   string
		parcels int
	}{{"first", 0}, {"first", 0}, {"", 0}, {"second", 1}} {
		must(laptop.plugin(), api.HearMachine, api.Heard{Machine: "devbox", Queue: heard.queue})
		equal(t, "parcels after hearing of the queue "+heard.queue, len(laptop.takeOutbox()), heard.parcels)
	}
}

func TestNothingOfAPrivateProjectCrosses(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, spy, raj := laptop.manual(shop, "ana"), laptop.manual(app, "spy"), devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	there := api.ProjectRef{Name: shop}
	listed(t, "its broadcast", recipients(must(spy, api.Send, api.SendRequest{Project: there, Body: "psst"})), "ana")
	must(spy, api.Acquire, api.AcquireRequest{Acting: api.Acting{Project: there}, Kind: api.PathClaim, Paths: ana.paths("a.go")})
	late := devbox.manual(shop, "late")
	exchange(laptop, devbox)
	listed(t, "mail elsewhere", append(raj.unread(), late.unread()...))
	equal(t, "its claim's owner", raj.claim("a.go").Overlaps[0].Claim.Owner.Name, "someone@laptop")

	ana.fetch()
	ana.send("written while it was shared", "raj")
	laptop.configure(func(s *configs.Settings) { s.SharedProjects = []string{"!shop"} })
	must(laptop.plugin(), api.DescribeMachine, api.DescribeRequest{Refresh: true})
	equal(t, "items", len(laptop.takeOutbox()[0].Items), 0)
	mentions(t, ana.unread()[0], "no longer shared")
}

func TestOneWhoPollsByTimeSeesMailThatWasDelayed(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, raj := laptop.manual(shop, "Person"), devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	ana.send("late", "raj")
	devbox.pass(time.Hour)
	polled := api.At(devbox.now())
	devbox.pass(time.Second)
	exchange(laptop, devbox)
	got := must(raj, api.Fetch, api.InboxRequest{Filter: &api.MailFilter{Since: polled}}).Messages
	listed(t, "senders, of whom no agent is Person", each(got, func(m api.Message) string { return m.From }), "Person-agent@laptop")
}

func TestAnExportBringsBackAMirrorAsOne(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana := laptop.manual(shop, "ana")
	devbox.manual(shop, "raj")
	exchange(laptop, devbox)
	ana.send("hello", "raj")
	fresh := newWorld(t).script(shop)
	must(fresh, api.Import, api.Records{Messages: must(laptop.person(shop), api.Export, api.ExportRequest{}).Messages})
	raj := fresh.find("raj")
	equal(t, "raj", fmt.Sprint(raj.Name, " ", raj.Presence.State), "raj@devbox offline")
}
