package api

import (
	"context"
	"errors"
	"strings"
	"time"
)

// A Time is an instant in milliseconds since 1970, or zero for "never". In
// JSON and in text it is UTC ISO 8601 with milliseconds.
type Time int64

// At converts a time.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the instant d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how long after u it is.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// String stays within the years 0 to 9999, since no other could be read back.
func (t Time) String() string {
	const first, last = -62_167_219_200_000, 253_402_300_799_999
	return time.UnixMilli(int64(min(max(t, first), last))).UTC().Format("2006-01-02T15:04:05.000Z")
}

func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339Nano, string(text))
	*t = At(parsed)
	return err
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// ParseTime reads ISO 8601 as people and models write it. With no zone it is UTC.
func ParseTime(text string) (Time, error) {
	if len(text) > len(time.DateOnly) {
		// In a URI, the plus of a zone may have become a space.
		text = text[:len(time.DateOnly)] + "T" + strings.ReplaceAll(text[len(time.DateOnly)+1:], " ", "+")
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return At(t), nil
		}
	}
	return 0, errors.New("must be a time such as 2030-01-31T12:00:00Z")
}
