package scrub

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file finds the values that are given to a secret's name.

// window bounds how far from a name we look before deciding. Only a secret is read
// further, and it is then skipped, which keeps the time linear.
const window = 256

func head(text string) string { return text[:min(len(text), window)] }

// links are what may stand between a name and its value.
type links struct{ field, element, assignment, argument, call, mention, scheme *regexp.Regexp }

var link = sync.OnceValue(func() links {
	const (
		closed    = "^[\\\\\"'`*\\]”]*(?:&quot;)?"
		qualifier = "(?: (?:for|of|on)(?: [\\w.@'`/-]+){1,4}?| \\([^()\\n]{1,30}\\))?\\**"
		verbs     = `(?: (?:is|was|now|set|changed|reset|to|been|has|be|will|still|[-–—]))+`
		typed     = `(?:(?::[ \t]*| )(?:&(?:'static )?)?(?:\[\]byte|(?i:str|string|bytes|text|any|final|secretstr|optional)(?:\[\w+\]|\?)?) *=|\[\d*\] *=)`
	)
	return links{
		// Kubernetes, XML, Terraform and some commands give the name and the value a field each.
		field: regexp.MustCompile(closed + `(?:</\w+>|,| \{)?\s*(?:(?:\\?["'])?(?:\w*[Vv]alue|default)(?:\\?["'])? *[:=] *|` +
			`--(?:value|body|secret-string)[ =]|<(?:value|string)>)`),
		element: regexp.MustCompile(`^["']?(?: [\w:]+="[^"]*")*>(?:\r?\n\s*)?(?:<!\[CDATA\[)?`),
		assignment: regexp.MustCompile(closed + qualifier + `(?: is)?[ \t]*(` + typed +
			`|[=!]==?|:=|=>|\?=|\|\|=?|\?\?|<-|->|→|%3[Dd]|[:=：])(?:\*\*|__)?[ \t]*`),
		argument: regexp.MustCompile(`^(?:\\?["'])?\)?,\s*`),
		call:     regexp.MustCompile(`^(?: ?= ?)?\(\s*(?:(?:"[^"\n]*"|'[^'\n]*'|\w+),\s*)?`),
		mention:  regexp.MustCompile(closed + `(?:` + qualifier + `(` + verbs + `):?)?(?:[ \t]*\|[ \t]*|[ \t]+)(?:\*\*)?`),
		scheme:   regexp.MustCompile(`^(?i:bearer|basic|token|bot|apikey|digest|negotiate|ntlm) +`),
	}
})

// A label is a secret's name where it stands in a text.
type label struct {
	name string
	rank rank
	// before is its line up to the name.
	before string
}

func byName(text string) (spans []span) {
	for at := 0; at < len(text); {
		end := at + nameLength(text[at:])
		if end == at {
			at++
			continue
		}
		name := strings.TrimRight(text[at:end], ".-")
		if len(name) <= window && mayTell(name) {
			l, from := labelAt(text[max(0, at-window):at], name), at+len(name)
			if start, stop := l.value(text[from:]); stop > start {
				spans, end = append(spans, span{from + start, from + stop, l.rank.kind()}), max(end, from+stop)
			}
		}
		at = end
	}
	return spans
}

func nameLength(text string) int {
	for i := range len(text) {
		c := text[i]
		if !isLetter(c) && !isDigit(c) && c != '_' && c != '-' && (c != '.' || i == 0) && !strings.HasPrefix(text[i:], `\_`) {
			return i
		}
	}
	return len(text)
}

func labelAt(before, name string) label {
	before = before[strings.LastIndexByte(before, '\n')+1:]
	if strings.HasSuffix(before, `\`) && strings.IndexByte("nrt", name[0]) >= 0 { // an escaped line break
		before, name = "", name[1:]
	}
	l, words := label{name: name, before: before}, wordsOf(name)
	// "API key" is one name, but in "the token" and "tests pass" the first word adds nothing.
	previous := l.previousWord()
	if len(words) == 1 && (secretKeys.has(previous) && words[0] != "pass" || ordinaryKeys.has(previous) && words[0] == "key" ||
		words[0] == "phrase") {
		words = []string{previous, words[0]}
	}
	switch l.rank = rankOf(words); {
	case strings.HasSuffix(before, "/") && strings.ToUpper(name) != name, name == "PASS" && strings.HasSuffix(before, "--- "):
		l.rank = min(l.rank, doubtful) // a file, or a test's result
	case len(words) == 1 && vocabulary(" reset forgot change invalid wrong :param :type @param ").has(previous):
		l.rank = min(l.rank, vague)
	case l.inQuery() && l.rank > harmless && words[len(words)-1] == "key":
		l.rank = credential
	}
	return l
}

func (l label) previousWord() string {
	before, spaced := strings.CutSuffix(l.before, " ")
	if !spaced {
		return ""
	}
	return strings.ToLower(before[strings.LastIndexAny(before, " \t*`\"'(|#")+1:])
}

