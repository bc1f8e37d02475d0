package splice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// runSeparator divides the parts of a scattered table in its Source.
const runSeparator = notePrefix + "continued further down\n"

func (f *tomlFile) set(p Path, value gjson.Result) (string, error) {
	if err := checkNoNull(p, value); err != nil {
		return "", err
	}
	if at, ok := f.inlineValue(p); ok {
		return f.finish(at.replace(f.text, inlineTOML(value))), nil
	}
	if err := f.checkNotInline(p); err != nil {
		return "", err
	}
	switch {
	case lookup(f.view, p).Exists():
		return f.replaceTable(p, value)
	case needsHeader(value):
		return f.finish(f.addTables(p, f.tables(f.headerName(p), value))), nil
	}
	return f.finish(f.addKey(p, inlineTOML(value))), nil
}

func (f *tomlFile) addElement(p Path, element gjson.Result) (string, error) {
	if !element.IsObject() {
		return "", fmt.Errorf("cannot append to %s: only tables can be appended in TOML", p)
	}
	if err := checkNoNull(p, element); err != nil {
		return "", err
	}
	name := f.headerName(p)
	key, inline := f.keyHolding(p)
	if inline && len(key.path) == len(p) && isEmpty(lookup(f.view, p)) {
		// The key would clash with the table. Keep its text for remove to bring back.
		text := f.addTables(p.parent(), f.tables(name, arrayOf(element)))
		var note strings.Builder
		for line := range strings.Lines(key.of(f.text)) {
			note.WriteString(setAsideNote(name) + line)
		}
		return f.finish(key.replace(text, note.String())), nil
	}
	if err := f.checkNotInline(p); err != nil {
		return "", err
	}
	return f.finish(f.addTables(p, f.tables(name, arrayOf(element)))), nil
}

func (f *tomlFile) checkNotInline(p Path) error {
	key, inline := f.keyHolding(p)
	if !inline {
		return nil
	}
	name := f.headerName(key.path)
	if lookup(f.view, key.path).IsArray() {
		return fmt.Errorf("cannot add to %s, an inline array: rewrite each element as a [[%s]] table", key.path, name)
	}
	return fmt.Errorf("cannot add to %s, an inline table: rewrite it as a [%s] table", key.path, name)
}

// replaceTable writes value where p begins, in the form it has there.
func (f *tomlFile) replaceTable(p Path, value gjson.Result) (string, error) {
	runs := f.runs(p)
	first, name := runs[0].first, f.headerName(p)
	parts := slices.Repeat([]string{movedNote(p) + f.eol}, len(runs))
	ownHeader := len(first.path) == len(p)
	switch {
	case first.isKey():
		parts[0] = f.dottedKeys(indentAt(f.text, first.start), p[len(first.section):], value)
	case ownHeader && value.IsObject():
		parts[0] = f.table(first.of(f.text), name, value)
	case needsHeader(value) && !lookup(f.view, p.parent()).IsArray():
		parts[0] = f.tables(name, value)
	default:
		return "", fmt.Errorf("cannot replace the table %s with a plain value: delete it first", p)
	}
	return f.finish(f.fill(runs, parts)), nil
}

func (f *tomlFile) dottedKeys(indent string, key Path, value gjson.Result) string {
	if !value.IsObject() || isEmpty(value) {
		return f.keyLine(indent, key, inlineTOML(value))
	}
	var lines strings.Builder
	for _, m := range members(value) {
		lines.WriteString(f.dottedKeys(indent, key.child(m.key), m.value))
	}
	return lines.String()
}

// fill puts each part in place of its run. Spare runs are cut, and spare parts
// join the last run.
func (f *tomlFile) fill(runs []run, parts []string) string {
	text := f.text
	for i, r := range slices.Backward(runs) {
		if i >= len(parts) {
			text = cutLines(text, r)
			continue
		}
		text = r.replace(text, strings.Join(parts[i:], ""))
		parts = parts[:i]
	}
	return text
}

