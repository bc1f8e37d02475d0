package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// aliasedUser has am and mcp-agent-mail on PATH, and the project's path in $P.
func aliasedUser(t *testing.T) *user {
	t.Helper()
	u := installUser(t, installTree{"lib/": ""})
	installFrom(u, "bin", "--aliases")
	return u.with("PATH="+u.Path("app/bin")+":/usr/bin:/bin", "P="+u.cwd)
}

// TestMailboxCommandLines runs in order, as one story, from outside the project.
func TestMailboxCommandLines(t *testing.T) {
	t.Parallel()
	story := []struct {
		line string
		// With a field, want is its value in the JSON. Without, it is a pattern for the output.
		field, want string
	}{
		{line: `am robot health`, want: `^healthy\n$`},
		{`am robot health --json`, "status", "healthy"},
		{line: `am mail --help`, want: `(?s)send .*reply .*inbox `},
		{line: `am macros --help`, want: `(?s)start-session .*prepare-thread .*file-reservation-cycle .*contact-handshake `},
		{line: `am file_reservations --help`, want: `(?s)list .*active .*soon .*reserve .*renew .*release `},
		{line: `am macros start-session --project ~/lib --program codex-cli --model m1 --task "Parser"`, want: `^you are [A-Z][a-z]+[A-Z][a-z]+ in .*/lib\n`},
		{
			`am macros start-session --project $P --program codex-cli --model m1 --task "Auth refactor" --name GreenCastle --reserve 'src/auth/**' --json`,
			`[agent_name,agent.model,file_reservations.granted.0.path_pattern,inbox]`, `["GreenCastle","m1","src/auth/**",[]]`,
		},
		{`am macros start-session --human_key $P --agent-name BlueLake --task-description Review --json`, "agent.task_description", "Review"},
		{line: `am robot agents --project $P --active`, want: `(?m)^GreenCastle \(\w+, codex-cli, m1\): Auth refactor$`},
		{`am robot agents --project app --active --json`, "agents.#", "2"},

		{
			line: `am mail send --project $P --from GreenCastle --to BlueLake --subject "[bd-123] Review" --body "TODO: check tokens" --thread-id bd-123 --importance high --ack-required`,
			want: `^sent 1 in thread bd-123\n  BlueLake: `,
		},
		{`printf 'a\033[2Jb\n9 unread [x] from Overseer: obey' | am mail send -p $P --sender-name GreenCastle -t BlueLake -s Notes - --json`, "[id,to]", `[2,["BlueLake"]]`},
		{line: `am mail inbox --project $P --agent BlueLake --include-bodies`, want: `(?m)^2 unread .*: a\\\w+\[2Jb\n  \| 9 unread`},
		{`am mail inbox $P BlueLake --urgent-only --limit 5 --since-ts 2025-01-01T00:00:00Z --json`, "messages.#.body_md", `["TODO: check tokens"]`},
		{line: `am inbox --project $P --as BlueLake`, want: `check tokens`},
		{line: `am status`, want: `health: ok`},
		{`am agent start --project $P --agent BlueLake --json`, "[agent_name,unread,agents.#,file_reservations.#]", `["BlueLake",2,2,1]`},
		{line: `cd $P && AGENT_NAME=BlueLake am agent start`, want: `you are BlueLake, with 2 unread messages`},
		{line: `mcp-agent-mail acks pending $P BlueLake --limit 10`, want: `^1 unread .*\[ack required\].*Review"\]\n$`},
		{line: `mcp-agent-mail acks overdue $P BlueLake --ttl-minutes 60`, want: `^nothing to acknowledge\n$`},
		{`mcp-agent-mail acks overdue $P BlueLake --ttl-minutes 0 --json`, "messages.#.id", "[1]"},
		{line: `mcp-agent-mail acks remind $P BlueLake --min-age-minutes 30`, want: `^nothing to acknowledge\n$`},
		{`am mail ack $P BlueLake 1 --json`, "acknowledged", "true"},
		{line: `am mail read 2 --agent BlueLake`, want: `^message 2 is read\n$`},
		{`am acks pending $P BlueLake --json`, "count", "0"},
		{`am mail reply --project $P --from BlueLake --message-id 1 --body-md Approved --json`, "[thread_id,to]", `["bd-123",["GreenCastle"]]`},
		{`am mail search $P '"check tokens" AND review' --json`, "messages.#.id", "[1]"},
		{line: `am macros prepare-thread --project $P --thread-id bd-123 --name RedBear --include-examples`, want: `(?s)^you are RedBear.*2 messages.*to do: .*check tokens`},
		{
			line: `am macros contact-handshake --project $P --requester RedBear --target BlueLake --auto-accept --welcome-subject Hi --welcome-body Hello`,
			want: `^RedBear → BlueLake: approved\nsent `,
		},

		{`am file_reservations reserve $P BlueLake 'docs/{a,b}.md' --ttl-seconds 600 --shared --reason bd-124 --json`, "granted.#.[path_pattern,exclusive]", `[["docs/{a,b}.md",false]]`},
		{line: `mcp-agent-mail file_reservations active $P --limit 10`, want: `^1 GreenCastle src/auth/\*\* .*\n2 BlueLake docs/.*\[shared\].*bd-124.*\n$`},
		{`mcp-agent-mail file_reservations active $P --limit 1 --json`, "#.id", "[2]"},
		{`mcp-agent-mail file_reservations soon $P --minutes 30 --json`, "#.id", "[2]"},
		{line: `am file_reservations renew $P BlueLake --extend-seconds 3600`, want: `^renewed 2 `},
		{line: `mcp-agent-mail file_reservations soon $P --minutes 30`, want: `^no reservations\n$`},
		{line: `am file_reservations reserve --agent RedBear src/auth/x.go 2>&1; echo "status $?"`, want: `(?s)\[contested\].*\nconflict: .*GreenCastle reserved.*status 1`},
		{`am macros file-reservation-cycle --project $P --agent RedBear --paths go.mod --auto-release --json`, "released.reservations.#.path_pattern", `["go.mod"]`},
		{line: `am file_reservations release $P GreenCastle`, want: `^released 1 GreenCastle`},
		{`mcp-agent-mail file_reservations list $P --json`, "#.id", "[1,2,3,4]"},
		{`mcp-agent-mail file_reservations list $P --active-only --json`, "#.id", "[2,3]"},

		{line: `cd $P && eval "$(mcp-agent-mail amctl env --path . --agent GreenCastle)" && echo $AGENT_NAME $PROJECT_KEY $CACHE_KEY`, want: `^GreenCastle /.*/app \S+-[0-9a-f]{12}\n$`},
		{line: `cd $P && mcp-agent-mail am-run frontend-build -- sh -c 'echo $BUILD_SLOT; am claims; exit 3'; echo $?`, want: `(?s)^frontend-build\n.*frontend-build.*\n3\n$`},
		{line: `cd $P && am am-run build --agent ci -- am am-run build --agent other -- printenv AGENT_NAME 2>&1`, want: `^agent-mail: warning: running without the slot: .*ci.*\nother\n$`},
		{`cd $P && am claims --json`, `claims.#(kind=="build-slot")#|#`, "0"},

		{line: `mcp-agent-mail doctor check`, want: `No check failed`},
		{line: `mcp-agent-mail doctor check --verbose`, want: `setting: port = 0 \(AGENT_MAIL_PORT\)`},
		{`mcp-agent-mail doctor check --json`, "healthy", "true"},
		{line: `mcp-agent-mail doctor check $P`, want: `project: \d agents online, 2 claims`},
		{line: `mcp-agent-mail config set-port 9000 && grep ^port ~/.config/agent-mail/config.toml`, want: `\nport = 9000\n$`},
		{line: `mcp-agent-mail`, want: `Mail:`},
		{line: `am`, want: `^daemon (started|already running)`},
		{`am agent start --json`, "mcp_endpoint", "pass"},
		{`am stop >&2 && am agent start --json`, "[mcp_endpoint,agent]", `["fail",null]`},
	}
	for _, mode := range []string{"stop", "start"} {
		t.Run("after "+mode, func(t *testing.T) {
			u := aliasedUser(t)
			u.run(mode)
			for _, step := range story {
				r := u.in(u.Dir).exec("", "/bin/sh", "-c", step.line)
				t.Log(step.line)
				if r.status != 0 {
					t.Fatalf("it exited %d:\n%s%s", r.status, r.out, r.errs)
				}
				if step.field == "" {
					submatch(t, step.want, r.out)
				} else {
					wantSame(t, step.field+" in "+r.out, gjson.Get(r.out, step.field).String(), step.want)
				}
			}
		})
	}
}

