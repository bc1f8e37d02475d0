package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const checkout = "../../.."

// typedLines returns the lines of a page's sh blocks, without their comments.
func typedLines(t *testing.T, page string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, page))
	check(t, err)
	for _, block := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllSubmatch(text, -1) {
		for line := range strings.Lines(string(block[1])) {
			if command, _, _ := strings.Cut(" "+line, " #"); strings.TrimSpace(command) != "" {
				lines = append(lines, strings.TrimSpace(command))
			}
		}
	}
	return lines
}

// A newcomer has a clone and a harness, and no agent-mail on their PATH.
type newcomer struct{ *user }

func newNewcomer(t *testing.T) newcomer {
	u := installUser(t, installTree{".claude/": ""})
	makefile, err := os.ReadFile(filepath.Join(checkout, "Makefile"))
	check(t, err)
	installWrite(u, installTree{"app/Makefile": string(makefile), "app/bin/agent-mail": "-> " + binary})
	// On a busy machine, doctor's probe of a hook would rightly give up.
	return newcomer{u.with("PATH="+u.Path(".local/bin")+":/usr/bin:/bin", "BROWSER=true", "AGENT_MAIL_HOOK_TIMEOUT=1m")}
}

// A typing is a line of the manual, and what must come of it.
type typing struct {
	// starts is the line's beginning, and prints a pattern for its output.
	starts, prints string
	fails          bool
	// dry is for a make target that would run these tests again, or needs further tools.
	dry bool
	// then is what happens before the next line.
	then func()
}

// follow runs every line of a page's sh blocks, each of which must have a typing.
func (n newcomer) follow(page string, typings ...typing) {
	t := n.t
	lines := typedLines(t, page)
	for i, line := range lines {
		if i >= len(typings) || !strings.HasPrefix(line, typings[i].starts) {
			t.Fatalf("command %d of %s is %q, which this test does not expect there", i+1, page, line)
		}
		want := typings[i]
		// The binary under test stands for the build.
		flags := "--old-file=build VERSION=test"
		if want.dry {
			source, err := filepath.Abs(checkout)
			check(t, err)
			flags = "--dry-run -C '" + source + "'"
		}
		r := n.exec("", "/bin/sh", "-c", "make() { command make "+flags+` "$@"; }; `+line)
		if (r.status != 0) != want.fails || !regexp.MustCompile("(?s)"+want.prints).MatchString(r.out+r.errs) {
			t.Fatalf("%s\nexited %d, and should print %s:\n%s%s", line, r.status, want.prints, r.out, r.errs)
		}
		if want.then != nil {
			want.then()
		}
	}
	if len(lines) < len(typings) {
		t.Fatalf("%s no longer has the command %q", page, typings[len(lines)].starts)
	}
}

func TestReadmeCommandsWork(t *testing.T) {
	n := newNewcomer(t)
	var session *window
	n.follow("README.md",
		typing{starts: "make demo", prints: "Call check_inbox"},
		typing{starts: "make install", prints: `Installed \S+/\.local/bin/agent-mail`},
		typing{starts: "agent-mail install", prints: "Claude Code", then: func() {
			session = n.window("claude")
			session.prompt("s1")
			session.run("agents", "register", "--id", "QuietLantern")
			session.run("claim", "parser.go")
		}},
		typing{starts: "make test", dry: true, prints: `go test .*\./\.\.\.`},
		typing{starts: "make dist", dry: true, prints: "goreleaser release"},
		typing{starts: "agent-mail who", prints: "Quiet ?Lantern"},
		typing{starts: "agent-mail send", prints: "Quiet ?Lantern", then: func() {
			wantIn(t, session.prompt("s1"), "agent-mail: 1 unread message from ", "Call check_inbox to read it.")
		}},
		typing{starts: "agent-mail inbox", prints: "rebase before you push"},
		typing{starts: "agent-mail claims", prints: `parser\.go`},
		typing{starts: "agent-mail changes", prints: "no such changes"},
		typing{starts: "agent-mail recover", prints: "nothing is lost"},
		typing{starts: "agent-mail top", prints: `Agents.*parser\.go`},
		typing{starts: "agent-mail dashboard", prints: `http://127\.0\.0\.1:\d+`},
		typing{starts: "agent-mail instructions", prints: "^$", then: func() {
			wantIn(t, installRead(n.user, "app/AGENTS.md"), "claim_path")
		}},
	)
}

func TestReadmeLeadsToAFirstLessonThatWorks(t *testing.T) {
	n := newNewcomer(t)
	before := installSnapshot(n.user)
	n.follow("docs/getting-started.md",
		typing{starts: "make install", prints: "Installed"},
		typing{starts: "agent-mail install --dry-run", prints: `\+.*remind --harness claude`, then: func() {
			installWantTree(n.user, "after a dry run", before)
		}},
		typing{starts: "agent-mail install", prints: "Claude Code"},
		typing{starts: "agent-mail doctor", prints: "Claude Code"},
		typing{starts: "agent-mail instructions", prints: "^$"},
		typing{starts: "agent-mail agents register", prints: "alice"},
		typing{starts: "agent-mail agents register", prints: "bob"},
		typing{starts: "agent-mail send", prints: "bob"},
		typing{starts: "agent-mail inbox", prints: "alice.*the schema is frozen"},
		typing{starts: "agent-mail claim", prints: `src/auth/\*\*`},
		typing{starts: "agent-mail check", fails: true, prints: "alice.*token refresh"},
		typing{starts: "agent-mail release", prints: `src/auth/\*\*`},
		typing{starts: "agent-mail uninstall", prints: "Claude Code", then: func() {
			installWantTree(n.user, "after uninstalling", before)
		}},
	)
}
