package scrub

import (
	"slices"
	"strings"
)

// A cell is a table's text without its padding and emphasis, and where that starts in its line.
type cell struct {
	text string
	at   int
}

// A table is one of Markdown, a database's client or CSV, as far as its heading tells.
type table struct {
	separator byte
	columns   []rank
	// values is the column headed "value", in which a row's first cell is the name. It is 0 if there is none.
	values int
}

// byColumn finds the secrets in tables.
func byColumn(text string) (spans []span) {
	var t table
	previous, at := "", 0
	for line := range strings.Lines(text) {
		switch {
		case isRule(line):
			if t.separator != '|' && strings.Contains(previous, "|") {
				t = tableOf(previous, '|')
			}
		case t.separator != 0 && strings.IndexByte(line, t.separator) >= 0:
			spans = t.find(spans, line, at)
		default:
			t = delimitedTable(line)
		}
		previous, at = line, at+len(line)
	}
	return spans
}

func isRule(line string) bool {
	return strings.Trim(line, " \t\r\n|+:=->") == "" && strings.ContainsAny(line, "-=")
}

// delimitedTable returns the table that a line of CSV or TSV is the heading of, if any.
func delimitedTable(line string) table {
	line = strings.TrimRight(line, "\r\n")
	i := strings.IndexAny(line, ",\t")
	if i <= 0 || strings.Contains(line, ", ") || strings.ContainsAny(line, "=:;(){}|/.") || !mayTell(line) {
		return table{}
	}
	if slices.ContainsFunc(cellsOf(line, line[i]), func(c cell) bool { return c.text == "" || c.text[0] == ' ' }) {
		return table{}
	}
	return tableOf(line, line[i])
}

func tableOf(heading string, separator byte) table {
	t := table{separator: separator}
	for i, c := range cellsOf(heading, separator) {
		t.columns = append(t.columns, rankOfCell(c))
		if strings.EqualFold(c.text, "value") {
			t.values = i
		}
	}
	return t
}

func rankOfCell(c cell) rank {
	if len(c.text) > 40 || strings.Count(c.text, " ") > 2 {
		return harmless
	}
	r := rankOf(wordsOf(c.text))
	if r == vague && strings.EqualFold(c.text, "pass") { // or fail
		return doubtful
	}
	return r
}

func (t table) find(spans []span, line string, offset int) []span {
	cells := cellsOf(line, t.separator)
	for i, c := range cells[:min(len(cells), len(t.columns))] {
		r := t.columns[i]
		if i > 0 && i == t.values {
			r = rankOfCell(cells[0])
		}
		value := head(c.text)
		if r > harmless && isSecret(value, r) && !isProse(value, r) && (r >= password || !strings.Contains(value, " ")) {
			spans = append(spans, span{offset + c.at, offset + c.at + len(c.text), r.kind()})
		}
	}
	return spans
}

func cellsOf(line string, separator byte) (cells []cell) {
	start, quoted := 0, false
	if inner := strings.TrimLeft(line, " \t>"); separator == '|' && strings.HasPrefix(inner, "|") {
		start = len(line) - len(inner) + 1
	}
	for i := start; i <= len(line); i++ {
		if i < len(line) && line[i] == '"' && separator != '|' {
			quoted = !quoted
		}
		if i == len(line) || line[i] == separator && !quoted && (i == 0 || line[i-1] != '\\') {
			const padding = " \t\r\n`*\""
			text := strings.TrimLeft(line[start:i], padding)
			cells = append(cells, cell{strings.TrimRight(text, padding), i - len(text)})
			start = i + 1
		}
	}
	return cells
}
