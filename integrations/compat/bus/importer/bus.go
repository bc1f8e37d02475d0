// Package importer reads what the session bus (osteele/agent-mail) has stored, as
// records to import. It writes nothing, and never looks at a recorded process.
// It imports only the leaves.
package importer

import (
	"iter"
	"os"
	"path/filepath"
	"slices"

	"agentmail/daemon/api"
)

// A batch is one transaction, which senders must wait for.
const (
	batchRecords = 250
	batchBytes   = 2 << 20
)

// IsState reports whether dir holds any of the bus's files.
func IsState(dir string) bool {
	r := reader{dir: dir, skip: func(string, int, string) {}}
	return slices.ContainsFunc([]string{"inbox/*.jsonl", "session-names/*.json", "claims/*/*.json", "work/*/*.json", "transfers/*.json"},
		func(pattern string) bool { return len(r.files(pattern)) > 0 })
}

// Read yields the agents, then the messages of all projects in order of time,
// then the claims. Whatever it leaves out is passed to skip, with a file within
// dir and a line, which is zero for a whole file. Bodies are never all in memory.
func Read(dir string, skip func(file string, line int, reason string)) iter.Seq2[api.Records, error] {
	return func(yield func(api.Records, error) bool) {
		if _, err := os.ReadDir(dir); err != nil {
			yield(api.Records{}, err)
			return
		}
		r := &reader{
			dir: dir, skip: skip, places: map[string]place{}, sessions: map[string]*session{},
			byID: map[string]*entry{}, threads: map[threadName]string{},
		}
		// Each step knows less surely than the one before where a session works.
		r.readRegistry()
		r.indexMessages()
		r.readReceipts()
		r.readMarks()
		claims := r.readClaims()
		r.readNames()

		for agents := range slices.Chunk(r.agents(), batchRecords) {
			if !yield(api.Records{Agents: agents}, nil) {
				return
			}
		}
		for messages, err := range r.messages {
			if !yield(api.Records{Messages: messages}, err) || err != nil {
				return
			}
		}
		for some := range slices.Chunk(claims, batchRecords) {
			if !yield(api.Records{Claims: some}, nil) {
				return
			}
		}
	}
}

type reader struct {
	dir      string
	skip     func(file string, line int, reason string)
	places   map[string]place
	sessions map[string]*session
	entries  []*entry
	byID     map[string]*entry
	// threads holds the first message of each thread that a sender named.
	threads map[threadName]string
}

func (r *reader) path(file string) string { return filepath.Join(r.dir, file) }
