package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"agentmail/daemon/api"
	"agentmail/integrations/resolve"
)

// Each of these readers takes the start of its answer, which shows that the rest
// is on its way, and the rest is more than the pipe or socket can hold.

// pileUp sends four messages of 250 KB, and adds events of some 130 bytes each.
func (u *user) pileUp(events int) {
	u.t.Helper()
	for i := range 4 {
		r := u.exec(fmt.Sprint(i, strings.Repeat(" long", 50_000)), binary, "send", "-")
		wantIn(u.t, r.out, "spooled")
	}
	u.onStore(fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO events (created_at, kind, project_id, agent_id, message_id)
		SELECT created_at, kind, project_id, agent_id, message_id FROM n, (SELECT * FROM events ORDER BY id DESC LIMIT 1)`, events))
}

// wantNobodyHeldUp wants mail to flow, and no reader to keep the journal from being emptied.
func (u *user) wantNobodyHeldUp() {
	u.t.Helper()
	l := newLedger(u)
	l.accepts("past the reader")
	db := u.openStore()
	eventually(u.t, "the journal is emptied", func() bool {
		var busy, frames, moved int
		check(u.t, db.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved))
		return busy == 0
	})
	l.balances()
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

// stalledReaders, of each kind, are more than the daemon has standing workers.
const stalledReaders = 3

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

func TestReadersThatNeverReadDoNotHoldUpTheDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.pileUp(60_000)
	running := u.childDaemon()
	u.stallDaemon()
	u.wantNobodyHeldUp()
	u.catchUp()
	check(t, running.Process.Signal(syscall.SIGTERM))
	wantSame(t, "the daemon's status", exitOf(t, running), 0)
}

func TestATailThatNobodyReadsHoldsNothingAndCanBeEnded(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		u.pileUp(2000)
		r, w := openPipe(t, "")
		follower := u.Command(t.Context(), u.cwd, binary, "events", "tail", "--after", "0")
		follower.Stdout = w
		check(t, follower.Start())
		_, err := r.Read(make([]byte, 1))
		check(t, err)
		u.wantNobodyHeldUp()
		check(t, follower.Process.Signal(os.Interrupt))
		wantSame(t, "its status", exitOf(t, follower), 0)
	})
}

func TestAServerThatNobodyReadsHoldsNothingAndCanBeEnded(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		u.pileUp(1)
		server := u.mcpProcess()
		for range 10 {
			check(t, server.ask("check_inbox", `{"id":1}`))
		}
		_, err := server.out.Peek(1)
		check(t, err)
		u.wantNobodyHeldUp()
		check(t, server.Process.Signal(syscall.SIGTERM))
		wantSame(t, "its status", exitOf(t, server.Cmd), 0)
	})
}
