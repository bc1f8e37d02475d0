package archive

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/api"
)

// A batch to import ends at whichever of these it meets first.
const (
	batchRecords = 400
	batchBytes   = 4 << 20
)

// IsArchive reports whether a directory is an archive, ours or MCP Agent Mail's.
func IsArchive(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, markerFile)); err == nil {
		return true
	}
	projects, _ := os.ReadDir(filepath.Join(dir, projectsDir))
	return slices.ContainsFunc(projects, func(project fs.DirEntry) bool {
		return slices.ContainsFunc([]string{messagesDir, agentsDir, reservationsDir}, func(part string) bool {
			info, err := os.Stat(filepath.Join(dir, projectsDir, project.Name(), part))
			return err == nil && info.IsDir()
		})
	})
}

// Read yields an archive in batches for [api.Import]: the agents, then the mail
// with parents before replies, then the reservations that were not released.
// Skip is told of each file that cannot be read, by its path within dir, with
// the line at fault or zero. Read changes nothing, and follows no link out of dir.
func Read(dir string, skip func(file string, line int, reason string)) iter.Seq2[api.Records, error] {
	return func(yield func(api.Records, error) bool) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			yield(api.Records{}, fmt.Errorf("cannot read the archive: %w", err))
			return
		}
		defer root.Close()
		r := &reader{root: root, skip: skip, keys: map[string]string{}}
		r.list()
		order := r.index()
		for agents := range slices.Chunk(r.agents(), batchRecords) {
			if !yield(api.Records{Agents: agents}, nil) {
				return
			}
		}
		for messages := range r.messages(order) {
			if !yield(api.Records{Messages: messages}, nil) {
				return
			}
		}
		for claims := range slices.Chunk(r.claims(), batchRecords) {
			if !yield(api.Records{Claims: claims}, nil) {
				return
			}
		}
	}
}

type reader struct {
	root *os.Root
	skip func(file string, line int, reason string)

	originals, outbox, inbox, digests, profiles, reservations []string
	// keys gives a project's key by its directory, for the files that do not say.
	keys map[string]string
}

func (r *reader) report(file string, err error) {
	line := 0
	if f, ok := errors.AsType[*flaw](err); ok {
		line = f.line
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	r.skip(file, line, err.Error())
}

// list sorts the archive's files by kind.
func (r *reader) list() {
	_ = fs.WalkDir(r.root.FS(), projectsDir, func(file string, entry fs.DirEntry, err error) error { // it reports its own errors
		steps := strings.Split(file, "/")
		switch markdown := path.Ext(file) == ".md"; {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			r.report(file, err)
		case err != nil || entry.IsDir() || len(steps) < 4 || strings.HasPrefix(entry.Name(), "."):
		case markdown && path.Join(steps[2:4]...) == threadsDir:
			r.digests = append(r.digests, file)
		case markdown && steps[2] == messagesDir:
			r.originals = append(r.originals, file)
		case markdown && steps[2] == agentsDir && len(steps) > 5 && steps[4] == outboxDir:
			r.outbox = append(r.outbox, file)
		case markdown && steps[2] == agentsDir && len(steps) > 5 && steps[4] == inboxDir:
			r.inbox = append(r.inbox, file)
		case steps[2] == agentsDir && entry.Name() == profileFile:
			r.profiles = append(r.profiles, file)
		case steps[2] == reservationsDir && path.Ext(file) == ".json":
			r.reservations = append(r.reservations, file)
		}
		return nil
	})
}

// readFile refuses what would block or fill the memory.
func readFile(root *os.Root, file string) ([]byte, error) {
	info, err := root.Stat(file)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > 4*api.MaxAttachment:
		return nil, fmt.Errorf("it is %d MiB, which is more than any message or attachment", info.Size()>>20)
	}
	return root.ReadFile(file)
}

func readMessage(root *os.Root, file string) (message, error) {
	data, err := readFile(root, file)
	if err != nil {
		return message{}, err
	}
	return decodeMessage(data)
}

func readJSON(root *os.Root, file string, into any) error {
	data, err := readFile(root, file)
	if err != nil {
		return err
	}
	return decodeJSON(data, into)
}

// An entry is what is kept of a message while they are put in order.
type entry struct {
	file, uid string
	id        int64
	time      api.Time
	// after lists the UIDs that must be imported first.
	after []string
	// thread is a foreign thread_id, and threadOf the message whose id that turns out to be.
	thread, threadOf string
	// further are the other recipients, if the file is one recipient's copy.
	further []api.DeliveryRecord
}