func (l label) inQuery() bool {
	return strings.HasSuffix(l.before, "?") || strings.HasSuffix(l.before, "&amp;") ||
		strings.HasSuffix(l.before, "&") && !strings.HasSuffix(l.before, " &")
}

func (l label) isVariable() bool { return strings.ToUpper(l.name) == l.name }
func (l label) startsLine() bool { return strings.Trim(l.before, " \t>-*#`\"'") == "" }

// value finds the secret in what follows the name. If there is none, it is empty.
func (l label) value(rest string) (start, end int) {
	if l.rank == harmless {
		return 0, 0
	}
	links, near := link(), head(rest)
	for _, form := range []struct {
		link *regexp.Regexp
		read func(between []string, rest string) (start, end int)
	}{
		{links.field, l.field}, {links.element, l.element}, {links.call, l.called}, {links.assignment, l.assigned},
		{links.argument, l.argument}, {links.mention, l.mentioned},
	} {
		if found := form.link.FindStringSubmatch(near); found != nil {
			start, end = form.read(found, rest[len(found[0]):])
			if end > start {
				return len(found[0]) + start, len(found[0]) + end
			}
		}
	}
	if l.startsLine() && !strings.ContainsAny(l.name, "_.") { // a heading
		return l.fenced(rest)
	}
	return 0, 0
}

// literal reads a value in quotes. It reports whether there is one, secret or not.
func (l label) literal(rest string, r rank) (start, end int, quoted bool) {
	near := head(rest)
	start, end, quoted = quotedAt(near)
	if !quoted {
		return 0, 0, false
	}
	skip := len(link().scheme.FindString(near[start:end]))
	if skip > 0 {
		r = max(r, credential)
	}
	value := strings.TrimSpace(near[start+skip : end])
	// In print("Password: " + typed), the quote ends a string and starts none.
	closes := strings.IndexByte(" ,)", near[min(start, len(near)-1)]) >= 0 && strings.Count(l.before, near[start-1:start])%2 == 1
	if closes || !isSecret(value, r) || r < password && strings.Contains(value, " ") && isProse(value, r) ||
		l.isRepeatedBy(value) {
		return 0, 0, true
	}
	_, end, _ = quotedAt(rest)
	return start + skip, end, true
}

// isRepeatedBy reports whether a value only spells the name, as a constant's does. But "password" is a common password.
func (l label) isRepeatedBy(value string) bool {
	words := wordsOf(value)
	return slices.Equal(words, wordsOf(l.name)) && (l.rank < password || len(words) > 1)
}

func (l label) field(between []string, rest string) (start, end int) {
	if strings.HasSuffix(between[0], ">") {
		return l.content(rest)
	}
	return l.assigned([]string{between[0], ":"}, rest)
}

func (l label) element(_ []string, rest string) (start, end int) {
	if open := strings.LastIndexByte(l.before, '<'); open < 0 || strings.ContainsAny(l.before[open:], "/>") {
		return 0, 0
	}
	return l.content(rest)
}

// content reads an element's text.
func (l label) content(rest string) (start, end int) {
	end = strings.IndexByte(rest, '<') // the next element's name comes after this, so nothing is read twice
	if end < 0 || !strings.HasPrefix(rest[end:], "</") || rest[0] == ' ' {
		return 0, 0
	}
	value := strings.TrimSuffix(strings.TrimRight(rest[:end], " \t\r\n"), "]]>")
	if !isSecret(head(value), l.rank) {
		return 0, 0
	}
	return 0, len(value)
}

const setters vocabulary = " set setenv putenv put define add with env getenv header property append insert basic user const "

