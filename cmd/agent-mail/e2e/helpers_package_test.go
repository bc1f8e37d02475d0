//go:build packages && harness && service && linux

package e2e

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

var (
	distVersion = flag.String("dist-version", "", "the version that 'make dist' has built")
	distTargets = flag.String("dist-targets", "", "the targets that it has built, with commas between")
)

const (
	checkoutTop = "../../.."
	hostTarget  = runtime.GOOS + "_" + runtime.GOARCH
	// strangerID is the account that uses the packages: nobody's.
	strangerID = 65534
)

// distFile returns the path of something that 'make dist' has built.
func distFile(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(checkoutTop, "dist", name))
	check(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run these tests with 'make test-package'", err)
	}
	return path
}

func distName(target string) string { return "agent-mail_" + *distVersion + "_" + target }

// distDeb finds the package, whose name spells a pre-release as Debian does.
func distDeb(t *testing.T, arch string) string {
	t.Helper()
	release, build, _ := strings.Cut(*distVersion, "+")
	version := strings.TrimSuffix(strings.Replace(release, "-", "~", 1)+"+"+build, "+")
	return distFile(t, "agent-mail_"+version+"_"+arch+".deb")
}

// publicFolder makes a directory outside the checkout that every account can read.
func publicFolder(t *testing.T) string {
	t.Helper()
	if os.Getuid() != 0 {
		t.Fatal("these tests need root, to act as another user")
	}
	dir, err := os.MkdirTemp("/var/tmp", "am-public-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

// outputOf runs a build tool, which may take longer than [user.exec] allows.
func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, tail(string(out)))
	}
	return strings.TrimSpace(string(out))
}

// unpackArchive returns the directory that a target's archive holds.
func unpackArchive(t *testing.T, target string) string {
	t.Helper()
	dir := publicFolder(t)
	outputOf(t, exec.Command("tar", "-xzf", distFile(t, distName(target)+".tar.gz"), "-C", dir))
	return filepath.Join(dir, distName(target))
}

// installDeb has dpkg install the package into an empty root, which it returns.
func installDeb(t *testing.T) string {
	t.Helper()
	root := publicFolder(t)
	check(t, os.MkdirAll(root+"/var/lib/dpkg", 0o755))
	// A slim system's dpkg is set to leave documentation out.
	newUser(t).with("PATH=/usr/sbin:/usr/bin:/sbin:/bin").shell(
		`dpkg --root "$1" --log "$1/dpkg.log" --path-include '*' --install "$2"`, root, distDeb(t, runtime.GOARCH))
	return root
}

// lend gives the stranger a likeness of a directory that may be under root's home.
// Its files are hard links where they can be, so only its directories change hands.
func lend(t *testing.T, dir string) string {
	t.Helper()
	lent := publicFolder(t) + "/lent"
	outputOf(t, exec.Command("sh", "-c", `cp -al "$0/." "$1" 2>/dev/null || { rm -rf "$1" && cp -a "$0/." "$1"; }`, dir, lent))
	check(t, filepath.WalkDir(lent, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Lchown(path, strangerID, strangerID)
	}))
	return lent
}

// runnable returns a path by which the stranger can run PREFIX/bin/PROGRAM.
func runnable(t *testing.T, program string) string {
	t.Helper()
	program, err := filepath.EvalSymlinks(program)
	check(t, err)
	id := strconv.Itoa(strangerID)
	if exec.Command("setpriv", "--reuid", id, "--regid", id, "--clear-groups", "test", "-x", program).Run() == nil {
		return program
	}
	return filepath.Join(lend(t, filepath.Dir(filepath.Dir(program))), "bin", filepath.Base(program))
}

// lendHarnesses has the rig use copies that the stranger can run.
func lendHarnesses(t *testing.T) {
	t.Helper()
	ours := os.Getenv(rig.HarnessesVariable)
	if ours == "" {
		t.Fatal("run these tests with 'make test-package'")
	}
	lent := lend(t, ours)
	check(t, os.Remove(lent+"/bin/node"))
	check(t, os.Symlink(runnable(t, ours+"/bin/node"), lent+"/bin/node"))
	t.Setenv(rig.HarnessesVariable, lent)
}
