package e2e

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// overhear returns a function that gives all that has been published at the server since this call.
func (s *natsServer) overhear() func() string {
	s.t.Helper()
	conn := s.connect().Conn()
	everything, err := conn.SubscribeSync(">")
	check(s.t, err)
	check(s.t, conn.Flush())
	return func() string {
		check(s.t, conn.Flush())
		count, _, err := everything.Pending()
		check(s.t, err)
		var heard strings.Builder
		for range count {
			msg, err := everything.NextMsgWithContext(s.t.Context())
			check(s.t, err)
			heard.WriteString(msg.Subject + " " + string(msg.Data) + "\n")
		}
		return heard.String()
	}
}

func TestMachinesPublishOnlyWhatMustCross(t *testing.T) {
	t.Parallel()
	server := newNATSServer(t, withJetStream)
	overheard := server.overhear()
	laptop, devbox := server.newMachine("laptop"), server.linked("devbox", "bob")
	guardGit(laptop.user, "remote", "set-url", "origin", "https://me:private-password@example.com/acme/app")
	laptop.run("config", "set", "shared_projects", "!private-*")
	laptop.link()
	laptop.register("alice", "ana")
	laptop.awaitAgents("bob@devbox")

	laptop.sendTo("alice", "ana", "private body", "--subject", "private subject")
	laptop.run(acquireTask("alice", "private-local", "--local")...)
	installWrite(laptop.user, installTree{"private-folder/": ""})
	excluded, withoutRemote := laptop.clone("private-clone", "git@example.com:acme/private-repository.git"), laptop.in(laptop.Path("private-folder"))
	for agent, u := range map[string]*user{"private-one": excluded, "private-two": withoutRemote} {
		u.run("agents", "register", "--id", agent)
		u.run("claim", "--as", agent, "private.go")
		u.run(acquireTask(agent, "private-task")...)
		u.run("send", "--as", agent, "private broadcast")
		wantFailure(t, u.try("send", "--as", agent, "--to", "bob@devbox", "--project", laptop.cwd, "private leak"), "is not shared")
	}

	// Mail and reports each go in order, so these come after anything that has leaked.
	laptop.sendTo("alice", "bob,ana", "public body")
	laptop.run("claim", "--as", "alice", "public.go")
	devbox.awaitMail("bob", "public body")
	devbox.awaitShown("public.go", "claims")
	heard := overheard()
	wantIn(t, heard, "public body", "public.go")
	for line := range strings.Lines(heard) {
		wantNotIn(t, line, "private")
	}
}

func TestMachinesExcludeAProjectByAnyOfItsNames(t *testing.T) {
	t.Parallel()
	server := newNATSServer(t, withJetStream)
	overheard := server.overhear()
	laptop, devbox := server.newMachine("laptop"), server.linked("devbox", "bob")
	clone := func(folder, repository string) *user {
		return laptop.clone(folder, "git@example.com:acme/hidden-"+repository+".git")
	}
	forked, treed, slugged := clone("fork", "fork"), clone("treed", "treed"), clone("slugged", "slugged")
	guardGit(forked, "remote", "add", "upstream", "https://example.com/bigcorp/engine")
	guardGit(treed, "commit", "--allow-empty", "-m", "first")
	guardGit(treed, "worktree", "add", "../audit")
	installWrite(laptop.user, installTree{"mono/payroll/.agent-mail-project": "hidden-marked", "later/.agent-mail-project": "hidden-later", "customers/": "", "disk/": ""})
	check(t, os.Symlink(laptop.Path("disk"), laptop.Path("shortcut")))
	before := []*user{clone("Client", "shop"), clone("second-clone", "shop"), laptop.in(laptop.Path("mono/payroll")), forked, treed, slugged}
	after := []*user{clone("customers/one", "nested"), clone("disk/two", "linked"), clone("third-clone", "shop"), laptop.in(laptop.Path("later"))}
	work := func(clones []*user) {
		for _, u := range clones {
			agent := "hidden-" + filepath.Base(u.cwd)
			u.run("agents", "register", "--id", agent)
			u.run("claim", "--as", agent, agent+".go")
		}
	}
	work(before)
	slug := gjson.Get(slugged.run("inbox", "--json"), "project.slug").Str
	laptop.run("config", "set", "shared_projects", "! client, !PAYROLL, !bigcorp, !audit, !~/customers/*, !~/shortcut, !later, !"+slug)
	laptop.link()
	laptop.register("alice")
	laptop.awaitAgents("bob@devbox")
	work(after)

	laptop.run("claim", "--as", "alice", "public.go")
	devbox.awaitShown("public.go", "claims")
	wantNotIn(t, overheard()+laptop.run("machines", "list"), "hidden")
}

func TestMachinesShareNothingWhileTheSettingIsInDoubt(t *testing.T) {
	t.Parallel()
	laptop := newNATSServer(t, withJetStream).linked("laptop", "alice", "ana")
	wantFailure(t, laptop.try("config", "set", "shared_projects", "!my project"), "ambiguous", "commas")
	laptop.run("stop")
	installWrite(laptop.user, installTree{settingsFile: "shared_projects = '!my project'\n" + installRead(laptop.user, settingsFile)})
	wantIn(t, laptop.try("send", "--as", "alice", "--to", "ana", "with no daemon").errs, "no project is shared", "!my project")
	laptop.run("start")
	laptop.sendTo("alice", "ana", "with one")
	wantIn(t, laptop.run("inbox", "--as", "ana"), "with no daemon", "with one")
	laptop.awaitShown("shared: nothing", "machines", "list")
	wantIn(t, laptop.try("machines", "list").errs, "no project is shared", "!my project")
	wantIn(t, laptop.try("doctor").out, "no project is shared")
}

func TestMachinesConnectToNothingWithoutAURL(t *testing.T) {
	t.Parallel()
	m := newNATSServer(t, withJetStream).linked("laptop", "alice", "ana")
	m.run("machines", "unlink")
	dialled := m.wire.dialled.Load()
	m.run("restart")
	m.sendTo("alice", "ana", "alone")
	wantNotIn(t, m.run(acquireTask("alice", "parser")...), "this machine only")
	wantNotIn(t, m.run("status")+m.run("doctor"), "link:")
	wantNotIn(t, m.run("status", "--json"), `"nats"`, `"link"`)
	m.run("stop")
	wantSame(t, "connections to the server", m.wire.dialled.Load(), dialled)
	log := m.run("logs", "-n", "1000")
	wantNotIn(t, log[strings.LastIndex(log, "msg=started"):], "link")
}

func TestMachinesNeedNoServerInOurBinary(t *testing.T) {
	t.Parallel()
	info, err := buildinfo.ReadFile(binary)
	check(t, err)
	wantIn(t, info.String(), "github.com/nats-io/nats.go")
	wantNotIn(t, info.String(), "nats-server")
}