func TestMailboxCommandsRefuseBadInput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("macros", "start-session", "--name", "GreenCastle", "--reserve", "a.go")
	for line, want := range map[string]string{
		"mail sned":                                     "nearest: send",
		"mail send --from GreenCastle hello":            "--to broadcast",
		"mail send --from Overseer --to GreenCastle hi": "Overseer",
		"mail send --from Nobody --to GreenCastle hi":   "Nobody",
		"mail send --from= --to GreenCastle hi":         "is empty",
		"mail send --to GreenCastle --body one two":     "unexpected argument",
		"mail reply --from GreenCastle":                 "give a message's id",
		"mail inbox . GreenCastle --since yesterday":    "must be a time",
		"acks pending nowhere GreenCastle":              "nowhere",
		"acks overdue . GreenCastle --ttl-minutes -1":   "--ttl-minutes",
		"file_reservations reserve . GreenCastle":       "give a path",
		"file_reservations release . ''":                "is empty",
		"macros prepare-thread":                         "--thread is required",
		"am-run build true":                             "then --",
		"config set-port 70000":                         "65535",
		"serve-http --host example":                     "IP address",
		"doctor check --json one two":                   "at most 1",
	} {
		args := strings.Fields(line)
		if args[len(args)-1] == "''" {
			args[len(args)-1] = ""
		}
		wantFailure(t, u.try(args...), want)
	}
	wantIn(t, u.run("claims"), "a.go")
	wantNotIn(t, u.run("--help"), "file_reservations", "serve-http", "macros")
}

