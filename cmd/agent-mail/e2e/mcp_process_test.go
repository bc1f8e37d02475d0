package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"

	"github.com/tidwall/gjson"
)

// An mcpProcess is a server on bare pipes, for the tests that kill it, starve
// it or stop reading it. Its methods are safe off the test's goroutine.
type mcpProcess struct {
	*exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	calls int
}

func (u *user) startMCP(flags ...string) (*mcpProcess, error) {
	p := &mcpProcess{Cmd: u.Command(u.t.Context(), u.cwd, binary, append([]string{"mcp"}, flags...)...)}
	out, err := p.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.in, err = p.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.Start(); err != nil {
		return nil, err
	}
	p.out = bufio.NewReader(out)
	if _, err = fmt.Fprintln(p.in, mcpGreeting); err == nil {
		_, err = p.out.ReadString('\n')
	}
	if err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

// mcpProcess starts a server that ends with the test at the latest.
func (u *user) mcpProcess(flags ...string) *mcpProcess {
	u.t.Helper()
	p, err := u.startMCP(flags...)
	check(u.t, err)
	u.t.Cleanup(p.kill)
	return p
}

func (p *mcpProcess) kill() { _, _ = p.Process.Kill(), p.Wait() } // it may have ended already

// ask calls a tool, and does not read the answer.
func (p *mcpProcess) ask(tool, arguments string) error {
	p.calls++
	_, err := fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", p.calls, tool, arguments)
	return err
}

// noAnswer is also the status of a command that was killed.
const noAnswer = -1

// call gives a tool's answer the shape of a command's.
func (p *mcpProcess) call(tool, arguments string) result {
	var line string
	err := p.ask(tool, arguments)
	if err == nil {
		line, err = p.out.ReadString('\n')
	}
	switch text := gjson.Get(line, "result.content.0.text"); {
	case err != nil:
		return result{errs: err.Error(), status: noAnswer}
	case !text.Exists():
		return result{errs: line, status: 1}
	case gjson.Get(line, "result.isError").Bool():
		return result{errs: text.Str, status: 1}
	default:
		return result{out: text.Str}
	}
}
