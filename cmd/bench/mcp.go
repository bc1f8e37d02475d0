package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// A server is agent 0's MCP server. We speak to it by hand, so that no client library is timed with it.
type server struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	id  int
}

// startServer returns after the handshake and the list of tools, which is what a harness does first.
func (w *world) startServer() (s *server, err error) {
	s = &server{cmd: w.home.Command(w.ctx, w.checkout, w.binary, "mcp", "--harness", "claude", "--tools", "core")}
	in, errIn := s.cmd.StdinPipe()
	out, errOut := s.cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, s.cmd.Start()); err != nil {
		return nil, err
	}
	s.in, s.out = in, bufio.NewReader(out)
	err = s.ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"claude-code","version":"1"}}`, "serverInfo")
	if err == nil {
		_, err = fmt.Fprintln(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	if err == nil {
		err = s.ask("tools/list", "{}", "check_inbox")
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *server) ask(method, params, want string) error {
	s.id++
	if _, err := fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.id, method, params); err != nil {
		return err
	}
	for {
		line, err := s.out.ReadString('\n')
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(line, `{"jsonrpc":"2.0","method"`): // a push of new mail
		case !strings.Contains(line, want) || strings.Contains(line, `"isError":true`):
			return fmt.Errorf("%s answered %.300q, not %q", method, line, want)
		default:
			return nil
		}
	}
}

func (s *server) call(tool, arguments, want string) error {
	return s.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments), want)
}

func (s *server) stop() error {
	if s == nil {
		return nil
	}
	return errors.Join(s.in.Close(), s.cmd.Wait())
}
