//go:build service

package e2e

import (
	"debug/elf"
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"agentmail/daemon/api"
)

// These are in this suite because only root can make namespaces and mounts.

var (
	inAContainer     = []string{"unshare", "--pid", "--fork", "--kill-child", "--mount-proc"}
	withoutProcesses = []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs t /proc && exec "$0"`}
)

func TestServiceAKilledContainersClaimsStopBlocking(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		w := u.window("claude", inAContainer...)
		tools := w.core()
		w.prompt("inside")
		tools.call("claim_path", `{"path":"held.txt"}`)
		owner := func() string { return decode[api.ClaimList](u, "claims").Claims[0].Owner.Status }
		wantSame(t, "the owner", owner(), api.OwnerLive)
		wantFailure(t, u.try("claim", "--owner", "alice", "held.txt"), "held.txt")

		// A session that outlives its server is not taken for dead, and a new server vouches for it again.
		check(t, tools.Close())
		const successor = `grep -al 'hooks.puls[e]' /proc/[0-9]*/cmdline | cut -d/ -f3`
		eventually(t, "the server has gone", func() bool {
			return w.order(relayOrder{Script: `cat /proc/[0-9]*/cmdline | grep -ac 'mc[p].--tools'`}) == "0\nfailed"
		})
		wantSame(t, "the owner with no server", owner(), api.OwnerLive)
		w.order(relayOrder{Script: "kill -9 $(" + successor + ")"})
		eventually(t, "nothing vouches for it", func() bool { return owner() != api.OwnerLive })
		w.prompt("inside")
		wantSame(t, "the owner after its next prompt", owner(), api.OwnerUnverifiable)
		wantFailure(t, u.try("claim", "--owner", "alice", "held.txt"), "held.txt")
		w.core()
		wantSame(t, "the owner with a new server", owner(), api.OwnerLive)

		w.close()
		eventually(t, "its claim gives way", func() bool { return u.try("claim", "--owner", "alice", "held.txt").status == 0 })
	})
}

func TestServiceASandboxThatHidesProcessesKeepsItsSessionsApart(t *testing.T) {
	u := newUser(t)
	u.run("start")
	u.run("agents", "register", "--id", "alice")
	first, second := u.window("gemini", withoutProcesses...), u.window("gemini", withoutProcesses...)
	tools := first.core()
	name := submatch(t, `You are "([^"]+)"`, first.prompt("first"))
	wantNotIn(t, second.prompt("second"), `You are "`+name)
	tools.call("list_sessions", `{}`, name+" (")
	tools.call("claim_path", `{"path":"held.txt"}`)
	wantSame(t, "the owner", decode[api.ClaimList](u, "claims").Claims[0].Owner.Name, name)
	wantSame(t, "who its shell is", first.run("whoami"), name)
	wantIn(t, worker{editor: editor{window: second, session: "second"}}.write("held.txt", "x").denial, name)

	first.close()
	u.run("claim", "--owner", "alice", "held.txt")
}

// A Mac keeps a service out of Documents and Desktop, unless the user consents.
func TestServiceADaemonThatCannotSeeTheProjectAnswersTheSame(t *testing.T) {
	u := withRepository(newUser(t))
	u.shell("git remote add origin https://example.com/us/app && mkdir experiments && touch experiments/EXP-007.md")
	u.writeSettings(`nats_url = "nats://127.0.0.1:` + unusedPort(t) + `"`)
	u.in("/").background("unshare", "--mount", "sh", "-c", `mount -t tmpfs t "$0" && exec "$1" daemon`, u.cwd, binary)
	eventually(t, "the daemon answers", func() bool { return strings.Contains(u.try("status", "--json").out, `"daemon":`) })

	u.run("claim", "--owner", "alice", "a.txt")
	u.run("claim", "--owner", "alice", "new.txt")
	wantIn(t, u.run("claim-experiment", "--owner", "alice", "--local"), "EXP-008")
	for i, want := range []api.Condition{api.ConditionHealthy, api.ConditionTargetAbsent, api.ConditionAwaiting} {
		wantSame(t, "the condition", decode[api.ClaimList](u, "claims").Claims[i].Condition, want)
	}
	wantIn(t, u.try("machines", "--json").out, "example.com/us/app")
}

