package archive

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agentmail/daemon/api"
)

// A backlog is what has happened since the archive was last written.
type backlog struct {
	// known is false if the store cannot say, and only a pass over everything will do.
	known    bool
	subjects map[subject]api.Time // when each first changed
	// resolved lists the first messages of threads.
	resolved []int64
	replaced api.Time
	// upTo is the newest event's id.
	upTo int64
	note string
}

// noteKey is where the store remembers its last event that is archived, and the
// commit that holds it. After a restore, or if anything else has written the
// folder, the two no longer agree.
func (f *folder) noteKey() string {
	dir, err := filepath.EvalSymlinks(f.dir)
	if err != nil {
		dir = f.dir
	}
	return api.ArchiveNote + dir
}

func (f *folder) backlog(ctx context.Context, s api.Service, head string) (b backlog, err error) {
	key := f.noteKey()
	notes, err := ask(ctx, s, api.GetNotes, api.GetNotesRequest{Keys: []string{key}})
	if err != nil {
		return b, err
	}
	digits, commit, _ := strings.Cut(notes[key], " ")
	cursor, bad := strconv.ParseInt(digits, 10, 64)
	b.note, b.known, b.subjects = notes[key], bad == nil && head != "" && commit == head, map[subject]api.Time{}
	list, err := ask(ctx, s, api.Events, api.EventsRequest{After: cursor})
	b.upTo, b.known = list.Latest, b.known && cursor <= list.Latest
	for err == nil && list.Ready() && cursor < b.upTo {
		b.known = b.known && list.Events[0].ID == cursor+1 // or some have been pruned
		for _, e := range list.Events {
			b.add(e)
			cursor = e.ID
		}
		list, err = ask(ctx, s, api.Events, api.EventsRequest{After: cursor})
	}
	b.known = b.known && cursor >= b.upTo && b.replaced == 0
	return b, err
}

func (b *backlog) add(e api.Event) {
	var about []subject
	switch e.Kind {
	case api.StoreReplaced:
		b.replaced = e.Time
	case api.MessageSent, api.MessageImported, api.DeliveryChanged, api.MessageExpired:
		about = []subject{{message: e.Message}}
	case api.ThreadResolved:
		about, b.resolved = []subject{{message: e.Message}}, append(b.resolved, e.Message)
	case api.AgentChanged, api.AgentRemoved:
		about = []subject{{agents: e.Project}, {claims: e.Project}} // a claim's file names its owner
	case api.SessionStarted, api.SessionEnded:
		about = []subject{{agents: e.Project}}
	case api.ClaimChanged:
		about = []subject{{claims: e.Project}}
	}
	for _, s := range about {
		if _, known := b.subjects[s]; !known && s != (subject{}) {
			b.subjects[s] = e.Time
		}
	}
}

// A depth says how far an update trusts the files that are there.
type depth int

const (
	// followEvents looks only at what has changed in the store.
	followEvents depth = iota
	// askGit does so if git finds the files as they were committed.
	askGit
	lookAtEverything
)

// Rebuild writes whatever the archive lacks or has wrong, and commits. The files
// of mail that the store no longer has are kept. Dir is as the setting gives it.
// Progress, if not nil, is told how many messages have been looked at.
func Rebuild(ctx context.Context, service api.Service, dir string, progress func(messages int)) (Summary, error) {
	summary, _, err := update(ctx, service, dir, lookAtEverything, progress)
	return summary, err
}

// CatchUp is [Rebuild] for only what has changed since the archive was last written.
func CatchUp(ctx context.Context, service api.Service, dir string, progress func(messages int)) error {
	_, _, err := update(ctx, service, dir, askGit, progress)
	return err
}

// update brings the archive up to date, and returns the id of the last event that it now holds.
func update(ctx context.Context, s api.Service, setting string, how depth, progress func(int)) (Summary, int64, error) {
	dir, err := locate(setting)
	if err != nil {
		return Summary{}, 0, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Summary{}, 0, fmt.Errorf("cannot make the archive's directory: %w; %s", err, chooseAnother)
	}
	f, err := open(ctx, dir)
	if err != nil {
		return Summary{}, 0, err
	}
	defer f.close()
	if err := f.prepare(ctx); err != nil {
		return Summary{}, 0, err
	}
	head, err := f.head(ctx)
	if err != nil {
		return Summary{}, 0, err
	}
	b, err := f.backlog(ctx, s, head)
	if err == nil && !b.known {
		err = f.checkOrigin(ctx)
	}
	if err != nil {
		return Summary{}, 0, err
	}
	if how == askGit && b.known {
		if files, err := f.uncommitted(ctx); err != nil || len(files) > 0 {
			how = lookAtEverything
		}
	}
	p := newPass(f, s)
	p.progress, p.summary.Dir = progress, dir
	err = p.run(ctx, b, how == lookAtEverything || !b.known || f.has(scratchDir))
	return p.summary, b.upTo, err
}

func (p *pass) run(ctx context.Context, b backlog, everything bool) (err error) {
	if err := p.lock.Chmod(0o700); err != nil {
		return fmt.Errorf("cannot make the archive private: %w; %s", err, chooseAnother)
	}
	if err := p.root.MkdirAll(scratchDir, 0o700); err != nil {
		return p.cannotWrite(err)
	}
	if everything {
		err = p.recover(ctx)
		if err == nil {
			err = p.everything(ctx)
		}
	} else {
		err = p.only(ctx, b)
	}
	if err == nil {
		err = p.save(ctx)
	}
	if err != nil {
		return err
	}
	head, err := p.head(ctx)
	if note := fmt.Sprintf("%d %s", b.upTo, head); err == nil && note != b.note {
		_, err = ask(ctx, p.service, api.PutNotes, api.PutNotesRequest{Notes: map[string]string{p.noteKey(): note}})
	}
	if err != nil {
		return err
	}
	return p.root.RemoveAll(scratchDir)
}

// recover takes up what an earlier pass wrote and did not commit.
func (p *pass) recover(ctx context.Context) (err error) {
	if err := p.clearLocks(ctx); err != nil {
		return err
	}
	p.changed, err = p.uncommitted(ctx)
	if (err == nil && p.has(".git/index")) || ctx.Err() != nil {
		return err
	}
	if err = p.resetIndex(ctx); err == nil {
		p.changed, err = p.uncommitted(ctx)
	}
	return err
}

// compact packs the repository if git thinks that it is due.
func compact(ctx context.Context, setting string) error {
	dir, err := locate(setting)
	if err != nil {
		return err
	}
	f, err := open(ctx, dir)
	if err != nil {
		return err
	}
	defer f.close()
	_, err = f.git(ctx, "", "gc", "--auto", "--quiet")
	return err
}
