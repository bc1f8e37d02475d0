package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	natsgo "github.com/nats-io/nats.go"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/client"
)

const sharedRepository = "example.com/acme/app"

// A machine is a user with a clone of the shared repository, a daemon and a wire of their own.
type machine struct {
	*user
	name    string
	wire    *wire
	process *exec.Cmd
	socket  api.Service
}

// newMachine returns one that is not linked yet.
func (s *natsServer) newMachine(name string) *machine {
	s.t.Helper()
	u := newUser(s.t)
	u.writeSettings(unlimitedSettings)
	u.clone("app", "git@example.com:acme/app.git")
	logOnFailure(s.t, "the log of "+name, u.locations().Log)
	return &machine{user: u, name: name, wire: s.newWire(), process: u.childDaemon(), socket: (&client.Client{Paths: u.locations()}).Daemon()}
}

// logOnFailure leaves out the line for each message, which would crowd out the rest.
func logOnFailure(t *testing.T, what, file string) {
	t.Cleanup(func() {
		if log, err := os.ReadFile(file); err == nil && t.Failed() {
			lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(log))), func(line string) bool { return strings.Contains(line, "msg=message.sent") })
			t.Logf("%s:\n%s", what, tail(strings.Join(lines, "")))
		}
	})
}

// linked returns a linked machine with some agents.
func (s *natsServer) linked(name string, agents ...string) *machine {
	s.t.Helper()
	m := s.newMachine(name)
	m.link()
	m.register(agents...)
	return m
}

// laptopAndDevbox returns two machines, whose agents alice and bob know of each other.
func laptopAndDevbox(t *testing.T, config string) (s *natsServer, laptop, devbox *machine) {
	t.Helper()
	s = newNATSServer(t, config)
	laptop, devbox = s.linked("laptop", "alice"), s.linked("devbox", "bob")
	laptop.awaitAgents("bob@devbox")
	devbox.awaitAgents("alice@laptop")
	return s, laptop, devbox
}

// clone makes a repository with a remote that nothing contacts, and returns the user in it.
func (u *user) clone(folder, remote string) *user {
	u.t.Helper()
	guardGit(u, "init", "-q", u.Path(folder))
	inside := u.in(u.Path(folder))
	guardGit(inside, "remote", "add", "origin", remote)
	return inside
}

func (m *machine) tryLink(flags ...string) result {
	m.t.Helper()
	return m.try(append([]string{"machines", "link", m.wire.url(), "--name", m.name}, flags...)...)
}

func (m *machine) link(flags ...string) {
	m.t.Helper()
	r := m.tryLink(flags...)
	wantIn(m.t, r.out+r.errs, "link: connected")
	wantSame(m.t, "the status of machines link", r.status, 0)
}

func (m *machine) register(agents ...string) {
	m.t.Helper()
	for _, name := range agents {
		m.run("agents", "register", "--id", name)
	}
}

func (m *machine) caller(agent string) api.Caller {
	return api.Caller{Via: api.ViaCLI, As: agent, Place: api.Place{Project: m.cwd, Checkout: m.cwd}}
}

func (m *machine) killDaemon() {
	m.t.Helper()
	check(m.t, m.process.Process.Kill())
	exitOf(m.t, m.process)
}

func (m *machine) startDaemon() {
	m.t.Helper()
	m.process = m.childDaemon()
}

func (m *machine) awaitConnected(want bool) {
	m.t.Helper()
	eventually(m.t, fmt.Sprintf("%s has connected = %t", m.name, want), func() bool {
		link, err := api.GetLink.Call(m.t.Context(), m.socket, api.Caller{}, api.None{})
		check(m.t, err)
		return link.Connected == want
	})
}

func (m *machine) cutOff() {
	m.t.Helper()
	m.wire.cut()
	m.awaitConnected(false)
}

func (m *machine) reconnect() {
	m.t.Helper()
	m.wire.mend()
	m.awaitConnected(true)
}

func (m *machine) awaitNoBacklog() {
	m.t.Helper()
	eventually(m.t, m.name+" has no backlog", func() bool {
		list, err := api.ListMachines.Call(m.t.Context(), m.socket, api.Caller{}, api.None{})
		check(m.t, err)
		return !slices.ContainsFunc(list.Machines, func(other api.Machine) bool { return other.Queued+other.Unconfirmed > 0 })
	})
}

// awaitOutput repeats a command until its output is as wanted, and returns that.
func (u *user) awaitOutput(want string, holds func(string) bool, args ...string) (out string) {
	u.t.Helper()
	met := false
	defer func() {
		if !met {
			u.t.Logf("the last output:\n%s", tail(out))
		}
	}()
	eventually(u.t, fmt.Sprintf("%q shows %s", args, want), func() bool {
		out = u.run(args...)
		met = holds(out)
		return met
	})
	return out
}

