package worktree

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

const (
	// batch is how many files git is asked about at once.
	batch = 250
	// mostInARound keeps one record from holding the store's lock for long.
	mostInARound = 1000
	// quickGit is a time for which any caller will wait.
	quickGit = 30 * time.Millisecond
)

// A Recorder keeps the record of uncommitted work up to date, for one caller.
type Recorder struct {
	Service api.Service
	Caller  api.Caller
	Copies  Copies
	// Host names this machine, if the store is on another.
	Host string
}

// A Job says what to look at.
type Job struct {
	Place api.Place
	// Whole is for a scan of the checkout. Paths are looked at if it is false, or if git cannot list the checkout.
	Whole bool
	Paths []api.FileName
	// Patience is how long the caller can wait. It is asked only if the look proves slow, and nil is for ever.
	Patience func() time.Duration
	// Ending takes the calls that the caller has open or lingering here, and returns those that are now over.
	Ending func(me api.Author, open []api.ToolCall) []api.ToolCall
	// Unrecorded is true if the view is only to be read, and so need not be cut to the size of one record.
	Unrecorded bool
	// These are as in [api.SurveyRequest].
	Cautions, Users bool
	Objects         []string
}

// A View is a checkout as it is now, with what has changed since the record was made.
type View struct {
	api.Survey
	Place api.Place
	// Complete is false if some of the job is left, for a caller with more time.
	Complete bool
	// Fault is what kept git from answering, if that was not lack of time.
	Fault error

	recorder Recorder
	job      Job
	tree     tree
	start    time.Time
	head     string
	refs     api.Refs
	refStore *refStore
	move     *api.Move
	listing  *listing
	// ended are the calls that the job ends.
	ended     []api.ToolCall
	sightings map[api.FileName]*sighting
	// knownLeft is true if files that are known, and have changed, are among those left.
	knownLeft bool
	copied    int64
	// tips are the branches' new commits, once a loss has made them matter.
	tips    []string
	patches map[string]map[string]bool
}

// Look compares a checkout with the record. It writes only copies, so what it finds stands even if the store is locked.
func (r Recorder) Look(ctx context.Context, job Job) (*View, error) {
	v := &View{Place: job.Place, recorder: r, job: job, tree: treeAt(job.Place.Checkout), start: time.Now()}
	return v, v.refresh(ctx, true)
}

func (v *View) checkout() api.Checkout { return api.Checkout{Place: v.Place, Host: v.recorder.Host} }

