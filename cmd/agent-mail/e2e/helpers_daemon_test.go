package e2e

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/integrations/slack/slacktest"
)

// withAndWithoutDaemon runs a test twice, each time in a new home.
func withAndWithoutDaemon(t *testing.T, test func(*testing.T, *user)) {
	t.Parallel()
	t.Run("direct", func(t *testing.T) { test(t, newUser(t)) })
	t.Run("daemon", func(t *testing.T) {
		u := newUser(t)
		u.childDaemon()
		test(t, u)
	})
}

// site is the address of the user's daemon, or "" if it has none.
func (u *user) site() string { return gjson.Get(u.try("status", "--json").out, "daemon.http.url").Str }

func wantHTTP(t *testing.T, status int, call, token, body string, parts ...string) string {
	t.Helper()
	got, answer := httpCall(t, call, token, body)
	wantSame(t, call+", which answered "+tail(answer), got, status)
	wantIn(t, answer, parts...)
	return answer
}

// newSlackUser has agents ana and raj, and a Slack that nothing is set to use yet.
func newSlackUser(t *testing.T) (*user, *slacktest.Server) {
	t.Helper()
	slack := slacktest.New(t, time.Now)
	u := newUser(t)
	u.writeSettings(fmt.Sprintf("slack_api_url = %q\n", slack.APIURL()))
	u.run("agents", "register", "--id", "ana")
	u.run("agents", "register", "--id", "raj")
	return u, slack
}

func (u *user) useSlackBot() {
	u.t.Helper()
	u.run("config", "set", "slack_bot_token", slacktest.BotToken)
	u.run("config", "set", "slack_channel", slacktest.Channel)
}

func shownInSlack(slack *slacktest.Server) string {
	var shown []string
	for _, post := range slack.Posts() {
		shown = append(shown, post.Shown())
	}
	return strings.Join(shown, "\n")
}

func awaitInSlack(t *testing.T, slack *slacktest.Server, part string) {
	t.Helper()
	eventually(t, "Slack shows "+part, func() bool { return strings.Contains(shownInSlack(slack), part) })
}

func series(n int, format string) []string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return items
}

func wantEntries(t *testing.T, dir string, want int) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	wantSame(t, "entries in "+dir, len(entries), want)
}

// withBusMail gives a user the captured state of the session bus, with its projects moved into the home.
func withBusMail(u *user) *user {
	u.t.Helper()
	check(u.t, os.CopyFS(u.Path(busFolder), os.DirFS("../../../integrations/compat/bus/importer/testdata/state")))
	for name, text := range installSnapshot(u) {
		if strings.HasPrefix(name, busFolder) {
			installWrite(u, installTree{name: strings.ReplaceAll(text, "/tmp/demo", u.Dir)})
		}
	}
	check(u.t, os.Remove(u.Path(busFolder, "presence.json"))) // so that no clock finds it recent
	return u
}

// wantFields checks a command's JSON, by pairs of a gjson path and a value.
func (u *user) wantFields(command string, pairs ...string) {
	u.t.Helper()
	out := u.run(append(strings.Fields(command), "--json")...)
	for i := 0; i < len(pairs); i += 2 {
		if got := gjson.Get(out, pairs[i]).String(); got != pairs[i+1] {
			u.t.Errorf("%s: %s is %s, want %s, in %s", command, pairs[i], got, pairs[i+1], tail(out))
		}
	}
}

// openPipe returns a pipe that holds text, and stays open until the test ends.
func openPipe(t *testing.T, text string) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	_, err = w.WriteString(text)
	check(t, err)
	return r, w
}

func shareUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"alice", "bob"} {
		u.run("agents", "register", "--id", name)
	}
	u.run("send", "--as", "alice", "--to", "bob", "--subject", "Schema", "the schema is **frozen**")
	return u
}

// shareContent is the name and content of every file in a directory.
func shareContent(u *user, dir string) string {
	u.t.Helper()
	var all strings.Builder
	root := os.DirFS(filepath.Join(u.cwd, dir))
	check(u.t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		all.WriteString(name + "\n" + string(data) + "\n")
		return err
	}))
	return all.String()
}

// sharePreview serves a bundle until the test ends.
func sharePreview(u *user, dir string) (url string) {
	u.t.Helper()
	cmd := u.Command(u.t.Context(), u.cwd, binary, "share", "preview", dir, "--port", "0")
	out, err := cmd.StdoutPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	check(u.t, err)
	return submatch(u.t, `^http://127\.0\.0\.1:\d+/`, line)
}

// A slotHolder is a run command whose child, a shell, lasts until its input ends.
type slotHolder struct {
	*exec.Cmd
	t     *testing.T
	input io.Closer
	// output has both streams.
	output *bufio.Scanner
}

// holdSlot asks for the slot called build.
func (u *user) holdSlot(flags ...string) slotHolder {
	u.t.Helper()
	args := append(append([]string{"run"}, flags...), "build", "--", "sh", "-c", untilInputEnds)
	return startHolder(u.t, u.Command(u.t.Context(), u.cwd, binary, args...))
}

func startHolder(t *testing.T, cmd *exec.Cmd) slotHolder {
	t.Helper()
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return slotHolder{cmd, t, input, bufio.NewScanner(output)}
}

func (h slotHolder) says(part string) slotHolder {
	h.t.Helper()
	h.output.Scan()
	wantIn(h.t, h.output.Text(), part)
	return h
}

func (h slotHolder) exits(status int) {
	h.t.Helper()
	_ = h.Wait() // the status says it all
	wantSame(h.t, "the exit status", h.ProcessState.ExitCode(), status)
}
