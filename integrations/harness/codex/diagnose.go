package codex

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// Diagnose finds the reasons for which Codex would skip our entries in silence.
func (Harness) Diagnose(ctx context.Context, exam harness.Examination) (findings []harness.Finding) {
	folder := configFolder(exam.Getenv)
	configFile, hooksFile := filepath.Join(folder, "config.toml"), filepath.Join(folder, "hooks.json")
	config, hooks := harness.ReadConfig(configFile), harness.ReadConfig(hooksFile)
	if config.Get("mcp_servers."+exam.Server()+".enabled").Type == gjson.False {
		findings = append(findings, harness.Failed("enabled", "remove 'enabled = false' from our entry in "+configFile, "our server is switched off"))
	}
	if config.Get("features.hooks").Type == gjson.False {
		return append(findings, harness.Failed("enabled", "remove 'hooks = false' from [features] in "+configFile, "hooks are switched off"))
	}
	for _, key := range hooks.Get("@keys").Array() {
		if key.Str != "hooks" && key.Str != "description" && key.Str != "" {
			return append(findings, harness.Failed("config", "remove that key", "the key %q makes Codex discard all of %s", key.Str, hooksFile))
		}
	}
	if !strings.Contains(hooks.Raw, " --harness "+name) {
		return findings // there is nothing to trust
	}
	return append(findings, trust(ctx, exam.Dir))
}

// trust asks Codex itself, since only it can work out a hook's hash.
func trust(ctx context.Context, dir string) harness.Finding {
	listed, err := listHooks(ctx, dir)
	if err != nil {
		return harness.Noted("trust", "look at /hooks in Codex, which skips untrusted hooks silently", "not checked: %v", err)
	}
	ours := slices.DeleteFunc(listed.Get("hooks").Array(), func(hook gjson.Result) bool {
		return !harness.RunsHook("remind", name)(hook) && !harness.RunsHook("guard", name)(hook)
	})
	var untrusted, disabled int
	for _, hook := range ours {
		if status := hook.Get("trustStatus").Str; status == "untrusted" || status == "modified" {
			untrusted++
		} else if hook.Get("enabled").Type == gjson.False {
			disabled++
		}
	}
	switch {
	case len(ours) == 0:
		return harness.Failed("trust", "look at /hooks in Codex", "Codex loads none of our hooks; its warnings: %s", listed.Get("warnings").Raw)
	case untrusted > 0:
		return harness.Failed("trust", "start codex and trust them when it asks, or with /hooks", "Codex skips %d of our %d hooks as untrusted",
			untrusted, len(ours))
	case disabled > 0:
		return harness.Failed("trust", "switch them on with /hooks in Codex", "Codex skips %d of our %d hooks as switched off", disabled, len(ours))
	}
	return harness.Passed("trust", "Codex trusts our %d hooks", len(ours))
}

// listHooks returns what Codex would load in dir. It calls no model.
func listHooks(ctx context.Context, dir string) (gjson.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, "app-server")
	// The program is often a launcher, whose child must end with it.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return gjson.Result{}, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return gjson.Result{}, err
	}
	if err := cmd.Start(); err != nil {
		return gjson.Result{}, errors.New("codex is not on PATH, or cannot be run")
	}
	defer func() {
		_ = stdin.Close() // which asks it to exit
		defer time.AfterFunc(2*time.Second, cancel).Stop()
		_ = cmd.Wait() // only its answer matters
	}()

	fmt.Fprintf(stdin, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"agent-mail","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, harness.JSON(dir))
	for replies := bufio.NewReader(stdout); ; {
		line, err := replies.ReadString('\n')
		switch reply := gjson.Parse(line); {
		case reply.Get("id").Int() == 2 && reply.Get("result.data.0").Exists():
			return reply.Get("result.data.0"), nil
		case err != nil, reply.Get("id").Int() == 2, reply.Get("error").Exists():
			return gjson.Result{}, errors.New(strings.TrimSpace("'codex app-server' did not list its hooks " + reply.Get("error.message").Str))
		}
	}
}
