package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"agentmail/integrations/harness"
)

func TestAQuestionAndItsAnswerTakeThreeCalls(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		ana, bob := u.worker("claude", "ana"), u.worker("gemini", "bob")
		wantIn(t, ana.hears(), bob.name) // each has been told its name, and the other's
		bob.hears()
		asker, answerer := ana.core(), bob.core()
		answer := make(chan string)
		go func() {
			defer close(answer)
			answer <- asker.call("send_mail", `{"to":`+bob.name+`,"message":"Does Parse still return an error on empty input?","wait":true}`)
		}()
		var notice string
		eventually(t, "the notice", func() bool { notice = bob.hears(); return notice != "" })
		question := answerer.call("check_inbox", `{}`, "1 from "+ana.plainName(), "empty input?")
		sent := answerer.call("send_mail", `{"reply_to":1,"message":"Yes, it is ErrEmpty."}`)
		got := <-answer
		wantIn(t, got, "2 from "+bob.plainName(), "ErrEmpty")
		if all := notice + question + sent + got; len(all) > 600 {
			t.Errorf("the exchange took %d bytes:\n%s", len(all), all)
		}
		wantSame(t, "what is left to tell", ana.hears()+bob.hears(), "")
		wantSame(t, "what is left to read", asker.call("check_inbox", `{}`), "inbox empty")
	})
}

func TestAWaitEndsAtOnceIfTheRecipientHasExited(t *testing.T) {
	_, ana, bob := twoWorkers(t)
	tools := ana.core()
	tools.call("send_mail", `{"to":`+bob.name+`,"message":"Ready?"}`)
	tools.call("wait_for_mail", `{"reply_to":1,"timeout_seconds":0.01}`, bob.plainName()+" has not read it, and is")
	bob.run("send", "--to", ana.plainName(), "looks good, merging")
	tools.call("wait_for_mail", `{"reply_to":1}`, "[crossed with 1]: looks good", "no answer yet")
	tools.call("wait_for_mail", `{"reply_to":1,"timeout_seconds":0.01}`, "nothing arrived")
	bob.close()
	tools.call("wait_for_mail", `{"reply_to":1}`, "no answer is coming", bob.plainName()+" has exited")
	tools.call("send_mail", `{"to":`+bob.name+`,"message":"Still there?","wait":true}`, "no answer is coming")
}

func TestAgentsThatWaitForEachOtherAreNotKeptWaiting(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		ana, bob, cat := u.worker("claude", "ana"), u.worker("gemini", "bob"), u.worker("claude", "cat")
		for _, ring := range [][]worker{{ana, bob}, {ana, bob, cat}} {
			var asking sync.WaitGroup
			for i, w := range ring {
				tools, before, after := w.core(), ring[(i+len(ring)-1)%len(ring)], ring[(i+1)%len(ring)]
				asking.Go(func() {
					question := fmt.Sprintf(`{"to":%s,"message":"Which half do you take, of %d?","wait":true}`, after.name, len(ring))
					wantIn(t, tools.call("send_mail", question), "from "+before.plainName(), "Which half")
				})
			}
			asking.Wait()
		}
	})
}

func TestOnlyMailThatWouldWakeAnAgentCutsItsWaitShort(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	cat, tools := u.worker("claude", "cat"), ana.core()
	const briefly = `{"reply_to":1,"timeout_seconds":0.01}`
	tools.call("send_mail", `{"to":`+bob.name+`,"message":"Ready?"}`)
	cat.run("send", "for your information")
	tools.call("wait_for_mail", briefly, "nothing arrived")
	cat.run("send", "--importance", "urgent", "stop")
	tools.call("wait_for_mail", `{"reply_to":1}`, "[urgent]: stop", "no answer yet; "+bob.plainName()+" has not read it")
	ana.run("mute")
	cat.run("send", "--to", ana.plainName(), "a word?")
	tools.call("wait_for_mail", briefly, "nothing arrived")
}

func TestAWaitGoesOnForThoseWhoHaveYetToAnswer(t *testing.T) {
	for name, answer := range map[string]func(asker, w worker, text string){
		"by replies":    func(_, w worker, text string) { w.run("reply", "1", text) },
		"by plain mail": func(asker, w worker, text string) { w.run("inbox"); w.run("send", "--to", asker.plainName(), text) },
	} {
		t.Run(name, func(t *testing.T) {
			u, ana, bob := twoWorkers(t)
			cat, onlooker, tools := u.worker("claude", "cat"), u.worker("claude", "dan"), ana.core()
			tools.call("send_mail", fmt.Sprintf(`{"to":[%s,%s],"cc":%s,"message":"Ready?"}`, bob.name, cat.name, onlooker.name))
			answer(ana, bob, "the lexer is")
			first := tools.call("wait_for_mail", `{"reply_to":1}`, "the lexer is", "not all have answered; "+cat.plainName()+" has not read it")
			wantNotIn(t, first, onlooker.plainName())
			wantNotIn(t, tools.call("wait_for_mail", `{"reply_to":1,"timeout_seconds":0.01}`, "nothing arrived", cat.plainName()), bob.plainName())
			answer(ana, cat, "the parser is")
			wantNotIn(t, tools.call("wait_for_mail", `{"reply_to":1}`, "the parser is"), "not all")
		})
	}
}

