package splice

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tidwall/gjson"
)

// A tomlFile is TOML text divided into statements.
type tomlFile struct {
	text       string // ends with a newline, unless empty
	unended    bool   // that newline is not in the file
	eol        string
	view       gjson.Result
	statements []statement
}

// A statement is a header, a key with its value, or a comment on its own line.
type statement struct {
	span    // whole lines, with any trailing comment and the newline
	kind    unstable.Kind
	path    Path // from the root, with array indexes; nil for a comment
	section Path // the path of the header in force
	value   span // keys only
}

func (s statement) isKey() bool { return s.kind == unstable.KeyValue }

func (s statement) isComment() bool { return s.kind == unstable.Comment }

func (s statement) isHeader() bool { return !s.isKey() && !s.isComment() }

func parseTOML(text string) (*tomlFile, error) {
	var content map[string]any
	if err := toml.Unmarshal([]byte(text), &content); err != nil {
		line := 1
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = located.Position()
		}
		return nil, &SyntaxError{Line: line, Reason: strings.TrimPrefix(err.Error(), "toml: ")}
	}
	var view strings.Builder
	encoder := json.NewEncoder(&view)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(forJSON(content)); err != nil {
		return nil, &SyntaxError{Line: 1, Reason: err.Error()}
	}
	f := &tomlFile{text: text, eol: lineEnding(text), view: gjson.Parse(trimEnding(view.String()))}
	f.unended = text != "" && !strings.HasSuffix(text, "\n")
	if f.unended {
		f.text += f.eol
	}
	f.statements = scanStatements(f.text)
	return f, nil
}

// forJSON turns what encoding/json would refuse into strings.
func forJSON(v any) any {
	switch v := v.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, value := range v {
			object[key] = forJSON(value)
		}
		return object
	case []any:
		array := make([]any, len(v))
		for i, value := range v {
			array[i] = forJSON(value)
		}
		return array
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return strings.ToLower(fmt.Sprint(v))
		}
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return v
}

// scanStatements divides valid TOML that ends with a newline.
func scanStatements(text string) []statement {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var list []statement
	var section Path
	elements := map[string]int{} // the length so far of each array of tables
	for parser.NextExpression() {
		expression := parser.Expression()
		s := statement{kind: expression.Kind}
		extent := spanOf(expression.Raw)
		switch expression.Kind {
		case unstable.KeyValue:
			key, written := keyOf(expression)
			s.path = section.child(key...)
			s.value = span{skip(text, written.end, blanks+"="), extent.end}
		case unstable.Table, unstable.ArrayTable:
			var key Path
			key, extent = keyOf(expression)
			section = resolve(key, expression.Kind == unstable.ArrayTable, elements)
			s.path = section
		}
		s.section = section
		s.span = span{lineStart(text, extent.start), extent.end + strings.IndexByte(text[extent.end:], '\n') + 1}
		list = append(list, s)
	}
	return list
}

func spanOf(r unstable.Range) span { return span{int(r.Offset), int(r.Offset + r.Length)} }

// keyOf returns a dotted key and the place of its last step.
func keyOf(expression *unstable.Node) (key Path, last span) {
	for steps := expression.Key(); steps.Next(); {
		key, last = append(key, string(steps.Node().Data)), spanOf(steps.Node().Raw)
	}
	return key, last
}

// resolve gives a header's key the indexes it implies: at each array of
// tables, the latest element.
func resolve(key Path, newElement bool, elements map[string]int) Path {
	var p Path
	for i, step := range key {
		p = append(p, step)
		if newElement && i == len(key)-1 {
			elements[p.String()]++
		}
		if n := elements[p.String()]; n > 0 {
			p = append(p, strconv.Itoa(n-1))
		}
	}
	return p
}

// tomlToken matches a string of any kind, a comment or a single character.
var tomlToken = lazyRegexp(`^(?s:"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|.)`)

// scanValue locates the valid value that begins at start, and all inside it.
// go-toml gives no range for arrays and inline tables.
func scanValue(text string, start int) *node {
	n := &node{start: start, value: span{start, start}}
	if text[start] != '[' && text[start] != '{' {
		n.value.end = skipBack(text, scanTo(text, start, ",]}#\n"), whitespace)
		return n
	}
	at := skipTrivia(text, start+1)
	for text[at] != ']' && text[at] != '}' {
		key, value := Path{strconv.Itoa(len(n.children))}, at
		if text[start] == '{' {
			equals := scanTo(text, at, "=")
			key, value = scanStatements(text[at:equals] + "=0\n")[0].path, skip(text, equals+1, blanks)
		}
		child := scanValue(text, value)
		child.key, child.start = key, at
		n.children = append(n.children, child)
		at = skipTrivia(text, child.value.end)
		if text[at] == ',' {
			child.comma, at = at, skipTrivia(text, at+1)
		}
	}
	n.value.end = at + 1
	return n
}

// scanTo finds the next of the given characters that is not in a string.
func scanTo(text string, at int, stops string) int {
	for strings.IndexByte(stops, text[at]) < 0 {
		at += len(tomlToken().FindString(text[at:]))
	}
	return at
}

// skipTrivia moves over whitespace and comments.
func skipTrivia(text string, at int) int {
	for at = skip(text, at, whitespace); text[at] == '#'; {
		at = skip(text, at+strings.IndexByte(text[at:], '\n'), whitespace)
	}
	return at
}
