// Package pattern decides whether some path could match two claimed paths,
// without looking at any file. It imports only daemon/api and plaintext.
//
// In a glob, * and ? stay within one step, ** alone in a step is any number of
// steps, [a-z] and [!a-z] are classes, and {a,b} is a choice. Brackets and
// braces also match themselves, and nothing is escaped.
package pattern

import (
	"path"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

// A Pattern is a compiled path.
type Pattern struct {
	// choices are its brace expansions, each a list of steps.
	choices [][]step
	// file is set for a plain file, which may yet turn out to be a directory.
	file   string
	prefix string
	// folding has been applied to all of the above.
	folding plaintext.Folding
}

// A step is the part of a pattern between two slashes.
type step struct {
	// anyDepth is **.
	anyDepth bool
	// head and tail are the text that every match starts and ends with. With no
	// wildcard or class, both are the whole step.
	head, tail string
	// forms are otherwise its readings: with classes, and with brackets as text.
	forms [][]atom
	text  string
}

// mostWildcards keeps one claim from slowing down everyone who is compared with it.
const mostWildcards = 2048

// Compile checks a path and prepares it for [Matcher.Overlap].
func Compile(p api.Path) (Pattern, error) {
	exact, err := compile(p)
	return exact.folded(p.Folding), err
}

func compile(p api.Path) (Pattern, error) {
	switch {
	case len(p.Path) > api.MaxPattern:
		return Pattern{}, api.Errorf(api.LimitExceeded, "the path %.60q… is over the limit of 1 KiB; use a directory or a shorter glob", p.Path)
	case p.Path != path.Clean(p.Path) || path.IsAbs(p.Path) || strings.HasPrefix(p.Path+"/", "../") || strings.Contains(p.Path, "\x00"):
		return Pattern{}, api.Errorf(api.InvalidArgument, "%q is not a plain path inside the checkout", p.Path)
	case p.Kind == api.FilePath:
		return File(p.Path), nil
	case p.Kind == api.DirectoryPath:
		return Pattern{choices: [][]step{append(literalSteps(p.Path), step{anyDepth: true})}, prefix: prefixOf(p.Path)}, nil
	case p.Kind != api.GlobPath:
		return Pattern{}, api.Errorf(api.InvalidArgument, "%q is no kind of path", p.Kind)
	}

	texts, ok := expand(p.Path)
	if !ok {
		return Pattern{}, api.Errorf(api.LimitExceeded, "the braces in %.60q give more than %d patterns; use a wildcard", p.Path, api.MaxExpansions)
	}
	if texts[0] != p.Path {
		texts = append(texts, p.Path)
	}
	fixed := p.Path + "/"
	if wild := strings.IndexAny(p.Path, "*?[{"); wild >= 0 {
		fixed = p.Path[:strings.LastIndexByte(p.Path[:wild], '/')+1]
	}
	compiled, wildcards := Pattern{prefix: fixed}, 0
	for _, text := range texts {
		if strings.Contains("/"+text+"/", "/../") {
			return Pattern{}, api.Errorf(api.InvalidArgument, "%q has a .. step, which could leave the checkout; write the paths out", p.Path)
		}
		wildcards += strings.Count(text, "*") + strings.Count(text, "?") + strings.Count(text, "[")
		if wildcards > mostWildcards {
			return Pattern{}, api.Errorf(api.LimitExceeded,
				"%.60q has over %d wildcards once its braces are multiplied out; simplify it", p.Path, mostWildcards)
		}
		var steps []step
		for name := range strings.SplitSeq(text, "/") {
			if name != "" && name != "." {
				steps = append(steps, compileStep(name))
			}
		}
		compiled.choices = append(compiled.choices, steps)
	}
	return compiled, nil
}

// File is the pattern of one file, whatever its name holds.
func File(name string) Pattern {
	return Pattern{choices: [][]step{literalSteps(name)}, file: name, prefix: prefixOf(name)}
}

// Prefix is the directory, with a final slash, that every match lies in or is. Two patterns
// can overlap only if one's prefix starts the other's. It is folded, so that this holds on any volume.
func (p Pattern) Prefix() string { return plaintext.CaseAndForm.Key(p.prefix) }

// folded returns the pattern as a volume reads it.
func (p Pattern) folded(f plaintext.Folding) Pattern {
	if f == plaintext.Exact || f == p.folding {
		return p
	}
	next := Pattern{file: f.Key(p.file), prefix: f.Key(p.prefix), folding: f}
	for _, steps := range p.choices {
		steps = slices.Clone(steps)
		for i, s := range steps {
			if s.forms != nil {
				steps[i] = compileStep(f.Key(s.text))
			} else {
				steps[i].head, steps[i].tail = f.Key(s.head), f.Key(s.tail)
			}
		}
		next.choices = append(next.choices, steps)
	}
	return next
}

func prefixOf(literal string) string {
	if literal == "." {
		return ""
	}
	return literal + "/"
}

func literalSteps(literal string) (steps []step) {
	for name := range strings.SplitSeq(literal, "/") {
		if name != "." {
			steps = append(steps, step{head: name, tail: name})
		}
	}
	return steps
}

func compileStep(name string) step {
	wild := strings.IndexAny(name, "*?[")
	switch {
	case name == "**":
		return step{anyDepth: true}
	case wild < 0:
		return step{head: name, tail: name}
	}
	s := step{text: name, head: name[:wild], tail: name[strings.LastIndexAny(name, "*?[]")+1:], forms: [][]atom{atomsOf(name, false)}}
	if strings.Contains(name, "[") {
		s.forms = append(s.forms, atomsOf(name, true))
	}
	return s
}

// expand multiplies out the braces that hold a comma, or reports that there are too many.
func expand(text string) (texts []string, ok bool) {
	pending := []string{text}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		cuts := firstChoice(next)
		if cuts == nil {
			texts = append(texts, next)
		}
		for i := 1; i < len(cuts); i++ {
			pending = append(pending, next[:cuts[0]]+next[cuts[i-1]+1:cuts[i]]+next[cuts[len(cuts)-1]+1:])
		}
		if len(texts)+len(pending) > api.MaxExpansions {
			return nil, false
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts), true
}

// firstChoice returns the places of the opening brace, the commas and the
// closing brace of the leftmost choice, or nil.
func firstChoice(text string) (first []int) {
	var open [][]int
	for i, r := range text {
		top := len(open) - 1
		switch {
		case r == '{':
			open = append(open, []int{i})
		case r == ',' && top >= 0:
			open[top] = append(open[top], i)
		case r == '}' && top >= 0:
			if cuts := append(open[top], i); len(cuts) > 2 && (first == nil || cuts[0] < first[0]) { //nolint:gocritic // open[top] is dropped next
				first = cuts
			}
			open = open[:top]
		}
	}
	return first
}

// Under returns the pattern as it reads from a checkout that holds this one in directory.
func (p Pattern) Under(folder string) Pattern {
	folder = p.folding.Key(folder)
	moved := Pattern{prefix: folder + "/" + p.prefix, folding: p.folding}
	if p.file != "" {
		moved.file = folder + "/" + p.file
	}
	for _, steps := range p.choices {
		moved.choices = append(moved.choices, append(literalSteps(folder), steps...))
	}
	return moved
}
