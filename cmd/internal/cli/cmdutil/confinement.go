package cmdutil

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// Confinement returns an explanation if a harness's sandbox keeps this command
// from the store or the daemon. No variable proves that there is one, so it tries both.
func (env *Env) Confinement(paths configs.Paths) error {
	h := env.Harnesses.Find(func(h harness.Harness) bool {
		return slices.ContainsFunc(h.Traits().SandboxVariables, func(variable string) bool { return os.Getenv(variable) != "" })
	})
	var barred string
	switch {
	case h == nil:
		return nil
	case configs.IsRemote():
		if !refusesNetwork() {
			return nil
		}
		barred = "network"
	case refusesWrites(filepath.Dir(paths.Database)):
		barred = "mail store"
	case refusesCalls(paths.Socket):
		barred = "daemon"
	default:
		return nil
	}
	return api.Errorf(api.StoreUnavailable, "%s's sandbox keeps shell commands from the %s; use the %s MCP tools instead "+
		"(check_inbox, send_mail, list_sessions), or run this outside the sandbox", h.Traits().Title, barred, harness.ServerName)
}

func refusesCalls(socket string) bool {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}

func refusesNetwork() bool {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		_ = syscall.Close(socket)
	}
	return errors.Is(err, fs.ErrPermission)
}

// refusesWrites tries a directory or, if it is missing, the one that it would be made in.
func refusesWrites(folder string) bool {
	f, err := os.CreateTemp(folder, ".probe-")
	if err == nil {
		_, _ = f.Close(), os.Remove(f.Name())
	}
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		return refusesWrites(parent)
	}
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
