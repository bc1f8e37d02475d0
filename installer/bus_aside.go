package installer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// An aside is what a migration took out of one file.
type aside struct {
	Entries []busEntry `json:"entries"`
	// Original is the file with them and without ours, and Without is the
	// [digest] of it with neither. If that still holds, the user has changed nothing.
	Original string `json:"original"`
	Without  string `json:"without"`
}

func asideKey(file string) string { return "session bus in " + file }

// digest ignores white space, which depends on the order in which entries came and went.
func digest(text []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(strings.Fields(string(text)), ""))))
}

// applyOverBus is [config.apply], with the session bus's entries set aside before it or put back after it.
func (in Installer) applyOverBus(book journal, c *config, edits []harness.Edit, choice *Choice, report *Report) (parts []harness.Part, err error) {
	key := asideKey(c.Path)
	var moved []busEntry
	verb := "set aside its %s in %s"
	if choice.Migrate {
		moved = slices.DeleteFunc(c.busEntries(edits), func(e busEntry) bool { return !isInOurPlace(e, edits) && in.isUsersOwn(e) })
		if len(in.inTheWay(c, edits)) > 0 {
			taken, err := in.setAside(c, edits, book[key].Aside)
			if err != nil {
				return nil, err
			}
			book[key] = record{Aside: taken}
		}
	}
	if parts, err = c.apply(edits, choice, report); err != nil {
		return nil, err
	}
	if taken := book[key].Aside; taken != nil && slices.Contains(choice.Remove, harness.Server) {
		delete(book, key)
		if !c.existed {
			return parts, nil
		}
		if err := taken.putBack(c); err != nil {
			return nil, err
		}
		moved, verb = taken.Entries, "put back its %s in %s"
	}
	for _, e := range moved {
		report.Bus = append(report.Bus, fmt.Sprintf(verb, e, c.Path))
		if !slices.Contains(parts, e.Part) {
			parts = append(parts, e.Part)
		}
	}
	return parts, nil
}

// isInOurPlace reports whether our MCP entry will replace this one, as it would any other.
func isInOurPlace(e busEntry, edits []harness.Edit) bool {
	return slices.ContainsFunc(edits, func(edit harness.Edit) bool {
		return edit.Part == harness.Server && !edit.Unwanted && slices.Equal(edit.Path, e.Path)
	})
}

// isUsersOwn spares a second server of ours that the user keeps under a name of their choice.
func (in Installer) isUsersOwn(e busEntry) bool {
	return e.Part == harness.Server && e.Path[1] != harness.ServerName && in.runsUs(e)
}

func (in Installer) inTheWay(c *config, edits []harness.Edit) []busEntry {
	return slices.DeleteFunc(c.busEntries(edits), func(e busEntry) bool { return isInOurPlace(e, edits) || in.isUsersOwn(e) })
}

// setAside takes the entries out. What it returns describes the file as
// uninstall would leave it, since we may be installed already, or have migrated before.
func (in Installer) setAside(c *config, edits []harness.Edit, earlier *aside) (*aside, error) {
	bare := *c
	bare.doc, _ = splice.Parse(c.format, c.doc.Bytes()) // it has been parsed once
	bare.record.Before, bare.record.Added = maps.Clone(c.record.Before), slices.Clone(c.record.Added)
	_, err := bare.apply(edits, &Choice{Remove: harness.AllParts()}, &Report{})
	if earlier != nil {
		err = errors.Join(err, earlier.putBack(&bare))
	}
	taken := &aside{Original: string(bare.doc.Bytes()), Entries: in.inTheWay(&bare, edits)}
	err = errors.Join(err, bare.takeOut(taken.Entries), c.takeOut(in.inTheWay(c, edits)))
	taken.Without = digest(bare.doc.Bytes())
	return taken, err
}

func (c *config) takeOut(entries []busEntry) (err error) {
	for _, e := range entries {
		if e.isPlugin() {
			err = errors.Join(err, c.doc.Set(e.at, "false"))
		} else {
			err = errors.Join(err, c.doc.Delete(e.at))
		}
	}
	return err
}

// putBack gives a file its original bytes or, if the user has edited it since, the entries.
func (a *aside) putBack(c *config) (err error) {
	if digest(c.doc.Bytes()) == a.Without {
		c.doc, err = splice.Parse(c.format, []byte(a.Original))
		return err
	}
	for _, e := range slices.Backward(a.Entries) {
		now := c.doc.Get(e.Path)
		switch {
		case e.InList && !slices.ContainsFunc(now.Array(), func(has gjson.Result) bool { return equal(has, gjson.Parse(e.Value)) }):
			err = errors.Join(err, c.doc.Append(e.Path, e.Value))
		case !e.InList && now.Exists() == e.isPlugin(): // a plugin that has been removed stays so
			err = errors.Join(err, c.doc.Set(e.Path, e.Value))
		}
	}
	return err
}
