package importer_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/integrations/compat/bus/importer"
)

type files map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func write(t *testing.T, all files) string {
	dir := t.TempDir()
	for name, text := range all {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func read(t *testing.T, state files) (all api.Records, skipped []string) {
	t.Helper()
	for batch, err := range importer.Read(write(t, state), func(file string, line int, reason string) {
		skipped = append(skipped, fmt.Sprintf("%s:%d: %s", file, line, reason))
	}) {
		check(t, err)
		all = api.Records{Agents: append(all.Agents, batch.Agents...), Messages: append(all.Messages, batch.Messages...), Claims: append(all.Claims, batch.Claims...)}
	}
	return all, skipped
}

// fixture returns the captured state, with each file passed through change.
func fixture(t *testing.T, change func(name, text string) string) files {
	state, root := files{}, os.DirFS("testdata/state")
	check(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		state[name] = change(name, string(data))
		return err
	}))
	return state
}

func TestDamageAroundRecordsChangesNone(t *testing.T) {
	inLogs := func(change func(string) string) func(name, text string) string {
		return func(name, text string) string {
			if strings.HasSuffix(name, ".jsonl") {
				return change(text)
			}
			return text
		}
	}
	clean, skipped := read(t, fixture(t, func(_, text string) string { return text }))
	want(t, "agents, messages, claims and skips", []int{len(clean.Agents), len(clean.Messages), len(clean.Claims), len(skipped)}, []int{3, 9, 4, 0})
	for name, c := range map[string]struct {
		change func(name, text string) string
		skips  int
		one    string
	}{
		"CRLF":            {change: func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }},
		"CR":              {change: func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r") }},
		"offsets":         {change: func(_, text string) string { return strings.ReplaceAll(text, `Z"`, `+0000"`) }},
		"BOM":             {change: func(_, text string) string { return "\ufeff" + text }},
		"no last newline": {change: func(_, text string) string { return strings.TrimSpace(text) }},
		"blank and NUL":   {change: func(_, text string) string { return "\n \n" + text + "\x00\x00" }},
		"torn last line": {
			inLogs(func(text string) string { return text + text[:50] }), 5, "inbox/app-76dc04fb4c.jsonl:9: it is cut short, or is not JSON",
		},
		"appended to a torn line": {
			inLogs(func(text string) string { return text[:20] + text }), 5, "inbox/lib-9049d9a35e.jsonl:1: its start is cut short; the record after that is kept",
		},
		"wrong types": {
			inLogs(func(text string) string { return "[1]\nnull\n7\n\"x\"\n{\"status\":{}}\n" + text }), 25, "receipts/lib-9049d9a35e.jsonl:5: it is not a receipt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, skipped := read(t, fixture(t, c.change))
			want(t, "records", got, clean)
			if len(skipped) != c.skips || (c.skips > 0 && !slices.Contains(skipped, c.one)) {
				t.Errorf("want %d skips, with %q, in %q", c.skips, c.one, skipped)
			}
		})
	}
}

// mail is an inbox line that was sent at some second.
func mail(id string, second int, fields string) string {
	return fmt.Sprintf(`{%s"id":%q,"ts":"2026-01-01T00:00:%02dZ","project":"/gone/app","from":"ci","message":"hello"}`+"\n", fields, id, second)
}

func TestAFaultInALesserFieldLosesNoMessage(t *testing.T) {
	const noID = `{"ts":"2026-01-01T00:00:09Z","project":"/gone/app","message":"old"}`
	long := strings.Repeat("x", api.MaxBody+1)
	got, skipped := read(t, files{"inbox/app.jsonl": mail("a", 1, `"ts":"soon","project":7,`) +
		mail("b", 2, `"from":{"job":1},"origin":[],"meta":"x","expiresAt":"never","replyTo":{},`) +
		mail("c", 3, `"message":"`+long+`","meta":{"big":"`+long+`","n":1},"idempotencyKey":"a\nb","origin":{"transport":"dashboard"},`) +
		mail("c", 4, `"message":["x"],`) + mail("d", 5, `"message":null,`) + mail("d", 5, `"message":null,`) + noID + "\r\n"})

	want(t, "messages and skips", []int{len(got.Messages), len(skipped)}, []int{6, 7})
	a, b, c, second, old := got.Messages[0], got.Messages[1], got.Messages[2], got.Messages[3], got.Messages[5]
	want(t, "its neighbour's project and time", []any{a.UID, a.Project, a.Time}, []any{"a", b.Project, b.Time})
	want(t, "odd types", []any{b.Label, b.Expires, b.ReplyTo, second.Body}, []any{`{"job":1}`, api.Time(0), "", `["x"]`})
	want(t, "past limits", []any{len(c.Body), c.Meta, c.IdempotencyKey, c.Via}, []any{len(long), map[string]string{"n": "1"}, "a b", api.ViaCLI})
	want(t, "the id of a line with none", old.UID, fmt.Sprintf("%.8x", sha256.Sum256([]byte(noID))))
}

