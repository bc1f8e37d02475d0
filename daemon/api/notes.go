package api

import "time"

// Operations for plugins, which keep what they must remember in the store.
var (
	// GetNotes returns those of some notes that exist.
	GetNotes = declare(Op[GetNotesRequest, map[string]string]{Name: "notes.get"})
	// PutNotes writes notes, all or none, and to disk.
	PutNotes = declare(Op[PutNotesRequest, None]{Name: "notes.put", Mutation: true})
)

// ArchiveNote starts the key of a note whose value starts with the id of the last event that an archive holds.
const ArchiveNote = "archive.cursor:"

// GetNotesRequest names notes. By custom a key starts with its plugin's name.
type GetNotesRequest struct {
	Keys []string `json:"keys,omitzero"`
}

// PutNotesRequest sets notes by key. An empty value deletes one.
type PutNotesRequest struct {
	Notes map[string]string `json:"notes,omitzero"`
	// TTL is zero for notes that are kept for good.
	TTL time.Duration `json:"ttl,omitzero"`
}
