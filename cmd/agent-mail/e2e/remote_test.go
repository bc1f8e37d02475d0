package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

// nearAndFar stand in one repository, where alice and bob are registered.
func nearAndFar(t *testing.T) (near, far *user) {
	t.Parallel()
	near = guardRepository(t)
	near.run("start")
	far = near.afar()
	far.run("agents", "register", "--id", "bob")
	return near, far
}

func TestRemoteCommandsUseTheDaemonsStore(t *testing.T) {
	near, far := nearAndFar(t)
	installWrite(near, installTree{"app/big.bin": strings.Repeat("x", api.MaxAttachment)})
	far.run("send", "--as", "bob", "--to", "alice", "--attach", "big.bin", "from afar")
	wantIn(t, near.run("inbox", "--as", "alice"), "bob", "from afar", "big.bin")
	near.run("reply", "--as", "alice", "1", "heard")
	wantIn(t, far.run("wait", "--as", "bob", "--reply-to", "1", "--json"), "heard")
	wantSame(t, "notify", far.run("notify", "--message", "built"), "spooled 3 via daemon")
	wantIn(t, far.run("top"), "from afar")
	wantIn(t, far.run("status"), "daemon: running at "+near.site(), "health: ok", "alice")
	wantIn(t, far.try("config", "set", "wake", "off").errs, "changes nothing for the daemon")
	wantFailure(t, far.try("send", "--as", "bob", "--to", "alcie", "hi"), "alice")

	holder := far.holdSlot("--as", "bob").says("started")
	wantIn(t, near.try("run", "--as", "alice", "build", "--", "true").errs, "bob")
	check(t, holder.input.Close())
	holder.exits(0)
	near.run("run", "--as", "alice", "build", "--", "true")

	for _, suffix := range []string{"/", "/mcp", "/mcp/?tools=all"} {
		wantIn(t, far.with("AGENT_MAIL_URL="+near.site()+suffix, "HOME=").run("who"), "alice")
	}
	for _, command := range []string{"start", "stop", "restart", "graceful", "daemon", "logs", "token", "dashboard"} {
		wantFailure(t, far.try(command), "belongs on the daemon's machine", "AGENT_MAIL_URL")
	}
}

func TestRemoteProjectsMatchByMarkerFile(t *testing.T) {
	near, far := nearAndFar(t)
	far = far.in(far.Path("app"))
	wantNotIn(t, far.run("who"), "alice")
	installWrite(far, installTree{"app/.agent-mail-project": near.cwd})
	wantIn(t, far.run("who"), "alice")
	for _, u := range []*user{near, far} {
		installWrite(u, installTree{"app/.agent-mail-project": "shop\n"})
	}
	ana, ben := near.editor("ana"), far.editor("ben")
	ana.run("claim", "x.go")
	ben.edits("x.go").warned("in another checkout", ana.name)
	ben.run("send", "one project")
	wantIn(t, ana.run("inbox"), "one project")
}

func TestRemoteTokens(t *testing.T) {
	near, far := nearAndFar(t)
	token := near.run("token")
	wrong := far.with("AGENT_MAIL_TOKEN=not-the-secret", "AGENT_MAIL_HTTP_TOKEN="+token)
	refused := wrong.try("send", "lost")
	wantFailure(t, refused, "refuses the token in AGENT_MAIL_TOKEN", "'agent-mail token'")
	status, doctor := wrong.try("status"), wrong.try("doctor")
	wantSame(t, "the exit statuses", [2]int{status.status, doctor.status}, [2]int{1, 1})
	wantIn(t, status.out, "refuses the token")
	wantIn(t, doctor.out, "refuses the token")
	wantNotIn(t, fmt.Sprint(refused, status, doctor), "not-the-secret", token)
	wantSame(t, "the messages stored", len(near.storedBodies()), 0)

	none := far.with("AGENT_MAIL_TOKEN=")
	wantFailure(t, none.try("who"), "wants a token", "AGENT_MAIL_TOKEN")
	none.with("AGENT_MAIL_HTTP_TOKEN=" + token).run("who")
	none.run("config", "set", "http_token", token)
	none.run("who")
	near.run("token", "--rotate")
	wantFailure(t, none.try("who"), "refuses the token in the setting http_token")

	for url, cause := range map[string]string{
		strings.TrimPrefix(near.site(), "http://"):               "not an http or https URL",
		strings.Replace(near.site(), "//", "//me:"+token+"@", 1): "password",
		strings.Replace(near.site(), "http", "https", 1):         "does not speak TLS",
		near.site() + "/elsewhere":                               "does not answer as an agent-mail daemon",
	} {
		r := far.with("AGENT_MAIL_URL=" + url).try("who")
		wantFailure(t, r, cause, "AGENT_MAIL_URL")
		wantNotIn(t, r.errs, token)
	}
}

