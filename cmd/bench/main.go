// Command bench measures the real binary, in throw-away homes, beside an empty
// Go program and a bare SQLite loop. Only ratios within one run carry over to
// another machine, so that is what it judges. It exits 1 if one is over its limit.
// It imports the client, the sandbox and the leaves, and runs the rest as a program.
//
//	make bench [BENCH='-only hooks -seeds /tmp/seeds']
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A bench is one run.
type bench struct {
	ctx           context.Context
	binary, empty string
	// earlier is the binary to compare the record of changes with, and bundles the folder of patches to replay.
	earlier, bundles string
	// amq is the path of another tool, to time beside ours.
	amq    string
	rounds int
	idle   time.Duration

	// The worlds differ only in how much mail they hold.
	small, medium, large, backlog *world
	report                        report
}

// A part is one group of measures. Those that add mail come late, and so does the one that stops the daemons.
type part struct {
	name string
	run  func(*bench) error
	// seeded is true if it needs the stores full of mail.
	seeded bool
}

var parts = []part{
	{"exchange", (*bench).exchange, false},
	{"hooks", (*bench).hooks, true},
	{"changes", (*bench).changes, false},
	{"worktrees", (*bench).worktrees, false},
	{"replay", (*bench).replay, false},
	{"views", (*bench).views, true},
	{"calls", (*bench).calls, true},
	{"idle", (*bench).atRest, true},
	{"machines", (*bench).machines, true},
	{"load", (*bench).load, true},
	{"alone", (*bench).hooksAlone, true},
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == serveArgument {
		exitIf(serveNATS(os.Args[2], os.Args[3]))
		return
	}
	var b bench
	flag.IntVar(&b.rounds, "rounds", 200, "how often to run each command")
	flag.DurationVar(&b.idle, "idle", 2*time.Minute, "how long to watch idle processes; less can miss their periodic work")
	most := flag.Int("messages", 1_000_000, "how many messages the largest store holds")
	seeds := flag.String("seeds", "", "a directory to keep the seeded stores in for the next run; empty it when the schema changes")
	only := flag.String("only", "", "the parts to run, of exchange,hooks,changes,worktrees,replay,views,calls,idle,machines,load,alone")
	flag.StringVar(&b.earlier, "earlier", "", "the full path of a release that keeps no record of changes (default: this binary with keep_changes off)")
	flag.StringVar(&b.bundles, "bundles", "", "a folder of git bundles, each with the branches main, f1, f2 and so on, to replay in pairs")
	flag.StringVar(&b.amq, "amq", "", "the full path of an amq binary (github.com/avivsinai/agent-message-queue), to time its check of an empty inbox")
	flag.Parse()
	if flag.NArg() != 2 || *most < 1000 || b.rounds < 1 {
		fmt.Fprintln(os.Stderr, "usage: bench [FLAGS] AGENT-MAIL EMPTY-PROGRAM, with at least 1 round and 1000 messages")
		os.Exit(1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b.ctx = ctx
	err := b.run(flag.Arg(0), flag.Arg(1), *most, *seeds, *only)
	stop()
	exitIf(err)
}

func exitIf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// choose returns the parts that a list names, or all of them for an empty list.
func choose(list string) ([]part, error) {
	if list == "" {
		return parts, nil
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return nil, fmt.Errorf("there is no part %q; see -help", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !slices.Contains(names, p.name) }), nil
}

func (b *bench) run(binary, empty string, most int, seeds, only string) (err error) {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	if b.binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if b.empty, err = filepath.Abs(empty); err != nil {
		return err
	}
	hosts, stopHosts, err := startHosts(b.ctx)
	if err != nil {
		return err
	}
	defer stopHosts()
	for _, each := range []struct {
		world **world
		size
	}{
		{&b.small, size{100, fewUnread}},
		{&b.medium, size{most / 10, fewUnread}},
		{&b.large, size{most, fewUnread}},
		{&b.backlog, size{most/100 + 100, most / 100}},
	} {
		if !slices.ContainsFunc(chosen, func(p part) bool { return p.seeded }) {
			break
		}
		if *each.world, err = newWorld(b.ctx, b.binary, each.size, hosts, seeds); err != nil {
			return err
		}
		defer (*each.world).close()
	}
	for _, p := range chosen {
		if err := errors.Join(p.run(b), b.report.flush()); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return b.report.verdict()
}

func (b *bench) worlds() []*world { return []*world{b.small, b.medium, b.large, b.backlog} }
