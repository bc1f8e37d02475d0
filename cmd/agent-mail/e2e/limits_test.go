package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

// These tests meet each limit through the binary and the daemon, where an
// argument list, a pipe or the socket could give out before the engine does.
// The figures are written out, so that changing a constant fails here.

// underLimits returns a user with a daemon, and the agents ana and raj.
func underLimits(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := newUser(t)
	u.run("start")
	u.run("agents", "register", "--id", "ana")
	u.run("agents", "register", "--id", "raj")
	return u
}

func sendToRaj(args ...string) []string {
	return append([]string{"send", "--as", "ana", "--to", "raj"}, args...)
}

func TestLimitsOfAMessage(t *testing.T) {
	u := underLimits(t)
	// JSON writes each of these bytes as six.
	body, subject := strings.Repeat("<", 256<<10), strings.Repeat("é", 512)
	files := installTree{"app/most": strings.Repeat("x", 10<<20), "app/over": strings.Repeat("x", 10<<20+1)}
	var attach []string
	for _, name := range series(20, "small%d") {
		files["app/"+name], attach = name, append(attach, "--attach="+name)
	}
	installWrite(u, files)

	wantFailure(t, u.exec(body+"x", binary, sendToRaj("-")...), "256 KiB")
	wantFailure(t, u.try(sendToRaj("hi", "--subject", subject+"x")...), "subject", "1024")
	wantFailure(t, u.try(sendToRaj("hi", "--attach=over")...), "10 MiB")
	wantFailure(t, u.try(sendToRaj(append(attach, "--attach=most")...)...), "21 attachments", "20")
	u.wantFields("state", "totals.messages", "0")

	sent := u.exec(body+"\n", binary, sendToRaj(append(attach[1:], "--attach=most", "--subject", subject, "-")...)...)
	wantSame(t, "the status after "+sent.errs, sent.status, 0)
	u.wantFields("inbox --as raj", "messages.0.body", body, "messages.0.subject", subject,
		"messages.0.attachments.#", "20", `messages.0.attachments.#(name=="most").size`, strconv.Itoa(10<<20))
}

func TestLimitOfRecipients(t *testing.T) {
	u := underLimits(t)
	names := series(1001, "agent%d")
	// One import makes them far sooner than a process for each.
	header := harness.JSON(map[string]any{"project": u.cwd, "from": names[1000], "to": names[:1000], "created": "2025-01-01T00:00:00Z"})
	installWrite(u, installTree{"old/projects/app/messages/2025/01/1.md": "---json\n" + header + "\n---\nhello\n"})
	u.run("import", u.Path("old"))

	send := []string{"send", "--as", "ana", "to you all", "--to", strings.Join(names[:500], ","), "--cc", strings.Join(names[500:1000], ",")}
	wantFailure(t, u.try(append(send, "--bcc", names[1000])...), "1001 recipients", "1000")
	u.wantFields("state", "totals.messages", "1")
	wantSame(t, "recipients", len(decode[struct{ Recipients []any }](u, send...).Recipients), 1000)
	for _, name := range []string{names[0], names[999]} {
		wantIn(t, u.run("inbox", "--as", name), "to you all")
	}
	// The clients fail any result of 32 KB.
	c := u.mailboxOverStdio("mailbox")
	c.send("ana", `"body_md":"again","to":`+harness.JSON(names[:1000]))
	c.as(names[0], "fetch_inbox", "").has(`messages.#(body_md=="again").from`, "ana")
}

func TestLimitsOfAClaim(t *testing.T) {
	u := underLimits(t)
	claim := func(agent string, paths ...string) []string {
		return append([]string{"claim", "--as", agent}, paths...)
	}
	paths := series(1001, "src/%d.go")
	longest := strings.Repeat("d/", 511) + "*x"
	choices := func(n int) string { return "lib/{" + strings.Join(series(n, "%x"), ",") + "}" }

	wantFailure(t, u.try(claim("ana", paths...)...), "1001 paths", "1000")
	wantFailure(t, u.try(claim("ana", "free", longest+"x")...), "1 KiB")
	wantFailure(t, u.try(claim("ana", "free", choices(257))...), "256")
	u.wantFields("claims", "claims.#", "0")

	u.run(claim("ana", slices.Concat(paths[:998], []string{longest, choices(256)})...)...)
	u.wantFields("claims", "claims.0.paths.#", "1000")
	for _, held := range []string{paths[997], strings.Replace(longest, "*", "a", 1), "lib/0", "lib/ff"} {
		wantFailure(t, u.try(claim("raj", held)...), "ana")
	}
	u.run(claim("raj", series(1000, "src/%d.md")...)...)
}

func TestLimitOfHookInput(t *testing.T) {
	u := underLimits(t)
	u.run("config", "set", "hook_timeout", "60") // a busy machine must not pass for the limit
	u.run("claim", "--as", "ana", "x.go")
	// The path comes last, so the whole of it has to be read.
	start := `{"hook_event_name":"PreToolUse","session_id":"s","cwd":` + harness.JSON(u.cwd) + `,"tool_name":"Write","tool_input":{"content":"`
	const end = `","file_path":"x.go"}}`
	guard := func(size int, flags ...string) result {
		return u.exec(start+strings.Repeat("x", size-len(start)-len(end))+end, binary, append([]string{"guard", "--harness", "claude"}, flags...)...)
	}
	guarding{t, guard(32 << 20).out}.denied("x.go", "ana")
	guarding{t, guard(32<<20 + 1).out}.denied("too large", "ana")
	wantIn(t, guard(32<<20+1, "--debug").errs, "32 MiB")
}
