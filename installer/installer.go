// Package installer puts our entries into the harnesses' configuration, and
// takes them out again so that the user's files get their own bytes back. It
// imports integrations and the leaves, and knows no harness by name.
package installer

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"

	"agentmail/integrations/harness"
)

// An Installer edits one user's files.
type Installer struct {
	harness.Installation
	// Journal is the file that remembers what stood where our entries went.
	Journal string
	// DryRun works everything out and writes nothing.
	DryRun bool
	// Waiting is told when a harness's lock holds us up. Apply needs it.
	Waiting func(lock string)
}

// A Choice says what to do for one harness.
type Choice struct {
	// Add lists the parts to put in. Parts that are in already are repaired,
	// listed or not.
	Add []harness.Part
	// Alone leaves the other parts unrepaired.
	Alone bool
	// Remove lists the parts to take out.
	Remove []harness.Part
	// Replace overwrites an entry of our name that is not ours.
	Replace bool
	// Migrate sets the session bus's entries aside, until our server is removed.
	Migrate bool
}

// A Report says what happened to one harness's configuration.
type Report struct {
	Harness string   `json:"harness"`
	Title   string   `json:"title"`
	Changes []Change `json:"changes"`
	// Steps are what the user must still do or know.
	Steps []string `json:"steps"`
	// Problems are the things that were left undone, each with its way out.
	Problems []string `json:"problems"`
	// Bus says which of the session bus's entries were set aside, or put back.
	Bus []string `json:"session_bus,omitzero"`
}

// A Change is one file rewritten.
type Change struct {
	File  string         `json:"file"`
	Parts []harness.Part `json:"parts"`
	Diff  string         `json:"diff"`
}

// Present reports whether the user has the harness.
func (in Installer) Present(h harness.Harness) bool {
	return slices.ContainsFunc(h.Setup(in.Installation).Signs, exists)
}

// Apply carries out a choice. A file that cannot be edited is left as it is and
// reported, and the others are still done.
func (in Installer) Apply(ctx context.Context, h harness.Harness, choice Choice) Report {
	report := Report{Harness: h.Traits().Name, Title: h.Traits().Title, Changes: []Change{}, Steps: []string{}, Problems: []string{}}
	setup := in.renaming(h, &choice, &report)
	lost := in.lostJournal(setup)
	for file, edits := range byFile(setup) {
		if err := in.rewrite(ctx, edits, lost, &choice, &report); err != nil {
			report.Problems = append(report.Problems, fmt.Sprintf("%s was left alone: %v", file.Path, err))
			// Approvals go by the server's name, and that may be someone else's.
			if slices.ContainsFunc(edits, func(e harness.Edit) bool { return e.Part == harness.Server }) {
				choice.withhold(harness.Approval)
			}
		}
	}
	for _, change := range report.Changes {
		for _, part := range change.Parts {
			step := setup.Steps[part]
			if slices.Contains(choice.Remove, part) {
				step = setup.AfterRemoval[part]
			}
			if step != "" && !slices.Contains(report.Steps, step) {
				report.Steps = append(report.Steps, step)
			}
		}
	}
	return report
}

func (c *Choice) withhold(part harness.Part) {
	c.Add = slices.DeleteFunc(slices.Clone(c.Add), func(p harness.Part) bool { return p == part })
}

// byFile yields each file's edits, in the order in which the setup first names the files.
func byFile(setup harness.Setup) iter.Seq2[harness.File, []harness.Edit] {
	return func(yield func(harness.File, []harness.Edit) bool) {
		for i, edit := range setup.Edits {
			if slices.ContainsFunc(setup.Edits[:i], func(e harness.Edit) bool { return e.File == edit.File }) {
				continue
			}
			if !yield(edit.File, slices.DeleteFunc(slices.Clone(setup.Edits), func(e harness.Edit) bool { return e.File != edit.File })) {
				return
			}
		}
	}
}

// rewrite makes the edits of one file.
func (in Installer) rewrite(ctx context.Context, edits []harness.Edit, lost bool, choice *Choice, report *Report) error {
	if edits[0].Marker != "" {
		return in.rewriteWhole(edits[0], *choice, report)
	}
	file, unlock := edits[0].File, func() {}
	if file.Lock != "" && !in.DryRun {
		var err error
		if unlock, err = lockFolder(ctx, file.Lock, in.Waiting); err != nil {
			return err
		}
	}
	defer unlock()
	book := readJournal(in.Journal)
	c, err := openConfig(file, book[file.Path], edits)
	if err != nil {
		return err
	}
	if lost && !c.remembered {
		c.adopt(edits)
	}
	parts, err := in.applyOverBus(book, c, edits, choice, report)
	if err != nil {
		return err
	}
	if len(parts) > 0 && file.Strict && !c.doc.Plain() && len(choice.Remove) == 0 {
		report.Steps = append(report.Steps, fmt.Sprintf("remove the comments and trailing commas from %s, or it will not be read", file.Path))
	}
	if !in.DryRun {
		if err := in.commit(book, c, edits, unlock); err != nil {
			return err
		}
	}
	if len(parts) > 0 {
		var was, now *string
		if c.existed {
			was = new(string(c.original))
		}
		if !c.isDisposable() {
			now = new(string(c.doc.Bytes()))
		}
		report.Changes = append(report.Changes, Change{file.Path, parts, Diff(file.Path, was, now)})
	}
	return nil
}

// commit writes the file and the journal, in the order that leaves the journal
// knowing too much rather than too little if we are cut off between them.
func (in Installer) commit(book journal, c *config, edits []harness.Edit, unlock func()) error {
	if _, migrated := book[asideKey(c.Path)]; migrated {
		if err := book.save(in.Journal); err != nil {
			return err
		}
	}
	switch {
	case c.holdsOurs(edits):
		if !c.existed {
			c.record.Created = missingPaths(c.Path)
		}
		book[c.Path] = c.record
		if err := book.save(in.Journal); err != nil {
			return err
		}
		return c.save()
	case c.isDisposable():
		if err := os.Remove(c.record.Created[0]); err != nil {
			return err
		}
		unlock() // the lock may stand in one of the directories
		book.removeFolders(c.record.Created[1:])
	default:
		if err := c.save(); err != nil {
			return err
		}
	}
	delete(book, c.Path)
	return book.save(in.Journal)
}
