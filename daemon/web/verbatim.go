package web

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// Agents paste diffs, logs and paths with no fence round them. This file tells where Markdown would hide some of that.

type textPatterns struct{ code, pasted, plainMarks, stray, numbered, item, indented, word *regexp.Regexp }

var patterns = sync.OnceValue(func() textPatterns {
	return textPatterns{
		code: regexp.MustCompile("(?ms)^[ \t]*```.*?(^[ \t]*```|\\z)|`[^`\n]+`"),
		// A diff, a log or a trace, aligned columns, a shell's comment or prompt, an escape, or an entity.
		pasted: regexp.MustCompile(`(?m)^(diff --git |@@ |--- \S|\+|\[?\d{4}-\d\d-\d\d[T ]\d\d:|\[?\d\d:\d\d:\d\d|\s+at \S+|\t|Traceback |#!|\$ |> \S+@\d)` +
			`|^(-\t|< |>>>|<<<|===|#+ \p{Ll})|:\n[ \t]+\S` +
			`|^[^|\n]*[^\s|] {3,}[^\s|]|\\[[:punct:]\n]|&#?\w+;`),
		plainMarks: regexp.MustCompile(`(?m)^\s*\* |[\pL\pN]_+[\pL\pN]|~~[^~\n]+~~|` +
			`(^|[\s(|])(\*\*[^\s*/.][^*\n]*\*\*|\*\pL+\*|_\pL[^_/\n]* [^_/\n]*_)[.,:;!?)]*(\s|$)`),
		stray:    regexp.MustCompile(`[*_~]`),
		numbered: regexp.MustCompile(`(?m)^(\d+)[.)] `),
		item:     regexp.MustCompile(`(?m)^(\d+[.)]|[-*]) `),
		indented: regexp.MustCompile(`(?m)^ +\S`),
		word:     regexp.MustCompile(`[\pL\pN]+`),
	}
})

func proseOf(text string) string { return patterns().code.ReplaceAllString(text, "code") }

// isPasted reports whether prose is really some program's output.
func isPasted(prose string) bool {
	last := 0
	for _, item := range patterns().numbered.FindAllStringSubmatch(prose, -1) {
		number, _ := strconv.Atoi(item[1])
		if last != 0 && number != 1 && number != last+1 {
			return true // a list would number it afresh
		}
		last = number
	}
	return patterns().pasted.MatchString(prose) || (patterns().indented.MatchString(prose) && !patterns().item.MatchString(prose))
}

// hasStrayMarks reports whether some star, underscore or tilde is not plainly meant as emphasis.
func hasStrayMarks(prose string) bool {
	for range 2 { // neighbours share the space between them
		prose = patterns().plainMarks.ReplaceAllString(prose, " ")
	}
	return patterns().stray.MatchString(prose)
}

// losesWords reports whether the page lacks a word of the text, such as one in a table's surplus cell.
func losesWords(text, page string) bool {
	shown := map[string]bool{}
	for _, word := range patterns().word.FindAllString(html.UnescapeString(page), -1) {
		shown[word] = true
	}
	marks := regexp.MustCompile(`(?m)^[\s>]*(\d+[.)]|[-*] \[[xX]\]) `)
	return slices.ContainsFunc(patterns().word.FindAllString(marks.ReplaceAllString(text, ""), -1), func(word string) bool { return !shown[word] })
}
