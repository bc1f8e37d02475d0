// Package render writes api values as lines of text, for terminals and for
// tool results. Whatever a peer wrote stays inert in them: it cannot start a
// row, close a frame or drive a terminal. It imports only daemon/api.
package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// continuation starts every line of a body after its first, so that only our
// own text ever stands at the start of a line.
const continuation = "\n  | "

// escape returns what stands for r in output, or "" if r itself can.
func escape(r rune) string {
	reordersText := r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
	if r != '\t' && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || reordersText) {
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	}
	return ""
}

// Line makes text safe to print within one line or one tab-separated field.
func Line(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch escaped := escape(r); {
		case r == '\t':
			b.WriteByte(' ')
		case escaped != "":
			b.WriteString(escaped)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Body makes text of many lines safe to print at the end of a row.
func Body(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch escaped := escape(r); {
		case r == '\n':
			b.WriteString(continuation)
		case r == '\r' && strings.HasPrefix(text[i:], "\r\n"):
		case escaped != "":
			b.WriteString(escaped)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Fit returns how many bytes of text [Body] can write within room, and how
// much of the room they take at most.
func Fit(text string, room int) (length, used int) {
	return fit(text, room, func(r rune) int {
		if r == '\n' {
			return len(continuation)
		}
		return len(escape(r))
	})
}

// FitJSON is [Fit] for text that is written as a JSON string.
func FitJSON(text string, room int) (length, used int) {
	return fit(text, room, func(r rune) int {
		switch {
		case strings.ContainsRune("\n\r\t\"\\", r):
			return len(`\n`)
		case r < ' ' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
			return len(`\u0000`)
		}
		return 0
	})
}

func fit(text string, room int, escaped func(rune) int) (length, used int) {
	for i, r := range text {
		size := max(utf8.RuneLen(r), escaped(r))
		if used+size > room {
			return i, used
		}
		used += size
	}
	return len(text), used
}

// word writes a peer's short text bare if it could not be mistaken for the
// punctuation of a row, and otherwise in quotes.
func word(text string) string {
	if strings.ContainsAny(text, `"[]():;`) || Line(text) != text {
		return strconv.Quote(text)
	}
	return text
}

// Age writes a duration in its largest useful unit: 40s, 12m, 26h, 3d.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// Count writes a number with its noun: "1 peer", "2 peers".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// IDs lists message ids.
func IDs(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return Some(texts)
}

// Some lists the first few of many names.
func Some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Each converts items. It never returns nil, which JSON would write as null.
func Each[T, U any](items []T, convert func(T) U) []U {
	all := make([]U, len(items))
	for i, item := range items {
		all[i] = convert(item)
	}
	return all
}
