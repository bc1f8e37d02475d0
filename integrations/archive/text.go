package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

// A flaw is why a file cannot be read. Line is zero if no one line is at fault.
type flaw struct {
	line   int
	reason string
}

func (f *flaw) Error() string { return f.reason }

// plain undoes what an editor or a checkout on Windows does to a file. We end
// the first line with LF, so a body's own CRLF is left alone.
func plain(data []byte) (string, error) {
	data, err := plaintext.Decode(data)
	if invalid, ok := errors.AsType[*plaintext.InvalidError](err); ok {
		return "", &flaw{invalid.Line, "it is not UTF-8; save it in that encoding"}
	}
	text := string(data)
	if end := strings.IndexAny(text, "\r\n"); end >= 0 && text[end] == '\r' {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text, nil
}

// decodeJSON reads a whole file of JSON.
func decodeJSON(data []byte, into any) error {
	text, err := plain(data)
	if err != nil {
		return err
	}
	return unmarshal(text, 1, into)
}

func unmarshal(text string, firstLine int, into any) error {
	err := json.Unmarshal([]byte(text), into)
	lineAt := func(offset int64) int { return firstLine + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return &flaw{lineAt(syntax.Offset), "its JSON is damaged: " + err.Error()}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &flaw{lineAt(wrong.Offset), fmt.Sprintf("its field %q cannot be a JSON %s", wrong.Field, wrong.Value)}
	}
	return err
}

func withFrontMatter(front any, rest string) []byte {
	return slices.Concat([]byte("---json\n"), encode(front), []byte("---\n\n"+rest))
}

// cutFrontMatter decodes a Markdown file's front matter, and returns what follows it.
func cutFrontMatter(data []byte, into any) (rest string, err error) {
	text, err := plain(data)
	if err != nil {
		return "", err
	}
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	first = strings.TrimSpace(first)
	if first != "---json" && first != "---" {
		return "", &flaw{1, "it does not start with ---json"}
	}
	length := 0
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) == "---" {
			body := strings.TrimPrefix(rest[length+len(line):], "\n")
			return body, unmarshal(rest[:length], 1+strings.Count(text[:len(text)-len(rest)], "\n"), into)
		}
		length += len(line)
	}
	return "", &flaw{1 + strings.Count(text, "\n"), "it is cut short: no --- ends its front matter"}
}

// A stamp is a time as either tool writes it. One with no zone is in UTC.
type stamp api.Time

func (s stamp) MarshalText() ([]byte, error) { return api.Time(s).MarshalText() }

func (s *stamp) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			*s = stamp(api.At(t))
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time such as 2025-10-23T15:22:14Z", text)
}

// A label is text that may have been written as a number.
type label string

func (l *label) UnmarshalJSON(data []byte) error {
	if '0' <= data[0] && data[0] <= '9' {
		*l = label(data)
	} else if json.Unmarshal(data, (*string)(l)) != nil {
		return fmt.Errorf("%.40q is neither text nor a number", data)
	}
	return nil
}
