package archive

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
)

// A world is a store and the directory of its archive.
type world struct {
	t     *testing.T
	store *client.Client
	dir   string
}

func emptyWorld(t *testing.T) *world {
	home := t.TempDir()
	paths, err := configs.Locate(func(name string) string { return map[string]string{"HOME": home}[name] })
	must(t, err)
	w := &world{t: t, store: &client.Client{Paths: paths}, dir: filepath.Join(home, "archive")}
	t.Cleanup(func() { must(t, w.store.Close()) })
	return w
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := emptyWorld(t)
	for _, name := range []string{"ana", "raj", "kim"} {
		call(w, api.Register, as(""), api.RegisterRequest{Name: name, Detached: true, Role: "role of " + name})
	}
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %s\nwant %s", what, encode(got), encode(want))
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func as(name string) api.Caller {
	return api.Caller{Via: api.ViaCLI, As: name, Place: api.Place{Project: "/src/app", Checkout: "/src/app"}}
}

func call[Req, Res any](w *world, op api.Op[Req, Res], caller api.Caller, req Req) Res {
	w.t.Helper()
	res, err := op.Call(w.t.Context(), w.store, caller, req)
	must(w.t, err)
	return res
}

func (w *world) send(from string, req api.SendRequest) int64 {
	w.t.Helper()
	return call(w, api.Send, as(from), req).ID
}

func to(name, body string) api.SendRequest { return api.SendRequest{To: []string{name}, Body: body} }

func (w *world) reserve(name string, paths ...string) int64 {
	w.t.Helper()
	req := api.AcquireRequest{Kind: api.PathClaim, Shared: true, Reason: "for " + name, TTL: time.Hour}
	for _, p := range paths {
		req.Paths = append(req.Paths, foreignPath("/src/app", p))
	}
	return call(w, api.Acquire, as(name), req).Claim.ID
}

func (w *world) update(how depth) Summary {
	w.t.Helper()
	summary, _, err := update(w.t.Context(), w.store, w.dir, how, nil)
	must(w.t, err)
	return summary
}

// problems is what a check finds once the archive has had time to catch up.
func (w *world) problems() string {
	w.t.Helper()
	problems, err := check(w.t.Context(), w.store, w.dir, api.At(time.Now().Add(aMoment)))
	must(w.t, err)
	return strings.Join(problems, "\n")
}

func (w *world) wantSound() {
	w.t.Helper()
	wantSame(w.t, "problems", w.problems(), "")
	wantSame(w.t, "git status", w.git("status", "--porcelain"), "")
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	// A recent git leaves its maintenance running after a commit, with a lock file in the repository.
	options := []string{"-C", w.dir, "-c", "user.name=someone", "-c", "user.email=someone@example.com", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(w.t.Context(), "git", append(options, args...)...)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// files lists the archive's files that match a pattern within a project's directory.
func (w *world) files(pattern string) []string {
	w.t.Helper()
	files, err := filepath.Glob(filepath.Join(w.dir, "projects/*", pattern))
	must(w.t, err)
	return files
}

func (w *world) file(pattern string) string {
	w.t.Helper()
	files := w.files(pattern)
	if len(files) != 1 {
		w.t.Fatalf("want one file like %s, got %q", pattern, files)
	}
	return files[0]
}

func (w *world) text(pattern string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.file(pattern))
	must(w.t, err)
	return string(data)
}

func (w *world) write(file, text string) {
	w.t.Helper()
	if !filepath.IsAbs(file) {
		file = filepath.Join(w.dir, file)
	}
	must(w.t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(w.t, os.WriteFile(file, []byte(text), 0o600))
}

// snapshot returns every file and directory, with its mode and content.
func (w *world) snapshot() map[string]string {
	all := map[string]string{}
	must(w.t, filepath.Walk(w.dir, func(file string, info fs.FileInfo, err error) error {
		data, _ := os.ReadFile(file)
		all[file] = fmt.Sprintf("%v %s", info.Mode(), data)
		return err
	}))
	return all
}

// load imports an archive, and returns what was skipped.
func (w *world) load(dir string) (skipped []string) {
	w.t.Helper()
	for records, err := range Read(dir, func(file string, line int, reason string) {
		skipped = append(skipped, fmt.Sprintf("%s:%d: %s", filepath.Base(file), line, reason))
	}) {
		must(w.t, err)
		wantSame(w.t, "rejected", call(w, api.Import, api.Caller{}, records).Rejected, nil)
	}
	return skipped
}

// mail returns the store's messages without what is one store's own, or changes with no event.
func (w *world) mail() []api.MessageRecord {
	w.t.Helper()
	all := call(w, api.Export, api.Caller{}, api.ExportRequest{Limit: 10_000}).Messages
	for i := range all {
		all[i].ID, all[i].ThreadID = 0, ""
	}
	return all
}