// called reads setPassword("x") and BasicAuth("ana", "x").
func (l label) called(between []string, rest string) (start, end int) {
	words, pair := wordsOf(l.name[strings.LastIndexByte(l.name, '.')+1:]), strings.Contains(between[0], ",")
	r := min(rankOf(words), vague)
	switch {
	case r == harmless:
		return 0, 0
	case pair && (slices.Contains(words, "basic") || slices.Contains(words, "credential") || slices.Equal(words, []string{"auth"})):
		r = password
	case len(words) == 1 || words[0] == "set" || words[0] == "with":
		r = l.rank
	case r == vague && l.rank < password:
		r = doubtful // getSecret("db-2") names one
	}
	start, end, _ = l.literal(rest, r)
	return start, end
}

// argument reads define('DB_PASSWORD', 'x'). In a mere list of names, the next one is no value.
func (l label) argument(_ []string, rest string) (start, end int) {
	callee := strings.TrimRight(l.before, `\"': `)
	if callee == strings.TrimRight(l.before, " ") && !l.isVariable() {
		return 0, 0
	}
	callee = callee[strings.LastIndexAny(strings.TrimRight(callee, "( "), " \t")+1:]
	r := min(l.rank, vague)
	if strings.HasSuffix(callee, "(") && (l.isVariable() || setters.hasAny(wordsOf(callee))) {
		r = l.rank
	}
	start, end, _ = l.literal(rest, r)
	if start == end {
		return 0, 0
	}
	value := head(rest[start:end])
	isName := valuePatterns().identifier.MatchString(value) || r < l.rank && strings.Count(value, "_") > 1
	if isName && !isRandom(value) || l.rank < credential && !isGenerated(value) && !link().scheme.MatchString(head(rest[1:])) {
		return 0, 0
	}
	return start, end
}

func (l label) assigned(between []string, rest string) (start, end int) {
	operator, near := between[1], head(rest)
	if line, _, more := strings.Cut(near, "\n"); more && strings.Trim(line, " \t\r|>+-\\") == "" || strings.HasPrefix(near, "```") {
		return l.below(rest)
	}
	if start, end, quoted := l.literal(rest, l.rank); quoted {
		return start, end
	}
	if strings.HasPrefix(near, `["`) || strings.HasPrefix(near, `['`) || strings.HasPrefix(near, `[]byte("`) {
		open := strings.IndexAny(near, `"'`)
		start, end, _ = l.literal(rest[open:], min(l.rank, credential))
		return open + start, open + end
	}
	if skip := len(link().scheme.FindString(near)); skip > 0 && operator == ":" {
		if word := wordAt(near[skip:], `"'`); isSecret(word, credential) && !isPlain(word) {
			return skip, skip + len(wordAt(rest[skip:], `"'`))
		}
		return 0, 0
	}
	tight := (operator == "=" || operator[0] == '%') && !strings.ContainsAny(between[0], " \t")
	if !tight && !slices.Contains([]string{":", "：", "=", "=>", "?=", "->", "→"}, operator) {
		return 0, 0 // only code is written so
	}
	return 0, l.bare(rest, tight, operator == ":" || operator == "：")
}

// bare reads an assigned value that has no quotes, and returns its length. It is tight if no space surrounds its "=".
func (l label) bare(rest string, tight, colon bool) int {
	stops := ""
	switch {
	case l.inQuery():
		stops = `&#"'<>`
	case l.rank < password && (!tight || !l.isVariable() || !l.startsLine()):
		stops = `"',;<&`
	case strings.HasSuffix(l.before, ";"): // a connection string
		stops = `;"`
	}
	near := head(rest)
	word := wordAt(near, stops)
	if word == "" || standsIn(word) || valuePatterns().placeholder.MatchString(near) && !isOpaque(word) || strings.HasPrefix(word, "=") {
		return 0
	}
	// Whatever follows DB_PASSWORD= is meant, though it may look like anything.
	r, certain := l.rank, tight && (l.isVariable() || l.inQuery() || l.name[0] == '-')
	if certain && !isNumber(word) && (r == credential || r == vague && len(word) >= 10) {
		r = password
	}
	if !certain && (isCode(word, near, r) || l.isAnotherName(word, near[len(word):], tight, colon)) || !isSecret(word, r) {
		return 0
	}
	if l.rank < password {
		if !certain && isPlain(word) && (phraseAt(near) != word || openings.has(strings.ToLower(word))) {
			return 0
		}
		return len(wordAt(rest, stops))
	}
	phrase := phraseAt(near)
	if !tight && isPlain(word) && isProse(phrase, l.rank) {
		return 0
	}
	// After PASSWORD=x may come a command, which does not end as plain words do.
	words := strings.Fields(phrase)
	endsLine := l.startsLine() && phrase == lineAt(near)
	allPlain := !slices.ContainsFunc(words, func(word string) bool { return !isPlain(word) })
	runsOn := l.rank == passphrase || !tight && (isPlain(word) || l.startsLine() && !isProse(phrase[len(word):], password)) ||
		allPlain && (endsLine || len(words) > 2 && !strings.HasPrefix(near[len(phrase):], " -") && !isProse(phrase[len(word):], password))
	if runsOn && stops == "" {
		return len(phraseAt(rest))
	}
	return len(wordAt(rest, stops))
}

