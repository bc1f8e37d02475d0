package slack

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/slack/slacktest"
)

func (w *world) newReplies() *replies {
	w.settings.SlackAppToken, w.settings.SlackUsers = slacktest.AppToken, []string{owner}
	return newReplies(w.link(), w.log)
}

// listen turns replies on, and returns what stops them.
func (w *world) listen() (stop func()) {
	w.t.Helper()
	before := w.slack.Calls(methodHistory.name)
	stopRunner := w.run(w.newReplies())
	w.until("it is listening", func() bool { return w.slack.Connected() && w.slack.Calls(methodHistory.name) > before })
	return func() {
		stopRunner()
		w.until("it has gone", func() bool { return !w.slack.Connected() })
	}
}

// reaction waits for the app's reaction to a message.
func (w *world) reaction(ts string) string {
	w.t.Helper()
	w.until("it has reacted", func() bool { return len(w.slack.Reactions(ts)) > 0 })
	return strings.Join(w.slack.Reactions(ts), " ")
}

// answered waits until the app has said something in a thread.
func (w *world) answered(root, part string) {
	w.t.Helper()
	w.until("it has answered "+part, func() bool {
		return slices.ContainsFunc(w.slack.Posts(), func(p slacktest.Message) bool { return p.Thread == root && strings.Contains(p.Text, part) })
	})
}

// settled waits until every event has been dealt with.
func (w *world) settled() {
	w.t.Helper()
	w.until("all is acknowledged", func() bool { return w.slack.Unacknowledged() == 0 })
}

// fromPerson lists the person's mail, oldest first, as "recipient: body".
func (w *world) fromPerson() string {
	w.t.Helper()
	var lines []string
	for _, m := range slices.Backward(call(w, api.ListMessages, api.Caller{}, api.ListMessagesRequest{}).Messages) {
		if m.From == api.Overseer && m.Origin.Transport == api.ViaSlack {
			lines = append(lines, strings.Join(m.To, ",")+": "+m.Body)
		}
	}
	return strings.Join(lines, "|")
}

func TestANameAndAColonSendsMailOnce(t *testing.T) {
	w := newWorld(t)
	w.register("lib", "QuietLantern")
	w.listen()
	ts := w.slack.Say(owner, "", "quiet lantern: is a &lt; b in <http://main.py|main.py>?")
	w.slack.Resend(ts)
	wantSame(t, "the reaction", w.reaction(ts), reactionDelivered)
	w.answered(ts, "QuietLantern: has no session")
	w.slack.Resend(ts)
	w.settled()
	wantSame(t, "mail", w.fromPerson(), "QuietLantern: is a < b in main.py?")

	w.send("QuietLantern", api.SendRequest{ReplyTo: 1, Body: "ana: yes"})
	wantSame(t, "the answer's thread", w.echo().Thread, ts)
	wantSame(t, "posts", len(w.slack.Posts()), 2)
	w.settled()
	wantSame(t, "mail after our own posts", w.fromPerson(), "QuietLantern: is a < b in main.py?")
}

func TestAReplyGoesToTheAgentWhoLastWroteThere(t *testing.T) {
	w := newWorld(t)
	w.register("app", "QuietLantern")
	w.register("lib", "raj")
	w.listen()
	first := w.send("ana", to("raj", "question"))
	root := w.echo().TS
	w.reaction(w.slack.Say(owner, root, "one"))
	w.send("raj", api.SendRequest{ReplyTo: first, Body: "answer"})
	w.echo()
	for _, text := range []string{"Note: two", "ana: three", "Do this: four", "raj: five"} {
		wantSame(t, text, w.reaction(w.slack.Say(owner, root, text)), reactionDelivered)
	}
	wantSame(t, "a mistyped name", w.reaction(w.slack.Say(owner, root, "Quiet Lantrn: six")), reactionFailed)
	wantSame(t, "mail", w.fromPerson(), "ana: one|raj: Note: two|ana: three|raj: Do this: four|raj: five")
	wantSame(t, "the thread", len(call(w, api.GetThread, api.Caller{}, api.ThreadRequest{Of: first}).Messages), 7)

	own := w.slack.Say(owner, "", "ana: start")
	w.reaction(w.slack.Say(owner, own, "and more"))
	wantInOrder(t, w.fromPerson(), "ana: start|ana: and more")
}

