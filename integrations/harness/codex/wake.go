package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// An address is how to run the session's own Codex from the daemon, whose
// environment is a service's.
type address struct {
	Program string `json:"program"`
	Folder  string `json:"folder"`
	// Path finds node, if Program is the launcher that npm installs.
	Path string `json:"path,omitzero"`
	// Daemon is true if the thread runs in the daemon that terminals share.
	Daemon bool `json:"daemon,omitzero"`
}

// WakeAddress waits for a prompt, because the start event comes just before
// one: a wake between the two would queue a needless turn.
func (Harness) WakeAddress(site harness.WakeSite) string {
	if site.Moment != api.Prompt || site.Silent || site.Unattended {
		return ""
	}
	to := address{Program: local.Executable(site.Host.PID), Folder: configFolder(os.Getenv), Daemon: isDaemon(local.Arguments(site.Host.PID))}
	if _, err := os.Stat(to.Program); err != nil || !strings.HasPrefix(filepath.Base(to.Program), name) {
		if to.Program, err = exec.LookPath(name); err != nil {
			return ""
		}
		to.Path = os.Getenv("PATH")
	}
	return harness.JSON(to)
}

// Wake queues a message for the thread, which leaves a half-typed prompt alone.
func (Harness) Wake(ctx context.Context, wake api.Wake) error {
	var to address
	if err := json.Unmarshal([]byte(wake.Address), &to); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, to.Program, "queue", "--thread="+wake.Session, "--message", harness.WakeText)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "CODEX_HOME="+to.Folder), time.Second
	if to.Path != "" {
		cmd.Env = append(cmd.Env, "PATH="+to.Path)
	}
	if out, err := cmd.CombinedOutput(); err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Success()) {
		return fmt.Errorf("codex queue: %w: %.500s", err, strings.TrimSpace(string(out)))
	}
	if to.Daemon {
		return startPausedWake(ctx, to.Folder, wake.Session)
	}
	return nil
}
