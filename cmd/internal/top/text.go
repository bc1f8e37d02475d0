package top

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"agentmail/daemon/api/render"
)

// A style is the parameter of an SGR sequence. The basic colours follow the terminal's theme.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

type span struct {
	style style
	text  string
}

// A line is styled text, all of it safe to print.
type line []span

// of is the only way from a string to a line, so that no text can drive the terminal.
func (s style) of(text string) line {
	if text == "" {
		return nil
	}
	return line{{s, render.Line(text)}}
}

// join puts a separator between the parts that are not empty.
func join(separator string, parts ...line) (joined line) {
	for _, part := range parts {
		if len(joined) > 0 && len(part) > 0 {
			joined = append(joined, dim.of(separator)...)
		}
		joined = append(joined, part...)
	}
	return joined
}

func spaces(n int) line { return plain.of(strings.Repeat(" ", max(0, n))) }

func (l line) width() (n int) {
	for _, s := range l {
		n += uniseg.StringWidth(s.text)
	}
	return n
}

// clip cuts a line to fit, and marks the cut.
func (l line) clip(room int) line {
	if l.width() <= room {
		return l
	}
	if room > 0 {
		for i, s := range l {
			for characters := uniseg.NewGraphemes(s.text); characters.Next(); {
				room -= characters.Width()
				if room < 1 {
					at, _ := characters.Positions()
					return slices.Concat(l[:i], line{{s.style, s.text[:at] + "…"}})
				}
			}
		}
	}
	return nil
}

// wrap breaks text between words into at most that many lines. The last may be too long.
func (s style) wrap(text string, room, most int) []line {
	lines := []line{nil}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		if longer := join(" ", *last, s.of(word)); *last == nil || longer.width() <= room || len(lines) >= most {
			*last = longer
		} else {
			lines = append(lines, s.of(word))
		}
	}
	return lines
}

func (l line) paint(colour bool) string {
	var b strings.Builder
	for _, s := range l {
		if colour && s.style != plain && strings.TrimSpace(s.text) != "" {
			b.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[m")
		} else {
			b.WriteString(s.text)
		}
	}
	return strings.TrimRight(b.String(), " ")
}
