package e2e

import (
	"bufio"
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/configs"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/integrations/resolve"
)

func (u *user) locations() configs.Paths {
	u.t.Helper()
	paths, err := configs.Locate(func(name string) (value string) {
		for _, variable := range u.Env {
			if rest, ok := strings.CutPrefix(variable, name+"="); ok {
				value = rest
			}
		}
		return value
	})
	check(u.t, err)
	return paths
}

func (u *user) writeSettings(text string) {
	u.t.Helper()
	check(u.t, os.MkdirAll(filepath.Dir(u.locations().Config), 0o700))
	check(u.t, os.WriteFile(u.locations().Config, []byte(text), 0o600))
}

// openStore returns a connection that stays open until the test ends.
func (u *user) openStore() *sql.DB {
	u.t.Helper()
	db, err := sql.Open("sqlite", u.locations().Database+"?_pragma=busy_timeout(30000)")
	check(u.t, err)
	u.t.Cleanup(func() { check(u.t, db.Close()) })
	db.SetMaxOpenConns(1)
	return db
}

// onStore runs a statement, on a connection of its own.
func (u *user) onStore(statement string) {
	u.t.Helper()
	_, err := u.openStore().Exec(statement)
	check(u.t, err)
}

// storedBodies counts the project's messages by their text.
func (u *user) storedBodies() map[string]int {
	u.t.Helper()
	counts := map[string]int{}
	for _, m := range decode[api.Inbox](u, "inbox", "--all", "--limit", "0").Messages {
		counts[m.Body]++
	}
	return counts
}

// wantSoundStore has doctor check the file's integrity and the rules of its data.
func (u *user) wantSoundStore() {
	u.t.Helper()
	findings := gjson.Get(u.try("doctor", "--json").out, `groups.#(name=="data").findings`)
	wantSame(u.t, "the integrity check, in "+findings.Raw, findings.Get(`#(check=="integrity").level`).Str, "ok")
	wantSame(u.t, "what doctor finds wrong", findings.Get(`#(level!="ok")#`).Raw, "[]")
}