func (f *tomlFile) remove(p Path) string {
	key, inline := f.keyHolding(p)
	if inline && len(key.path) < len(p) {
		return f.finish(cutInline(f.text, key.value.start, p[len(key.path):]))
	}
	runs := f.runs(p)
	if header, ok := f.addedHeaderOf(p); ok {
		runs[0].start, runs[0].first = header.start, header
	}
	text := f.fill(runs, nil)
	if array := lookup(f.view, p.parent()); array.IsArray() && len(array.Array()) == 1 {
		text = bringBack(text, p.parent(), setAsideNote(f.headerName(p)))
	}
	return f.finish(text)
}

// cutInline removes p from the array or inline table that begins at start.
func cutInline(text string, start int, p Path) string {
	for {
		container, i, exact := scanValue(text, start).locate(p)
		if container == nil {
			return text
		}
		text = container.cut(text, i)
		if exact {
			return text
		}
	}
}

// addedHeaderOf returns the header that addKey wrote, if the key p is all
// that stands under it.
func (f *tomlFile) addedHeaderOf(p Path) (statement, bool) {
	i := f.last(func(s statement) bool { return s.isKey() && slices.Equal(s.path, p) })
	if i < 1 {
		return statement{}, false
	}
	header, key := f.statements[i-1], f.statements[i]
	lastKey := f.last(func(s statement) bool { return s.isKey() && slices.Equal(s.section, key.section) })
	return header, header.isHeader() && lastKey == i && strings.HasSuffix(trimEnding(header.of(f.text)), addedHeaderNote)
}

// bringBack revives the lines that addElement set aside for the array p,
// provided they still stand in its table.
func bringBack(text string, p Path, note string) string {
	statements := scanStatements(text)
	for i, first := range statements {
		lines, revived := first.span, ""
		for _, s := range statements[i:] {
			line, ok := strings.CutPrefix(s.of(text), note)
			if !ok {
				break
			}
			lines.end, revived = s.end, revived+line
		}
		if revived == "" {
			continue
		}
		if f, err := parseTOML(lines.replace(text, revived)); err == nil && isEmpty(lookup(f.view, p)) {
			return f.text
		}
	}
	return text
}

// source ends with a newline for a table, and never does for a key's value.
func (f *tomlFile) source(p Path) (string, bool) {
	if at, ok := f.inlineValue(p); ok {
		return at.of(f.text), true
	}
	var parts []string
	for _, r := range f.runs(p) {
		parts = append(parts, r.of(f.text))
	}
	return strings.Join(parts, runSeparator), len(parts) > 0
}

func (f *tomlFile) restore(p Path, source string) (string, error) {
	isTable := strings.HasSuffix(source, "\n")
	hasHeader := strings.HasPrefix(strings.TrimLeft(source, blanks), "[")
	parts, runs := strings.Split(source, runSeparator), f.runs(p)
	if at, ok := f.inlineValue(p); ok && !isTable {
		return f.finish(at.replace(f.text, source)), nil
	}
	if isTable && len(runs) > 0 && runs[0].first.isHeader() == hasHeader {
		if hasHeader && lookup(f.view, p).Raw == "{}" && f.isEmptyTable(source, p) {
			return f.finish(f.text), nil // nothing to put back, and a comment on the header is the user's
		}
		return f.finish(f.fill(runs, parts)), nil
	}

	// The value has gone or been rewritten in another form: add it afresh.
	if err := f.checkNotInline(p.parent()); err != nil {
		return "", err
	}
	rest, err := parseTOML(f.fill(runs, nil))
	if err != nil {
		return "", fmt.Errorf("cannot restore %s: %s", p, err.Error())
	}
	rest.eol = f.eol
	if isTable {
		return f.finish(rest.addTables(p, strings.Join(parts, ""))), nil
	}
	return f.finish(rest.addKey(p, source)), nil
}

// isEmptyTable reports whether source, read alone, makes p an empty table.
func (f *tomlFile) isEmptyTable(source string, p Path) bool {
	saved, err := parseTOML(source)
	return err == nil && lookup(saved.view, f.headerName(p)).Raw == "{}"
}
