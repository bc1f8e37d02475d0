// Package demo shows the product at work, in a throw-away home. It may import
// anything but compat.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"agentmail/cmd/internal/cli/cmdutil"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/sandbox"
	"agentmail/integrations/harness"
)

// Command is the demo.
func Command(env *cmdutil.Env) *cobra.Command {
	var dashboard bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch two sessions exchange mail and recover lost work, in a throw-away home",
		Long: "Play the parts of Claude Code and Codex against this binary's real MCP server, hook and status line.\n" +
			"With --dashboard, a scripted team works in two projects until Ctrl-C, for you to watch and steer in a browser.\n" +
			"It needs no harness, and touches none of your files.",
		Example: "  agent-mail demo\n  agent-mail demo --dashboard",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if dashboard {
				return demoDashboard(cmd.Context(), env)
			}
			d := &demo{ctx: cmd.Context(), out: env.Out, harnesses: env.Harnesses}
			if d.exe, err = cmdutil.Executable(); err != nil {
				return err
			}
			git, err := exec.LookPath("git")
			if err != nil {
				return fmt.Errorf("the demo needs git: %w", err)
			}
			if d.home, err = sandbox.New("", filepath.Dir(git)); err != nil {
				return err
			}
			d.home = d.home.With("AGENT_MAIL_HOOK_TIMEOUT=30s") // a busy machine must not spoil the show
			d.project = d.home.Path("app")
			d.err = os.Mkdir(d.project, 0o700)
			d.play()
			return errors.Join(d.err, d.home.Remove())
		},
	}
	cmd.Flags().BoolVar(&dashboard, "dashboard", false, "open the dashboard on a few agents at work")
	return cmd
}

// A demo stops doing anything at its first error, so that play reads as a script.
type demo struct {
	ctx          context.Context
	out          io.Writer
	harnesses    harness.Table
	exe, project string
	home         *sandbox.Home
	err          error
}

// A demoSession plays one harness.
type demoSession struct {
	*demo
	harness, title, id string
	tools              *sdk.ClientSession
}

func (d *demo) play() {
	d.run("", "/bin/sh", "-ec", firstCommit)
	d.step("Two sessions open in one project. Nobody registers; each is given a name.")
	claude, codex := d.open("claude"), d.open("codex")
	defer claude.close()
	defer codex.close()
	claude.statusLine()
	codex.statusLine()

	d.step("The user asks Claude Code to tell Codex about a change.")
	claude.prompt()
	claude.call("list_sessions", `{}`)
	recipient := codex.run("", d.exe, "whoami", "--as", codex.id)
	claude.call("send_mail", `{"to":`+harness.JSON(recipient)+`,"message":"Parse() now returns an error. Can you update the callers?"}`)
	codex.statusLine()

	d.step("At its next prompt Codex is told that it has mail. It reads it and replies.")
	codex.prompt()
	codex.call("check_inbox", `{}`)
	codex.call("send_mail", `{"reply_to":"1","message":"Done: three callers, and the tests pass."}`)

	d.step("The reply reaches Claude Code the same way.")
	claude.statusLine()
	claude.prompt()
	claude.call("check_inbox", `{}`)

	d.step("With no mail, a prompt costs nothing.")
	claude.prompt()
	claude.statusLine()

	d.wipeAndRecover(claude, codex)
	d.step("To have this in your own sessions, run: agent-mail install")
}

func (d *demo) step(text string) {
	if d.err == nil {
		fmt.Fprintf(d.out, "\n%s\n", text)
	}
}

func (s *demoSession) show(what, text string) {
	if s.err == nil {
		text = strings.ReplaceAll(text, s.home.Dir, "~")
		fmt.Fprintf(s.out, "  %s, %s:\n      %s\n", s.title, what, strings.ReplaceAll(text, "\n", "\n      "))
	}
}

func (d *demo) open(harness string) *demoSession {
	traits := d.harnesses.Named(harness).Traits()
	s := &demoSession{demo: d, harness: harness, title: traits.Title, id: harness + "-demo"}
	if d.err == nil {
		server := d.home.Command(d.ctx, d.project, d.exe, "mcp", "--harness", harness, "--tools", "core")
		client := sdk.NewClient(&sdk.Implementation{Name: traits.Client, Version: "demo"}, nil)
		s.tools, d.err = client.Connect(d.ctx, &sdk.CommandTransport{Command: server}, nil)
	}
	if text := s.hook("SessionStart"); text != "" {
		s.show("told by the start hook", text)
	}
	return s
}

func (s *demoSession) close() {
	if s.tools != nil {
		s.err = cmp.Or(s.err, s.tools.Close())
	}
}

func (d *demo) run(stdin, program string, args ...string) string {
	if d.err != nil {
		return ""
	}
	cmd := d.home.Command(d.ctx, d.project, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.err = fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return strings.TrimSpace(string(out))
}

// fire runs a hook, and returns what the model is told. Fields are further ones of its payload.
func (s *demoSession) fire(command, event, fields string) gjson.Result {
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%s%s}`, event, s.id, harness.JSON(s.project), fields)
	return gjson.Get(s.run(payload, s.exe, command, "--harness", s.harness), "hookSpecificOutput")
}

func (s *demoSession) hook(event string) string {
	return s.fire("remind", event, "").Get("additionalContext").Str
}

func (s *demoSession) prompt() {
	s.show("told by the prompt hook", cmp.Or(s.hook("UserPromptSubmit"), "(nothing)"))
}

func (s *demoSession) statusLine() {
	line := ""
	for tries := 5; line == "" && tries > 0; tries-- { // one that gives up is drawn again, as in a harness
		line = s.run("", s.exe, "status-line", "--session", s.id, "--format", "full")
	}
	s.show("status line", line)
}

func (s *demoSession) call(tool, arguments string) {
	if s.err != nil {
		return
	}
	result, err := s.tools.CallTool(s.ctx, &sdk.CallToolParams{Name: tool, Arguments: gjson.Parse(arguments).Value(), Meta: sdk.Meta{"sessionId": s.id}})
	s.err = err
	if err != nil {
		return
	}
	text := gjson.Get(harness.JSON(result), "content.0.text").Str
	if result.IsError {
		s.err = errors.New(text)
	}
	s.show(tool+" "+arguments, text)
}