func (u *user) awaitShown(part string, args ...string) string {
	u.t.Helper()
	return u.awaitOutput(part, func(out string) bool { return strings.Contains(out, part) }, args...)
}

func (u *user) awaitGone(part string, args ...string) {
	u.t.Helper()
	u.awaitOutput("no "+part, func(out string) bool { return !strings.Contains(out, part) }, args...)
}

func (u *user) awaitAgents(names ...string) {
	u.t.Helper()
	for _, name := range names {
		u.awaitShown(name, "who")
	}
}

// awaitMail returns an agent's inbox once that shows a text.
func (u *user) awaitMail(agent, part string) string {
	u.t.Helper()
	return u.awaitShown(part, "inbox", "--as", agent, "--peek")
}

// mailOf returns an agent's mail in the order of its arrival.
func (u *user) mailOf(agent string) []api.Message {
	u.t.Helper()
	messages := decode[api.Inbox](u, "inbox", "--as", agent, "--peek", "--limit", "0").Messages
	slices.SortFunc(messages, func(a, b api.Message) int { return int(a.ID - b.ID) })
	return messages
}

// wantMail wants exactly these bodies, in this order.
func (u *user) wantMail(agent string, bodies ...string) {
	u.t.Helper()
	var got []string
	for _, m := range u.mailOf(agent) {
		got = append(got, m.Body)
	}
	wantSame(u.t, "the mail of "+agent, strings.Join(got, " | "), strings.Join(bodies, " | "))
}

func (u *user) sendTo(from, to, body string, flags ...string) api.Sent {
	u.t.Helper()
	return decode[api.Sent](u, append([]string{"send", "--as", from, "--to", to, body}, flags...)...)
}

// A natsServer is a real one, on a port that changes with each start.
type natsServer struct {
	t       *testing.T
	dir     string
	process *exec.Cmd
	// address is empty while it is down.
	address atomic.Value
}

func newNATSServer(t *testing.T, config string) *natsServer {
	t.Helper()
	s := &natsServer{t: t, dir: t.TempDir()}
	const common = "host: 127.0.0.1\nport: -1\nports_file_dir: \".\"\nlog_file: log\n"
	check(t, os.WriteFile(filepath.Join(s.dir, "config"), []byte(common+config), 0o600))
	logOnFailure(t, "the server's log", filepath.Join(s.dir, "log"))
	s.start()
	return s
}

func (s *natsServer) start() {
	s.t.Helper()
	program, err := natsProgram()
	check(s.t, err)
	process := exec.CommandContext(s.t.Context(), program, "-c", "config")
	process.Dir, process.Env, process.Stderr = s.dir, []string{}, os.Stderr
	check(s.t, process.Start())
	s.process = process
	s.t.Cleanup(func() { _ = process.Wait() })

	portsFile := filepath.Join(s.dir, fmt.Sprintf("%s_%d.ports", filepath.Base(program), process.Process.Pid))
	eventually(s.t, "the NATS server listens", func() bool {
		ports, _ := os.ReadFile(portsFile) // it is written once the server is ready
		_, address, ready := strings.Cut(gjson.GetBytes(ports, "nats.0").Str, "://")
		s.address.Store(address)
		return ready
	})
}

func (s *natsServer) stop(signal syscall.Signal) {
	s.t.Helper()
	s.address.Store("")
	check(s.t, s.process.Process.Signal(signal))
	exitOf(s.t, s.process)
}

func (s *natsServer) restartEmpty() {
	s.t.Helper()
	s.stop(syscall.SIGKILL)
	check(s.t, os.RemoveAll(filepath.Join(s.dir, "store")))
	s.start()
}

// connect gives the test its own view of the server, until that next stops.
func (s *natsServer) connect() jetstream.JetStream {
	s.t.Helper()
	conn, err := natsgo.Connect(s.address.Load().(string), natsgo.NoReconnect())
	check(s.t, err)
	s.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	check(s.t, err)
	return js
}

// awaitAcknowledged waits until a machine has taken every parcel. It asks the consumer,
// since version 2.9 may keep acknowledged parcels in the stream after a crash.
func (s *natsServer) awaitAcknowledged(machine string) {
	s.t.Helper()
	js := s.connect()
	eventually(s.t, "no parcel waits for "+machine, func() bool {
		consumer, err := js.Consumer(s.t.Context(), mailStream, machine)
		check(s.t, err)
		return consumer.CachedInfo().NumPending == 0 && consumer.CachedInfo().NumAckPending == 0
	})
}
