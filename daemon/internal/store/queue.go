package store

import (
	"context"
	"slices"
	"sync"
)

// A writer is one caller's transaction, from when it queues until its group has ended.
type writer struct {
	mode     mode
	priority priority
	fn       func(*Tx) error
	// called closes when the writer is to lead a group or, if served is true, when another has run it.
	called chan struct{}
	served bool

	err      error
	panicked any
}

// A queue has the writers that wait while one leads, the hurried ones first.
type queue struct {
	mu      sync.Mutex
	led     bool
	waiting []*writer
}

// await returns once w is to lead or has been served. It reports false if ctx ends before either has begun.
func (q *queue) await(ctx context.Context, w *writer) bool {
	if q.enter(w) {
		return true
	}
	select {
	case <-w.called:
	case <-ctx.Done():
		if q.withdraw(w) {
			return false
		}
		<-w.called
	}
	return true
}

func (q *queue) enter(w *writer) (leads bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.led {
		q.led = true
		return true
	}
	place := slices.IndexFunc(q.waiting, func(other *writer) bool { return other.priority < w.priority })
	if place < 0 {
		place = len(q.waiting)
	}
	q.waiting = slices.Insert(q.waiting, place, w)
	return false
}

func (q *queue) withdraw(w *writer) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	before := len(q.waiting)
	q.waiting = slices.DeleteFunc(q.waiting, func(other *writer) bool { return other == w })
	return len(q.waiting) < before
}

// next takes the first writer, or returns nil if there is none that a transaction of that mode is good enough for.
func (q *queue) next(m mode) *writer {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 || q.waiting[0].mode > m {
		return nil
	}
	w := q.waiting[0]
	q.waiting = slices.Delete(q.waiting, 0, 1)
	return w
}

// wants returns the strictest mode among the writers that wait.
func (q *queue) wants() (m mode) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, w := range q.waiting {
		m = max(m, w.mode)
	}
	return m
}

// handOver has the first writer lead, if there is one.
func (q *queue) handOver() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.led = len(q.waiting) > 0; q.led {
		close(q.waiting[0].called)
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
}
