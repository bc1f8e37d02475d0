package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// A probe runs our own commands on a throw-away store, with the user's settings.
type probe struct {
	dir string
	env []string
}

// withProbe runs try within the time limit, and removes the store afterwards.
func withProbe(ctx context.Context, h harness.Harness, command harness.Command, try func(context.Context, probe) error) error {
	dir, err := os.MkdirTemp("", "agent-mail-doctor-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	p := probe{dir: dir, env: os.Environ()}
	for variable, value := range command.Env {
		p.env = append(p.env, variable+"="+os.ExpandEnv(value))
	}
	// Of two values the later wins. A policy of holding mail is no fault of the hooks.
	p.env = append(p.env, "AGENT_MAIL_DB_PATH="+filepath.Join(dir, "mail.db"), "AGENT_MAIL_URL=", "AGENT_MAIL_INBOUND_POLICY=accept")
	if variable := h.Traits().HostVariable; variable != "" {
		p.env = append(p.env, variable+"=") // we may be running inside a real session
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = try(ctx, p); err != nil && ctx.Err() != nil {
		return fmt.Errorf("no answer in %s", patience)
	}
	return err
}

func (p probe) command(ctx context.Context, stderr *bytes.Buffer, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = p.dir, p.env, stderr, time.Second
	// A hook's shell would leave its child behind.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// complaint prefers what a program said to how it ended.
func complaint(err error, stderr *bytes.Buffer) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.300s", cmp.Or(strings.TrimPrefix(strings.TrimSpace(stderr.String()), harness.Prefix), err.Error()))
}

func (p probe) run(ctx context.Context, stdin string, argv ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := p.command(ctx, &stderr, argv...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	return string(out), complaint(err, &stderr)
}

// A greeting is what an MCP server says of itself.
type greeting struct {
	version string
	tools   []string
}

// handshake starts a server as its harness would, and lists its tools.
func handshake(ctx context.Context, h harness.Harness, server harness.Command) (g greeting, err error) {
	var stderr bytes.Buffer
	err = withProbe(ctx, h, server, func(ctx context.Context, p probe) error {
		client := sdk.NewClient(&sdk.Implementation{Name: h.Traits().Client, Version: "doctor"}, nil)
		session, err := client.Connect(ctx, &sdk.CommandTransport{Command: p.command(ctx, &stderr, server.Argv...)}, nil)
		if err != nil {
			return err
		}
		defer session.Close()
		g.version = session.InitializeResult().ServerInfo.Version
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			g.tools = append(g.tools, tool.Name)
		}
		return nil
	})
	return g, complaint(err, &stderr)
}

// notice has a hook open a session, writes to that, and expects the hook to say so.
// The hook's own binary sends the message, since the store's schema is its own.
func notice(ctx context.Context, h harness.Harness, hook harness.Command) error {
	const session = "agent-mail-doctor-probe"
	return withProbe(ctx, h, hook, func(ctx context.Context, p probe) error {
		registered, err := p.run(ctx, "", hook.Program, "agents", "register", "--detached", "--json")
		if err != nil {
			return err
		}
		sender, payload := gjson.Get(registered, "name").Str, harness.PromptPayload(h, session, p.dir)
		if _, err := p.run(ctx, payload, hook.Argv...); err != nil {
			return err
		}
		if _, err := p.run(ctx, "", hook.Program, "send", "--as", sender, "--to", session, "probe"); err != nil {
			return errors.New("it opened no session that mail could be sent to")
		}
		said, err := p.run(ctx, payload, hook.Argv...)
		if err == nil && (!strings.Contains(said, "1 unread message") || !strings.Contains(said, sender)) {
			err = fmt.Errorf("it printed %.200q", said)
		}
		return err
	})
}
