package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

func TestMachinesMatchProjectsByRemoteOrMarker(t *testing.T) {
	t.Parallel()
	_, laptop, devbox := laptopAndDevbox(t, withJetStream)
	overSSH := laptop.clone("lib", "ssh://git@example.com:2222/Acme/lib.git")
	overHTTPS := devbox.clone("checkout", "https://me:PASSWORD@example.com/acme/lib")
	installWrite(laptop.user, installTree{"notes/" + local.MarkerFile: "handbook\n"})
	installWrite(devbox.user, installTree{"docs/" + local.MarkerFile: "handbook\n"})

	for project, clones := range map[string][2]*user{"lib": {overSSH, overHTTPS}, "handbook": {laptop.in(laptop.Path("notes")), devbox.in(devbox.Path("docs"))}} {
		near, far := clones[0], clones[1]
		near.run("agents", "register", "--id", project+"-writer")
		far.run("agents", "register", "--id", project+"-reader")
		wantNotIn(t, near.awaitShown(project+"-reader@devbox", "who"), "bob")
		near.run("send", "--as", project+"-writer", "to all of "+project)
		laptop.awaitNoBacklog()
		far.wantMail(project+"-reader", "to all of "+project)
	}
	devbox.wantMail("bob")
	wantIn(t, devbox.run("machines"), "shared: example.com/acme/app, example.com/acme/lib, handbook")
}

func TestMachinesNameAgentsByTheirHost(t *testing.T) {
	t.Parallel()
	server, laptop, devbox := laptopAndDevbox(t, withJetStream)
	session := laptop.with("AGENT_SESSION_ID=s1").mcp()
	session.call("list_sessions", `{}`, "bob@devbox")
	wantIn(t, laptop.run("state"), `"bob@devbox"`)
	session.call("send_mail", `{"session":"bob","message":"by a bare name"}`, "bob@devbox")

	builder := server.linked("builder", "bob")
	laptop.awaitAgents("bob@builder")
	wantFailure(t, laptop.try("send", "--as", "alice", "--to", "bob", "to which?"), "bob@devbox", "bob@builder")
	session.refuses("send_mail", `{"session":"bob","message":"to which?"}`, string(api.AmbiguousName), "bob@devbox", "bob@builder")
	laptop.sendTo("alice", "bob@builder", "by a full name")
	wantFailure(t, laptop.try("send", "--as", "bob@devbox", "--to", "alice", "posing"), "is on another machine")

	laptop.awaitNoBacklog()
	devbox.wantMail("bob", "by a bare name")
	builder.wantMail("bob", "by a full name")
}

func TestMachinesCarryMailRepliesBroadcastsAndReceipts(t *testing.T) {
	t.Parallel()
	_, laptop, devbox := laptopAndDevbox(t, withJetStream)
	sent := laptop.sendTo("alice", "bob", "ready?", "--ack", "--subject", "schema", "--importance", "high")
	wantSame(t, "the outlook", sent.Recipients[0].Outlook, api.OnItsWay)
	wantIn(t, devbox.awaitMail("bob", "ready?"), "from alice@laptop", "[ack required]", "[high]", "schema")
	id, farID := fmt.Sprint(sent.ID), fmt.Sprint(devbox.mailOf("bob")[0].ID)
	wantNotIn(t, laptop.awaitShown(id+" delivered ", "receipts", id), " read ")
	devbox.run("ack", "--as", "bob", farID)
	wantIn(t, laptop.awaitShown(id+" acknowledged ", "receipts", id), id+" read ", "bob@devbox")

	devbox.run("reply", "--as", "bob", farID, "yes")
	laptop.awaitMail("alice", "from bob@devbox ↩"+id)
	wantIn(t, laptop.run("thread", id, "--as", "alice"), "ready?", "yes")

	laptop.register("ana")
	devbox.register("raj")
	laptop.awaitAgents("raj@devbox")
	wantIn(t, laptop.run("send", "--as", "alice", "to all"), "bob@devbox", "raj@devbox", "ana")
	laptop.awaitNoBacklog()
	laptop.wantMail("ana", "to all")
	devbox.wantMail("raj", "to all")
	devbox.wantMail("bob", "ready?", "to all")

	devbox.run("inbound", "--as", "raj", "refuse")
	refused := laptop.sendTo("alice", "raj", "unwanted")
	laptop.awaitMail("alice", fmt.Sprintf(`Your message %d was not delivered to "raj@devbox"`, refused.ID))
	devbox.wantMail("raj", "to all")
}