func TestMessagesComeInOrderOfTimeButAfterTheirParents(t *testing.T) {
	got, _ := read(t, files{
		"inbox/app.jsonl": mail("a", 1, "") + mail("parent", 5, `"threadId":"Plan",`) + mail("loop", 7, `"replyTo":"loop",`) + mail("orphan", 8, `"replyTo":"lost",`),
		"inbox/lib.jsonl": mail("b", 2, "") + mail("reply", 3, `"project":"/gone/lib","replyTo":"parent","threadId":"Plan",`) + mail("more", 6, `"threadId":"Plan",`),
	})
	var order []string
	for _, m := range got.Messages {
		order = append(order, strings.TrimSpace(m.UID+" "+m.Thread+" "+m.ThreadOf))
	}
	want(t, "id, thread and its first message", order, []string{"a", "b", "parent Plan", "reply Plan parent", "more Plan parent", "loop", "orphan lost"})
}

func TestAMarkWithNoReceiptCountsForEveryRecipient(t *testing.T) {
	const to = `"meta":{"toSession":"s1"},`
	got, skipped := read(t, files{
		"inbox/app.jsonl":    mail("listed", 1, to) + mail("older", 2, to) + mail("refused", 3, to) + mail("by-another", 4, to),
		"read/app.read":      "listed\nlisted\nrefused\nby-another\n",
		"read/app.json":      `{"read":["older"]}`,
		"receipts/app.jsonl": `{"messageId":"refused","status":"refused","sessionId":"s1"}` + "\n" + `{"messageId":"by-another","status":"read","sessionId":"s2"}`,
	})
	for i, m := range got.Messages {
		want(t, m.UID+": read in the project, copies, read by s1", []any{m.ReadAt != 0, len(m.Deliveries), m.Deliveries[0].Read != 0}, []any{true, 1, i < 2})
	}
	want(t, "messages and skips", []int{len(got.Messages), len(skipped)}, []int{4, 0})
}

func TestDirectoriesBecomeTheirRepository(t *testing.T) {
	root, err := filepath.EvalSymlinks(write(t, files{"app/.git/HEAD": "", "app/.git/worktrees/w/HEAD": "", "app/.git/worktrees/w/commondir": "../..", "app/web/x": "", "tree/.git": "gitdir: ../app/.git/worktrees/w"}))
	check(t, err)
	claim := func(id, dir, path string) string {
		return fmt.Sprintf(`{"id":%q,"type":"path","project":%q,"path":%q,"owner":{"label":"ops"}}`, id, root+dir, root+path)
	}
	got, skipped := read(t, files{
		"claims/p/1.json": claim("1", "/app/web", "/app/web/a.js"), "claims/p/2.json": claim("2", "/tree", "/tree/b.go"),
		"claims/p/3.json": claim("3", "/gone", "/gone/c.go"), "claims/p/4.json": claim("4", "/app", "/elsewhere"),
		"claims/p/5.json.tmp": "{", "claims/p.lock/owner.json": "{",
	})
	var places []string
	for _, k := range got.Claims {
		places = append(places, strings.ReplaceAll(k.Project+" "+k.Claim.Paths[0].Checkout+" "+k.Claim.Paths[0].Path, root, ""))
	}
	want(t, "project, checkout and path", places, []string{"/app /app web/a.js", "/app /tree b.go", "/gone /gone c.go"})
	want(t, "skips", len(skipped), 1)
}

func TestATransferOutlivesItsLease(t *testing.T) {
	state := fixture(t, func(_, text string) string {
		return strings.Replace(text, `"status": "declined"`, `"status": "accepted"`, 1)
	})
	delete(state, "work/app-76dc04fb4c/0bc471b9-9416-4de5-aa20-ef77b2237fc3.json")
	got, _ := read(t, state)
	k := got.Claims[2]
	want(t, "the lease", []any{k.Claim.Key, k.Claim.End != nil, len(k.Transfers), k.Owner.Session[:8]}, []any{"release-1", true, 1, "22222222"})
}

func TestBatchesAreBounded(t *testing.T) {
	var inbox strings.Builder
	for i := range 600 {
		inbox.WriteString(mail(fmt.Sprint(i), 1, `"message":"`+strings.Repeat("x", i/590<<20)+`",`))
	}
	var sizes []int
	for batch, err := range importer.Read(write(t, files{"inbox/app.jsonl": inbox.String()}), nil) {
		check(t, err)
		sizes = append(sizes, len(batch.Messages))
	}
	want(t, "sizes", sizes, []int{250, 250, 92, 2, 2, 2, 2})
}
