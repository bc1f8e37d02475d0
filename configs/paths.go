// Package configs holds the settings, the locations of our files and the
// commented settings template. Of ours it imports only plaintext.
package configs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// LocationVariables are the environment variables that move our files. Every
// process of one user must see the same values, or their mail would split.
var LocationVariables = []string{"AGENT_MAIL_HOME", "AGENT_MAIL_DB_PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME"}

// Paths locates our files.
type Paths struct {
	Config   string `json:"config"`
	State    string `json:"state"`
	Database string `json:"database"`
	Socket   string `json:"socket"`
	Lock     string `json:"lock"`
	Log      string `json:"log"`
}

// longestSocketPath is macOS's limit, the shorter of the two systems'.
const longestSocketPath = 103

// Locate works out the paths from the environment. It creates nothing.
func Locate(getenv func(string) string) (Paths, error) {
	home := getenv("HOME")
	expand := func(path string) string {
		if path == "~" || strings.HasPrefix(path, "~/") {
			if home == "" {
				return path // relative, and so refused below
			}
			path = home + path[1:]
		}
		if abs, err := filepath.Abs(path); err == nil {
			return abs
		}
		return path
	}
	xdg := func(variable, fallback string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "agent-mail")
		}
		return filepath.Join(home, fallback, "agent-mail")
	}

	configDir, state := xdg("XDG_CONFIG_HOME", ".config"), xdg("XDG_STATE_HOME", ".local/state")
	if all := getenv("AGENT_MAIL_HOME"); all != "" {
		configDir, state = expand(all), expand(all)
	}
	p := Paths{
		Config:   filepath.Join(configDir, "config.toml"),
		State:    state,
		Database: filepath.Join(state, "mail.db"),
		Log:      filepath.Join(state, "daemon.log"),
	}
	if database := getenv("AGENT_MAIL_DB_PATH"); database != "" && expand(database) != p.Database {
		p.Database = expand(database)
		p.Log = p.Database + ".log"
	}
	if !filepath.IsAbs(p.Config) || !filepath.IsAbs(p.State) || !filepath.IsAbs(p.Database) {
		return Paths{}, errors.New("HOME is not set, so there is nowhere to keep mail; set HOME or AGENT_MAIL_HOME")
	}
	p.Lock, p.Socket = p.Database+".lock", p.Database+".sock"
	if len(p.Socket) > longestSocketPath {
		p.Socket = filepath.Join(sharedSocketDir(), fmt.Sprintf("%.12x.sock", sha256.Sum256([]byte(p.Database))))
	}
	return p, nil
}

// Bells is the directory for the files that harnesses watch, to be woken.
func (p Paths) Bells() string { return p.Database + ".bells" }

// Pulses is the directory for the locks by which harnesses in containers show that they run.
func (p Paths) Pulses() string { return p.Database + ".pulses" }

// Network is the file that hands the service the proxy variables of the shell that started it.
func (p Paths) Network() string { return p.Database + ".network" }

// Token is the file that holds the bearer token which we made.
func (p Paths) Token() string { return p.Database + ".token" }

// DashboardOpened is the file that keeps the dashboard on, although the settings have it off.
func (p Paths) DashboardOpened() string { return p.Database + ".dashboard" }

// sharedSocketDir ignores TMPDIR, which differs between a service and a shell.
func sharedSocketDir() string { return fmt.Sprintf("/tmp/agent-mail-%d", os.Getuid()) }

// CheckSocketDir fails if the socket has had to move to /tmp and its directory
// there is not private to this user, since anyone could have made it.
func (p Paths) CheckSocketDir() error {
	dir := filepath.Dir(p.Socket)
	if dir != sharedSocketDir() {
		return nil
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a directory private to you; remove it, or set AGENT_MAIL_HOME to a shorter path", dir)
	}
	return nil
}

// Copies is the folder of copies of uncommitted work. It belongs to one store.
func (p Paths) Copies() string { return p.Database + ".copies" }