func TestMachinesWakeAndRemindASession(t *testing.T) {
	t.Parallel()
	_, laptop, devbox := laptopAndDevbox(t, withJetStream)
	devbox.run("install", "--claude")
	settings, err := os.ReadFile(devbox.Path(".claude", "settings.json"))
	check(t, err)
	// The shell's parent is this process, which so plays the window.
	window := devbox.with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	hook := func(event string) result {
		return window.exec(hookPayload(event, "s1", window.cwd), "/bin/sh", "-c", gjson.GetBytes(settings, "hooks."+event+".0.hooks.0.command").Str)
	}
	bell := gjson.Get(hook("SessionStart").out, "hookSpecificOutput.watchPaths.0").Str
	name := window.run("whoami", "--as", "s1") + "@devbox"
	laptop.awaitAgents(name)
	wantSame(t, "the wake hook with no mail", hook("FileChanged"), result{})

	laptop.sendTo("alice", name, "PEER-BODY", "--subject", "PEER-SUBJECT")
	eventually(t, "the bell rings", func() bool {
		_, err := os.Stat(bell)
		return err == nil
	})
	wantSame(t, "the wake hook with mail", hook("FileChanged"), result{errs: harness.WakeText + "\n", status: 2})
	reminder := gjson.Get(hook("UserPromptSubmit").out, "hookSpecificOutput.additionalContext").Str
	wantIn(t, reminder, `1 unread message from "alice@laptop"`)
	wantNotIn(t, reminder, "PEER")
}

func TestMachinesWarnOfEachOthersPathClaims(t *testing.T) {
	t.Parallel()
	_, laptop, devbox := laptopAndDevbox(t, withJetStream)
	laptop.run("claim", "--as", "alice", "src/**", "--reason", "PEER-REASON")
	wantIn(t, devbox.awaitShown("src/**", "claims"), "alice@laptop")

	overlap := devbox.try("claim", "--as", "bob", "src/x.go")
	wantSame(t, "the status of an overlapping claim", overlap.status, 0)
	wantIn(t, overlap.errs, "src/x.go is also claimed, on another machine, by alice@laptop")
	devbox.editor("ana").edits("src/y.go").warned(`"src/y.go"`, `"alice@laptop"`)

	laptop.run("release", "--as", "alice", "--all")
	devbox.awaitGone("src/**", "claims")
	devbox.editor("raj").edits("src/y.go").passed()
}

func TestMachinesQueueMailWhileTheLinkIsDown(t *testing.T) {
	t.Parallel()
	_, laptop, devbox := laptopAndDevbox(t, withJetStream)
	wantIn(t, laptop.run("status"), "link: connected, to "+laptop.wire.url()+" as laptop", "devbox: reporting; 1 agent; no backlog")
	wantIn(t, laptop.run("doctor"), "ok    link: connected", "ok    machine: devbox: reporting")
	wantDown := func(problem, backlog string) {
		t.Helper()
		wantIn(t, laptop.awaitShown(problem, "machines", "list"), "link: down", backlog)
		wantIn(t, laptop.run("status"), "link: down", problem, backlog)
		doctor := laptop.try("doctor")
		wantSame(t, "doctor's status", doctor.status, 1)
		wantIn(t, doctor.out, "FAIL  link: ", problem, backlog)
	}

	laptop.cutOff()
	wantIn(t, laptop.run("send", "--as", "alice", "--to", "bob", "while cut off"), "bob@devbox: queued on this machine")
	wantDown("cannot reach", "1 message queued here")
	laptop.run("stop")
	wantIn(t, laptop.run("send", "--as", "alice", "--to", "bob", "with no daemon"), "bob@devbox: queued on this machine")
	wantDown("needs the daemon", "2 messages queued here")
	devbox.sendTo("bob", "alice", "meanwhile")
	devbox.awaitShown("0 messages queued here, 1 at the server", "machines", "list")

	laptop.wire.mend()
	laptop.startDaemon()
	laptop.awaitNoBacklog()
	devbox.awaitNoBacklog()
	devbox.wantMail("bob", "while cut off", "with no daemon")
	laptop.wantMail("alice", "meanwhile")
}
