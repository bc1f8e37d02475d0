package scrub

import "strings"

// This file finds the values that stand on the lines after their name.

// below reads what follows a line that ends in "name:".
func (l label) below(rest string) (start, end int) {
	start, end = l.fenced(rest)
	if end > start {
		return start, end
	}
	marker, _, more := strings.Cut(head(rest), "\n")
	if !more || strings.HasPrefix(marker, "```") {
		return 0, 0
	}
	if strings.ContainsAny(marker, "|>") && l.rank >= vague {
		return l.scalar(rest, len(marker)+1)
	}
	start = len(head(rest)) - len(strings.TrimLeft(head(rest), " \t\r\n\\"))
	if from, to, quoted := l.literal(rest[start:], l.rank); quoted {
		if strings.HasPrefix(strings.TrimLeft(head(rest[start+to:]), `"'`), ":") {
			return 0, 0 // it is the next name
		}
		return start + from, start + to
	}
	if item, listed := strings.CutPrefix(lineAt(head(rest[start:])), "- "); listed {
		if !isOpaque(item) || isCode(item, item, l.rank) {
			return 0, 0
		}
		return l.lines(rest, start)
	}
	// A line that is not indented may just be the next paragraph.
	line, indented := lineAt(head(rest[start:])), start > 0 && rest[start-1] != '\n'
	belongs := isOpaque(line) || l.startsLine() && (indented || isUpper(l.name[0]) && start <= len("\r\n"))
	if !belongs || !l.standsAlone(line) {
		return 0, 0
	}
	return start, start + len(lineAt(rest[start:]))
}

func lineAt(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimRight(line, " \t\r")
}

// standsAlone reports whether a whole line is a secret, and no code, command, setting or remark.
func (l label) standsAlone(line string) bool {
	words := strings.Fields(strings.TrimSuffix(line, "."))
	switch {
	case len(words) == 0 || strings.HasPrefix(line, "```") || strings.HasSuffix(words[0], ":") || !isSecret(line, l.rank):
		return false
	case len(words) == 1:
		name, value, _ := strings.Cut(line, "=")
		isSetting := strings.Trim(value, "=") != "" && valuePatterns().identifier.MatchString(name)
		return !isSetting && !isCode(line, line, l.rank) && !isProse(line, l.rank) && !vocabulary(" return break continue pass ").has(line)
	}
	for _, word := range words {
		if word[0] == '-' || strings.ContainsAny(word, "=(){}/|$#.") {
			return false
		}
	}
	return l.rank >= password && (len(words) > 2 || l.startsLine()) && !isProse(line, l.rank) && words[0] != "return"
}

// fenced reads a Markdown code block.
func (l label) fenced(rest string) (start, end int) {
	opening := strings.TrimLeft(head(rest), " \t\r\n*>")
	fence, _, more := strings.Cut(opening, "\n")
	if !strings.HasPrefix(fence, "```") && !strings.HasPrefix(fence, "~~~") {
		return 0, 0
	}
	at := len(head(rest)) - len(opening)
	if inline, _, closed := strings.Cut(fence[3:], "```"); closed && isSecret(inline, l.rank) {
		return at + 3, at + 3 + len(inline)
	}
	if !more {
		return 0, 0
	}
	return l.lines(rest, at+len(fence)+1)
}

// lines reads on for as long as each line, less the marks of a list or a quotation, is a secret.
func (l label) lines(rest string, at int) (start, end int) {
	for line := range strings.Lines(rest[at:]) {
		value := strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(line, " \t>"), "- "))
		if value != "" && !l.standsAlone(head(value)) {
			break
		}
		if from := at + strings.LastIndex(line, value); value != "" {
			if end == 0 {
				start = from
			}
			end = from + len(value)
		}
		at += len(line)
	}
	return start, end
}

// scalar reads YAML's block of lines, which are indented further than the name.
func (l label) scalar(rest string, at int) (start, end int) {
	depth := len(l.before) - len(strings.TrimLeft(l.before, " \t-"))
	for line := range strings.Lines(rest[at:]) {
		value := strings.TrimSpace(line)
		indent := strings.Index(line, value)
		if value != "" && end == 0 && !isSecret(head(value), l.rank) || value != "" && indent <= depth {
			break
		}
		if value != "" {
			if end == 0 {
				start = at + indent
			}
			end = at + indent + len(value)
		}
		at += len(line)
	}
	return start, end
}