// isAnotherName reports whether a word is a variable that holds the value, as in "password: newPassword,".
func (l label) isAnotherName(word, after string, tight, colon bool) bool {
	if valuePatterns().expression.FindString(word) != word || isRandom(word) {
		return false
	}
	words := wordsOf(word)
	inCode := !tight && !colon || after != "" && strings.IndexByte(",)}", after[0]) >= 0 || colon && strings.HasPrefix(after, ";")
	namesSecret := rankOf(words[max(0, len(words)-1):]) > harmless || vocabulary(" value val input arg line data result ").has(word)
	if !tight && !colon && (strings.HasPrefix(l.name, "self.") || strings.HasPrefix(l.name, "this.") || strings.HasSuffix(l.before, ", ")) {
		return !isOpaque(word)
	}
	if l.rank >= password {
		return len(word) < 3 || inCode && namesSecret && !isOpaque(word)
	}
	camel := len(words) > 1 && !strings.Contains(word, "_")
	return inCode && (namesSecret || !isOpaque(word) && (len(words) > 1 || len(word) < 12)) || camel && namesSecret
}

// mentioned reads a value that only a space or a verb sets off: "--password x", "ENV TOKEN x", "the password is x".
func (l label) mentioned(between []string, rest string) (start, end int) {
	near, said := head(rest), between[1] != ""
	given := !said && between[0] == " " && (l.name[0] == '-' || l.isVariable() && vocabulary(" env arg setenv setx define ").has(l.previousWord()) ||
		l.previousWord() == "set" && len(wordsOf(l.name)) > 1 || l.name == "requirepass")
	if start, end, quoted := quotedAt(near); quoted {
		r := l.rank
		switch {
		case given || said && r >= password && (near[0] != '`' || !isPlain(near[start:end])) || l.isVariable() && near[0] != '`':
		case r >= password || said:
			r = min(r, vague)
		default:
			r = doubtful
		}
		start, end, _ = l.literal(rest, r)
		return start, end
	}
	word := wordAt(near, "")
	if word == "" || word[0] == '-' || standsIn(word) || isCode(word, near, l.rank) || strings.Contains(strings.TrimRight(word, "="), "=") {
		return 0, 0
	}
	words := strings.Fields(phraseAt(near))
	switch {
	case given && isSecret(word, l.rank) && (!isPlain(word) || (l.rank >= password || len(word) >= 12) && !isProse(word, password) && !isShouted(word)),
		l.rank >= password && (isOpaque(word) && (said || !valuePatterns().digest.MatchString(word)) || said && len(word) > 3 && strings.Trim(word, digits) == ""),
		l.rank >= password && said && strings.Count(word, "-") > 1 && !joiners.hasAny(wordsOf(word)),
		l.rank >= credential && said && isOpaque(word) && len(word) >= 12,
		l.rank >= vague && len(word) >= 16 && isRandom(word) && (said || !valuePatterns().digest.MatchString(word)):
		if l.rank != passphrase {
			return 0, len(wordAt(rest, ""))
		}
	case l.rank >= password && said && len(words) > 2 && !joiners.hasAny(words) && !isProse(word, password) && !isParticiple(word):
	default:
		return 0, 0
	}
	return 0, len(phraseAt(rest))
}

// isShouted reports whether a word stands for a value in a usage line, as in --password PASSWORD.
func isShouted(word string) bool { return strings.ToUpper(word) == word && mayTell(word) }

// isParticiple catches "the password is hashed using bcrypt".
func isParticiple(word string) bool {
	return slices.ContainsFunc([]string{"ed", "ing", "ly"}, func(ending string) bool { return len(word) > 4 && strings.HasSuffix(word, ending) })
}
