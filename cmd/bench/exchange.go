package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/sandbox"
	"agentmail/integrations/harness"
)

// A meter counts what two models are charged for.
type meter struct {
	*world
	calls, bytes int
}

func (m *meter) connect(harness, client string) (*sdk.ClientSession, error) {
	server := m.home.Command(m.ctx, m.checkout, m.binary, "mcp", "--harness", harness, "--tools", "core")
	return sdk.NewClient(&sdk.Implementation{Name: client, Version: "1"}, nil).Connect(m.ctx, &sdk.CommandTransport{Command: server}, nil)
}

func (m *meter) call(s *sdk.ClientSession, tool, arguments, want string) error {
	result, err := s.CallTool(m.ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: sdk.Meta{"sessionId": "answerer"}})
	if err != nil {
		return err
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if !strings.Contains(text, want) {
		return fmt.Errorf("%s answered %q, not %q", tool, text, want)
	}
	m.calls, m.bytes = m.calls+1, m.bytes+len(text)
	return nil
}

// hook returns what a hook tells the model.
func (m *meter) hook(program, session, event string) (string, error) {
	cmd := m.home.Command(m.ctx, m.checkout, m.binary, "remind", "--harness", program)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%s}`, event, session, harness.JSON(m.checkout)))
	out, err := cmd.Output()
	return gjson.GetBytes(out, "hookSpecificOutput.additionalContext").Str, err
}

// exchange counts the cost of one question from Claude Code, and its answer from Codex.
func (b *bench) exchange() (err error) {
	home, err := sandbox.New("")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	w := &world{ctx: ctx, binary: b.binary, home: home, checkout: home.Dir}
	defer w.close()
	asking, answering := &meter{world: w}, &meter{world: w}
	_, errAnswerer := answering.hook("codex", "answerer", "UserPromptSubmit")
	introduction, errAsker := asking.hook("claude", "asker", "UserPromptSubmit")
	asker, errFirst := asking.connect("claude", "claude-code")
	answerer, errSecond := answering.connect("codex", "codex-mcp-client")
	if err := errors.Join(errAsker, errAnswerer, errFirst, errSecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, asker.Close(), answerer.Close()) }()
	tools, err := asker.ListTools(ctx, nil)
	if err != nil {
		return err
	}

	// The asker knows only what it has been told.
	_, name, _ := strings.Cut(introduction, `("`)
	name, _, _ = strings.Cut(name, `"`)
	answered := make(chan error, 1)
	go func() {
		answered <- asking.call(asker, "send_mail", `{"to":"`+name+`","message":"Does Parse still return an error on empty input?","wait":true}`, "ErrEmpty")
	}()
	notice := ""
	for notice == "" && err == nil && len(answered) == 0 {
		notice, err = answering.hook("codex", "answerer", "PostToolUse")
	}
	if err := errors.Join(err, answering.call(answerer, "check_inbox", `{}`, "empty input"),
		answering.call(answerer, "send_mail", `{"reply_to":1,"message":"Yes, it is ErrEmpty."}`, "Sent"), <-answered); err != nil {
		return err
	}
	b.report.begin("a question and its answer")
	b.report.judge("tool calls", "", float64(asking.calls+answering.calls), "calls", goal{must: 3})
	b.report.judge("notices and results", "", float64(len(notice)+asking.bytes+answering.bytes), "bytes", goal{must: 600})
	b.report.judge("tool definitions", "", float64(len(harness.JSON(tools.Tools))), "bytes", goal{must: 5500})
	b.report.judge("instructions and introduction, once a session", "", float64(len(asker.InitializeResult().Instructions)+len(introduction)), "bytes", goal{})
	return nil
}