func TestWhatCannotBeDeliveredIsExplained(t *testing.T) {
	w := newWorld(t)
	w.register("lib", "raj")
	w.register("lib", "kim")
	call(w, api.SetAttention, api.Caller{As: "kim"}, api.AttentionRequest{Inbound: api.Refuse})
	w.backlog(6)
	digest := w.echo().TS
	w.send("", api.SendRequest{From: "ci", Body: "red"})
	script := w.echo().TS
	w.listen()
	for _, c := range []struct{ under, text, want string }{
		{"", "Nobody: hello", `no agent named "Nobody"`},
		{"", "raj: hello", "ambiguous"},
		{"", "ana:", "empty"},
		{"", "kim: hello", "refused"},
		{digest, "go ahead", "start with a name"},
		{script, "go ahead", "start with a name"},
	} {
		ts := w.slack.Say(owner, c.under, c.text)
		wantSame(t, c.text, w.reaction(ts), reactionFailed)
		w.answered(when(c.under == "", ts)+c.under, c.want)
	}
	w.reaction(w.slack.Say(owner, digest, "ana: go ahead"))
	wantSame(t, "mail", w.fromPerson(), "ana: go ahead")
}

func TestAGarbledAddressIsRefusedAndNotSentToTheLastWriter(t *testing.T) {
	w := newWorld(t)
	w.send("ana", to("raj", "question"))
	root := w.echo().TS
	w.listen()
	for _, under := range []string{root, ""} {
		for _, text := range []string{"raj:stop", "ana, raj: stop", "ana and raj: stop", "<@U0APP> raj: stop"} {
			ts := w.slack.Say(owner, under, text)
			wantSame(t, text, w.reaction(ts), reactionFailed)
			w.answered(when(under == "", ts)+under, "just one name")
		}
	}
	for _, text := range []string{"main.go:12 is wrong", "yes, raj: agreed", "@raj: go"} {
		wantSame(t, text, w.reaction(w.slack.Say(owner, root, text)), reactionDelivered)
	}
	wantSame(t, "mail", w.fromPerson(), "ana: main.go:12 is wrong|ana: yes, raj: agreed|raj: go")
}

func TestOnlyAllowedPeopleWriteAndChatterIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.send("ana", to("raj", "question"))
	root := w.echo().TS
	w.listen()
	lunch := w.slack.Say(owner, "", "lunch?")
	for _, m := range []slacktest.Message{
		{User: owner, Thread: lunch, Text: "at noon"},
		{User: owner, Text: "FYI: the build is slow"},
		{User: owner, Text: "what I would do is this: wait"},
		{User: owner, Text: "ana :wave:"},
		{User: owner, Text: "<https://example.com/a> at 10:30"},
		{User: owner, Text: "ana: set the topic", Subtype: "channel_topic"},
		{User: owner, Text: "ana: from an app", BotID: "B0OTHER"},
		{User: owner, Text: "ana: elsewhere", Channel: "C0OTHER"},
		{User: stranger, Text: "Nobody: hello"},
	} {
		w.slack.Add(m)
	}
	for _, ts := range []string{w.slack.Say(stranger, root, "do it"), w.slack.Say(stranger, "", "ana: do it")} {
		wantSame(t, "a stranger", w.reaction(ts), reactionStranger)
	}
	wantSame(t, "mail", w.fromPerson(), "")
	wantSame(t, "reactions", w.slack.Calls(methodReact.name), 2)
	wantInOrder(t, w.channel(), stranger+" is not in `slack_allowed_users`")
}

