package local_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agentmail/daemon/local"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A home is a throw-away HOME. Its methods take paths relative to it.
type home struct {
	t   *testing.T
	dir string
}

func newHome(t *testing.T) home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Setenv("HOME", dir)
	return home{t, dir}
}

func (h home) path(name string) string { return filepath.Join(h.dir, name) }

func (h home) mkdir(name string) string {
	h.t.Helper()
	check(h.t, os.MkdirAll(h.path(name), 0o700))
	return h.path(name)
}

func (h home) git(dir string, args ...string) {
	h.t.Helper()
	options := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}
	git := exec.Command("git", append(options, args...)...)
	git.Dir, git.Env = h.mkdir(dir), []string{"HOME=" + h.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := git.CombinedOutput(); err != nil {
		h.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

// repository makes one, with whatever is in dir as its first commit.
func (h home) repository(dir string) {
	h.t.Helper()
	h.git(dir, "init")
	h.git(dir, "add", ".")
	h.git(dir, "commit", "--allow-empty", "-m", "Start")
}

func (h home) marker(dir, content string) {
	h.t.Helper()
	check(h.t, os.WriteFile(filepath.Join(h.mkdir(dir), local.MarkerFile), []byte(content), 0o600))
}

// want checks where a directory resolves to. Project is a key, not a relative path.
func (h home) want(dir, project, checkout string) {
	h.t.Helper()
	got, err := local.Locate(h.mkdir(dir))
	if want := (local.Place{Project: project, Checkout: h.path(checkout), Marked: got.Marked, Identity: got.Identity, RootIdentity: got.RootIdentity, GitDir: got.GitDir}); err != nil || got != want {
		h.t.Errorf("%s: got %+v, %v; want %+v", dir, got, err, want)
	}
}

func TestM7EveryPartOfARepositoryIsOneProject(t *testing.T) {
	h := newHome(t)
	h.repository("my app")
	h.git("my app", "worktree", "add", "../feature")
	h.git("my app", "worktree", "add", ".trees/inner")
	check(t, os.Symlink(h.mkdir("my app/src"), h.path("link")))
	h.mkdir("my app/odd/.git") // not a repository
	for dir, checkout := range map[string]string{
		"my app": "my app", "my app/src/deep": "my app", "link": "my app", "my app/odd": "my app",
		"feature": "feature", "feature/src": "feature", "my app/.trees/inner": "my app/.trees/inner",
	} {
		h.want(dir, h.path("my app"), checkout)
	}
}

func TestWorktreesOfABareRepositoryAreOneProject(t *testing.T) {
	h := newHome(t)
	h.repository("origin")
	for bare, project := range map[string]string{"app.git": "app.git", "lib/.bare": "lib"} {
		h.git(".", "clone", "--bare", "origin", bare)
		for _, tree := range []string{project + "-one", project + "-two"} {
			h.git(bare, "worktree", "add", h.path(tree))
			h.want(tree, h.path(project), tree)
		}
	}
}

func TestSubmoduleIsItsOwnProject(t *testing.T) {
	h := newHome(t)
	h.repository("lib")
	h.repository("app")
	h.git("app", "submodule", "add", h.path("lib"), "vendor/lib")
	h.git("app/vendor/lib", "worktree", "add", h.path("lib-fix"))
	h.want("app/vendor", h.path("app"), "app")
	h.want("app/vendor/lib/src", h.path("app/vendor/lib"), "app/vendor/lib")
	h.want("lib-fix", h.path("app/vendor/lib"), "lib-fix")
}

func TestDotfilesRepositoryDoesNotSwallowTheHome(t *testing.T) {
	h := newHome(t)
	h.repository(".")
	h.repository("code/app")
	h.want(".", h.dir, ".")
	h.want("notes/2030", h.path("notes/2030"), "notes/2030")
	h.want("code/app/src", h.path("code/app"), "code/app")
}

func TestMarkerFile(t *testing.T) {
	h := newHome(t)
	other := h.mkdir("other")
	for content, want := range map[string]string{
		"":                                  h.path("app"),
		"\ufeff\r\n":                        h.path("app"),
		"shop":                              "shop",
		"\ufeff# ours\r\n\r\n shop \r\nx\n": "shop",
		"../other\n":                        other,
		"~/other/\r\n":                      other,
		other:                               other,
	} {
		h.marker("app", content)
		h.want("app/src", want, "app")
	}
}

func TestMarkerOverridesGit(t *testing.T) {
	h := newHome(t)
	h.marker("mono/web", "")
	h.repository("mono")
	h.git("mono", "worktree", "add", "../feature")
	h.want("mono/web/src", h.path("mono/web"), "mono")
	h.want("feature/web", h.path("mono/web"), "feature")
	h.want("mono/api", h.path("mono"), "mono")

	h.marker("work", "")
	h.repository("work/app")
	h.want("work/app", h.path("work"), "work/app")
}

func TestOnlyADirectoryCanBeLocated(t *testing.T) {
	h := newHome(t)
	h.marker(".", "")
	for _, name := range []string{"missing", local.MarkerFile} {
		if place, err := local.Locate(h.path(name)); err == nil {
			t.Errorf("%s: got %+v", name, place)
		}
	}
}
