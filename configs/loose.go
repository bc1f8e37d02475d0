package configs

import (
	"bytes"
	"strconv"
	"strings"

	"agentmail/daemon/plaintext"
)

// notText stands for bytes that are not UTF-8, which TOML refuses even in a comment.
const notText = "\ufffd"

// A Tightened is a settings file as people save it, rewritten as strict TOML
// with every line in its place.
type Tightened struct {
	TOML []byte
	// mark is what the file had before its text.
	mark []byte
	// written holds the user's own spelling of each line that had to change.
	written map[string][]string
}

// Tighten accepts any byte-order mark or line ending, and values that are
// unquoted or in curly quotes.
func Tighten(saved []byte) Tightened {
	t := Tightened{written: map[string][]string{}}
	data, _ := plaintext.Decode(saved) // a comment may hold anything, and Load checks the values
	if mark, ok := bytes.CutSuffix(saved, data); ok {
		t.mark = mark
	}
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	inLongString := false
	for whole := range strings.Lines(string(data)) {
		written := strings.TrimRight(whole, "\r\n")
		line := strings.ToValidUTF8(written, notText)
		if key, value, ok := assignment(line); ok && !inLongString {
			line = key + "=" + quoted(value)
		}
		if code, _, _ := strings.Cut(line, "#"); (strings.Count(code, `"""`)+strings.Count(code, "'''"))%2 == 1 {
			inLongString = !inLongString
		}
		if line != written {
			t.written[line] = append(t.written[line], written)
		}
		t.TOML = append(t.TOML, line+whole[len(written):]...)
	}
	return t
}

// Loosen gives each line that an edit of the TOML left alone its own spelling back.
func (t Tightened) Loosen(edited []byte) (data []byte) {
	data = bytes.Clone(t.mark)
	used := map[string]int{}
	for whole := range strings.Lines(string(edited)) {
		line := strings.TrimRight(whole, "\r\n")
		if written := t.written[line]; used[line] < len(written) {
			whole = written[used[line]] + whole[len(line):]
			used[line]++
		}
		data = append(data, whole...)
	}
	return data
}

// assignment splits a line that sets a key.
func assignment(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, "=")
	// After an odd number of quotes, the = is inside an item of a list.
	return key, value, ok && !strings.Contains(key, "#") && strings.Count(key, `"`)%2 == 0 && strings.Count(key, "'")%2 == 0
}

// quoted makes a string of what follows an =, keeping the comment after it.
func quoted(value string) string {
	word := strings.TrimSpace(value)
	if word == "" || strings.ContainsAny(word[:1], `"'[{#`) {
		return value
	}
	// A # within a word belongs to it, unless TOML itself would read a comment there.
	if before, _, _ := strings.Cut(word, "#"); Literal(before) == before {
		word = before
	} else if i := strings.Index(strings.ReplaceAll(word, "\t", " "), " #"); i >= 0 {
		word = strings.TrimSpace(word[:i])
	}
	_, after, _ := strings.Cut(value, word)
	if inside := strings.TrimLeft(word, "“”‘’"); inside != word {
		word = strings.TrimRight(inside, `“”‘’"'`)
	}
	return " " + strconv.Quote(word) + after
}
