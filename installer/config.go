package installer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// A config is one of the user's files, being edited in memory.
type config struct {
	harness.File
	format   splice.Format
	doc      *splice.Document
	original []byte
	existed  bool
	record   record
	// remembered is false if the journal has nothing on this file.
	remembered bool
}

func openConfig(file harness.File, known record, edits []harness.Edit) (*config, error) {
	data, err := os.ReadFile(file.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c := &config{File: file, format: splice.JSON, original: data, existed: err == nil}
	if filepath.Ext(file.Path) == ".toml" {
		c.format = splice.TOML
	}
	if c.doc, err = splice.Parse(c.format, data); err != nil {
		return nil, fmt.Errorf("%w; correct it and run this again", err)
	}
	// If our entries have gone, what we knew of the file no longer holds.
	c.record = known
	c.remembered = known.Before != nil && c.holdsOurs(edits)
	if !c.remembered {
		c.record = record{Before: map[string]before{}}
	}
	return c, nil
}

// save writes the file if it has changed.
func (c *config) save() error {
	if bytes.Equal(c.original, c.doc.Bytes()) {
		return nil
	}
	return replaceFile(c.Path, c.doc.Bytes())
}

// apply makes the edits that the choice asks for, and lists the parts that changed.
func (c *config) apply(edits []harness.Edit, choice *Choice, report *Report) (changed []harness.Part, err error) {
	stale := c.staleEdits(edits)
	edits = slices.Concat(edits, stale)
	if len(choice.Remove) > 0 {
		slices.Reverse(edits)
	}
	for _, edit := range edits {
		was := c.doc.Bytes()
		switch {
		case slices.Contains(choice.Remove, edit.Part):
			err = c.remove(edit)
		case edit.Unwanted || slices.ContainsFunc(stale, plainOf(edit).is):
			if slices.Contains(choice.Add, edit.Part) {
				err = c.remove(edit)
			}
		case len(choice.Remove) > 0:
		case c.isForeign(edit) && !choice.Replace && (!choice.Migrate || !isBusServer(c.doc.Get(edit.Path))):
			if slices.Contains(choice.Add, edit.Part) {
				choice.withhold(harness.Approval)
				problem := fmt.Sprintf("%s in %s is not our entry and was left; --replace-%s overwrites it", splice.Path(edit.Path), c.Path, report.Harness)
				if isBusServer(c.doc.Get(edit.Path)) {
					problem += ", and --migrate also brings over the session bus's mail"
				}
				report.Problems = append(report.Problems, problem)
			}
		case slices.Contains(choice.Add, edit.Part) || (!choice.Alone && c.has(edit)):
			err = c.add(edit)
		}
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(was, c.doc.Bytes()) && !slices.Contains(changed, edit.Part) {
			changed = append(changed, edit.Part)
		}
	}
	if len(changed) > 0 {
		err = c.tidy()
	}
	return changed, err
}

func (c *config) add(edit harness.Edit) error {
	if edit.Wrap != nil {
		return c.wrap(edit)
	}
	value, found := gjson.Parse(edit.Value), c.find(edit)
	if !isMarked(edit) {
		if len(found) > 0 || (!edit.InList && c.doc.Get(edit.Path).Exists()) {
			return nil // it is there already, or the user has chosen otherwise
		}
		c.noteAdded(edit)
	}
	switch {
	case len(found) > 0 && found[0].inGroup:
		return c.merge(found[0].path, value.Get(edit.Handlers+".0"), "")
	case len(found) > 0:
		return c.merge(found[0].path, value, edit.Handlers)
	case edit.InList:
		c.noteContainers(edit.Path)
		return c.doc.Append(edit.Path, edit.Value)
	}
	return c.replace(edit.Path, edit.Value)
}

// replace sets a value, remembering the one that it displaces.
func (c *config) replace(path splice.Path, value string) error {
	c.noteContainers(path[:len(path)-1])
	c.noteValue(path)
	return c.doc.Set(path, value)
}

// merge brings our own entry up to date, and keeps whatever the user added to it.
func (c *config) merge(path splice.Path, want gjson.Result, handlers string) (err error) {
	have := c.doc.Get(path)
	switch {
	case equal(have, want), extends(have, want):
		return nil
	case !want.IsObject() || !have.IsObject():
		return c.doc.Set(path, want.Raw)
	}
	want.ForEach(func(key, value gjson.Result) bool {
		if key.Str == handlers {
			err = c.merge(below(path, handlers, "0"), value.Get("0"), "")
		} else {
			err = c.merge(below(path, key.Str), value, "")
		}
		return err == nil
	})
	return err
}

func (c *config) remove(edit harness.Edit) (err error) {
	if !c.has(edit) {
		return nil
	}
	c.record.Added = slices.DeleteFunc(c.record.Added, func(p plain) bool { return p.is(edit) })
	if edit.Wrap != nil {
		return c.unwrap(edit)
	}
	for _, found := range c.find(edit) {
		err = errors.Join(err, c.putBack(found.path))
	}
	return err
}

func equal(a, b gjson.Result) bool { return a.Exists() && reflect.DeepEqual(a.Value(), b.Value()) }

// extends reports whether have is a list that holds every element of the list want.
func extends(have, want gjson.Result) bool {
	return have.IsArray() && want.IsArray() && !slices.ContainsFunc(want.Array(), func(wanted gjson.Result) bool {
		return !slices.ContainsFunc(have.Array(), func(element gjson.Result) bool { return equal(element, wanted) })
	})
}

func below(path splice.Path, steps ...string) splice.Path { return slices.Concat(path, steps) }
