// Package plaintext turns the bytes of a file, a stream or an argument into
// text. Every package may use it, and it imports nothing of ours.
package plaintext

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An InvalidError says where bytes stop being UTF-8.
type InvalidError struct{ Line int }

func (e *InvalidError) Error() string {
	return fmt.Sprintf("line %d is not UTF-8; convert the text to that, as with 'iconv -f latin1 -t utf-8'", e.Line)
}

// Decode reads UTF-8 or, after a byte-order mark, UTF-16. With an [InvalidError] the
// text is still whole, bad bytes included, for a caller that needs only some of its lines.
func Decode(data []byte) ([]byte, error) {
	text, _, _ := transform.Bytes(decoder(), data) // it cannot fail
	return text, Check(text)
}

// Check returns an [InvalidError] unless text is UTF-8.
func Check(text []byte) error {
	if valid, _, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
		return &InvalidError{Line: 1 + bytes.Count(valid, []byte("\n"))}
	}
	return nil
}

// NewReader is [Decode] without [Check], for a stream in which text is followed by other bytes.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// ReadFile is [Decode] for a file.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := Decode(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return text, err
}