// index returns each message once, in the order in which to import them. An
// inbox's or outbox's copy stands in for an original that is missing or damaged.
func (r *reader) index() []*entry {
	var all []*entry
	byUID, starters, sound := map[string][]*entry{}, map[string]string{}, map[string]bool{}
	for i, file := range slices.Concat(r.originals, r.outbox, r.inbox) {
		steps := strings.Split(file, "/")
		name, isCopy := path.Join(steps[len(steps)-3:]...), i >= len(r.originals)
		if isCopy && sound[name] {
			continue
		}
		m, err := readMessage(r.root, file)
		if err != nil {
			r.report(file, err)
			continue
		}
		partial := !m.foreign && i >= len(r.originals)+len(r.outbox)
		sound[name] = !partial
		if m.foreign || !isCopy {
			r.keys[projectOf(file)] = cmp.Or(r.keys[projectOf(file)], m.Project)
		}
		// Two stores may each have archived one of ours, with marks of their own.
		if known := byUID[m.UID]; known != nil && (isCopy || m.foreign) {
			if partial {
				known[0].further = append(known[0].further, m.Deliveries...)
			}
			continue
		}
		e := &entry{file: file, uid: m.UID, id: m.ID, time: m.Time, after: []string{m.ThreadOf, m.ReplyTo, m.Replaces}}
		if id := fmt.Sprint(m.ID); m.foreign && (m.Thread == "" || m.Thread == id) {
			starters[id] = m.UID
		}
		if m.foreign {
			e.thread = m.Thread
		}
		all, byUID[m.UID] = append(all, e), append(byUID[m.UID], e)
	}
	slices.SortStableFunc(all, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.id, b.id)) })

	// A clock that was set back can put a reply before its parent.
	var order []*entry
	var place func(uid string)
	place = func(uid string) {
		entries := byUID[uid]
		delete(byUID, uid)
		for _, e := range entries {
			e.threadOf = starters[e.thread]
			for _, earlier := range append(e.after, e.threadOf) {
				place(earlier)
			}
			order = append(order, e)
		}
	}
	for _, e := range all {
		place(e.uid)
	}
	return order
}

func (r *reader) messages(order []*entry) iter.Seq[[]api.MessageRecord] {
	return func(yield func([]api.MessageRecord) bool) {
		resolved := r.resolved()
		var batch []api.MessageRecord
		size := 0
		for _, e := range order {
			m, err := readMessage(r.root, e.file)
			if err != nil {
				r.report(e.file, err)
				continue
			}
			if e.threadOf != "" { // a number of theirs would name some other thread here
				m.Thread, m.ThreadOf = "", e.threadOf
			}
			m.Deliveries = append(m.Deliveries, e.further...)
			m.Resolved = resolved[digestFile(projectOf(e.file), m.MessageRecord)]
			size += len(m.Body) + 300*len(m.Deliveries) + r.attach(e.file, &m)
			m.ID, m.ThreadID = 0, ""
			batch = append(batch, m.MessageRecord)
			if len(batch) == batchRecords || size >= batchBytes {
				if !yield(batch) {
					return
				}
				batch, size = nil, 0
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// resolved says when threads were resolved, by their digests' files.
func (r *reader) resolved() map[string]api.Time {
	times := map[string]api.Time{}
	for _, file := range r.digests {
		var h digestHeader
		if data, err := readFile(r.root, file); err == nil {
			_, _ = cutFrontMatter(data, &h) // MCP Agent Mail's digests need have none
		}
		if h.Resolved != 0 {
			times[file] = h.Resolved
		}
	}
	return times
}

// attach reads a message's attachments, and returns their size. The message is worth having without one.
func (r *reader) attach(file string, m *message) (size int) {
	for _, a := range m.stored {
		at := path.Clean(a.Path)
		if strings.HasPrefix(at, attachmentsDir+"/") {
			at = path.Join(projectOf(file), at)
		}
		name := cmp.Or(a.Name, path.Base(at))
		var data []byte
		err := errors.New("it is not among the archive's attachments")
		if inside, _ := path.Match(projectsDir+"/*/"+attachmentsDir+"/*/*", at); inside {
			data, err = readFile(r.root, at)
		}
		switch {
		case err != nil:
		case len(data) > api.MaxAttachment || len(m.Files) == api.MaxAttachments:
			err = fmt.Errorf("a message may have %d attachments of %d MiB", api.MaxAttachments, api.MaxAttachment>>20)
		case !m.foreign && !a.matches(data):
			err = fmt.Errorf("%s has been changed", at)
		}
		if err != nil {
			r.skip(file, 0, fmt.Sprintf("the message is read without its attachment %.80q: %v", name, err))
		} else if !slices.ContainsFunc(m.Files, func(f api.File) bool { return f.Name == name }) {
			m.Files, size = append(m.Files, api.File{Name: name, Data: data}), size+len(data)
		}
	}
	return size
}

func (a attachment) matches(data []byte) bool {
	return a.SHA256 == fmt.Sprintf("%x", sha256.Sum256(data))
}
