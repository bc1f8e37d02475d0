package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// changes measures what the record of uncommitted work adds to a tool's hooks.
func (b *bench) changes() error {
	return errors.Join(b.changesIn(5000, b.rounds/2, b.extremes), b.changesIn(100_000, b.rounds/10, func(session) {}))
}

func (b *bench) changesIn(files, rounds int, further func(session)) (err error) {
	now, earlier := b.newLab(b.binary), b.newLab(cmp.Or(b.earlier, b.binary))
	defer func() { err = errors.Join(err, now.close(), earlier.close()) }()
	if now.err != nil || earlier.err != nil {
		return nil
	}
	if b.earlier == "" {
		earlier.shell("/", "agent-mail config set keep_changes false")
	}
	dir := now.tree(files)
	now.shell(dir, `for d in $(seq 50); do echo more >> d$d/f00; done; agent-mail changes`)
	ours, theirs := now.session("a", dir), earlier.session("a", dir)
	status := &measure{name: "git status", once: func() error {
		now.run(dir, "", "git", "--no-optional-locks", "status", "--porcelain", "-uall")
		return now.err
	}}
	measures := func(s session, file string) []*measure {
		return []*measure{
			s.quietly("a command that only reads", "Bash", "ls | head", func() {}),
			s.quietly("an edit of a known file", "apply_patch", "*** Update File: "+file, s.touch(file)),
			s.quietly("any other command", "Bash", "make", s.touch(file)),
		}
	}
	with, without := measures(ours, "d1/f00"), measures(theirs, "../unwatched")
	without[1] = theirs.quietly("", "apply_patch", "*** Update File: d1/f00", func() {})
	if err := takeTurns(max(rounds, 1), status, with[0], without[0], with[1], without[1], with[2], without[2]); err != nil {
		return err
	}
	b.report.begin(fmt.Sprintf("both hooks of a tool, among %d files with 50 uncommitted", files))
	b.report.baseline(status.name, status)
	for i, limit := range []goal{{must: 1.3}, {must: 1.6, aim: 1.3}} {
		b.report.judge(with[i].name, with[i], with[i].median()/without[i].median(), "x with no record", limit)
	}
	b.report.judge(with[2].name, with[2], (with[2].median()-without[2].median())/status.median(), "x git status, added", goal{must: 3.2, aim: 2.5})
	further(ours)
	return nil
}

// extremes measures commands that leave very much behind.
func (b *bench) extremes(s session) {
	kept := func() float64 {
		size, _ := strconv.ParseFloat(s.shell("/", "find ~/.local/state/agent-mail/*.copies -type f -exec cat {} + | wc -c"), 64)
		return size
	}
	// timed returns how long the command's second hook took.
	timed := func(command string) time.Duration {
		var ended time.Time
		s.around("Bash", "make", func() {
			s.shell(s.dir, command)
			ended = time.Now()
		})
		return time.Since(ended)
	}
	limit := goal{must: 1}

	before, text := kept(), float64(len(s.shell(s.dir, "cat d*/f*")))
	hook := timed("sed -i s/line/row/ d*/f*")
	start := time.Now()
	recorded := len(gjson.Get(s.shell(s.dir, "agent-mail changes --json --agent a"), "changes").Array())
	s.expect(recorded == 5000, "of 5000 rewritten files, %d are on record as their author's", recorded)
	b.report.judge("after rewriting 5,000 files", fmt.Sprintf("all on record in %.1f s", (hook+time.Since(start)).Seconds()), hook.Seconds(), "s in the hook", limit)
	b.report.judge("", fmt.Sprintf("%.0f kB of copies", (kept()-before)/1e3), (kept()-before)/text, "x their size", goal{must: 2})

	s.around("Bash", "make", func() { s.shell(s.dir, "git commit -qam rows; agent-mail changes") })
	before = kept()
	hook = timed("head -c 300000000 /dev/urandom > big; mkdir deps; seq 25000 | split -l 1 -a 4 - deps/")
	listed := s.shell(s.dir, "agent-mail changes")
	s.expect(strings.Contains(listed, "no copy") && kept() == before, "%.0f bytes were copied, and the list is %.300s", kept()-before, listed)
	b.report.judge("after 300 MB, and 25,000 files", "nothing copied", hook.Seconds(), "s in the hook", limit)
}
