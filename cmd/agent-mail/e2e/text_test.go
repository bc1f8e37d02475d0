package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const cafeInUTF16 = "\xff\xfec\x00a\x00f\x00\xe9\x00\r\x00\n\x00"

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantFailure(t, u.exec("fine\ncaf\xe9\n", binary, "send", "-"), "stdin", "line 2", "not UTF-8")
	wantFailure(t, u.exec("\ufeffcaf\xe9\n", binary, "notify", "--message", "-"), "not UTF-8")
	wantFailure(t, u.try("send", "caf\xe9"), "argument 2", "not UTF-8")
	wantFailure(t, u.try("send", "--subject=caf\xe9", "--", "fine"), "not UTF-8")
	wantFailure(t, u.try("config", "set", "llm_model", "caf\xe9"), "not UTF-8")
	call := `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"send_mail","arguments":{"message":"caf` + "\xe9" + `"}}}`
	wantIn(t, u.exec(call+"\n", binary, "mcp").out, `"id":7`, "not UTF-8")

	u.run("start")
	wantHTTP(t, 400, "POST "+u.site()+"/mcp", u.run("token"), call, "not UTF-8")
	wantHTTP(t, 400, "POST "+u.site()+"/api/v1/call", u.run("token"), `{"op":"mail.send","args":{"body":"caf`+"\xe9"+`"}}`, "not UTF-8")
	wantHTTP(t, 400, "POST "+u.site()+"/notify", "", `{"project":"`+u.cwd+`","message":"caf`+"\xe9"+`"}`, "not UTF-8")

	u.exec(cafeInUTF16, binary, "send", "-")
	wantSame(t, "the bodies", gjson.Get(u.run("inbox", "--all", "--json"), "messages.#.body").Raw, `["café"]`)
}

func TestAMarkerNamesOneProjectHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	mark := func(content string) {
		check(t, os.WriteFile(filepath.Join(u.cwd, ".agent-mail-project"), []byte(content), 0o600))
	}
	for _, content := range []string{"café", cafeInUTF16, `"café"`, "'café' \r\n", "“café”", "# \xe9\ncafé\n"} {
		mark(content)
		wantSame(t, "the project of "+content, gjson.Get(u.run("inbox", "--json"), "project.key").Str, "café")
	}
	for content, cause := range map[string]string{"caf\xe9": "not UTF-8", "c\x00a\x00f\x00e\x00": "UTF-16", `"café`: "quote"} {
		mark(content)
		wantFailure(t, u.try("send", "lost"), ".agent-mail-project", cause)
		wantFailure(t, u.in(u.Path("")).try("send", "--project", u.cwd, "lost"), ".agent-mail-project", cause)
	}
}

func TestNoNameDrivesTheTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	odd := u.Path("a\x1b]0;title\a\u009b2J\u202e\r\x7fz")
	check(t, os.Mkdir(odd, 0o700))
	u = u.in(odd).with("AGENT_MAIL_HOME=" + filepath.Join(odd, "home"))
	guardGit(u, "init", "-q")
	wantIn(t, u.run("hooks", "install", "--git"), `a\x1b]0;title\a\u009b2J\u202e\r`)
	for _, command := range []string{
		"hooks status", "hooks uninstall --git", "config path", "config path --json", "config set wake off", "send hello", "backup", "backup list", "status", "doctor",
	} {
		if r := u.try(strings.Fields(command)...); strings.ContainsAny(r.out+r.errs, "\x1b\a\u009b\u202e\r\x7f") {
			t.Errorf("%s prints %q", command, r.out+r.errs)
		}
	}
	wantSame(t, "the path in JSON", decode[struct{ State string }](u, "config", "path").State, filepath.Join(odd, "home"))
	wantIn(t, u.run("status-line", "--summary", "--format", "\x1b[32m{peers}"), "\x1b[32m")
}

func TestOtherProgramsVariablesDoNotConfigureUs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	shell := u.with("AGENT_MAIL_PORT=", "HTTP_HOST=example.test", "HTTP_PORT=many", "HTTP_BEARER_TOKEN=theirs", "STORAGE_ROOT=/srv/uploads")
	shell.run("who")
	wantNotIn(t, shell.run("config"), "HTTP_", "STORAGE_ROOT")
	wantNotIn(t, shell.run("token"), "theirs")

	am := u.Path("am")
	check(t, os.Symlink(binary, am))
	wantFailure(t, shell.exec("", am, "config"), "HTTP_HOST", "HTTP_PORT")
	wantFailure(t, shell.try("serve-http"), "HTTP_HOST", "HTTP_PORT")
	// The daemon that it starts goes by our own name.
	wantSame(t, "the exit status", u.with("HTTP_BEARER_TOKEN=theirs").exec("", am).status, 0)
	wantSame(t, "the daemon's token", u.run("token"), "theirs")
}
