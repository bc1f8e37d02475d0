//go:build service

package e2e

import (
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fusefs "github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"

	"agentmail/daemon/api"
)

// A foldingVolume, like a Mac's, keeps a name as it was first written, and answers to any case and form of it.
type foldingVolume struct {
	fuse.RawFileSystem
	backing string
}

func (v foldingVolume) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	status := v.RawFileSystem.Lookup(cancel, in, name, out)
	// The request does not give its folder's path, so every name on the volume is a candidate.
	_ = filepath.WalkDir(v.backing, func(_ string, entry fs.DirEntry, err error) error {
		if status != fuse.ENOENT {
			return fs.SkipAll
		}
		if err == nil && strings.EqualFold(norm.NFC.String(entry.Name()), norm.NFC.String(name)) {
			status = v.RawFileSystem.Lookup(cancel, in, entry.Name(), out)
		}
		return nil
	})
	return status
}

// The volume has a process of its own, since one that forks into its own mount can deadlock.
const volumeVariable = "AGENT_MAIL_TEST_VOLUME"

func init() {
	at := os.Getenv(volumeVariable)
	if at == "" {
		return
	}
	root, err := fusefs.NewLoopbackRoot(at + ".backing")
	if err != nil {
		log.Fatal(err)
	}
	server, err := fuse.NewServer(foldingVolume{fusefs.NewNodeFS(root, &fusefs.Options{}), at + ".backing"}, at, &fuse.MountOptions{DirectMountStrict: true})
	if err != nil {
		log.Fatal(err)
	}
	server.Serve()
	os.Exit(0)
}

// onAFoldingVolume returns a user in the repository Code/App, by that spelling and by another.
func onAFoldingVolume(t *testing.T) (right, wrong *user) {
	u := newUser(t)
	installWrite(u, installTree{
		"volume/": "", "volume.backing/Code/App/Src/Parser.go": "one\n", "volume.backing/Code/App/caf\u00e9.txt": "one\n",
		".gitconfig": "[user]\nname = T\nemail = t@example.com\n",
	})
	self, err := os.Executable()
	check(t, err)
	u.with(volumeVariable + "=" + u.Path("volume")).background(self)
	t.Cleanup(func() { check(t, unix.Unmount(u.Path("volume"), unix.MNT_DETACH)) })
	eventually(t, "the volume is mounted", func() bool { return installExists(u, "volume/Code") })
	right = u.in(u.Path("volume/Code/App"))
	right.shell("git init -q && git add -A && git commit -qm first")
	return right, u.in(u.Path("volume/code/app")).with("PWD=" + u.Path("volume/code/app"))
}

func TestServiceClaimsCompareNamesAsTheVolumeDoes(t *testing.T) {
	right, wrong := onAFoldingVolume(t)
	wrong.run("agents", "register", "--id", "alice")
	claim := decode[api.Acquired](wrong, "claim", "--as", "alice", "src/PARSER.go", "cafe\u0301.txt", "New/Thing.go", "Docs/*.MD", "re\u0301sume\u0301").Claim
	wantSame(t, "the project", claim.Project.Key, right.cwd)
	wantSame(t, "the existing files", claim.Paths[0].Path+" "+claim.Paths[1].Path, "Src/Parser.go caf\u00e9.txt")

	for _, u := range []*user{right, wrong} {
		bob := u.editor(u.cwd)
		for _, file := range []string{"Src/Parser.go", "SRC/parser.GO", "CAFE\u0301.txt", "new/thing.go", "docs/guide.md", "R\u00c9SUM\u00c9"} {
			bob.edits(file).denied(`"alice"`)
			wantFailure(t, u.try("claim", "--owner", "carol", file), "alice")
		}
		bob.runs("echo x > NEW/THING.GO").denied(`"alice"`)
		bob.edits("new/other.go").passed()
	}
	right.run("release", "--as", "alice", "new/THING.go")
	right.run("check", "New/Thing.go")
}

func TestServiceChangesCompareNamesAsTheVolumeDoes(t *testing.T) {
	right, wrong := onAFoldingVolume(t)
	ana, bob := right.worker("claude", "ana"), wrong.worker("claude", "bob")
	ana.hears()
	ana.write("src/PARSER.go", "one\ntwo\n").quiet()
	right.wantChanges("Src/Parser.go " + ana.name + " +1 -0 uncommitted")

	bob.write("SRC/parser.go", "three\n").denied(ana.name)
	bob.shell("rm -r src").denied(ana.name)
	wantIn(t, bob.insists("rm Src/Parser.go").told, "Your last change removed")
	wantIn(t, wrong.run("recover", "src/parser.GO"), "recovered Src/Parser.go")
	wantIn(t, ana.shell("agent-mail commit -m two src/parser.go").ran().out, "+1 -0 Src/Parser.go")
}
