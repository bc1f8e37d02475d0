package main

import (
	"errors"
	"fmt"
	"slices"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// flat is the goal for any command in a large store, against a small one.
var flat = goal{must: 1.25, aim: 1.05}

func (b *bench) emptyProgram() *measure {
	return &measure{name: "the empty program", once: b.small.program(b.empty, "", "")}
}

func (b *bench) startUp() *measure {
	return &measure{name: "start-up", once: b.small.command("", "agent-mail", "version")}
}

func (b *bench) hooks() error {
	empty, startUp := b.emptyProgram(), b.startUp()
	whole := &measure{name: "start-up, building every command", once: b.small.command("", "agent-mail", "--version")}
	peer, err := b.peerCheck()
	if err != nil {
		return err
	}
	hooks, err := b.timeHooks(append([]*measure{empty, startUp, whole}, peer...)...)
	if err != nil {
		return err
	}
	b.report.begin("hooks, daemon up")
	b.report.baseline(empty.name, empty)
	for _, m := range peer {
		b.report.compare(m, empty, goal{})
	}
	for _, each := range hooks[:quietHooks] {
		b.report.compare(each[0], empty, goal{must: 2.2, aim: 1.8})
		b.reportGrowth(each)
	}
	b.report.compare(startUp, empty, goal{must: 4})
	b.report.compare(whole, empty, goal{})
	for _, each := range hooks[quietHooks:] {
		b.report.compare(each[0], startUp, goal{must: 2.9})
		b.reportGrowth(each)
	}
	return nil
}

// peerCheck is amq's look at an empty inbox, if its binary was given.
func (b *bench) peerCheck() ([]*measure, error) {
	if b.amq == "" {
		return nil, nil
	}
	home := b.small.home.With("AMQ_NO_UPDATE_CHECK=1")
	amq := func(args ...string) error {
		cmd := home.Command(b.ctx, home.Dir, b.amq, append(args, "--root", home.Path("amq"))...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %.300s", cmd.Args, err, out)
		}
		return nil
	}
	check := &measure{name: "amq list --new", once: func() error { return amq("list", "--me", "codex", "--new") }}
	return []*measure{check}, amq("init", "--agents", "claude,codex")
}

func (b *bench) hooksAlone() error {
	for _, w := range b.worlds() {
		if err := errors.Join(w.claimPaths(), w.stopDaemon()); err != nil {
			return err
		}
	}
	startUp := b.startUp()
	hooks, err := b.timeHooks(startUp)
	if err != nil {
		return err
	}
	b.report.begin("hooks, no daemon")
	b.report.baseline(startUp.name, startUp)
	for i, each := range hooks {
		b.report.compare(each[0], startUp, goal{must: map[bool]float64{true: 2.3, false: 3.8}[i < quietHooks]})
		b.reportGrowth(each)
	}
	return nil
}

// reportGrowth compares one measure in each world with the same in the smallest.
func (b *bench) reportGrowth(each []*measure) {
	for i, w := range b.worlds()[1:] {
		m := each[1+i]
		b.report.judge(fmt.Sprint(m.name, ", ", w.size), m, m.median()/each[0].median(), fmt.Sprint("x at ", b.small.size), flat)
	}
}

// timeHooks returns each hook's measure in each world.
func (b *bench) timeHooks(baselines ...*measure) (hooks [][]*measure, err error) {
	for _, w := range b.worlds() {
		if err := errors.Join(w.claimPaths(), w.checkQuietHooks()); err != nil {
			return nil, err
		}
		for i, m := range w.hookMeasures() {
			if i == len(hooks) {
				hooks = append(hooks, nil)
			}
			hooks[i] = append(hooks[i], m)
		}
	}
	return hooks, takeTurns(b.rounds, slices.Concat(baselines, slices.Concat(hooks...))...)
}

func (w *world) payload(event string, agent int, rest string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%s,%s}`, event, sessionID(agent), harness.JSON(w.checkout), rest)
}

func (w *world) reading(event string) string {
	return w.payload(event, neighbour, `"tool_name":"Bash","tool_use_id":"1","tool_input":{"command":"git diff --stat | tail -n 20"}`)
}

func (w *world) guardBeforeReading(flags ...string) *measure {
	return &measure{name: "before a read-only tool", once: w.command(w.reading("PreToolUse"), "", append([]string{"guard", "--harness", "codex"}, flags...)...)}
}

func (w *world) remindAfterReading(flags ...string) *measure {
	return &measure{name: "after a read-only tool", once: w.command(w.reading("PostToolUse"), "", append([]string{"remind", "--harness", "codex"}, flags...)...)}
}

// checkQuietHooks makes sure that their silence is no failure. They are timed without --debug, as they are installed.
func (w *world) checkQuietHooks() error {
	return errors.Join(w.guardBeforeReading("--debug").once(), w.remindAfterReading("--debug").once())
}

func (w *world) remindOfMail() *measure {
	return &measure{
		name: "remind, mail waiting",
		once: w.command(w.payload("UserPromptSubmit", 0, `"prompt":"go on"`), " unread", "remind", "--harness", "claude"),
	}
}

// quietHooks counts the first of the measures, which the daemon answers before the program has started.
const quietHooks = 3

func (w *world) hookMeasures() []*measure {
	edit := func(file string) string {
		return w.payload("PreToolUse", 0, fmt.Sprintf(`"tool_name":"Edit","tool_input":{"file_path":%q}`, file))
	}
	return []*measure{
		w.guardBeforeReading(),
		w.remindAfterReading(),
		{
			name: "status-line --fields",
			once: w.command(w.payload("Status", 0, `"version":"2"`), fmt.Sprintf("\t%d\t%d\t", live/projects-1, w.unread), "status-line", "--fields"),
		},
		w.remindOfMail(),
		// With --debug, a hook that has nothing to say still reports a failure.
		{name: "guard, a free file", once: w.command(edit("src/pkg0/free.go"), "", "guard", "--harness", "claude", "--debug")},
		{name: "guard, a claimed file", once: w.command(edit("src/pkg0/file0.go"), `"deny"`, "guard", "--harness", "claude")},
	}
}

// claimPaths has another agent claim 1,000 files, directories and globs all over agent 0's project.
func (w *world) claimPaths() error {
	for i := 0; i < 1000 && !w.claimed; i++ {
		p := []api.Path{
			{Path: fmt.Sprintf("src/pkg%d/file%d.go", i%100, i), Kind: api.FilePath},
			{Path: fmt.Sprintf("src/pkg%d/sub%d", i%100, i), Kind: api.DirectoryPath},
			{Path: fmt.Sprintf("src/pkg%d/**/*.ext%d", i%100, i), Kind: api.GlobPath},
		}[i%3]
		p.Checkout = w.checkout
		got, err := api.Acquire.Call(w.ctx, w.daemon, w.caller(2*projects), api.AcquireRequest{Kind: api.PathClaim, Paths: []api.Path{p}})
		if err != nil || !got.Ready() {
			return errors.Join(fmt.Errorf("the claim on %s was not granted", p.Path), err)
		}
	}
	w.claimed = true
	return nil
}
