package api

import (
	"context"
	"strconv"
	"strings"
)

// FindImported returns the id that a record was given when it was imported.
var FindImported = declare(Op[ImportedRef, int64]{Name: "records.find", Remote: true})

// An ImportedRef names a record by the id that it had before it was imported.
type ImportedRef struct {
	Kind RecordKind `json:"kind"`
	UID  string     `json:"uid"`
}

// A RecordKind is what an id is the id of. Each kind counts from 1.
type RecordKind string

const (
	OfMessage  RecordKind = "message"
	OfClaim    RecordKind = "claim"
	OfTransfer RecordKind = "transfer"
)

// ID reads an id as people and models write it: 7, "#7", or the one that an imported record had.
func (k RecordKind) ID(ctx context.Context, s Service, text string) (int64, error) {
	if uid, ok := ParseUID(text); ok && k != OfTransfer { // requests are not imported
		return FindImported.Call(ctx, s, Caller{}, ImportedRef{k, uid})
	}
	id, ok := ParseID(text)
	if !ok {
		return 0, Errorf(InvalidArgument, "%q is not a %s id; an id is the number that starts a row of a list", text, k)
	}
	return id, nil
}

// ParseID reads a record's number.
func ParseID(text string) (id int64, ok bool) {
	id, err := strconv.ParseInt(bare(text), 10, 64)
	return id, err == nil && id > 0
}

// ParseUID reads a UUID, or sixteen hexadecimal digits.
func ParseUID(text string) (uid string, ok bool) {
	uid = strings.ToLower(bare(text))
	digits := strings.ReplaceAll(uid, "-", "")
	return uid, (len(digits) == 32 || len(uid) == 16) && strings.Trim(digits, "0123456789abcdef") == ""
}

func bare(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "#"), "msg-")
}
