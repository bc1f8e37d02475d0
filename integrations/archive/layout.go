// Package archive keeps a copy of the mail as Markdown in a git repository, in
// MCP Agent Mail's layout, and reads such a directory back for an import.
//
// A [Keeper] follows the event log, [Rebuild] writes everything, and [Check]
// only compares. All three make the same pass over the store. [Read] needs
// neither the store nor git. It imports only the leaves.
package archive

import (
	"bytes"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"agentmail/daemon/api"
)

// The directories of the layout. All but the first are within a project's.
const (
	projectsDir     = "projects"
	agentsDir       = "agents"
	messagesDir     = "messages"
	threadsDir      = "messages/threads"
	attachmentsDir  = "attachments"
	reservationsDir = "file_reservations"
	slotsDir        = "build_slots"

	// These are within an agent's.
	inboxDir    = "inbox"
	outboxDir   = "outbox"
	profileFile = "profile.json"
)

// inLayout matches the files that we write, and not what an editor or a file manager leaves among them.
var inLayout = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(`^projects/NAME/(?:(?:messages|agents/NAME/(?:in|out)box)/\d+/\d\d/\d+(?:-[0-9a-f]+)?\.md`+
		`|messages/threads/NAME\.md|agents/NAME/profile\.json|attachments/\w\w/\w{40}(?:\.\w+)?`+
		`|file_reservations/\w{40}\.json|build_slots/NAME/NAME\.json)$`, "NAME", `\w[\w.-]*`))
})

func isWord(r rune) bool {
	return r == '_' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
}

// fileName makes one step of a path from a peer's text. Text that had to be
// changed gets a digest of itself, so that two texts do not share a file.
func fileName(text string) string {
	const longest = 80
	name := strings.Map(func(r rune) rune {
		if isWord(r) || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, text)
	name = strings.Trim(name[:min(len(name), longest)], ".-")
	if name == text && name != "" {
		return name
	}
	return withDigest(name, text)
}

func withDigest(name, of string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s-%.4x", name, sha1.Sum([]byte(of))), "-")
}

// oneWord spells a generated name as the mailbox tools do: QuietLantern.
func oneWord(name string) string { return strings.ReplaceAll(name, " ", "") }

func agentDir(project, name string) string {
	return path.Join(project, agentsDir, fileName(oneWord(name)))
}

func monthOf(t api.Time) string { return time.UnixMilli(int64(t)).UTC().Format("2006/01") }

// attachmentFile keeps the name's extension, so that the file opens in the right program.
func attachmentFile(project string, f api.File) string {
	sum := fmt.Sprintf("%x", sha1.Sum(f.Data))
	ext := strings.ToLower(path.Ext(f.Name))
	if len(ext) < 2 || len(ext) > 10 || strings.ContainsFunc(ext[1:], func(r rune) bool { return !isWord(r) }) {
		ext = ""
	}
	return path.Join(project, attachmentsDir, sum[:2], sum+ext)
}

// projectOf returns the directory of the project that a file is in.
func projectOf(file string) string { return path.Join(strings.SplitN(file, "/", 3)[:2]...) }

// encode writes JSON for people to read, a field to a line.
func encode(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // every type here can be encoded
	return b.Bytes()
}
