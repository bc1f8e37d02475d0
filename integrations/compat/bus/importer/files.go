package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

// padding is what editors and crashes leave around a record.
const padding = " \t\r\n\x00\x1a\ufeff"

// files lists the regular files that match a pattern. Unlike a glob, it reports a directory that it cannot read.
func (r *reader) files(pattern string) []string {
	folder, rest, _ := strings.Cut(pattern, "/")
	return r.filesIn(folder, rest)
}

func (r *reader) filesIn(folder, pattern string) (found []string) {
	entries, err := os.ReadDir(r.path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.unreadable(folder, 0, err)
	}
	step, rest, deeper := strings.Cut(pattern, "/")
	for _, entry := range entries {
		name := entry.Name()
		if matches, _ := path.Match(step, name); !matches || strings.HasSuffix(name, ".lock") || strings.Contains(name, ".lock.stale.") {
			continue
		}
		name = path.Join(folder, name)
		switch info, err := os.Stat(r.path(name)); {
		case err != nil:
			r.unreadable(name, 0, err)
		case deeper && info.IsDir():
			found = append(found, r.filesIn(name, rest)...)
		case !deeper && info.Mode().IsRegular():
			found = append(found, name)
		}
	}
	return found
}

func (r *reader) unreadable(file string, line int, err error) {
	r.skip(file, line, fmt.Sprint("it cannot be read: ", cmp.Or(errors.Unwrap(err), err)))
}

// A line is one that is not blank, without its padding.
type line struct {
	number int
	offset int64
	text   []byte
}

const notUTF8 = "it is not UTF-8; save it in that encoding"

func (r *reader) lines(file string) iter.Seq[line] {
	return func(yield func(line) bool) {
		f, err := os.Open(r.path(file))
		if err != nil {
			r.unreadable(file, 0, err)
			return
		}
		defer f.Close()
		in, offset := bufio.NewReaderSize(f, 64<<10), int64(0)
		for number := 1; err == nil; number++ {
			var raw []byte
			if raw, err = in.ReadBytes('\n'); err != nil && !errors.Is(err, io.EOF) {
				r.unreadable(file, number, err)
				return
			}
			// Bodies are fetched later by their offsets, so a log that decoding would rewrite cannot be used.
			if number == 1 {
				if text, _ := plaintext.Decode(raw); !bytes.HasSuffix(raw, text) {
					r.skip(file, 0, "it is UTF-16; save it as UTF-8")
					return
				}
			}
			// No record holds a bare carriage return, so one ends it too.
			for part := range bytes.SplitAfterSeq(raw, []byte("\r")) {
				text := bytes.TrimLeft(part, padding)
				if len(text) > 0 && !yield(line{number, offset + int64(len(part)-len(text)), bytes.TrimRight(text, padding)}) {
					return
				}
				offset += int64(len(part))
			}
		}
	}
}

// records yields the lines that are JSON objects.
func (r *reader) records(file string) iter.Seq2[line, gjson.Result] {
	return func(yield func(line, gjson.Result) bool) {
		for l := range r.lines(file) {
			if !gjson.ValidBytes(l.text) {
				start := afterTear(l.text)
				if start <= 0 {
					r.skip(file, l.number, "it is cut short, or is not JSON")
					continue
				}
				r.skip(file, l.number, "its start is cut short; the record after that is kept")
				l.offset, l.text = l.offset+int64(start), l.text[start:]
			}
			switch record := gjson.ParseBytes(l.text); {
			case !record.IsObject():
				r.skip(file, l.number, "it is not a JSON object")
			case plaintext.Check(l.text) != nil:
				r.skip(file, l.number, notUTF8)
			case !yield(l, record):
				return
			}
		}
	}
}

// afterTear finds a whole record that was appended to a torn one.
func afterTear(text []byte) int {
	for _, opening := range []string{`{"ts":`, `{"id":`, `{"messageId":`, `{"at":`} {
		if start := bytes.LastIndex(text, []byte(opening)); start > 0 && gjson.ValidBytes(text[start:]) {
			return start
		}
	}
	return 0
}

// documents yields the files that are one JSON object each.
func (r *reader) documents(pattern string) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		for _, file := range r.files(pattern) {
			data, err := os.ReadFile(r.path(file))
			data, invalid := plaintext.Decode(data)
			data = bytes.Trim(data, padding)
			switch record := gjson.ParseBytes(data); {
			case err != nil:
				r.unreadable(file, 0, err)
			case invalid != nil:
				r.skip(file, 0, notUTF8)
			case !gjson.ValidBytes(data):
				r.skip(file, 0, "it is cut short, or is not JSON")
			case !record.IsObject():
				r.skip(file, 0, "it is not a JSON object")
			case !yield(file, record):
				return
			}
		}
	}
}

// plain makes a value one line of at most so many bytes. The result shares no memory with its record.
func plain(value gjson.Result, most int) string {
	text := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, value.String()))
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), most)], ""))
}

func label(value gjson.Result) string { return plain(value, api.MaxLabel) }

// idOf is in lower case, as [api.ParseUID] looks for it.
func idOf(value gjson.Result) string {
	if value.Type != gjson.String && value.Type != gjson.Number {
		return ""
	}
	// Lowered before it is cut to length, since some letters grow.
	return label(gjson.Result{Type: gjson.String, Str: strings.ToLower(value.String())})
}

// timeOf reads ISO 8601, or seconds or milliseconds since 1970. Anything else is zero.
func timeOf(value gjson.Result) api.Time {
	const year2001, year9999 = 1e12, 2534e11
	for _, ms := range []float64{value.Num, value.Num * 1000} {
		if ms >= year2001 && ms < year9999 {
			return api.Time(ms)
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if at, err := time.Parse(layout, strings.Replace(strings.TrimSpace(value.Str), " ", "T", 1)); err == nil && at.UnixMilli() < year9999 {
			return max(0, api.At(at))
		}
	}
	return 0
}