func TestServiceInstallWritesAFileThatIsMountedByItself(t *testing.T) {
	const theirs = `{"theme": "dark"}` + "\n"
	u := installUser(t, installTree{".claude/": "", ".claude.json": "", "outside.json": theirs})
	check(t, unix.Mount(u.Path("outside.json"), u.Path(".claude.json"), "", unix.MS_BIND, ""))
	t.Cleanup(func() { check(t, unix.Unmount(u.Path(".claude.json"), unix.MNT_DETACH)) })
	before := installSnapshot(u)
	installRun(u)
	wantIn(t, installRead(u, "outside.json"), `"theme": "dark"`, `"agent-mail"`)
	u.run("uninstall")
	installWantTree(u, "after uninstall", before)
}

func TestServiceDoctorNoticesABinaryThatIsKilledAtLaunch(t *testing.T) {
	u := installUser(t, installTree{".claude/": ""})
	exe := installFrom(u, "bin")
	program, err := os.ReadFile(exe)
	check(t, err)
	// With no entry point, it too dies of a signal before any of it runs.
	clear(program[unsafe.Offsetof(elf.Header64{}.Entry):][:8])
	check(t, os.Remove(exe))
	check(t, os.WriteFile(exe, program, 0o700))
	wantIn(t, u.try("doctor").out, exe+" is killed as it starts", "delete it")
}

func TestServiceThatCannotBeLoadedRunsDetachedUntilALogin(t *testing.T) {
	m := serviceStart(t, "bin")
	// It answers as launchctl does where nobody is logged in.
	const refuser = `#!/bin/sh
case "$*" in *start*) echo "Load failed: 5: Input/output error" >&2; exit 5; esac
exec /usr/bin/systemctl "$@"`
	m.run("sh", "-c", `printf %s "$0" >"$HOME/bin/systemctl"; chmod +x "$HOME/bin/systemctl"`, refuser)
	overSSH := func(command string) string {
		return m.run("env", "PATH="+serviceHome+"/bin:/usr/bin:/bin", m.exe, command)
	}
	wantIn(t, overSSH("install"), "detached until the next login, because systemd could not start the service")
	wantIn(t, overSSH("stop"), "daemon stopped")
	pid := submatch(t, `started \(pid (\d+), detached`, overSSH("start"))

	m.logout()
	m.login()
	m.daemonAfter(pid, "a login")
	wantSame(t, "the service's restarts", m.property("NRestarts"), "0")
}

func TestServiceUsesTheProxyOfTheShellThatStartedIt(t *testing.T) {
	m := serviceStart(t, "bin")
	// The machine has no network, so the log says where the daemon tried to go.
	m.run(m.exe, "config", "set", "slack_webhook", "https://hooks.slack.invalid/services/T/B/x")
	said := m.run("env", "https_proxy=http://me:hunter2@127.0.0.1:3128", m.exe, "install")
	m.run(m.exe, "agents", "register", "--id", "ana")
	m.run(m.exe, "send", "--to", "ana", "hello")
	eventually(t, "the daemon tries to post", func() bool { return strings.Contains(m.run(m.exe, "logs"), "plugin=slack") })
	wantIn(t, m.run(m.exe, "logs"), "proxyconnect", "127.0.0.1:3128")
	wantNotIn(t, said+m.run("cat", serviceUnit)+m.run(m.exe, "logs"), "hunter2")
	wantIn(t, m.run("find", serviceHome, "-name", "*.network", "-perm", "600"), "mail.db.network")
	m.run(m.exe, "uninstall")
	wantSame(t, "what is left of it", m.run("find", serviceHome, "-name", "*.network"), "")
}
