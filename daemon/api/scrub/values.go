package scrub

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file judges what a value looks like, whatever it is given to.

type patterns struct{ placeholder, location, technical, expression, identifier, digest *regexp.Regexp }

var valuePatterns = sync.OnceValue(func() patterns {
	return patterns{
		placeholder: regexp.MustCompile(`^(?:\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+[A-Z][A-Za-z]*|\d|env:\w+)$|\$\{[^:]*(?:\}|$)|\$\(|\{\{|#\{|<%|` +
			`(?:<[\w .-]*>?|%\w+%|(?:[a-z]+[-_])?(?:\.\.\.|…)|[xX]{3,}|\[REDACTED\]?|\(hidden\)?|` +
			`(?:\{[\w.\[\]]*(?:![rs])?(?:\}|$)|%[+#.\d]*[a-z]|\\n|[^\pL\pN])*)$)`),
		location: regexp.MustCompile(`^(?:[a-z]+://|(?:~|\.\.?|\$\w+)/|/[a-z.][\w.-]*/|[A-Z]:\\|` +
			`[\w./-]+\.(?:go|py|[jt]sx?|rs|md|txt|json|ya?ml|toml|pem|key|env|sh)(?:[:#]|$))`),
		technical: regexp.MustCompile(`^(?:v?\d+(?:[.:-]\d+)+\S*|\d+-?[a-z]{1,10}|#[\dA-Fa-f]{1,6}|` +
			`(?i:sha|aes|rsa|hs|rs|es|base|utf|ed|x|oauth|argon|pbkdf|u?int|float|rfc)-?\d+[a-z]{0,3})$`),
		expression: regexp.MustCompile(`^[&*!(@$]*(?:\[\d*\]\*?)?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:\.?[(\[{<]|!\()?`),
		identifier: regexp.MustCompile(`^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$`),
		digest:     regexp.MustCompile(`^(?:sha\d+[:-].*|[0-9a-f]{7,31}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`),
	}
})

const (
	// keywords are values and types of programming languages.
	keywords vocabulary = " true false yes no on off nil null none undefined string str bytes int bool boolean number any text varchar" +
		" optional required secretstr new await func function lambda "
	// openings start a remark about a secret, and not the secret.
	openings vocabulary = " is are was were be must should can cannot may will not never always only same see ask use uses it its this that" +
		" these we you they he she if when to in for from with at as of and or but by per via which what empty missing invalid wrong" +
		" incorrect expired unset unknown unchanged unexpected set stored sent read changed rotated hidden redacted removed n/a tbd todo" +
		" ok done too still now also just flag option options please enter failed permission "
	joiners vocabulary = " the a an of for to in is are that with we you be and or it by from on as if not "
)

// standsIn reports whether a value only says where a secret would be, or is.
func standsIn(value string) bool {
	l := valuePatterns()
	return l.placeholder.MatchString(value) || keywords.has(strings.ToLower(value)) || l.location.MatchString(value) && !isRandom(value) ||
		l.identifier.MatchString(value) && rankOf(wordsOf(value)) > harmless && !strings.ContainsAny(value, digits)
}

const digits = "0123456789"

func isNumber(value string) bool { return strings.Trim(value, digits+"_.,-") == "" }

// isPlain reports whether a value is one word that a sentence could hold.
func isPlain(value string) bool {
	return len(value) < 16 && !strings.ContainsAny(value, digits+"!@#$%^&*+=_/\\<>[]{}()|~.:") && len(wordsOf(strings.ReplaceAll(value, "'", ""))) <= 1
}

// isOpaque reports whether a value is unlike any word: it mixes in digits or symbols.
func isOpaque(value string) bool {
	if len(value) < 6 || isNumber(value) || strings.ContainsAny(value, " \t") || valuePatterns().technical.MatchString(value) {
		return false
	}
	return strings.ContainsAny(value, digits+"@#$%^&+") || strings.Contains(value[:len(value)-1], "!") || isRandom(value)
}

// isRandom reports whether a value holds a long run that no words would make.
func isRandom(value string) bool {
	runs := strings.FieldsFunc(value, func(r rune) bool { return r > 'z' || !isLetter(byte(r)) && !isDigit(byte(r)) })
	return slices.ContainsFunc(runs, func(run string) bool {
		if len(run) < 12 {
			return false
		}
		words, numbers := wordsOf(run), 0
		for _, word := range words {
			if isDigit(word[0]) {
				numbers++
			}
		}
		return len(run) < 3*len(words) || numbers > 2 ||
			numbers > 1 && len(run) >= 16 && (strings.ToUpper(run) == run || strings.ToLower(run) == run)
	})
}

// isGenerated is the test for a value whose name says little.
func isGenerated(value string) bool {
	return len(value) >= 16 && isRandom(value) && !strings.ContainsAny(value, " (\\") &&
		!valuePatterns().digest.MatchString(value) && !valuePatterns().location.MatchString(value)
}

