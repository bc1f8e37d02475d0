package engine_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree"
)

// A sharedFile is one that several agents edit, overwrite and recover. Each line starts with the name of whoever wrote it.
type sharedFile struct {
	*rapid.T
	place   api.Place
	copies  worktree.Copies
	agents  map[string]party
	written int
	// owed has the lines that their authors have not themselves taken out.
	owed map[string]bool
}

const sharedName = "file"

func (f *sharedFile) path() string { return filepath.Join(f.place.Checkout, sharedName) }

func (f *sharedFile) lines() []string {
	text, _ := os.ReadFile(f.path()) // it may have been deleted
	return slices.Collect(strings.Lines(string(text)))
}

func authorOfLine(line string) string { return strings.Fields(line)[0] }

func (f *sharedFile) newLine(name string) string {
	f.written++
	// The lines are too unlike each other for one to pass for a rewriting of another.
	line := fmt.Sprintf("%s %08x\n", name, uint32(f.written)*0x9e3779b9)
	f.owed[line] = name != "committed"
	return line
}

// during makes a change as a tool call does, between the looks of its two hooks.
func (f *sharedFile) during(name string, recovers bool, change func()) {
	ctx, p := context.Background(), f.agents[name]
	recorder := worktree.Recorder{Service: p.service, Caller: p.caller, Copies: f.copies}
	job := worktree.Job{Place: f.place, Paths: []api.FileName{sharedName}}
	v, err := recorder.Look(ctx, job)
	check(f, err)
	call := api.ToolCall{ID: "call", Edit: true, Targets: job.Paths, Recovers: recovers, Scanned: true, Opened: api.At(time.Now())}
	check(f, v.Record(ctx, api.RecordRequest{Calls: []api.ToolCall{call}}))
	change()
	job.Ending = func(_ api.Author, open []api.ToolCall) []api.ToolCall {
		open[0].Closed = api.At(time.Now())
		return open
	}
	v, err = recorder.Look(ctx, job)
	check(f, err)
	check(f, v.Record(ctx, api.RecordRequest{}))
}

func (f *sharedFile) rewrite(name string, next []string) {
	for _, line := range f.lines() {
		if authorOfLine(line) == name && !slices.Contains(next, line) {
			f.owed[line] = false
		}
	}
	f.Logf("%s writes %q", name, next)
	f.during(name, false, func() {
		if next == nil {
			check(f, os.RemoveAll(f.path()))
		} else {
			check(f, os.WriteFile(f.path(), []byte(strings.Join(next, "")), 0o600))
		}
	})
}

// recover wants every line of an agent's to be in the file afterwards.
func (f *sharedFile) recover(name string) {
	lost := must(f.agents[name], api.ListChanges, api.ChangesRequest{Lost: true, Mine: true, Versions: true}).Changes
	before := f.lines()
	f.during(name, true, func() {
		for _, file := range f.copies.Plan(lost, false) {
			equal(f, "the problem", file.Problem, "")
			check(f, f.copies.Write(file, file.Checkout))
		}
	})
	now := f.lines()
	f.Logf("%s recovered %d losses, from %q to %q", name, len(lost), before, now)
	f.forgiveReplaced(before, now)
	for line, owed := range f.owed {
		if owed && authorOfLine(line) == name && !slices.Contains(now, line) {
			f.Fatalf("%q is lost for good; the file has %q", line, now)
		}
	}
}

// forgiveReplaced wants the lines that made way for a recovery, if they are no loss, to be a recovery away themselves.
func (f *sharedFile) forgiveReplaced(before, now []string) {
	history := must(f.agents["ana"], api.ListChanges, api.ChangesRequest{Since: time.Hour, Versions: true}).Changes
	for _, change := range history {
		if change.ID != history[len(history)-1].ID || change.By == "" || change.State != api.Superseded {
			continue
		}
		var undo worktree.Patch
		undo.AddRecovery(f.copies.Plan([]api.Change{change}, false)[0])
		for _, line := range before {
			if authorOfLine(line) == change.Agent && !slices.Contains(now, line) {
				mentions(f, undo.String(), "+"+line)
				f.owed[line] = false
			}
		}
	}
}

func (f *sharedFile) checkAuthors() {
	for _, change := range must(f.agents["ana"], api.ListChanges, api.ChangesRequest{Versions: true}).Changes {
		if change.State != api.Uncommitted {
			continue
		}
		lines := f.lines()
		for _, run := range change.Versions.File.Marks.Runs() {
			if run.Kind == api.Removed {
				continue
			}
			for _, line := range lines[:run.Lines] {
				if wrong := (run.By == change.Versions.Owner) != (authorOfLine(line) == change.Agent); wrong && f.owed[line] {
					f.Fatalf("%q is marked as by %q, and %s is %q; the file has %q", line, run.By, change.Agent, change.Versions.Owner, f.lines())
				}
			}
			lines = lines[run.Lines:]
		}
	}
}

func TestNoLineIsEverLostOrGivenToTheWrongAuthor(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		w, dir := newWorld(r), t.TempDir()
		f := &sharedFile{T: r, place: place(dir), copies: worktree.Copies(t.TempDir()), agents: map[string]party{}, owed: map[string]bool{}}
		for _, name := range []string{"ana", "bob", "cy"} {
			f.agents[name] = w.prompted(dir, name)
			f.agents[name].register(name)
		}
		names := slices.Sorted(maps.Keys(f.agents))
		var committed []string
		for range rapid.IntRange(0, 10).Draw(r, "committed lines") {
			committed = append(committed, f.newLine("committed"))
		}
		check(r, os.WriteFile(f.path(), []byte(strings.Join(committed, "")), 0o600))
		someone := func() string { return rapid.SampledFrom(names).Draw(r, "who") }
		splice := func(mostGone int) func(*rapid.T) {
			return func(*rapid.T) {
				name, lines := someone(), f.lines()
				from := rapid.IntRange(0, len(lines)).Draw(r, "from")
				to := rapid.IntRange(from, min(len(lines), from+mostGone)).Draw(r, "to")
				next := append([]string{}, lines[:from]...)
				for range rapid.IntRange(0, 3).Draw(r, "new lines") {
					next = append(next, f.newLine(name))
				}
				f.rewrite(name, append(next, lines[to:]...))
			}
		}
		r.Repeat(map[string]func(*rapid.T){
			"":          func(*rapid.T) { f.checkAuthors() },
			"add":       splice(0),
			"edit":      splice(2),
			"overwrite": splice(100),
			"revert":    func(*rapid.T) { f.rewrite(someone(), append([]string{}, committed...)) },
			"delete":    func(*rapid.T) { f.rewrite(someone(), nil) },
			"recover":   func(*rapid.T) { f.recover(someone()) },
		})
		for _, name := range names {
			f.recover(name)
			f.checkAuthors()
		}
	})
}