func TestAWaitReturnsOnlyAnAnswerThatIsNew(t *testing.T) {
	_, ana, bob := twoWorkers(t)
	tools := ana.core()
	tools.call("send_mail", `{"to":`+bob.name+`,"message":"Ready?"}`)
	bob.run("reply", "1", "one moment")
	tools.call("wait_for_mail", `{"reply_to":1}`, "one moment")
	tools.call("wait_for_mail", `{"reply_to":1,"timeout_seconds":0.01}`, "nothing arrived", "check_inbox with id: 2")
	tools.call("send_mail", `{"to":`+bob.name+`,"message":"No hurry."}`)
	bob.run("send", "--to", ana.plainName(), "now I am")
	wantNotIn(t, tools.call("wait_for_mail", `{"reply_to":1}`, "[crossed with 3]: now I am"), "answer yet")
	bob.close()
	tools.call("wait_for_mail", `{"reply_to":1}`, "no further answer is coming")
}

func TestCoreMarksWhatItReturnsAsRead(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	tools := bob.core()
	for i := range 3 {
		ana.run("send", "--ack", "--to", bob.plainName(), fmt.Sprint("note ", i))
		wantSame(t, "notes in the inbox", strings.Count(tools.call("check_inbox", `{}`), "note "), 1)
	}
	wantNotIn(t, u.run("receipts", "1"), "acknowledged")
	ana.run("send", "--to", bob.plainName(), "kept")
	tools.call("check_inbox", `{"mark_read":false}`, "kept")
	tools.call("check_inbox", `{}`, "kept")
	ana.run("send", "--to", bob.plainName(), "awaited")
	tools.call("wait_for_mail", `{"mark_read":false}`, "awaited")
	tools.call("check_inbox", `{}`, "awaited")
	ana.run("send", "--to", bob.plainName(), "meanwhile")
	tools.call("send_mail", `{"to":`+ana.name+`,"message":"Ready?","wait":true,"mark_read":false}`, "meanwhile")
	tools.call("check_inbox", `{}`, "meanwhile")
}

func TestCoreWritesForAModel(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	tools := ana.core()
	tools.call("claim_path", `{"paths":["a.txt","not/yet.txt"],"reason":"lexer"}`)
	tools.call("claim_path", `{"path":"src/"}`)
	bob.run("send", "--to", ana.plainName(), "hello")
	u.in(t.TempDir()).worker("claude", "elsewhere")
	sessions := tools.call("list_sessions", `{}`)
	wantIn(t, strings.Join(strings.Split(sessions, "\n")[:2], "\n"), ana.plainName(), bob.plainName())
	all := sessions + tools.call("list_coordination", `{}`, "not/yet.txt", "lexer") + tools.call("check_inbox", `{}`, "1 from "+bob.plainName()+", ")
	wantNotIn(t, all, "target-absent", "capabilities", "Z ", "=")
	tools.call("release_claim", `{"path":"src/"}`, "released src")
	tools.call("release_claim", `{"all":true}`, "released a.txt")
	tools.refuses("release_claim", `{}`, "INVALID_ARGUMENT")

	list, err := tools.ListTools(t.Context(), nil)
	check(t, err)
	if size := len(harness.JSON(list.Tools)); size > 5500 {
		t.Errorf("the definitions take %d bytes", size)
	}
}

func TestInstallChoosesCoreAndKeepsAChosenSet(t *testing.T) {
	u := installUser(t, installSamples())
	entry := func() string { return installGet(u, ".claude.json", "mcpServers.agent-mail.[args.4,alwaysLoad]").Raw }
	installRun(u)
	wantSame(t, "at first", entry(), `["core",true]`)
	installSet(u, ".claude.json", "mcpServers.agent-mail.args", `["mcp","--harness","claude"]`)
	wantIn(t, installRun(u), "--tools session brings back")
	wantSame(t, "after an entry that names no set", entry(), `["core",true]`)
	installRun(u, "--tools", "session")
	installRun(u)
	wantSame(t, "once chosen", entry(), `["session",true]`)
	u.run("uninstall")
	installRun(u, "--migrate")
	wantSame(t, "for the session bus's users", entry(), `["session",true]`)
}
