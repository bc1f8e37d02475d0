package archive

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"agentmail/daemon/api"
)

const (
	// shortestRest lets a burst of events become one commit.
	shortestRest = 2 * time.Second
	longestRest  = 30 * time.Second
	// A keeper rests this many times as long as it worked, so that a large archive takes a small share of the machine.
	restFactor = 5
	// grace is how long a keeper goes on once it is told to stop. A daemon that takes much longer is killed.
	grace        = 3 * time.Second
	compactEvery = time.Hour
)

// A Keeper keeps the archive up to date. It is an [api.Runner] and an [api.Reporter].
// Several may run on one directory: they take turns, and share one place in the event log.
type Keeper struct {
	// Dir is as the setting gives it.
	Dir string
	Log *slog.Logger

	// rest is replaced by tests.
	rest    func(context.Context, time.Duration)
	problem atomic.Value
}

func (*Keeper) Name() string { return "archive" }

func (k *Keeper) Problem() string {
	problem, _ := k.problem.Load().(string)
	return problem
}

// Run writes what is outstanding when it starts, as events come, and when ctx ends.
func (k *Keeper) Run(ctx context.Context, s api.Service) {
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	rest := k.rest
	if rest == nil {
		rest = api.Pause
	}

	var compacted time.Time
	for how, retry := askGit, shortestRest; ; {
		last, start := ctx.Err() != nil, time.Now()
		_, cursor, err := update(working, s, k.Dir, how, nil)
		if working.Err() != nil {
			return // the next keeper finds that this one did not finish
		}
		k.report(err)
		if last {
			return
		}
		took := time.Since(start)
		if err != nil {
			rest(ctx, max(retry, restFactor*took)) // if it is cut short, there is one more try
			retry = min(2*retry, longestRest)
			continue
		}
		how, retry = followEvents, shortestRest
		if time.Since(compacted) > compactEvery {
			compacted = time.Now()
			if compact(ctx, k.Dir) != nil && ctx.Err() == nil {
				k.Log.Warn("git could not pack the archive; 'git gc' there says why")
			}
		}
		rest(ctx, min(max(shortestRest, restFactor*took), longestRest))
		awaitEvents(ctx, s, cursor)
	}
}

// awaitEvents returns once the log has moved, or cannot be read.
func awaitEvents(ctx context.Context, s api.Service, cursor int64) {
	for {
		if list, err := api.Await(ctx, api.Events, s, api.Caller{}, api.EventsRequest{After: cursor}, time.Minute); err != nil || list.Latest != cursor {
			return
		}
	}
}

func (k *Keeper) report(err error) {
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	if before := k.problem.Swap(problem); problem != "" && before != problem {
		k.Log.Error("the archive is not being written", "error", problem)
	}
}
