package e2e

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
)

func TestResourcesStayFlat(t *testing.T) {
	t.Parallel()
	soak(t, 30)
}

const (
	// Descriptors and goroutines may differ by less than one for each round.
	spareHandles = 5
	// Memory may grow by the page caches of the store's connections, and by garbage.
	spareMemory = 16 << 20
	// longestJournal is twice what the store cuts it back to.
	longestJournal = 128 << 20
)

// soak does rounds of mixed work against one daemon and two MCP servers, and
// compares what they hold after the first third with what they hold at the end.
func soak(t *testing.T, rounds int) {
	u := newUser(t)
	u.writeSettings(unlimitedSettings + "\nwake_budget = 0")
	running := u.childDaemon()
	s := &soaker{user: u, site: u.site(), token: u.run("token"), daemon: (&client.Client{Paths: u.locations()}).Daemon()}
	s.near, s.far = u.with("AGENT_SESSION_ID=near").mcpProcess(), u.afar().with("AGENT_SESSION_ID=far").mcpProcess()
	processes := map[string]int{"the daemon": running.Process.Pid, "the server": s.near.Process.Pid, "the server elsewhere": s.far.Process.Pid}

	var early map[string]usage
	var earlyGoroutines int
	var journal int64
	for round := range rounds {
		if round == rounds/3 {
			early, earlyGoroutines = usageOf(t, processes), s.goroutines()
		}
		s.round(round)
		file, err := os.Stat(u.locations().Database + "-wal")
		check(t, err)
		journal = max(journal, file.Size())
	}

	t.Logf("after %d rounds: %+v, %d goroutines", rounds/3, early, earlyGoroutines)
	defer func() {
		t.Logf("after %d rounds: %+v, %d goroutines; the journal reached %d bytes", rounds, usageOf(t, processes), s.goroutines(), journal)
	}()
	// What was dropped last may take a moment to be noticed.
	eventually(t, "the daemon has no more goroutines than before", func() bool { return s.goroutines() <= earlyGoroutines+spareHandles })
	for name, before := range early {
		eventually(t, name+" has no more descriptors than before", func() bool {
			now := usageOf(t, processes)[name]
			return now.Descriptors <= before.Descriptors+spareHandles && now.StoreDescriptors <= before.StoreDescriptors+3*spareHandles
		})
		if now := usageOf(t, processes)[name]; now.Memory > before.Memory+spareMemory {
			t.Errorf("%s grew from %d to %d bytes", name, before.Memory, now.Memory)
		}
	}
	if journal > longestJournal {
		t.Errorf("the journal reached %d bytes", journal)
	}
	u.wantSoundStore()
}

// A usage is what a process holds.
type usage struct {
	// The store's descriptors are counted apart, since its pool fills at no set time.
	Descriptors, StoreDescriptors int
	// Memory is resident and the process's own: no mapped files.
	Memory int
}

func usageOf(t *testing.T, processes map[string]int) map[string]usage {
	all := map[string]usage{}
	for name, pid := range processes {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		check(t, err)
		kilobytes, err := strconv.Atoi(submatch(t, `RssAnon:\s+(\d+) kB`, string(status)))
		check(t, err)
		files := openFiles(pid)
		total := len(files)
		others := len(slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, ".db") }))
		all[name] = usage{others, total - others, kilobytes << 10}
	}
	return all
}

type soaker struct {
	*user
	site, token string
	daemon      api.Service
	near, far   *mcpProcess
}

func (s *soaker) goroutines() int {
	status, err := api.DaemonStatus.Call(s.t.Context(), s.daemon, api.Caller{}, api.None{})
	check(s.t, err)
	return status.Goroutines
}

func (s *soaker) call(server *mcpProcess, tool, arguments string) string {
	s.t.Helper()
	r := server.call(tool, arguments)
	wantSame(s.t, tool+"'s status, with "+r.errs, r.status, 0)
	return r.out
}

// round does some of everything, and leaves nothing open.
func (s *soaker) round(n int) {
	stream := s.openEventStream(s.site, s.token, "")
	defer stream.Body.Close()
	waiter := s.askSocket(harness.JSON(api.Request{
		Revision: api.Revision, Op: api.Arrivals.Name, Caller: api.Caller{Place: resolve.Here(s.Dir)}, Args: []byte("{}"), Wait: time.Hour,
	}))
	defer waiter.Close()
	check(s.t, s.askSocket(`{"op":`).Close())

	for _, server := range []*mcpProcess{s.near, s.far} {
		s.call(server, "wait_for_mail", `{"timeout_seconds":0.002}`)
		claim := submatch(s.t, grantedClaim.String(), s.call(server, "claim_path", fmt.Sprintf(`{"path":"file%d"}`, n)))
		for i := range 5 {
			s.call(server, "send_mail", fmt.Sprintf(`{"project":".","message":"round %d part %d%s"}`, n, i, strings.Repeat(" word", 200)))
		}
		s.call(server, "search_mail", fmt.Sprintf(`{"query":"round %d"}`, n))
		s.call(server, "release_claim", fmt.Sprintf(`{"claim_id":%s}`, claim))
		s.call(server, "check_inbox", `{"mark_read":true}`)
	}
	_, err := bufio.NewReader(stream.Body).ReadString('{')
	check(s.t, err)
	wantHTTP(s.t, 200, "GET "+s.site+"/api/v1/state", s.token, "")

	command, payload := "remind", hookPayload("UserPromptSubmit", fmt.Sprint("session", n), s.cwd)
	if n%2 == 1 {
		command, payload = "guard", guardPayload(fmt.Sprint("session", n-1), s.cwd, "Edit", "file_path", fmt.Sprint("file", n))
	}
	wantSame(s.t, "the hook's complaints", s.exec(payload, binary, command, "--harness", "claude").errs, "")
	_, err = api.Reload.Call(s.t.Context(), s.daemon, api.Caller{}, api.None{})
	check(s.t, err)
}