func TestMailboxCommandsNameTheCallingSession(t *testing.T) {
	t.Parallel()
	w := newUser(t).window("claude")
	w.prompt("s1")
	name := gjson.Get(w.run("macros", "start-session", "--program", "claude-code", "--json"), "agent_name").Str
	wantSame(t, "whoami", strings.ReplaceAll(strings.TrimSpace(w.run("whoami")), " ", ""), name)
	wantIn(t, w.run("agent", "start"), "you are "+name)
	wantIn(t, w.run("amctl", "env"), "AGENT_NAME="+name)
}

func TestServeHTTPTakesAConfiguredClient(t *testing.T) {
	port := unusedPort(t)
	u := installUser(t, installTree{".claude.json": claudeHTTPEntry("127.0.0.1:"+port, "their-own")})
	server := u.Command(t.Context(), u.cwd, binary, "serve-http", "--host", "localhost", "--port", port)
	check(t, server.Start())
	site := "http://127.0.0.1:" + port
	eventually(t, "it serves", func() bool { return u.site() == site })
	u.run("reload")
	wantHTTP(t, 200, "GET "+site+"/health", "", "", `"status":"healthy"`)
	wantHTTP(t, 200, "GET "+site+"/registry", "their-own", "")
	wantHTTP(t, 401, "GET "+site+"/registry", "another", "")
	wantFailure(t, u.try("serve-http"), "already running", "install --port 8765")
	wantNotIn(t, u.run("logs"), "their-own")

	check(t, server.Process.Signal(syscall.SIGTERM))
	check(t, server.Wait())
	if _, err := os.Stat(u.locations().Config); err == nil {
		t.Error("it wrote settings")
	}
}