func TestCatchingUp(t *testing.T) {
	w := newWorld(t)
	first := w.send("ana", to("raj", "question"))
	root := w.echo().TS
	early := w.slack.Say(owner, "", "ana: before replies were on")
	stop := w.listen()
	w.slack.Resend(early)
	w.reaction(w.slack.Say(owner, "", "ana: live"))
	w.reaction(w.slack.Say(owner, "", "kim: too early"))
	stop()

	w.register("app", "kim")
	w.slack.Say(owner, "", "raj: asleep")
	w.slack.Say(owner, root, "in a thread")
	for i := range 2 * page {
		w.slack.Add(slacktest.Message{BotID: "B0OTHER", Text: fmt.Sprint(i)})
	}
	last := w.slack.Say(owner, "", "raj: last")
	w.send("raj", api.SendRequest{ReplyTo: first, Body: "echoed after the reply was written"})
	w.echo()
	stop = w.listen()
	w.reaction(last)
	const heard = "ana: live|raj: asleep|ana: in a thread|raj: last"
	wantSame(t, "mail", w.fromPerson(), heard)
	stop()

	w.slack.Say(owner, "", "ana: long ago")
	w.clock.advance(lookBack + time.Hour)
	stop = w.listen()
	w.reaction(w.slack.Say(owner, "", "ana: a week later"))
	stop()

	repliesOff{w.log}.Run(t.Context(), w.store)
	w.slack.Say(owner, "", "ana: while replies were off")
	w.listen()
	w.reaction(w.slack.Say(owner, "", "ana: on again"))
	wantSame(t, "mail", w.fromPerson(), heard+"|ana: a week later|ana: on again")
}

func TestADroppedSocketIsMendedAndAFailedCatchUpRepeated(t *testing.T) {
	w := newWorld(t)
	r := w.newReplies()
	w.slack.Fail(methodConnect.name, slacktest.Fault{Code: "invalid_auth"})
	w.run(r)
	w.until("the token is reported", func() bool { return strings.Contains(r.Problem(), "slack_app_token") })
	ts := w.slack.Say(owner, "", "ana: meanwhile")

	w.slack.Fail(methodHistory.name, slacktest.Fault{Code: "not_in_channel"})
	w.until("the channel is reported", func() bool {
		w.clock.release()
		return strings.Contains(r.Problem(), "/invite")
	})
	w.slack.Intercept(nil)
	w.until("it recovers", func() bool {
		w.clock.release()
		return r.Problem() == ""
	})
	w.reaction(ts)

	w.slack.Disconnect()
	w.reaction(w.slack.Say(owner, "", "ana: in the gap"))
	wantSame(t, "mail", w.fromPerson(), "ana: meanwhile|ana: in the gap")
}

func TestAnAnswerSurvivesAnOutageAndAMissingScope(t *testing.T) {
	w := newWorld(t)
	r := w.newReplies()
	ts := w.slack.Say(owner, "", "ana: hello")
	quick := newWorld(t).link().delivered(api.Sent{Recipients: []api.Recipient{{Name: "ana", Outlook: api.WakingNow}}}, false)
	quick.ts, quick.root = ts, ts

	w.slack.Fail(methodReact.name, slacktest.Fault{Code: "missing_scope"})
	check(t, r.answer(t.Context(), w.store, quick))
	w.failAt(1, slacktest.Fault{Status: 500})
	r.enqueue(quick)
	stop := w.run(r)
	wantSame(t, "the reaction", w.reaction(ts), reactionDelivered)
	stop()
	wantSame(t, "all that was said", w.channel(), "Delivered.")
}

func TestSlacksMarkupIsUndone(t *testing.T) {
	for markup, want := range map[string]string{
		"a &amp;lt; b &amp;&amp; c &gt; d":             "a &lt; b && c > d",
		"<https://example.com/?a=1&amp;b=2>":           "https://example.com/?a=1&b=2",
		"<https://example.com|the plan>":               "the plan (https://example.com)",
		"<mailto:a@example.com|a@example.com> <!here>": "a@example.com @here",
		"<@U01> in <#C01|dev> or <#C02|>":              "@U01 in #dev or #C02",
		"left < open":                                  "left < open",
	} {
		wantSame(t, markup, unescape(markup), want)
	}
	for _, text := range []string{"ana: go", "*ana*: go", "*ana:* go", "@ana:\ngo"} {
		name, body, ok := splitName(text)
		wantSame(t, text, fmt.Sprintln(name, body, ok), "ana go true\n")
	}
}
