package plaintext_test

import (
	"errors"
	"testing"

	"agentmail/daemon/plaintext"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		data, text string
		badLine    int
	}{
		{"", "", 0},
		{"é", "é", 0},
		{"\ufeff", "", 0},
		{"\ufeffé\ufffd\r\n", "é\ufffd\r\n", 0},
		{"\xff\xfe\xe9\x00", "é", 0},
		{"\xfe\xff\x00\xe9", "é", 0},
		{"a\ncaf\xe9\nb", "a\ncaf\xe9\nb", 2},
		{"\ufeffcaf\xe9", "caf\xe9", 1},
		{"\n\ncut \xc3", "\n\ncut \xc3", 3},
	} {
		text, err := plaintext.Decode([]byte(c.data))
		line := 0
		if invalid, ok := errors.AsType[*plaintext.InvalidError](err); ok {
			line = invalid.Line
		}
		if string(text) != c.text || line != c.badLine {
			t.Errorf("%q gives %q and %v, want %q and a fault in line %d", c.data, text, err, c.text, c.badLine)
		}
	}
}
