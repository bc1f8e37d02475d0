package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// commitEvery makes a long pass commit as it goes, so that it is not all to do again after a stop.
const commitEvery = 30_000

// A pass brings some or all of the archive's files into line with the store.
type pass struct {
	*folder
	service api.Service
	// faults is set if the pass is only to compare, and gets the files that it would change.
	faults   map[string]fault
	progress func(messages int)

	projects map[string]string // folders by key
	// queued holds the ids of messages that are yet to be looked at.
	queued []int64
	// answered holds the ids of the messages that start a thread with replies.
	answered map[int64]bool
	digests  map[string]*digest
	// strays are the profiles that no agent has now, and whether the agent lives on under another name.
	strays map[string]bool

	changed        []string
	summary        Summary
	newMail, marks int // since the last commit
}

// A Summary counts what was done.
type Summary struct {
	Dir      string `json:"dir"`
	Messages int    `json:"messages"`
	// Changed counts the files that were written or removed.
	Changed int `json:"files_changed"`
}

// A subject is what a file is about: a message, or a project's agents or claims.
type subject struct {
	message        int64
	agents, claims string
}

type fault struct {
	subject
	missing bool
}

func newPass(f *folder, service api.Service) *pass {
	return &pass{folder: f, service: service, answered: map[int64]bool{}, digests: map[string]*digest{}, strays: map[string]bool{}}
}

func (p *pass) comparing() bool { return p.faults != nil }

func ask[Req, Res any](ctx context.Context, s api.Service, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(ctx, s, api.Caller{}, req)
}

func (p *pass) listProjects(ctx context.Context) error {
	all, err := ask(ctx, p.service, api.ListProjects, api.None{})
	p.projects = map[string]string{}
	for _, project := range all {
		p.projects[project.Key] = path.Join(projectsDir, fileName(project.Slug))
	}
	return err
}

// learn lists the projects again if one is new since the pass began.
func (p *pass) learn(ctx context.Context, keys ...string) error {
	if slices.ContainsFunc(keys, func(key string) bool { return key != "" && p.projects[key] == "" }) {
		return p.listProjects(ctx)
	}
	return nil
}

// everything looks at all that the store holds.
func (p *pass) everything(ctx context.Context) error {
	err := errors.Join(p.put(markerFile, []byte(markerText), subject{}), p.put(attributesFile, []byte("* -text\n"), subject{}), p.listProjects(ctx))
	for _, key := range slices.Sorted(maps.Keys(p.projects)) {
		if err == nil {
			err = errors.Join(p.agents(ctx, key), p.claims(ctx, key))
		}
	}
	for after := int64(0); err == nil; {
		var page api.MessageRecords
		page, err = ask(ctx, p.service, api.Export, api.ExportRequest{After: after})
		if len(page.Messages) == 0 {
			break
		}
		after, err = page.Messages[len(page.Messages)-1].ID, p.messages(ctx, page.Messages)
		p.summary.Messages += len(page.Messages)
		if p.progress != nil {
			p.progress(p.summary.Messages)
		}
	}
	if err != nil {
		return err
	}
	return p.finish(ctx)
}

// only looks at what some events were about.
func (p *pass) only(ctx context.Context, b backlog) (err error) {
	for s := range b.subjects {
		switch err = p.learn(ctx, s.agents, s.claims); {
		case err != nil:
		case s.message != 0:
			p.queued = append(p.queued, s.message)
		case p.projects[s.agents] != "":
			err = p.agents(ctx, s.agents)
		case p.projects[s.claims] != "":
			err = p.claims(ctx, s.claims)
		}
		if err != nil {
			return err
		}
	}
	for _, first := range b.resolved {
		// The thread may have moved on to other projects, whose digests an import goes by.
		thread, err := ask(ctx, p.service, api.GetThread, api.ThreadRequest{Of: first, Limit: 1})
		if err != nil && !api.Is(err, api.NotFound) {
			return err
		}
		for _, last := range thread.Messages {
			p.queued = append(p.queued, last.ID)
		}
	}
	return p.finish(ctx)
}

// finish does what the pass has put off.
func (p *pass) finish(ctx context.Context) error {
	for len(p.queued) > 0 {
		ids := slices.Compact(slices.Sorted(slices.Values(p.queued)))
		p.queued = nil
		for some := range slices.Chunk(ids, 100) {
			page, err := ask(ctx, p.service, api.Export, api.ExportRequest{IDs: some})
			if err == nil {
				err = p.messages(ctx, page.Messages)
			}
			if err != nil {
				return err
			}
		}
	}
	return errors.Join(p.retireStrays(), p.writeDigests())
}

// put makes a file hold some data.
func (p *pass) put(file string, data []byte, about subject) error {
	old, err := readFile(p.root, file)
	switch {
	case err == nil && bytes.Equal(old, data):
		return nil
	case p.comparing():
		p.faults[file] = fault{about, errors.Is(err, fs.ErrNotExist)}
		return nil
	}
	p.changed = append(p.changed, file)
	p.summary.Changed++
	return p.write(file, data)
}

// drop removes a file whose content has moved, or was never worth keeping.
func (p *pass) drop(file string) error {
	if p.comparing() || !inLayout().MatchString(file) || !p.has(file) {
		return nil
	}
	p.changed = append(p.changed, file)
	p.summary.Changed++
	return p.remove(file)
}

// save commits what has changed.
func (p *pass) save(ctx context.Context) error {
	if len(p.changed) == 0 {
		return nil
	}
	subject := "Update " + render.Count(len(p.changed), "file")
	if p.newMail > 0 {
		subject = "Archive " + render.Count(p.newMail, "message")
	} else if p.marks > 0 {
		subject = "Update " + render.Count(p.marks, "message")
	}
	if err := p.commit(ctx, p.changed, subject); err != nil {
		return fmt.Errorf("the archive's files are written but not committed: %w", err)
	}
	p.changed, p.newMail, p.marks = nil, 0, 0
	return nil
}
