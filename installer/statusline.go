package installer

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// wrap puts our command in the place of the user's own, with theirs inside it.
func (c *config) wrap(edit harness.Edit) (err error) {
	command := c.doc.Get(edit.Path)
	if command.Exists() && command.Type != gjson.String {
		return fmt.Errorf("%s should be a string; correct it and run this again", splice.Path(edit.Path))
	}
	theirs, ours := harness.UnwrapStatusLine(command.Str)
	want := harness.JSON(edit.Wrap(theirs))
	if ours {
		return c.merge(edit.Path, gjson.Parse(want), "")
	}
	if harness.RunsStatusLine(theirs) {
		return nil // the user has wired it up by hand
	}
	for _, key := range besideKeys(edit) {
		if at := sibling(edit.Path, key); theirs == "" && !c.doc.Get(at).Exists() {
			err = errors.Join(err, c.replace(at, gjson.Get(edit.Beside, key).Raw))
		}
	}
	return errors.Join(err, c.replace(edit.Path, want))
}

func (c *config) unwrap(edit harness.Edit) error {
	theirs, _ := harness.UnwrapStatusLine(c.doc.Get(edit.Path).Str)
	err := c.putBack(edit.Path)
	// The user may have edited their command inside ours.
	if c.doc.Get(edit.Path).Str != theirs {
		return errors.Join(err, c.doc.Set(edit.Path, harness.JSON(theirs)))
	}
	for _, key := range besideKeys(edit) {
		at := sibling(edit.Path, key)
		if _, added := c.record.Before[at.String()]; added && theirs == "" && equal(c.doc.Get(at), gjson.Get(edit.Beside, key)) {
			err = errors.Join(err, c.putBack(at))
		}
	}
	return err
}

func besideKeys(edit harness.Edit) (keys []string) {
	for _, key := range gjson.Get(edit.Beside, "@keys").Array() {
		if key.Str != "" {
			keys = append(keys, key.Str)
		}
	}
	return keys
}

// adoptWrapped works out from our command what stood in its place.
func (c *config) adoptWrapped(edit harness.Edit) {
	if theirs, _ := harness.UnwrapStatusLine(c.doc.Get(edit.Path).Str); theirs != "" {
		c.record.note(before{Path: edit.Path, Source: new(harness.JSON(theirs))})
		return
	}
	for _, key := range besideKeys(edit) {
		c.record.note(before{Path: sibling(edit.Path, key)})
	}
}

func sibling(path splice.Path, key string) splice.Path { return below(path[:len(path)-1], key) }
