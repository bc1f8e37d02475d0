package engine_test

import (
	"fmt"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func smallBudget(s *configs.Settings) { s.WakeBudget = 3 }

// volley has two agents answer each other until one fails, and returns how many messages they sent.
func volley(ana, bob party, receive func(party) error) (sent int, err error) {
	for from, to := ana, bob; sent < 30 && err == nil; from, to = to, from {
		if _, err = try(from, api.Send, api.SendRequest{To: []string{to.name()}, Body: fmt.Sprint(sent)}); err == nil {
			sent++
			err = receive(to)
		}
	}
	return sent, err
}

func byPolling(p party) error {
	_, err := try(p, api.Fetch, api.InboxRequest{Unread: true, MarkRead: true})
	return err
}

func byWaiting(p party) error {
	_, err := try(p, api.Fetch, api.InboxRequest{Unread: true, New: true})
	return err
}

func TestTheBudgetCoversEveryWayOfLooping(t *testing.T) {
	ways := map[string]func(party) error{
		"the tool that waits": byWaiting,
		"the command that waits": func(p party) error {
			if _, err := try(p, api.Arrivals, api.ArrivalsRequest{}); err != nil {
				return err
			}
			return byPolling(p)
		},
		"polling": byPolling,
	}
	agents := map[string]func(*world, string) party{
		"hooks": (*world).puller,
		"no hooks": func(w *world, name string) party {
			p := w.window(app)
			p.register(name)
			return p
		},
		"no session": func(w *world, name string) party {
			p := w.manual(app, name)
			p.caller.Via = api.ViaMCP
			return p
		},
	}
	for way, receive := range ways {
		for kind, agent := range agents {
			t.Run(way+" with "+kind, func(t *testing.T) {
				w := newDaemonWorld(t, smallBudget)
				ana, bob := agent(w, "ana"), agent(w, "bob")
				sent, err := volley(ana, bob, receive)
				equal(t, "messages: the first, and three rounds each", sent, 7)
				mentions(t, err.Error(), "3 times", "wake_budget", "The user has been told")
				equal(t, "senders are told", outlookOf(w.script(app).send("more", "bob")), api.BudgetSpent)
				notices := func() []api.Message {
					return must(w.person(app), api.Search, api.SearchRequest{Query: "loop"}).Messages
				}
				equal(t, "the person is told", len(notices()), 1)
				_, err = volley(ana, bob, receive)
				equal(t, "it stays stopped", api.Is(err, api.LimitExceeded), true)
				bob.send("help", api.Overseer)

				w.person(app).send("go on", "ana", "bob")
				check(t, byPolling(ana))
				check(t, byPolling(bob))
				sent, _ = volley(ana, bob, receive)
				equal(t, "the person's mail lets it go on", sent >= 6, true)
			})
		}
	}
}

func TestAStoppedWaitKeepsTheMailAndEndsTheSendersWait(t *testing.T) {
	w := newDaemonWorld(t, smallBudget)
	ana, bob := w.puller("ana"), w.puller("bob")
	_, _ = volley(ana, bob, byWaiting)
	listed(t, "kept", bodies(bob.fetch())[:1], "6")
	mentions(t, must(ana, api.Fetch, api.InboxRequest{Unread: true, New: true}).Messages[0].Body, `"bob" has not seen it`, "not woken")
	equal(t, "needs", must(w.dashboard(), api.GetOverview, api.OverviewRequest{}).Needs[0].Kind, api.NeedStopped)
}

func TestWorkAndScriptsAreNoLoop(t *testing.T) {
	w := newDaemonWorld(t, smallBudget)
	sent, _ := volley(w.puller("ana"), w.puller("bob"), func(p party) error {
		w.pass(5 * time.Minute)
		return byPolling(p)
	})
	equal(t, "with work between the messages", sent, 30)
	sent, _ = volley(w.manual(app, "ci"), w.manual(app, "deploy"), byWaiting)
	equal(t, "between scripts", sent, 30)
}

func TestReadingWithoutAMarkDoesNotEscapeTheBudget(t *testing.T) {
	w := newDaemonWorld(t, smallBudget)
	sent, _ := volley(w.puller("ana"), w.puller("bob"), func(p party) error {
		must(p, api.Peek, api.InboxRequest{})
		return nil
	})
	equal(t, "messages", sent, 7)
}

func TestAPauseRefillsTheBudgetOnlyWhereNoPromptCanBeSeen(t *testing.T) {
	w := newDaemonWorld(t, smallBudget)
	hooked, unhooked := w.puller("ana"), w.window(app)
	for _, p := range []party{hooked, unhooked} {
		for i := range 4 {
			w.script(app).send(fmt.Sprint(i), p.name())
			equal(t, "stopped", byWaiting(p) != nil, i == 3)
		}
	}
	w.pass(10 * time.Minute)
	check(t, byWaiting(unhooked))
	equal(t, "stopped until a prompt", byWaiting(hooked) != nil, true)
	hooked.at(api.Prompt)
	check(t, byWaiting(hooked))
}
