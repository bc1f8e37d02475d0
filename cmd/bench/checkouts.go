package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"agentmail/cmd/internal/sandbox"
	"agentmail/integrations/harness"
)

// A lab is a home with a daemon and an empty store, for work in real checkouts. It does nothing more after its first error.
type lab struct {
	ctx    context.Context
	binary string
	home   *sandbox.Home
	err    error
	calls  int
}

func (b *bench) newLab(binary string) *lab {
	l := &lab{ctx: b.ctx, binary: binary}
	if l.home, l.err = sandbox.New(""); l.err == nil {
		l.shell(l.home.Dir, `git config --global user.name Bench; git config --global user.email bench@example.com; git config --global gc.auto 0
			git config --global init.defaultBranch main; agent-mail start`)
	}
	return l
}

func (l *lab) close() error {
	if l.home == nil {
		return l.err
	}
	stop := l.home.Command(context.WithoutCancel(l.ctx), "/", l.binary, "stop")
	return errors.Join(l.err, stop.Run(), l.home.Remove())
}

func (l *lab) run(dir, stdin, program string, args ...string) string {
	if l.err != nil {
		return ""
	}
	cmd := l.home.Command(l.ctx, dir, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.err = fmt.Errorf("%q in %s: %w: %.500s", cmd.Args, dir, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (l *lab) shell(dir, script string) string {
	return l.run(dir, "", "/bin/sh", "-ec", strings.ReplaceAll(script, "agent-mail ", `"$0" `), l.binary)
}

func (l *lab) expect(holds bool, format string, args ...any) {
	if l.err == nil && !holds {
		l.err = fmt.Errorf(format, args...)
	}
}

// A session is a thread of Codex, whose process this one plays.
type session struct {
	*lab
	id, dir string
}

func (l *lab) session(id, dir string) session {
	s := session{l, id, dir}
	s.hook("remind", "UserPromptSubmit", `"prompt":"go"`)
	return s
}

func (s session) hook(command, event, rest string) string {
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%s,%s}`, event, s.id, harness.JSON(s.dir), rest)
	return s.run(s.dir, payload, s.binary, command, "--harness", "codex")
}

// around runs the two hooks of a tool, and returns what they printed.
func (s session) around(tool, command string, work func()) string {
	s.calls++
	use := fmt.Sprintf(`"tool_name":%q,"tool_use_id":"%d","tool_input":{"command":%s}`, tool, s.calls, harness.JSON(command))
	before := s.hook("guard", "PreToolUse", use)
	work()
	return before + s.hook("remind", "PostToolUse", use)
}

// quietly times a tool's hooks, which must have nothing to say.
func (s session) quietly(name, tool, command string, work func()) *measure {
	return &measure{name: name, once: func() error {
		said := s.around(tool, command, work)
		s.expect(said == "", "the hooks of %q said %s", command, said)
		return s.err
	}}
}

// touch adds a line to a file, at no cost worth counting.
func (s session) touch(file string) func() {
	return func() {
		text, _ := os.ReadFile(s.dir + "/" + file) // the write reports any fault
		s.err = errors.Join(s.err, os.WriteFile(s.dir+"/"+file, fmt.Appendln(text, "call", s.calls), 0o600))
	}
}

// tree commits some files of 20 lines, a hundred to a folder.
func (l *lab) tree(files int) (dir string) {
	l.shell(l.home.Dir, fmt.Sprintf(`git init -q app; cd app
		for d in $(seq %d); do mkdir d$d; seq -f "line %%g in d$d" 2000 | split -l 20 -d -a 2 - d$d/f; done
		sleep 1; git add .; git commit -qm first`, files/100)) // git reads a file again while it is as new as the index
	return l.home.Path("app")
}
