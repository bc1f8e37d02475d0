package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A tally counts what became of the pairs of patches.
type tally struct {
	conflicts, told, clean, falseAlarms int
	commits, exact, mixed               int
}

// replay plays every pair of features in each bundle through the hooks. A bundle has the branch main, and one
// branch on top of that for each feature. Git's own merge of the two branches says whether they conflict.
func (b *bench) replay() (err error) {
	if b.bundles == "" {
		fmt.Println("\nThe replay of patches is left out; -bundles names their folder.")
		return nil
	}
	bundles, _ := filepath.Glob(filepath.Join(b.bundles, "*.bundle"))
	if len(bundles) == 0 {
		return fmt.Errorf("%s has no .bundle files", b.bundles)
	}
	l := b.newLab(b.binary)
	defer func() { err = errors.Join(err, l.close()) }()
	var t tally
	for _, bundle := range bundles {
		bundle, _ = filepath.Abs(bundle) // a fault shows when it is cloned
		source := strings.TrimSuffix(filepath.Base(bundle), ".bundle")
		l.run(l.home.Dir, "", "git", "clone", "--quiet", "--mirror", bundle, source)
		source = l.home.Path(source)
		features := strings.Fields(l.shell(source, "git for-each-ref --format='%(refname:short)' 'refs/heads/f*'"))
		for i, first := range features {
			for _, second := range features[i+1:] {
				l.replayPair(&t, source, [2]string{first, second})
			}
		}
	}
	percent := func(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	b.report.begin("pairs of patches")
	b.report.judge("conflicts told to both sides", fmt.Sprint(t.told, " of ", t.conflicts), percent(t.told, t.conflicts), "%", goal{must: 100, atLeast: true})
	b.report.judge("other pairs left in peace", fmt.Sprint(t.clean-t.falseAlarms, " of ", t.clean), percent(t.clean-t.falseAlarms, t.clean), "%", goal{must: 100, atLeast: true})
	b.report.judge("commits that are their author's patch", fmt.Sprint(t.exact, " of ", t.commits), percent(t.exact, t.commits), "%", goal{must: 95, atLeast: true})
	b.report.judge("commits with none of the other's lines", fmt.Sprint(t.commits-t.mixed, " of ", t.commits), percent(t.commits-t.mixed, t.commits), "%",
		goal{must: 100, atLeast: true})
	return nil
}

func (l *lab) replayPair(t *tally, source string, features [2]string) {
	pair := t.conflicts + t.clean
	dir := l.home.Path(fmt.Sprint("pair", pair))
	l.shell("/", fmt.Sprintf("git clone -q -b main %q %q; cd %[2]q; git worktree add -q ../%[3]d-0; git worktree add -q ../%[3]d-1", source, dir, pair))
	patch := func(i int) string {
		return "git diff --binary main origin/" + features[i] + " | git apply --whitespace=nowarn"
	}
	var sessions [2]session
	var heard [2]string
	for i := range sessions {
		sessions[i] = l.session(fmt.Sprint(pair, "-", i), l.home.Path(fmt.Sprint(pair, "-", i)))
	}
	for i, s := range sessions {
		command := patch(i)
		if pair>>i&1 == 1 { // each side is committed in half of the pairs
			command += " && git add -A && git commit -qm work"
		}
		heard[i] = s.around("Bash", command, func() { s.shell(s.dir, command) })
	}
	heard[0] += sessions[0].around("Bash", "ls", func() {})
	hasHeard := func(i int) bool {
		return strings.Contains(heard[i], "conflict") && strings.Contains(heard[i], l.shell(sessions[1-i].dir, "agent-mail whoami --as "+sessions[1-i].id))
	}
	merge := l.home.Command(l.ctx, source, "git", "merge-tree", "--write-tree", features[0], features[1])
	merged, err := merge.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		t.conflicts++
		if hasHeard(0) && hasHeard(1) {
			t.told++
		} else {
			fmt.Println("not told:", filepath.Base(source), features)
		}
		return
	}
	l.expect(err == nil, "git merge-tree: %v", err)
	t.clean++
	if strings.Contains(heard[0]+heard[1], "conflict") {
		t.falseAlarms++
		fmt.Println("a false alarm:", filepath.Base(source), features)
	}
	l.replayInOneCheckout(t, dir, source, features, strings.TrimSpace(string(merged)))
}

// replayInOneCheckout has the second agent add its feature to files that hold the first's, and then each commit its own.
func (l *lab) replayInOneCheckout(t *tally, dir, source string, features [2]string, merged string) {
	// trees are what the checkout holds after each has written, and wanted what it should after each has committed.
	trees, order := [2]string{features[0], merged}, []int{0, 1}
	if t.clean%2 == 0 {
		slices.Reverse(order)
	}
	var sessions [2]session
	for i, from := range []string{"main", features[0]} {
		sessions[i] = l.session(fmt.Sprint("one-", t.clean, "-", i), dir)
		command := fmt.Sprintf("git -C %q diff --binary %s %s | git apply --whitespace=nowarn", source, from, trees[i])
		sessions[i].around("Bash", command, func() { l.shell(dir, command) })
	}
	for turn, i := range order {
		s, before := sessions[i], l.shell(dir, "git rev-parse HEAD")
		command := "agent-mail commit -m work --as " + s.id + " || true"
		s.around("Bash", command, func() { l.shell(dir, command) })
		t.commits++
		wanted := l.shell(source, "git rev-parse "+[]string{features[i], merged}[turn]+"^{tree}")
		if l.shell(dir, "git rev-parse HEAD^{tree}") == wanted {
			t.exact++
			continue
		}
		fmt.Println("not exact:", filepath.Base(source), features, "committing", features[i])
		changed := func(in, from, to string) []string {
			return strings.Split(l.shell(in, "git diff -U0 "+from+" "+to+" | grep '^[-+]' || true"), "\n")
		}
		own, others := changed(source, "main", features[i]), changed(source, "main", features[1-i])
		if slices.ContainsFunc(changed(dir, before, "HEAD"), func(line string) bool { return slices.Contains(others, line) && !slices.Contains(own, line) }) {
			t.mixed++
		}
	}
}

// worktrees measures what ten neighbours with work of their own add to a change that none of them shares.
func (b *bench) worktrees() (err error) {
	alone, crowded := b.newLab(b.binary), b.newLab(b.binary)
	defer func() { err = errors.Join(err, alone.close(), crowded.close()) }()
	if alone.err != nil || crowded.err != nil {
		return nil
	}
	var measures []*measure
	for _, l := range []*lab{alone, crowded} {
		dir := l.tree(1000)
		for n := 0; l == crowded && n < 10; n++ {
			l.shell(dir, fmt.Sprint("git worktree add -q ../w", n))
			peer := l.session(fmt.Sprint("peer", n), l.home.Path(fmt.Sprint("w", n)))
			peer.around("Bash", "make", func() {
				l.shell(peer.dir, fmt.Sprintf("sed -i 1d d2/f%d?; git commit -qam work; sed -i 1d d3/f%[1]d?", n))
			})
		}
		s := l.session("a", dir)
		measures = append(measures,
			s.quietly("an edit", "apply_patch", "*** Update File: d1/f00", s.touch("d1/f00")), s.quietly("a command", "Bash", "make", s.touch("d1/f00")))
	}
	if err := takeTurns(b.rounds, measures...); err != nil {
		return err
	}
	b.report.begin("both hooks of a tool, among ten worktrees")
	for i, m := range measures[2:] {
		b.report.judge(m.name, m, m.median()/measures[i].median(), "x with none", goal{must: 1.2})
	}
	return nil
}
