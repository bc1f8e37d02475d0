package render

import "strings"

// Inert keeps the lines and tabs of finished output, and escapes whatever else could
// drive a terminal. JSON keeps its meaning, since the escapes that it can need are its own.
func Inert(output string) string {
	var b strings.Builder
	b.Grow(len(output))
	for i, r := range output {
		switch escaped := escape(r); {
		case escaped == "" || r == '\n' || strings.HasPrefix(output[i:], "\r\n"):
			b.WriteRune(r)
		case r == '\x7f':
			b.WriteString(`\u007f`)
		default:
			b.WriteString(escaped)
		}
	}
	return b.String()
}
