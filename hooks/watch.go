package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/shell"
)

const (
	// The tenths of a hook's time that a look at the files may take. A prompt is hardly kept waiting.
	aroundATool, atAPrompt = 7, 1
)

func (h Hook) recorder(caller api.Caller) worktree.Recorder {
	return worktree.Recorder{Service: h.Service, Caller: caller, Copies: h.Copies, Host: h.Host}
}

// patience is what is left, when it is first asked, of some tenths of the hook's time.
func (h Hook) patience(tenths time.Duration) func() func() time.Duration {
	start, limit := time.Now(), sync.OnceValue(h.Limit)
	return func() func() time.Duration {
		spent := time.Since(start)
		return func() time.Duration { return limit()*tenths/10 - spent }
	}
}

// record stores a view and the conflicts that follow from it, and hands on whatever is left of that work.
func (h Hook) record(ctx context.Context, v *worktree.View, req api.RecordRequest) error {
	if err := v.Record(ctx, req); err != nil {
		return errors.Join(err, v.Fault)
	}
	err := v.Compare(ctx, false)
	unfinished := errors.Is(err, worktree.ErrUnfinished)
	if unfinished || (!v.Complete && v.Fault == nil) || v.TidyDue {
		h.FinishLater(v.Place.Checkout)
	}
	if unfinished {
		err = nil
	}
	return errors.Join(err, v.Fault)
}

// recordGone looks at the project's other checkouts that have been deleted with work in them, since no hook will run there again.
func (h Hook) recordGone(ctx context.Context, caller api.Caller, v *worktree.View, ending func(api.Author, []api.ToolCall) []api.ToolCall) error {
	var faults []error
	for _, other := range v.Siblings {
		if _, err := os.Lstat(other); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		gone, err := h.recorder(caller).Look(ctx, worktree.Job{Place: api.Place{Project: v.Place.Project, Checkout: other}, Whole: true, Ending: ending})
		if err == nil {
			err = gone.Record(ctx, api.RecordRequest{})
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// afterTool records what a tool has done. Unrecorded takes what to tell its agent should the store not take that.
func (h Hook) afterTool(ctx context.Context, caller api.Caller, use harness.ToolUse, unrecorded func(string)) error {
	effects := h.effectsOf(ctx, use)
	if caller.Subagent != "" && effects.RunsUs {
		if _, err := api.NoteSubagentCall.Call(ctx, h.Service, caller, api.SubagentCall{ID: use.ID, Over: true}); err != nil {
			return err
		}
	}
	if h.Copies == "" || effects.ReadOnly {
		return nil
	}
	go warmUp()
	now := api.At(time.Now())
	// The command has run, so its text no longer shows what it found. Its record does.
	visits, err := visitsOf(ctx, caller.Place, use, shell.Effects{})
	return errors.Join(err, h.endCalls(ctx, caller, visits, aroundATool, unrecorded, func(v visit, me api.Author, open []api.ToolCall) []api.ToolCall {
		i := slices.IndexFunc(open, func(call api.ToolCall) bool { return call.ID == use.ID })
		call := v.call(use)
		switch {
		case i >= 0:
			call = open[i]
			call.Closed, call.Lingers = now, 0
		case use.Edits: // its first hook found the store locked, or never ran
			const recently = -5 * time.Second
			call.Author, call.Opened, call.Closed = me, now.Add(recently), now
		default:
			call.Author, call.Closed, call.Lingers = me, 1, now
		}
		if use.Background || effects.Background {
			call.Lingers = now.Add(api.Lingering)
		}
		return []api.ToolCall{call}
	}))
}

// betweenCalls catches what has changed with no hook round it, and ends the calls whose second hook never came.
func (h Hook) betweenCalls(ctx context.Context, caller api.Caller, moment api.Moment) error {
	if h.Copies == "" || caller.Place.Checkout == "" {
		return nil
	}
	now, tenths := api.At(time.Now()), time.Duration(atAPrompt)
	if moment == api.TurnEnd || moment == api.SubagentEnd {
		tenths = aroundATool / 2
	}
	here := []*visit{{place: caller.Place, whole: true}}
	return h.endCalls(ctx, caller, here, tenths, func(string) {}, func(_ visit, _ api.Author, open []api.ToolCall) []api.ToolCall {
		open = slices.DeleteFunc(open, func(call api.ToolCall) bool { return call.Closed != 0 })
		for i := range open {
			open[i].Closed = now
			switch moment {
			case api.SessionStart, api.Prompt: // nobody knows when it ended, or whether it ever ran
				open[i].Closed, open[i].Lingers = open[i].Opened, now
			case api.Interrupt:
				if !open[i].Edit {
					open[i].Lingers = now.Add(api.Lingering)
				}
			}
		}
		return open
	})
}

// endCalls looks at some checkouts, and at any other in which the caller has a call open.
func (h Hook) endCalls(ctx context.Context, caller api.Caller, visits []*visit, tenths time.Duration, unrecorded func(string),
	ending func(v visit, me api.Author, open []api.ToolCall) []api.ToolCall,
) error {
	var faults []error
	patience := h.patience(tenths)
	for i := 0; i < len(visits); i++ {
		at := *visits[i]
		job := at.job(patience())
		job.Ending = func(me api.Author, open []api.ToolCall) []api.ToolCall { return ending(at, me, open) }
		v, err := h.recorder(caller).Look(ctx, job)
		if err != nil {
			return err
		}
		if text := unrecordedText(v); text != "" {
			unrecorded(text)
		}
		faults = append(faults, h.record(ctx, v, api.RecordRequest{Enlist: v.Me == api.NewAuthor && caller.Subagent == ""}))
		if i == 0 {
			faults = append(faults, h.recordGone(ctx, caller, v, job.Ending))
		}
		for _, place := range v.Elsewhere {
			if !slices.ContainsFunc(visits, func(other *visit) bool { return other.place.Checkout == place.Checkout }) {
				visits = append(visits, &visit{place: place, whole: true})
			}
		}
	}
	return errors.Join(faults...)
}

// warmUp has another core do what Go leaves to first use: probing the kernel before git can be started, and learning the shapes of JSON.
func warmUp() {
	_, _ = os.FindProcess(os.Getpid())
	_, _ = json.Marshal(api.Survey{})
	_, _ = json.Marshal(api.RecordRequest{})
	_, _ = json.Marshal(api.AttendRequest{})
	_, _ = json.Marshal(api.Notice{})
}
