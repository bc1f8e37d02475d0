// Package sandbox runs programs in a throw-away home, with an environment
// built from nothing, so that the demo, the benchmark and the tests never
// touch the user's own mail or harnesses. It imports nothing of ours.
package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// NoAlerts is the variable that keeps a daemon off the user's desktop.
const NoAlerts = "AGENT_MAIL_NOTIFY_COMMAND=off"

// A Home is a throw-away home directory and the whole environment of the
// programs that run in it.
type Home struct {
	Dir string
	Env []string
	// Account, if set, is who the programs run as. Only root may choose one.
	Account *syscall.Credential
}

// New makes a home in a new directory under parent ("" for the temporary
// directory). Its PATH is the given directories, then the system's.
func New(parent string, path ...string) (*Home, error) {
	dir, err := os.MkdirTemp(parent, "am-")
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	path = append(slices.Clone(path), "/usr/bin", "/bin")
	return &Home{Dir: dir, Env: []string{
		"HOME=" + dir,
		"PATH=" + strings.Join(path, string(os.PathListSeparator)),
		"LANG=C.UTF-8",
		"SHELL=/bin/sh",
		"AGENT_MAIL_PORT=0", // the usual port is the user's own daemon's
		NoAlerts,
	}}, nil
}

// With returns the same home with further NAME=value variables.
func (h *Home) With(env ...string) *Home {
	return &Home{Dir: h.Dir, Env: slices.Concat(h.Env, env), Account: h.Account}
}

// HandTo gives the home to the user and group of that id, who then runs its
// programs. Only root may call it.
func (h *Home) HandTo(id int) error {
	h.Account = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	return filepath.WalkDir(h.Dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, id, id))
	})
}

// Path names a file under the home.
func (h *Home) Path(elem ...string) string {
	return filepath.Join(h.Dir, filepath.Join(elem...))
}

// Command prepares program to run in dir. Give program by its full path: the
// home's PATH applies only to what the program itself starts.
func (h *Home) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = slices.Clone(h.Env)
	if h.Account != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.Account}
	}
	return cmd
}

// Remove deletes the home and everything in it.
func (h *Home) Remove() error { return os.RemoveAll(h.Dir) }
