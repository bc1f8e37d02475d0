package archive

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A digest is what a pass has to add to a thread's file, which has a line for
// each message. Adding to the file keeps the lines of mail that has been pruned.
type digest struct {
	digestHeader
	lines map[int64]string
}

func digestFile(project string, r api.MessageRecord) string {
	name := fileName(r.ThreadID)
	if r.Thread != "" && strings.Trim(name, "0123456789") == "" {
		name = withDigest(name, name) // the bare number is the thread of the message with that id
	}
	return path.Join(project, threadsDir, name+".md")
}

// addToDigests lists a message in the projects of both its ends. A lone message is not yet a thread.
func (p *pass) addToDigests(m message, file string) {
	isReply := m.ThreadOf != m.UID
	if first, _ := strconv.ParseInt(m.ThreadID, 10, 64); isReply && m.Thread == "" && !p.answered[first] && !p.comparing() {
		p.answered[first], p.queued = true, append(p.queued, first)
	}
	for _, key := range []string{m.Project, cmp.Or(m.FromProject, m.Project)} {
		at := digestFile(p.projects[key], m.MessageRecord)
		if !isReply && m.Thread == "" && m.Resolved == 0 && !p.answered[m.ID] && !p.has(at) {
			continue
		}
		if p.digests[at] == nil {
			p.digests[at] = &digest{lines: map[int64]string{}}
		}
		p.digests[at].digestHeader = digestHeader{m.ThreadID, m.Resolved}
		p.digests[at].lines[m.ID] = fmt.Sprintf("- %s [%d](../../../%s) %s: %s\n",
			m.Time, m.ID, strings.TrimPrefix(file, projectsDir+"/"), inert(m.sender()), inert(gist(m)))
	}
}

func gist(m message) string {
	const longest = 200
	text := m.Body[:min(len(m.Body), 2*longest)]
	if m.Subject != "" {
		text = m.Subject + " — " + text
	}
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > longest || len(m.Body) > 2*longest {
		text = strings.ToValidUTF8(text[:min(len(text), longest)], "") + "…"
	}
	return text
}

// inert keeps a peer's text on its line, and from being a link or a tag.
func inert(text string) string {
	var b strings.Builder
	for _, r := range render.Line(text) {
		if strings.ContainsRune(`\[<`, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// linkOf returns the start of a digest's line, which tells its message from others.
func linkOf(line string) string {
	link, _, _ := strings.Cut(line, ") ")
	return link
}

func (p *pass) writeDigests() error {
	for file, d := range p.digests {
		data, _ := readFile(p.root, file) // one that is missing or damaged starts afresh
		lines := map[string]string{}
		for line := range strings.Lines(string(data)) {
			if strings.HasPrefix(line, "- ") && strings.Contains(line, ".md) ") && strings.HasSuffix(line, "\n") {
				lines[linkOf(line)] = line
			}
		}
		for id, line := range d.lines {
			if _, listed := lines[linkOf(line)]; !listed && p.comparing() {
				p.faults[file] = fault{subject{message: id}, data == nil}
			}
			lines[linkOf(line)] = line
		}
		if p.comparing() {
			continue
		}
		text := "# Thread " + inert(d.ThreadID) + "\n\n" + strings.Join(slices.Sorted(maps.Values(lines)), "")
		if err := p.put(file, withFrontMatter(d.digestHeader, text), subject{}); err != nil {
			return err
		}
	}
	clear(p.digests)
	return nil
}
