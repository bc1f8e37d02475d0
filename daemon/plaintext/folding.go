package plaintext

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Folding says which differences between two file names a volume overlooks.
type Folding string

// The foldings, the strictest first.
const (
	Exact       Folding = ""
	Form        Folding = "form"
	CaseAndForm Folding = "case"
)

// Key is the same for all spellings of a name or path that the volume takes for one.
func (f Folding) Key(name string) string {
	switch f {
	case Form:
		return norm.NFC.String(name)
	case CaseAndForm:
		lower := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFD.String(name))
		return norm.NFC.String(strings.ReplaceAll(lower, "ß", "ss"))
	}
	return name
}