// within ends when some tenths of the caller's patience have passed.
func (v *View) within(ctx context.Context, tenths time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	if v.job.Patience == nil {
		return ctx, cancel
	}
	slow := time.AfterFunc(quickGit, func() {
		select {
		case <-time.After(v.job.Patience()*tenths/10 - time.Since(v.start)):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		slow.Stop()
		cancel()
	}
}

// refresh works the view out from a new survey. Git lists the checkout only the first time.
func (v *View) refresh(ctx context.Context, first bool) (err error) {
	req := api.SurveyRequest{Checkout: v.checkout(), Cautions: v.job.Cautions, Objects: v.job.Objects, Users: v.job.Users}
	if !v.job.Whole {
		req.Paths = v.job.Paths
	}
	// Git takes far longer than the survey, and so starts first.
	gitsTime, stopGit := v.within(ctx, gitsTenths)
	defer stopGit()
	status := v.startGit(gitsTime, first)
	v.Survey, err = api.SurveyCheckout.Call(ctx, v.recorder.Service, v.recorder.Caller, req)
	v.Complete, v.knownLeft, v.sightings = true, false, map[api.FileName]*sighting{}
	if err != nil || v.Off {
		return err
	}
	v.endCalls()
	if v.job.Whole && v.tree.scannable() {
		v.awaitGit(gitsTime, status)
	}
	ctx, cancel := v.within(ctx, 10)
	defer cancel()
	done := 0
	for _, group := range v.groups() {
		if (done < mostInARound || v.job.Unrecorded) && v.examine(ctx, group) {
			done += len(group)
			continue
		}
		v.Complete, done = false, mostInARound
		v.knownLeft = v.knownLeft || group[0].known != nil
	}
	return nil
}

func (v *View) endCalls() {
	if v.job.Ending == nil || v.Me == "" || v.Me == api.NewAuthor {
		return
	}
	var open []api.ToolCall
	for _, call := range v.Calls {
		if call.Author == v.Me && (call.Closed == 0 || call.Lingers != 0) {
			open = append(open, call)
		}
	}
	v.ended = v.job.Ending(v.Me, open)
	v.Calls = append(slices.DeleteFunc(v.Calls, func(call api.ToolCall) bool {
		return slices.ContainsFunc(v.ended, func(over api.ToolCall) bool { return over.ID == call.ID && over.Author == call.Author })
	}), v.ended...)
}

// gitsTenths leaves a part of the time for the files that are known already, which need no git.
const gitsTenths = 7

type listed struct {
	*listing
	err error
}

// startGit reads the refs and, if the checkout is to be listed, has git begin.
func (v *View) startGit(ctx context.Context, first bool) <-chan listed {
	result := make(chan listed, 1)
	if v.tree.gitDir == "" {
		return result
	}
	v.refStore = &refStore{tree: v.tree}
	refs, err := v.refStore.head(ctx)
	refs.Merging = v.tree.unfinished() != ""
	v.head, v.refs = refs.Head, refs
	switch {
	case err == nil && first && v.job.Whole && v.tree.scannable():
		go func() {
			l, err := v.tree.list(ctx, refs.Head)
			result <- listed{l, err}
		}()
	case v.listing != nil && v.listing.Head == v.head:
		result <- listed{v.listing, nil}
	default:
		result <- listed{nil, err}
	}
	return result
}

func (v *View) awaitGit(ctx context.Context, result <-chan listed) {
	v.refs.Stamp = v.tree.refsStamp()
	v.move = v.findMove(ctx)
	var got listed
	if tooSlow := v.job.Patience != nil && v.Scan.Took > quickGit && v.Scan.Took > v.job.Patience()*gitsTenths/10; !tooSlow {
		got = <-result
	}
	if got.err != nil {
		got.listing = nil
		if ctx.Err() == nil {
			v.Fault = got.err
		}
	}
	v.listing, v.Complete = got.listing, got.listing != nil
}

// groups sorts out the files that need a closer look, known ones first. A group is recorded whole or not at all.
func (v *View) groups() (groups [][]*sighting) {
	var changed, deleted, added, rest []*sighting
	for i := range v.Files {
		s := v.sight(v.Files[i].Path)
		s.known, s.state = &v.Files[i], v.Files[i].FileState
		switch {
		case v.isAsKnown(s):
		case !s.stat.exists && s.known.Now.Exists():
			deleted = append(deleted, s)
		default:
			changed = append(changed, s)
		}
	}
	wanted := v.job.Paths
	if v.listing != nil {
		wanted = slices.DeleteFunc(slices.Collect(maps.Keys(v.listing.files)), v.listing.leavesOut)
		slices.Sort(wanted)
	}
	for _, path := range wanted {
		if v.sightings[path] != nil || v.isOffLimits(path) {
			continue
		}
		if s := v.sight(path); s.stat.exists && (!s.listed || s.status.Untracked || s.status.Staged) {
			added = append(added, s)
		} else {
			rest = append(rest, s)
		}
	}
	groups = slices.Collect(slices.Chunk(changed, batch))
	if len(deleted) > 0 && len(added) > 0 { // some may be renames
		groups, deleted, added = append(groups, slices.Concat(deleted, added)), nil, nil
	}
	groups = slices.AppendSeq(groups, slices.Chunk(deleted, batch))
	return slices.AppendSeq(groups, slices.Chunk(slices.Concat(added, rest), batch))
}

// isOffLimits is true of git's own files, and of ours if our state is kept in the checkout.
func (v *View) isOffLimits(path api.FileName) bool {
	store := strings.TrimSuffix(string(v.recorder.Copies), filepath.Ext(string(v.recorder.Copies)))
	return path.Under(".git") || strings.HasPrefix(v.tree.full(path), store)
}

// isAsKnown reports whether there is nothing to learn of a file, or to forget.
func (v *View) isAsKnown(s *sighting) bool {
	if s.stat.stamp != s.known.Stamp || s.known.Head != v.head {
		return false
	}
	return !v.gitSaysClean(s) || (s.known.Now.Matches(s.known.Base) && v.isWatched(s.path))
}

// gitSaysClean is false for a file that has changed since git looked.
func (v *View) gitSaysClean(s *sighting) bool {
	return v.listing != nil && !s.listed && s.stat.changed < v.listing.Began && (s.stat.exists || v.tree.removedBy(s.path) < v.listing.Began)
}

// isWatched reports whether a file matters even while it is clean.
func (v *View) isWatched(path api.FileName) bool {
	return slices.ContainsFunc(v.Losses, func(l api.OpenLoss) bool { return l.Path == path }) ||
		slices.ContainsFunc(v.Calls, func(call api.ToolCall) bool { return call.Closed == 0 && slices.Contains(call.Targets, path) })
}

// Record stores what the view has found, with whatever the caller adds to a request.
// If another has recorded something meanwhile, it looks again.
func (v *View) Record(ctx context.Context, req api.RecordRequest) error {
	if v.Off {
		return nil
	}
	opening := req.Calls
	for {
		req.Checkout, req.Revision, req.Copied, req.Files = v.checkout(), v.Revision, v.copied, v.updates()
		req.Calls, req.More, req.Scan = slices.Concat(v.ended, opening), v.knownLeft || (!v.Complete && !v.job.Whole), nil
		req.Move, req.Gone = v.move, v.Refs.Head != "" && v.tree.gitDir == ""
		if v.Complete && v.job.Whole {
			req.Scan = &api.Scan{Began: api.At(v.start)}
			if v.listing != nil {
				req.Scan = &v.listing.Scan
			}
		}
		result, err := api.RecordChanges.Call(ctx, v.recorder.Service, v.recorder.Caller, req)
		if err != nil || !result.Stale {
			return err
		}
		if err := v.refresh(ctx, false); err != nil {
			return err
		}
	}
}

func (v *View) updates() (updates []api.FileUpdate) {
	for _, path := range slices.Sorted(maps.Keys(v.sightings)) {
		if update := v.sightings[path].update; update != nil {
			updates = append(updates, *update)
		}
	}
	return updates
}

// HasMoved reports whether the checkout's refs differ from those on record.
func (v *View) HasMoved() bool { return v.move != nil }

// Losing returns the changes that the view has found to take work away.
func (v *View) Losing() []api.FileUpdate {
	return slices.DeleteFunc(v.updates(), func(u api.FileUpdate) bool { return u.Change == nil || len(u.Change.Losses) == 0 })
}

// CatchUp looks and records until nothing of a checkout is left. Paths are for one that git cannot list.
func (r Recorder) CatchUp(ctx context.Context, place api.Place, paths []api.FileName) (*View, error) {
	for {
		v, err := r.Look(ctx, Job{Place: place, Whole: true, Paths: paths})
		if err == nil {
			err = cmp.Or(v.Record(ctx, api.RecordRequest{}), v.Fault, ctx.Err())
		}
		if err != nil {
			return v, err
		}
		if v.Complete {
			return v, v.Compare(ctx, true)
		}
	}
}

// Work is the uncommitted work in one file.
type Work struct {
	Path api.FileName
	Status
	api.FileState
	Shares []api.Share
	Since  api.Time
}

// Work lists the files that hold uncommitted work. One that there was no time for counts as the person's, with no copy.
func (v *View) Work() (all []Work) {
	for _, path := range slices.Sorted(maps.Keys(v.sightings)) {
		s := v.sightings[path]
		w := Work{Path: path, Status: s.status, FileState: s.state, Shares: s.state.Shares(v.Heirs)}
		if s.known != nil {
			w.Since = s.known.Since
		} else if s.update == nil && s.listed {
			w.Now.NoCopy, w.Shares = true, []api.Share{{Owner: api.ThePerson}}
		}
		if !s.listed {
			w.Status = Status{Unstaged: w.Base.Exists(), Untracked: !w.Base.Exists()}
		}
		if len(w.Shares) > 0 {
			all = append(all, w)
		}
	}
	return all
}

// LeftOut lists the untracked folders that are too large to look after.
func (v *View) LeftOut() []api.FileName {
	if v.listing != nil {
		return v.listing.LeftOut
	}
	return v.Scan.LeftOut
}

// HasCopy reports whether a file's present content could be recovered.
func (v *View) HasCopy(w Work) bool {
	return !w.Now.NoCopy && (!w.Now.Exists() || v.recorder.Copies.Has(w.Now.Hash))
}

// Staged returns the shares of a file that the index has, wholly or in part.
func (v *View) Staged(ctx context.Context, w Work) []api.Share {
	content, err := v.tree.git(ctx, nil, nil, "cat-file", "blob", ":0:"+string(w.Path))
	if err != nil {
		return w.Shares
	}
	missing := v.Dropped(w, string(content))
	return slices.DeleteFunc(slices.Clone(w.Shares), func(share api.Share) bool { return slices.Contains(missing, share) })
}

// Dropped returns the shares of a file that writing some content over it would take away.
func (v *View) Dropped(w Work, content string) []api.Share {
	before, _ := v.recorder.Copies.weaveOf(w.FileState, v.Heirs)
	return before.Edit(weave.Split([]byte(content), api.Version{Hash: hashOf([]byte(content))}), v.Me).Gone()
}