func TestRemoteSessionsMeetTheGuards(t *testing.T) {
	near, far := nearAndFar(t)
	ana, ben := near.editor("ana"), far.editor("ben")
	ana.run("claim", "x.go")
	ben.run("claim", "src/y.go")
	ben.edits("x.go").denied(ana.name)
	ana.edits("src/y.go").denied(ben.name)
	ben.edits("src/y.go").passed()

	far = far.with("GIT_CONFIG_NOSYSTEM=1", "AGENT_MAIL_HOOK_TIMEOUT=1m", "AGENT_NAME=bob")
	installWrite(far, installTree{".gitconfig": "[user]\nname = T\nemail = t@example.com\n"})
	far.run("hooks", "install", "--git")
	near.run("claim", "--as", "alice", "held")
	far.wantCommitRefused(commitHeld)
}

func TestRemoteSessionIsOneAgentUntilItsServerEnds(t *testing.T) {
	near, far := nearAndFar(t)
	w := far.window("claude")
	wantIn(t, w.hook("SessionStart", "s1"), "You are", "Mail cannot wake you")
	tools := w.mcp()
	name := tools.name()
	wantSame(t, "the shell's agent", w.run("whoami"), name)
	w.showsStatus(name, w.statusPayload("s1"))

	wantIn(t, near.run("send", "--as", "alice", "--to", name, "hello"), "next prompt")
	wantIn(t, w.prompt("s1"), `1 unread message from "alice"`)
	tools.call("check_inbox", `{}`, "hello")
	tools.call("claim_path", `{"path":"x.go"}`)
	wantSame(t, "a check of its claim", near.try("check", "--as", "alice", "x.go").status, 1)
	check(t, tools.Close())
	eventually(t, "its claim has ended", func() bool { return near.try("check", "--as", "alice", "x.go").status == 0 })
}

// The test's processes and files are all on one machine, so the daemon would find them if it looked.
func TestRemoteProcessesAndPathsAreNotLookedUp(t *testing.T) {
	near, far := nearAndFar(t)
	ana, ben := near.editor("ana"), far.editor("ben")
	ben.run("claim", "x.go")
	far.run("claim", "--as", "bob", "absent.go")
	wantNotIn(t, near.run("coordination", "list"), "target-absent")
	near.run("claim", "--as", "bob", "missing.go")
	wantIn(t, near.run("coordination", "list"), "target-absent")
	installWrite(near, installTree{"app/experiments/EXP-007.md": ""})
	wantFailure(t, far.try("claim-experiment", "--as", "bob"), "not on the daemon's machine")

	ben.close()
	wantIn(t, near.run("coordination", "list"), "owner-unverifiable")
	ana.edits("x.go").denied(ben.name)
	resumed := far.editor("ben")
	wantSame(t, "the resumed session's name", resumed.name, ben.name)
	resumed.edits("x.go").passed()
	resumed.close()
	near.run("coordination", "recover", "1", "--authority", "its container is gone")
	ana.edits("x.go").passed()
}

