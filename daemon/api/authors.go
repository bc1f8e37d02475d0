package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// An Author is the id of whoever made a change: the person, an agent or a subagent. If
// several calls were open it is all of their ids, in order and with commas between them.
type Author string

// ThePerson is the author of what changes between tool calls.
const ThePerson Author = "1"

// AnyOf is the author of a change that any of these may have made.
func AnyOf(authors ...Author) Author {
	var ids []string
	for _, a := range authors {
		for _, one := range a.Each() {
			ids = append(ids, string(one))
		}
	}
	slices.Sort(ids)
	return Author(strings.Join(slices.Compact(ids), ","))
}

// Each lists those who it may be.
func (a Author) Each() (each []Author) {
	for id := range strings.FieldsFuncSeq(string(a), func(r rune) bool { return r == ',' }) {
		each = append(each, Author(id))
	}
	return each
}

// Certain reports whether it is only one.
func (a Author) Certain() bool { return !strings.Contains(string(a), ",") }

// Meets reports whether the two may be the same.
func (a Author) Meets(b Author) bool {
	return slices.ContainsFunc(a.Each(), func(one Author) bool { return slices.Contains(b.Each(), one) })
}

// Heirs has, for each author whose work has passed to another, that other.
// A subagent's passes to its parent when it ends.
type Heirs map[Author]Author

// Of returns whose an author's work is now.
func (h Heirs) Of(a Author) Author {
	if len(h) == 0 {
		return a
	}
	each := a.Each()
	for i, one := range each {
		each[i] = cmp.Or(h[one], one)
	}
	return AnyOf(each...)
}

// AuthorInfo describes one author.
type AuthorInfo struct {
	Name string `json:"name"`
	// Live is true for an agent or subagent that is running.
	Live bool `json:"live,omitzero"`
	// Parent is set for a subagent.
	Parent Author `json:"parent,omitzero"`
}

// Authors describes some authors, by their ids.
type Authors map[Author]AuthorInfo

// Names lists those who an author may be.
func (all Authors) Names(a Author) (names []string) {
	for _, one := range a.Each() {
		names = append(names, all[one].Name)
	}
	return names
}

// A Standing is how one author's work is protected from another author.
type Standing int

const (
	// Own work is not protected at all.
	Own Standing = iota
	// Draft is the person's, an ended agent's, a subagent's parent's, or perhaps the actor's
	// own. It may be edited and committed, but is lost if the file is reverted or deleted.
	Draft
	// LiveWork is lost by any change that removes or rewrites it.
	LiveWork
)

// Standing says how an owner's lines are protected from an actor.
func (all Authors) Standing(owner, actor Author) Standing {
	// The person may do as they like, and so whatever may be their doing takes nothing of theirs.
	agents := AnyOf(slices.DeleteFunc(actor.Each(), func(one Author) bool { return one == ThePerson })...)
	switch {
	case agents == "" || (owner == agents && owner.Certain()) || (owner == ThePerson && agents != actor):
		return Own
	case owner.Meets(actor) && !owner.Certain(), owner == all[actor].Parent:
		return Draft
	case slices.ContainsFunc(owner.Each(), func(one Author) bool { return all[one].Live }):
		return LiveWork
	}
	return Draft
}

// A LineKind says how a line of a file stands to the committed version.
type LineKind byte

const (
	Kept    LineKind = '='
	Added   LineKind = '+'
	Removed LineKind = '-'
)

// A Run is some lines in a row, of one kind and author. Those that are [Kept] have none.
type Run struct {
	Kind  LineKind
	Lines int
	By    Author
}

// Marks say who wrote which lines. They are the runs of a diff against
// the committed version, written as in "=12 -1:5 +3:5 =40 +1:3,7".
type Marks string

// MarksOf writes runs down.
func MarksOf(runs []Run) Marks {
	words := make([]string, len(runs))
	for i, r := range runs {
		words[i] = strings.TrimSuffix(string(r.Kind)+strconv.Itoa(r.Lines)+":"+string(r.By), ":")
	}
	return Marks(strings.Join(words, " "))
}

// Runs reads them back.
func (m Marks) Runs() (runs []Run) {
	for word := range strings.FieldsSeq(string(m)) {
		count, by, _ := strings.Cut(word[1:], ":")
		lines, _ := strconv.Atoi(count) // marks that do not fit their file are found out later
		runs = append(runs, Run{LineKind(word[0]), lines, Author(by)})
	}
	return runs
}

// A Share counts one author's uncommitted lines in a file.
type Share struct {
	Owner   Author `json:"owner"`
	Added   int    `json:"added,omitzero"`
	Removed int    `json:"removed,omitzero"`
}

// Shares adds up runs by their authors, in the order in which those first appear.
func Shares(runs []Run, heirs Heirs) (shares []Share) {
	for _, r := range runs {
		if r.Kind == Kept {
			continue
		}
		owner := heirs.Of(r.By)
		i := slices.IndexFunc(shares, func(s Share) bool { return s.Owner == owner })
		if i < 0 {
			i, shares = len(shares), append(shares, Share{Owner: owner})
		}
		if r.Kind == Added {
			shares[i].Added += r.Lines
		} else {
			shares[i].Removed += r.Lines
		}
	}
	return shares
}
