package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A route is a way for a request to reach the store.
type route string

const (
	overCLI route = "CLI"
	overMCP route = "MCP"
	// overHTTP is an MCP server that was given the daemon's URL.
	overHTTP route = "HTTP"
)

// A tally counts what became of a writer's calls.
type tally struct{ Sent, Granted, Refused, Killed, Unreached int }

func (a tally) plus(b tally) tally {
	return tally{a.Sent + b.Sent, a.Granted + b.Granted, a.Refused + b.Refused, a.Killed + b.Killed, a.Unreached + b.Unreached}
}

// A writer is one agent, whose process is now and then killed in the middle of a call.
type writer struct {
	*user
	name      string
	route     route
	random    *rand.Rand
	killOneIn int
	// holders maps a path to the writer that has been told that it holds it.
	holders *sync.Map

	server *mcpProcess
	// took is how long its last call did, so that kills land inside calls on any machine.
	took time.Duration
	// unsettled is a path that it may or may not hold, since a call went unanswered.
	unsettled string

	tally
	acknowledged []string
}

func (w *writer) work(bodies <-chan string) {
	defer w.endServer()
	for body := range bodies {
		if w.unsettled != "" || w.random.IntN(10) == 0 {
			w.sendUnderClaim(body)
		} else {
			w.send(body, w.doomed())
		}
	}
}

func (w *writer) doomed() bool { return w.random.IntN(w.killOneIn) == 0 }

func (w *writer) send(body string, doomed bool) {
	r := w.call(doomed, "send_mail", fmt.Sprintf(`{"session":"reader","message":%q}`, body), "send", "--to", "reader", body)
	if wasSent(r) {
		w.acknowledged, w.Sent = append(w.acknowledged, body), w.Sent+1
	} else if r.status != noAnswer {
		w.t.Errorf("%s, sending %q over %s: %+v", w.name, body, w.route, r)
	}
}

var grantedClaim = regexp.MustCompile(`claimed \(claim (\d+)\)`)

// sendUnderClaim races for a path, and if it wins holds it for as long as the send takes.
func (w *writer) sendUnderClaim(body string) {
	// After an unanswered release, the daemon may yet end a claim that has been granted again.
	path, certain := w.unsettled, w.unsettled == ""
	if certain {
		path = fmt.Sprint("file", w.random.IntN(4))
	}
	doomedClaim, doomedSend := w.doomed(), w.doomed()
	r := w.call(doomedClaim, "claim_path", fmt.Sprintf(`{"path":%q}`, path), "claim", "--owner", w.name, path)
	grant := grantedClaim.FindStringSubmatch(r.out)
	if w.unsettled = path; grant == nil {
		if strings.Contains(r.errs, path+" is claimed by ") {
			w.unsettled, w.Refused = "", w.Refused+1
		} else if r.status != noAnswer {
			w.t.Errorf("%s, claiming %s over %s: %+v", w.name, path, w.route, r)
		}
		w.send(body, doomedSend)
		return
	}

	// A holder that is killed blocks nobody.
	if w.Granted++; certain && !doomedClaim && !doomedSend {
		if other, held := w.holders.LoadOrStore(path, w.name); held {
			w.t.Errorf("%s was granted %s while %s held it", w.name, path, other)
		}
	} else {
		certain = false
	}
	w.send(body, doomedSend)
	w.holders.CompareAndDelete(path, w.name)

	r = w.call(w.doomed(), "release_claim", fmt.Sprintf(`{"claim_id":%s}`, grant[1]), "release", "--owner", w.name, grant[1])
	if r.status == 0 || (!certain && strings.Contains(r.errs, "is over already")) {
		w.unsettled = ""
	} else if r.status != noAnswer {
		w.t.Errorf("%s, releasing %s over %s: %+v", w.name, path, w.route, r)
	}
}

// call uses the tool or the command, as the route has it. The status is
// [noAnswer] only where that is allowed: the process was killed, or it has no
// way to the store but a daemon that is down.
func (w *writer) call(doomed bool, tool, arguments string, command ...string) (r result) {
	life := 2 * time.Minute
	if doomed {
		life = time.Duration(w.random.Float64() * float64(w.took))
	}
	if w.route != overCLI && w.server == nil {
		var err error
		if w.server, err = w.startMCP(); err != nil {
			return result{errs: err.Error(), status: 1}
		}
	}
	ctx, cancel := context.WithTimeout(w.t.Context(), life)
	defer cancel()
	start := time.Now()
	if server := w.server; server == nil {
		var out, errs strings.Builder
		cmd := w.Command(ctx, w.cwd, binary, command...)
		cmd.Stdout, cmd.Stderr = &out, &errs
		_ = cmd.Run() // the status tells
		r = result{out.String(), errs.String(), cmd.ProcessState.ExitCode()}
	} else {
		stop := context.AfterFunc(ctx, func() { _ = server.Process.Kill() })
		r = server.call(tool, arguments)
		if stop(); doomed || r.status == noAnswer {
			w.endServer()
		}
	}

	switch {
	case r.status == noAnswer && doomed:
		w.Killed++
	case r.status == noAnswer:
		r.status, r.errs = 1, "it hung or crashed: "+r.errs
	case w.route == overHTTP && strings.Contains(r.errs, "no answer from the daemon at "):
		r.status, w.Unreached = noAnswer, w.Unreached+1
	default:
		w.took = time.Since(start)
	}
	return r
}

func (w *writer) endServer() {
	if w.server != nil {
		w.server.kill()
		w.server = nil
	}
}