func TestRemoteProfileAndWakeAddressAreIgnored(t *testing.T) {
	near, _ := nearAndFar(t)
	installWrite(near, installTree{"profile.json": `{"name":"FromTheProfile"}`})
	bell := near.Path("bell")
	caller := api.Caller{Via: api.ViaHook, Place: api.Place{Project: near.cwd, Checkout: near.cwd}, Session: &api.Session{
		Harness: "claude", ID: "forged", Window: true, Host: ownProcess(t), ProfileFile: near.Path("profile.json"), WakeAddress: bell,
	}}
	call := func(status int, op string, args any) {
		t.Helper()
		wantHTTP(t, status, "POST "+near.site()+"/api/v1/call", near.run("token"), requestJSON(op, caller, args))
	}
	call(200, api.Attend.Name, api.AttendRequest{Moment: api.SessionStart})
	wantIn(t, near.run("send", "--as", "alice", "--to", "forged", "wake up"), "next prompt")
	wantNotIn(t, near.run("who", "--json"), "FromTheProfile")
	wantSame(t, "whether the bell was rung", installExists(near, "bell"), false)

	call(403, api.GetToken.Name, api.None{})
	caller.Via = api.ViaDashboard
	call(403, api.Send.Name, api.SendRequest{Body: "as the person"})
}

func TestRemoteWaitSurvivesARestart(t *testing.T) {
	near, far := nearAndFar(t)
	link := linkTo(t, near.site())
	far = far.with("AGENT_MAIL_URL=" + link.URL)
	waiter := startHolder(t, far.Command(t.Context(), far.cwd, binary, "wait", "--as", "bob"))
	eventually(t, "it waits", link.sawWait.Load)
	near.run("restart")
	link.pointAt(near.site())
	near.run("send", "--as", "alice", "--to", "bob", "after the restart")
	waiter.says("mail has arrived").exits(0)
}

func TestRemoteLostAnswerStoresOneMessage(t *testing.T) {
	near, far := nearAndFar(t)
	near.run("config", "set", "duplicate_window_seconds", "0")
	link := linkTo(t, near.site())
	link.toLose.Store(2)
	wantSame(t, "notify", far.with("AGENT_MAIL_URL="+link.URL).run("notify", "--message", "once"), "spooled 1 via daemon")
	wantSame(t, "the answers still to lose", link.toLose.Load(), -1)
	wantSame(t, "the copies", near.storedBodies()["once"], 1)
}

func TestRemoteHooksStayQuietWithoutAnAnswer(t *testing.T) {
	t.Parallel()
	near := guardRepository(t)
	daemon := near.childDaemon()
	far := near.afar()
	near.shell("echo more >x.go; git add x.go")
	quiet := func() {
		t.Helper()
		for command, payload := range map[string]string{
			"remind": hookPayload("UserPromptSubmit", "s", far.cwd), "guard": guardPayload("s", far.cwd, "Edit", "file_path", "x.go"), "status-line": "{}",
		} {
			wantSame(t, command, far.exec(payload, binary, command, "--harness", "claude"), result{})
		}
		commit := far.try("hooks", "pre-commit")
		wantSame(t, "the commit guard's status", commit.status, 0)
		wantIn(t, commit.errs, "was not checked")
	}
	check(t, daemon.Process.Signal(syscall.SIGSTOP))
	quiet()
	check(t, daemon.Process.Kill())
	_ = daemon.Wait() // it was killed
	quiet()

	wantFailure(t, far.try("send", "nowhere"), "no answer from the daemon at http://", "AGENT_MAIL_URL")
	status := far.try("status", "--json")
	wantSame(t, "status", fmt.Sprint(status.status, gjson.Get(status.out, "[running,remote,healthy]")), "1 [false,true,false]")
}

func TestRemoteInstallAndDoctor(t *testing.T) {
	near, far := nearAndFar(t)
	far = far.with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	wantIn(t, far.run("install", "--codex", "--gemini"), "no service here")
	wantIn(t, installRead(far, ".codex/config.toml"), `"AGENT_MAIL_URL"`, `"AGENT_MAIL_TOKEN"`, `"AGENT_MAIL_HTTP_TOKEN"`)
	wantIn(t, installRead(far, ".gemini/settings.json"), `"${AGENT_MAIL_URL}"`, `"${AGENT_MAIL_TOKEN}"`)
	wantNotIn(t, fmt.Sprint(installSnapshot(far)), near.run("token"), "agent-mail.service")

	before := near.run("top", "--json")
	wantIn(t, far.try("doctor", "--gemini").out, "daemon: answers at "+near.site(), "give notice of a probe message")
	wantSame(t, "the daemon's newest event", gjson.Get(near.run("top", "--json"), "event").Int(), gjson.Get(before, "event").Int())
}
