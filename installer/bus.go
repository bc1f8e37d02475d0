package installer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// Migrate is the way out for the session bus's entries.
const Migrate = "run 'agent-mail install --migrate'"

// A Trace is one sign that the session bus is still in use, with what ends that.
type Trace struct{ File, What, Fix string }

// BusFolder is where the session bus keeps its mail, whatever Claude Code's own directory is.
func BusFolder(home string) string { return filepath.Join(home, ".claude", "agent-mail") }

// BusPrograms lists the parts of the session bus that only the user should stop or remove. port is our own.
func BusPrograms(ctx context.Context, home string, port int) (traces []Trace) {
	const label = "com.osteele.agent-mail"
	stop := "stop it with the session bus's own 'agent-mail stop', then run 'agent-mail import' and 'agent-mail restart'"
	if plist := filepath.Join(home, "Library", "LaunchAgents", label+".plist"); exists(plist) {
		stop = "run 'launchctl bootout gui/$(id -u)/" + label + "', then 'agent-mail import' and 'agent-mail restart'"
		traces = append(traces,
			Trace{plist, "its LaunchAgent starts its daemon at login", "run 'launchctl bootout gui/$(id -u)/" + label + "' and delete " + plist})
	}
	// Its pid file outlives it, but it rewrites this one every ten seconds.
	presence := filepath.Join(BusFolder(home), "presence.json")
	written := time.UnixMilli(harness.ReadConfig(presence).Get("generatedAt").Int())
	switch {
	case exists(BusFolder(home)) && busAnswers(ctx, port):
		traces = append(traces, Trace{What: fmt.Sprintf("its daemon has our port, %d", port), Fix: stop})
	case time.Since(written).Abs() < 30*time.Second:
		traces = append(traces, Trace{presence, "its daemon was running within the last 30 seconds", stop})
	}
	program, _ := exec.LookPath(harness.ServerName)
	if script, err := filepath.EvalSymlinks(program); err == nil && isBusScript(script) {
		traces = append(traces, Trace{program, "the agent-mail that scripts find on PATH, " + program + ", is its command",
			"run 'npm uninstall -g agent-mail' once its daemon has stopped, or put our directory first on PATH"})
	}
	return traces
}

// busAnswers asks whoever has our port, if anyone does. Our own answer also has a status.
func busAnswers(ctx context.Context, port int) bool {
	address := fmt.Sprint("127.0.0.1:", port)
	listener, err := net.Listen("tcp", address)
	if err == nil {
		_ = listener.Close() // nobody has connected
	}
	if !errors.Is(err, syscall.EADDRINUSE) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/health", nil)
	if err != nil {
		return false
	}
	// A bare transport uses no proxy, and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // a part is no answer of the bus's
	health := gjson.ParseBytes(body)
	return health.Get("ok").Bool() && health.Get("pid").Exists() && health.Get("slack").Exists() && !health.Get("status").Exists()
}