// isCode reports whether the word at the start of rest computes a value.
func isCode(word, rest string, r rank) bool {
	expression := valuePatterns().expression.FindString(rest)
	switch {
	case strings.IndexByte("{[(", rest[0]) >= 0 && !isOpaque(word):
		return true
	case expression == "":
		return false
	case strings.IndexByte("([{<", expression[len(expression)-1]) >= 0:
		// A password may hold a bracket too, but is no well-formed call.
		callee := expression[:len(expression)-1]
		opensArguments := len(rest) == len(expression) || strings.IndexByte("\"'`)]}\r\n", rest[len(expression)]) >= 0
		closed := isLower(callee[0]) && strings.ContainsAny(rest[len(word):min(len(rest), len(word)+1)], ")]")
		return opensArguments || closed && !isOpaque(callee) || strings.ContainsAny(callee, ".:") || !isOpaque(callee) && !isOpaque(word) ||
			r < password && !isRandom(callee)
	case strings.HasPrefix(word, "self.") || strings.HasPrefix(word, "this."):
		return true
	case len(expression) < len(word) || isRandom(word):
		return false
	}
	first, _, selects := strings.Cut(strings.NewReplacer("->", ".", "::", ".").Replace(word), ".")
	if selects {
		return r < password || rankOf(wordsOf(word[len(first):])) > harmless || len(first) <= 4 && !isOpaque(word)
	}
	return strings.IndexByte("&*[", word[0]) >= 0 && !isOpaque(word[1:])
}

// isProse reports whether some words are a remark, as in "password: ask the owner".
func isProse(phrase string, r rank) bool {
	words := strings.Fields(strings.ToLower(phrase))
	if len(words) == 0 || openings.has(words[0]) || keywords.has(words[0]) {
		return true
	}
	if r == passphrase || len(words) == 1 {
		return joiners.has(words[0]) && (len(words) < 4 || slices.Contains(words, "passphrase"))
	}
	var joining []string
	for _, word := range words {
		if (joiners.has(word) || word == "password") && !slices.Contains(joining, word) {
			joining = append(joining, word)
		}
	}
	return len(joining) > 1 || joiners.has(words[0]) && len(words) < 4
}

// isSecret judges a value that is plainly given to a name, and has no syntax left around it.
func isSecret(value string, r rank) bool {
	switch {
	case standsIn(value):
		return false
	case r >= password:
		return true
	case r == credential:
		return len(value) >= 8 || isOpaque(value)
	case r == vague:
		return isOpaque(value) && (len(value) >= 8 || !valuePatterns().digest.MatchString(value)) || len(value) >= 16 && len(wordsOf(value)) == 1
	}
	return r == doubtful && isGenerated(value)
}

// quotedAt reads a string literal. One that is not closed runs to the end of its line.
func quotedAt(text string) (start, end int, ok bool) {
	if len(text) > 1 && strings.IndexByte("bfruN@", text[0]) >= 0 {
		start = 1
	}
	for _, pair := range [][2]string{
		{`"""`, `"""`}, {`'''`, `'''`}, {`\"`, `\"`}, {`"`, `"`}, {`'`, `'`}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"&quot;", "&quot;"},
	} {
		if !strings.HasPrefix(text[start:], pair[0]) {
			continue
		}
		start += len(pair[0])
		manyLines := pair[0] == `"""` || pair[0] == `'''`
		for end = start; end < len(text) && (manyLines || text[end] != '\n'); end++ {
			switch {
			case pair[0] == `'` && end > start && strings.HasPrefix(text[end:], `''`): // SQL's escape
				end++
			case strings.HasPrefix(text[end:], pair[1]):
				return start, end, true
			case text[end] == '\\' && end+1 < len(text):
				end++
			}
		}
		return start, end, true
	}
	return 0, 0, false
}

// wordAt reads a value that has no quotes, less the punctuation that follows it.
func wordAt(text, stops string) string {
	if end := strings.IndexAny(text, " \t\r\n`"+stops); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, `,;.:)]}"'\*`)
}

// phraseAt reads words up to the end of their line or clause, or to the next setting.
func phraseAt(text string) string {
	end := 0
	for {
		word := wordAt(text[end:], "")
		end += len(word)
		if word == "" || !strings.HasPrefix(text[end:], " ") {
			return strings.TrimRight(text[:end], " ")
		}
		next := wordAt(text[end+1:], "")
		if next == "" || strings.IndexByte("#(|-<>/\"'", next[0]) >= 0 || next == "&&" || next == "—" || strings.Contains(next, "=") ||
			strings.HasPrefix(text[end+1+len(next):], ":") {
			return text[:end]
		}
		end++
	}
}