// background starts a program that ends with the test at the latest.
func (u *user) background(program string, args ...string) *exec.Cmd {
	u.t.Helper()
	cmd := u.Command(u.t.Context(), u.cwd, program, args...)
	check(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// childDaemon starts a daemon that the test can signal.
func (u *user) childDaemon() *exec.Cmd {
	u.t.Helper()
	cmd := u.background(binary, "daemon")
	check(u.t, daemon.AwaitListening(u.t.Context(), u.locations()))
	return cmd
}

// wantFailure wants status 1, with each of the parts in the reason.
func wantFailure(t *testing.T, r result, parts ...string) {
	t.Helper()
	if r.status != 1 || r.out != "" {
		t.Fatalf("want status 1 and nothing on stdout, got %+v", r)
	}
	wantIn(t, r.errs, parts...)
}

// suspend returns once a child has stopped.
func suspend(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	check(t, cmd.Process.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	eventually(t, "it has stopped", func() bool {
		pid, _ := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return pid > 0
	})
}

func resume(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	check(t, cmd.Process.Signal(syscall.SIGCONT))
}

// exitOf waits for a child that should be ending, and returns its status.
func exitOf(t *testing.T, cmd *exec.Cmd) int {
	t.Helper()
	giveUp := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // the status tells
	if !giveUp.Stop() {
		t.Fatalf("%q did not end", cmd.Args)
	}
	return cmd.ProcessState.ExitCode()
}

// pileUp sends four messages of 250 KB, and adds events of some 130 bytes each.
func (u *user) pileUp(events int) {
	u.t.Helper()
	for i := range 4 {
		r := u.exec(fmt.Sprint(i, strings.Repeat(" long", 50_000)), binary, "send", "-")
		submatch(u.t, sentWords.String(), r.out)
	}
	u.onStore(fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO events (created_at, kind, project_id, agent_id, message_id)
		SELECT created_at, kind, project_id, agent_id, message_id FROM n, (SELECT * FROM events ORDER BY id DESC LIMIT 1)`, events))
}

func (u *user) openEventStream(site, token, query string) *http.Response {
	u.t.Helper()
	req, err := http.NewRequestWithContext(u.t.Context(), http.MethodGet, site+"/api/v1/events"+query, nil)
	check(u.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	stream, err := http.DefaultClient.Do(req)
	check(u.t, err)
	wantSame(u.t, "the stream's status", stream.StatusCode, http.StatusOK)
	return stream
}

// askSocket sends a request to the daemon, and leaves the answer to the caller.
func (u *user) askSocket(request string) net.Conn {
	u.t.Helper()
	conn, err := net.Dial("unix", u.locations().Socket)
	check(u.t, err)
	_, err = fmt.Fprintln(conn, request)
	check(u.t, err)
	return conn
}

// stallDaemon leaves the daemon with streams and socket answers that nobody reads.
func (u *user) stallDaemon() {
	u.t.Helper()
	site, token := u.site(), u.run("token")
	inbox := requestJSON(api.Peek.Name, api.Caller{Place: resolve.Here(u.cwd)}, api.InboxRequest{WholeProject: true})
	for range stalledReaders {
		stream := u.openEventStream(site, token, "?after=0")
		conn := u.askSocket(inbox)
		u.t.Cleanup(func() { _, _ = stream.Body.Close(), conn.Close() })
		start, err := bufio.NewReader(conn).ReadString(':')
		check(u.t, err)
		wantSame(u.t, "the answer's start", start, `{"result":`)
	}
}

// A ledger sends by command and by one long-lived MCP server, and holds the
// store to what each sender was told.
type ledger struct {
	*user
	server *mcpProcess

	mu   sync.Mutex
	told map[string]result
}

func newLedger(u *user) *ledger {
	u.t.Helper()
	return &ledger{user: u, server: u.mcpProcess(), told: map[string]result{}}
}

func (l *ledger) send(over route, text string) (r result) {
	body := fmt.Sprint(text, " over ", over)
	if over == overCLI {
		r = l.try("send", body)
	} else {
		r = l.server.call("send_mail", fmt.Sprintf(`{"project":".","message":%q}`, body))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.told[body] = r
	return r
}

// begin sends by both routes at once, and returns a wait for the answers.
func (l *ledger) begin(text string) func() []result {
	results := make([]result, 2)
	var sending sync.WaitGroup
	for i, over := range []route{overCLI, overMCP} {
		sending.Go(func() { results[i] = l.send(over, text) })
	}
	l.t.Cleanup(sending.Wait)
	return func() []result { sending.Wait(); return results }
}

func (l *ledger) wantSent(results []result) {
	l.t.Helper()
	for _, r := range results {
		if r.status != 0 || !wasSent(r) {
			l.t.Fatalf("want a send to succeed, got %+v", r)
		}
	}
}

func (l *ledger) accepts(text string) {
	l.t.Helper()
	l.wantSent(l.begin(text)())
}

func (l *ledger) refuses(text string, parts ...string) {
	l.t.Helper()
	for _, r := range l.begin(text)() {
		wantFailure(l.t, r, parts...)
	}
}

// balances wants one copy of what was accepted, and none of what was refused.
func (l *ledger) balances() {
	l.t.Helper()
	stored := l.storedBodies()
	for body, r := range l.told {
		wantSame(l.t, fmt.Sprintf("copies of %q, which was answered %+v", body, r), stored[body], len(sentWords.FindAllString(r.out, -1)))
	}
	l.wantSoundStore()
}

// unprivilegedUser is one whom file modes bind, even if the test runs as root.
func unprivilegedUser(t *testing.T) *user {
	u := newUser(t)
	u.writeSettings(unlimitedSettings)
	if os.Geteuid() == 0 {
		const nobody = 65534
		u.Account = &syscall.Credential{Uid: nobody, Gid: nobody}
		check(t, os.Chmod(filepath.Dir(binary), 0o755))
		check(t, os.Chmod(binary, 0o755))
		check(t, filepath.Walk(u.Dir, func(path string, _ fs.FileInfo, _ error) error { return os.Chown(path, nobody, nobody) }))
	}
	return u
}

// protectState makes the state directory and its files read-only.
func (u *user) protectState() (undo func()) {
	state := u.locations().State
	chmod := func(mode string) {
		r := u.exec("", "/bin/chmod", "-R", mode, state)
		wantSame(u.t, "chmod", r, result{})
	}
	chmod("u-w")
	undo = sync.OnceFunc(func() { chmod("u+w") })
	u.t.Cleanup(undo)
	return undo
}

// writeAmidCrashes has 32 processes send and race for paths, while they and the
// daemon are killed.
func writeAmidCrashes(t *testing.T, o ordeal) {
	u := newUser(t).with("AGENT_MAIL_PORT=" + lastingPort(t))
	u.writeSettings(unlimitedSettings)
	u.run("agents", "register", "--id", "reader")
	daemons := []*exec.Cmd{u.childDaemon()}
	far := u.afar()

	writers, holders := make([]*writer, 32), &sync.Map{}
	for i := range writers {
		w := &writer{
			user: u, name: fmt.Sprint("writer", i), route: overMCP,
			random: rand.New(rand.NewPCG(o.seed, uint64(i))), killOneIn: o.killOneIn, holders: holders,
		}
		switch {
		case i < 3: // a process for each call is dear
			w.route = overCLI
		case i%2 == 0:
			w.route, w.user = overHTTP, far
		}
		w.user, writers[i] = w.with("AGENT_SESSION_ID="+w.name), w
	}

	// Whoever is free takes the next body, so the quicker routes carry more.
	bodies := make(chan string)
	var writing sync.WaitGroup
	for _, w := range writers {
		writing.Go(func() { w.work(bodies) })
	}
	finish := sync.OnceFunc(func() { close(bodies); writing.Wait() })
	defer finish()
	sent, crashes := 0, 0
	send := func(count int) {
		for end := min(o.sends, sent+count); sent < end && !t.Failed(); sent++ {
			bodies <- fmt.Sprint("message ", sent)
		}
	}
	for random := rand.New(rand.NewPCG(o.seed, uint64(len(writers)))); sent < o.sends && !t.Failed(); crashes++ {
		send(len(writers) + random.IntN(o.uptime))
		// Otherwise the kill would always come just after an answer, and never just before one.
		time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
		for _, d := range daemons {
			_, _ = d.Process.Kill(), d.Wait() // one of the rivals has exited by itself
		}
		send(random.IntN(2 * len(writers)))
		u.wantOneHolderEach()
		daemons = []*exec.Cmd{u.background(binary, "daemon"), u.background(binary, "daemon")}
		check(t, daemon.AwaitListening(t.Context(), u.locations()))
	}
	finish()

	stored, totals := u.storedBodies(), map[route]tally{}
	// The rest are notices about claims.
	maps.DeleteFunc(stored, func(body string, _ int) bool { return !strings.HasPrefix(body, "message ") })
	for _, w := range writers {
		for _, body := range w.acknowledged {
			wantSame(t, fmt.Sprintf("copies of %q, acknowledged over %s", body, w.route), stored[body], 1)
		}
		totals[w.route] = totals[w.route].plus(w.tally)
	}
	for body, copies := range stored {
		wantSame(t, "copies of "+body, copies, 1)
	}
	u.wantNoClaimsOverlapped()
	u.wantSoundStore()

	t.Logf("seed %d: %d sends, %d stored, %d crashes of the daemon, %+v", o.seed, sent, len(stored), crashes, totals)
	var all tally
	for route, total := range totals {
		if all = all.plus(total); total.Sent == 0 {
			t.Errorf("nothing was acknowledged over %s", route)
		}
	}
	if all.Sent < o.sends/2 || all.Killed == 0 || all.Granted == 0 || all.Refused == 0 {
		t.Errorf("too little happened to prove anything: %+v", all)
	}
}

// sentWords start the answer to a send, from a command or from the session tools.
var sentWords = regexp.MustCompile(`\A(Sent|spooled as) \d`)

func wasSent(r result) bool { return sentWords.MatchString(r.out) }
